"""Showing that an edit cannot have broken a long Python file, by parsing only the definitions around it.

A region is a run of whole statements that starts at an unchanged `def` or `class` line. If it parses alone both before
and after the edit, and nothing ties it to the rest of the file, then a file that parsed before still does. In every
other case nothing is claimed, and the caller parses the whole file.
"""

import ast
import itertools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ocbb.search import syntax

Hunk = tuple[int, int, int, int]  # where changed lines start and stop before the edit, and after it

_DEFINITION = re.compile(rb"(?:async +)?(?:def|class) +\w")
_DEEPEST_INDENT = 32  # Python limits nesting, and a region does not know how deep it lies
_CODE_AND_STRINGS = re.compile(
    rb"""(?: [^'"\#]++ | \#[^\n]*+
        | \"\"\" (?: [^"\\]++ | \\. | "(?!"") )*+ \"\"\" | ''' (?: [^'\\]++ | \\. | '(?!'') )*+ '''
        | "(?!"") (?: [^"\\\n]++ | \\\r?. )*+ " | '(?!'') (?: [^'\\\n]++ | \\\r?. )*+ '
    )*+""",
    re.VERBOSE | re.DOTALL,
)
_DECLARED_NAMES = rb"((?:[ \t,\w\x80-\xff]|\\\r?\n)++)(?:[;#\r\n]|\Z)"
# Two patterns, because one that starts with a plain word is found many times faster.
_DECLARATIONS = [re.compile(word + rb"\b" + _DECLARED_NAMES) for word in (b"global", b"nonlocal")]
_NAME = re.compile(rb"[\w\x80-\xff]+")


class _Region(NamedTuple):
    """The lines around some changes, counted after the edit. Its statements are indented by `indent`."""

    changes: Hunk
    start: int
    stop: int
    indent: bytes


def still_parses(before: Sequence[bytes], after: Sequence[bytes], hunks: Iterable[Hunk]) -> bool:
    """Whether the lines `after` surely parse if the lines `before` did. Both are UTF-8, with their endings."""
    regions: list[_Region] = []
    for hunk in hunks:
        region = _region(before, after, hunk)
        while regions and (region.start < regions[-1].stop or region.changes[2] <= regions[-1].stop):
            first = regions.pop().changes
            region = _region(before, after, (first[0], hunk[1], first[2], hunk[3]))
        regions.append(region)
        # Each region is parsed three times, so past this point the whole file costs less.
        if sum(each.stop - each.start for each in regions) > len(after) // 6:
            return False
    whole = b"".join(before)
    if b"\r" in whole and whole.count(b"\r") != whole.count(b"\r\n"):  # Python counts other lines then
        return False
    declared = _declared_names(whole)
    lexed = 0
    for region in regions:
        old_start, old_stop, new_start, new_stop = region.changes
        start, stop = old_start - (new_start - region.start), old_stop + (region.stop - new_stop)
        is_continued = start > 0 and before[start - 1].rstrip(b"\r\n").endswith(b"\\")
        if is_continued or not _CODE_AND_STRINGS.fullmatch(b"".join(before[lexed:start])):
            return False  # what looked like a definition is the inside of a string
        lexed = start
        old, new = b"".join(before[start:stop]), b"".join(after[region.start : region.stop])
        # What `global` and `nonlocal` allow depends on the rest of their scope.
        if _declared_names(new) or (declared and not declared.isdisjoint(_NAME.findall(old + b" " + new))):
            return False
        precedes_definition = region.stop < len(after) and _indent(after[region.stop]) == region.indent
        features = [_parse(text, region, precedes_definition) for text in (old, new)]
        if features[0] is None or features[0] != features[1]:
            return False
    return True


def _region(before: Sequence[bytes], after: Sequence[bytes], changes: Hunk) -> _Region:
    """Find the definition that starts above the changes and is indented no deeper, and where its run can end."""
    old_start, old_stop, new_start, new_stop = changes
    changed = itertools.chain(before[old_start:old_stop], after[new_start:new_stop])
    depth = min((len(_indent(line)) for line in changed if _is_code(line)), default=_DEEPEST_INDENT)
    start, indent = 0, b""
    for number in range(new_start - 1, 0, -1):
        line = after[number]
        if _is_code(line) and (width := len(_indent(line))) <= min(depth, _DEEPEST_INDENT):
            depth = width
            if _DEFINITION.match(line, width):
                start, indent = number, line[:width]
                break
    stop = next((number for number in range(new_stop, len(after)) if _ends_run(after[number], indent)), len(after))
    return _Region(changes, start, stop, indent)


def _ends_run(line: bytes, indent: bytes) -> bool:
    """Whether a line starts a statement that cannot continue one of those with this indentation."""
    own = _indent(line)
    if own == indent:
        return line.startswith(b"@", len(own)) or bool(_DEFINITION.match(line, len(own)))
    return indent.startswith(own) and _is_code(line) and not line.startswith((b"\f", b"\\"), len(own))


def _parse(source: bytes, region: _Region, precedes_definition: bool) -> list[str] | None:
    """Parse a region alone. Return its `__future__` imports, which bind the rest of the file, or None if it fails."""
    names_future = b"__future__" in source
    if precedes_definition:  # the region may end with that definition's decorators
        if not source.endswith(b"\n") and source:
            return None
        source += region.indent + b"def _(): pass\n"
    # Of all surroundings, these two allow the least.
    if region.indent:
        source = b"class _:\n" + source
    if region.start:
        source = b"from __future__ import annotations\n" + source
    text = source.decode(errors="replace")
    if syntax.python_error(text):
        return None
    try:
        statements = ast.parse(text, syntax.SOURCE).body
    except RecursionError:
        return None
    if region.indent and len(statements) != 2:  # it left the class
        return None
    nodes = (node for statement in statements for node in ast.walk(statement)) if names_future else ()
    return [ast.dump(node) for node in nodes if isinstance(node, ast.ImportFrom) and node.module == "__future__"]


def _declared_names(source: bytes) -> set[bytes]:
    """Return the names in what look like `global` and `nonlocal` statements."""
    lists = (names for pattern in _DECLARATIONS for names in pattern.findall(source))
    return {name for names in lists if _is_list_of_names(names) for name in _NAME.findall(names)}


def _is_list_of_names(text: bytes) -> bool:
    return all(len(_NAME.findall(item)) == 1 for item in text.split(b","))


def _indent(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def _is_code(line: bytes) -> bool:
    return line.lstrip()[:1] not in (b"", b"#")
