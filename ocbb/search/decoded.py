"""Searching files in legacy encodings, through UTF-8 copies whose lines are the same."""

import os
import tempfile
from collections.abc import Callable

from ocbb import charsets
from ocbb.search.ripgrep import Hits, Ripgrep

MAX_BYTES = 128 << 20


def hits(
    ripgrep: Ripgrep, names: list[str], search: Callable[[list[str]], dict[str, Hits]]
) -> tuple[list[str], dict[str, Hits]]:
    """`search` the files' decoded text. Return the files that could be decoded, and their matching lines."""
    originals = {}
    with tempfile.TemporaryDirectory(prefix="ocbb-") as directory:
        for number, name in enumerate(names):
            ripgrep.cancel.check()
            path, copy = os.path.join(ripgrep.root, name), os.path.join(directory, str(number)).replace(os.sep, "/")
            try:
                if os.path.getsize(path) > MAX_BYTES:
                    ripgrep.warnings.add(f"the non-ASCII text of {name} (not UTF-8, and over {MAX_BYTES >> 20} MiB)")
                    continue
                with open(path, "rb") as source, open(copy, "wb") as target:
                    target.write(charsets.decode(source.read(), path).encode())
            except OSError as error:
                ripgrep.warnings.add(f"{name}: {error.strerror}")
            else:
                originals[copy] = name
        found = search(list(originals))
    return list(originals.values()), {originals[copy]: lines for copy, lines in found.items()}
