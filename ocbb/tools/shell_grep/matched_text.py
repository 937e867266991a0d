"""The text of each match, for -o and --count-matches."""

import os
import re
from collections.abc import Sequence

from ocbb import charsets, process
from ocbb.errors import OcbbError
from ocbb.search import content
from ocbb.search import ripgrep as ripgreps
from ocbb.search.query import Query

_MATCH = re.compile(rb"([^\0]+)\0(\d+):(.*?)\r?\n")
_STANDARD_INPUT = "<stdin>"


def find(ripgrep: ripgreps.Ripgrep, query: Query, names: Sequence[str]) -> dict[str, list[tuple[int, str]]]:
    """Return each file's matches, as their line numbers and texts. A file in a legacy encoding is decoded first."""
    found: dict[str, list[tuple[int, str]]] = {}
    searched_as_is = {}
    for name in names:
        path = os.path.join(ripgrep.root, name)
        if content.examine(path)[0] == content.LEGACY:
            with open(path, "rb") as file:
                decoded = charsets.decode(file.read(), path).encode()
            found[name] = _run(ripgrep, query, ["-"], decoded).get(_STANDARD_INPUT, [])
        else:
            searched_as_is[path] = name
    for batch in process.batches(list(searched_as_is)):
        found |= {searched_as_is[path]: texts for path, texts in _run(ripgrep, query, batch).items()}
    return found


def _run(
    ripgrep: ripgreps.Ripgrep, query: Query, paths: Sequence[str], text: bytes | None = None
) -> dict[str, list[tuple[int, str]]]:
    flags = ["--no-config", "--text", "--null", "--line-number", "--only-matching", *ripgreps.query_flags(query)]
    argv = [ripgrep.binary.path, *flags, "--", *paths]
    done = process.run(argv, seconds=ripgreps.SECONDS, input=text, cancel=ripgrep.cancel)
    if done.code not in (0, 1):
        raise OcbbError(f"ripgrep failed: {done.complaint}")
    found: dict[str, list[tuple[int, str]]] = {}
    for path, line, match in _MATCH.findall(done.out):
        found.setdefault(os.fsdecode(path), []).append((int(line), match.decode(errors="replace")))
    return found
