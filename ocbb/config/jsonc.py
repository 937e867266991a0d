"""Reading JSON with comments and trailing commas."""

import contextlib
import json
from collections.abc import Callable
from typing import Any

from ocbb.errors import OcbbError

LARGEST = 1 << 20

Pairs = Callable[[list[tuple[str, Any]]], dict[str, Any]]


def read_text(path: str) -> str:
    """Read a config file, which is empty if it is missing. A stray byte in a comment is no error."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(LARGEST + 1)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise OcbbError(f"{path} cannot be read: {error.strerror}.") from error
    if len(text) > LARGEST:
        raise OcbbError(f"{path} is over {LARGEST >> 20} MiB, too large for a config file.")
    return text


def read_jsonc(path: str) -> dict[str, Any]:
    """Read the object in a JSONC file. It is empty if the file is missing or blank."""
    return parse_jsonc(read_text(path), path)


def parse_jsonc(text: str, source: str, pairs: Pairs = dict) -> dict[str, Any]:
    """Parse a text that holds one object. `source` names it in errors, and `pairs` builds each object."""
    if "\0" in text:
        raise OcbbError(f"{source} is not UTF-8 text. Save it as UTF-8.")
    try:
        value = _parse(text, pairs)
    except (ValueError, RecursionError) as error:
        raise OcbbError(f"{source} is not valid JSONC: {str(error).replace('<string>:', 'line ')}.") from error
    if not isinstance(value, dict):
        raise OcbbError(f"{source} must hold one object, in braces.")
    return value


def _parse(text: str, pairs: Pairs) -> object:
    """Parse as strict JSON and failing that with json5, which is far slower: this runs at every start of a host."""
    with contextlib.suppress(ValueError):
        return json.loads(text.strip() or "{}", object_pairs_hook=pairs)
    import json5

    try:
        value = json5.loads(text, object_pairs_hook=pairs)  # type: ignore[arg-type]
    except ValueError:
        # A text of comments alone is an empty config. It is one exactly if a value can follow it.
        if json5.parse(f"{text}\n{{}}")[0] == {}:
            return {}
        raise
    # json5 leaves an escaped surrogate pair as two characters, which JSON's reader joins.
    return json.loads(json.dumps(value))
