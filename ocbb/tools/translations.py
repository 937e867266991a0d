"""Other tools' arguments that need more than a new name: line ranges, one-sided context and exclusions.

Each function moves what its tool can honour from `others`, whose names are in lower case without `_` and `-`, into
the `declared` arguments.
"""

from typing import Any

from ocbb.errors import OcbbError

_ONE_SIDED_CONTEXT = ("a", "b", "after", "before", "aftercontext", "beforecontext")
_LINE_NUMBERS = ("n", "linenumber", "linenumbers")
_EXCLUSIONS = ("exclude", "excludes", "excludepattern")


def several_patterns(declared: dict[str, Any], others: dict[str, Any]) -> None:
    """A list of glob patterns, as one pattern in braces."""
    patterns = _texts(declared.get("pattern")) or []
    if len(patterns) > 1 and not any(pattern.startswith("!") or "," in pattern for pattern in patterns):
        declared["pattern"] = "{" + ",".join(patterns) + "}"


def line_range(declared: dict[str, Any], others: dict[str, Any]) -> None:
    """`start_line` and `end_line`, or `view_range`. Both ends count, and a last line of -1 is the file's end."""
    span = others.get("viewrange")
    is_alone = not (others.keys() & {"startline", "endline"} or declared.keys() & {"offset", "limit"})
    if isinstance(span, list) and len(span) == 2 and is_alone and None not in map(_number, span):
        others["startline"], others["endline"] = others.pop("viewrange")
    if "offset" not in declared and "startline" in others:
        declared["offset"] = others.pop("startline")
    first, last = _number(declared.get("offset", 1)), _number(others.get("endline"))
    if "limit" in declared or first is None or last is None:
        return
    del others["endline"]
    if last >= max(first, 1):
        declared["limit"] = last - max(first, 1) + 1
    elif last > 0:
        raise OcbbError(f"The last line to read, {last}, comes before the first, {first}.")


def grep_options(declared: dict[str, Any], others: dict[str, Any]) -> None:
    """`-n`, `-A`, `-B` and `exclude`. Context on one side is given on both."""
    if not others:
        return
    for name in _LINE_NUMBERS:
        others.pop(name, None)  # rows always have their numbers
    for name in _ONE_SIDED_CONTEXT:
        lines, context = _number(others.get(name)), _number(declared.get("context", 0))
        if lines is not None and context is not None:
            declared["context"] = max(lines, context)
            del others[name]
    for name in _EXCLUSIONS:
        excluded, included = _texts(others.get(name)), _texts(declared.get("include", []))
        if excluded and included is not None and not any(set(glob) & set(",;| ") for glob in excluded):
            declared["include"] = [*included, *(f"!{glob.removeprefix('!')}" for glob in excluded)]
            del others[name]


def _number(value: Any) -> int | None:
    try:
        return int(str(value))
    except ValueError:
        return None


def _texts(value: Any) -> list[str] | None:
    items = value if isinstance(value, list) else [value]
    return items if all(isinstance(item, str) for item in items) else None
