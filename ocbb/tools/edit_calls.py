"""Reading one edit of a `hashline_edit` call: its anchors and its new text.

An edit with one possible meaning is accepted. One that could mean two things is refused, with how to send either.
"""

import contextlib
import itertools
import re
from collections.abc import Iterator, Sequence

from msgspec import UNSET

from ocbb import wording
from ocbb.errors import OcbbError
from ocbb.hashline import anchors, edits
from ocbb.hashline.anchors import Anchor
from ocbb.tools.edit import LineEdit

_RANGE = re.compile(rf"\s*(\d+{anchors.ID_PATTERN})\s*(?:\.\.\.?|-|to)\s*(\d+{anchors.ID_PATTERN})\s*")
_ROW_START = re.compile(rf"(\d+){anchors.ID_PATTERN}\|")
_SERIALIZED_LIST = re.compile(r"""null|\[\s*(["'].*["'],?\s*)?\]""", re.DOTALL)
# Quoted text, where `\n` is an ordinary escape, or any one escape outside quotes.
_QUOTED_OR_ESCAPE = re.compile(
    r"""
    \\.                             # an escape outside quotes
    | (?<![^\W_rbfuRBFUL])          # not inside a word, unless after a string prefix such as r or f
      (?P<quote>["'`])
      (?: \\. | (?!(?P=quote))[^\\] )*+
      (?P=quote)
    """,
    re.VERBOSE,
)


def anchored_edit(edit: LineEdit) -> edits.Edit:
    """Check an edit that names its place by anchors, or not at all."""
    if edit.op == "move":
        raise OcbbError(f"A move needs {wording.argument('to')}, a file's path.")
    lines = new_lines(edit)
    first, last = line_range(edit)
    pos, end, op = wording.argument("pos"), wording.argument("end"), wording.argument("op")
    if edit.op == "create":
        if first or last:
            raise OcbbError(f"create takes no {pos} or {end}.")
        return edits.Edit("append", None, None, lines)
    if edit.op in ("", "replace", "delete"):
        if not first:
            raise OcbbError(f"{edit.op or 'replace'} needs {pos}, an anchor. For a new file, use {op} create.")
        return edits.Edit("replace", first, last, lines)
    if not lines:
        raise OcbbError(f"{edit.op} needs at least one line.")
    if edit.pos and edit.end and first != last:
        raise OcbbError(f"{edit.op} takes one anchor, {pos}, and no {end}.")
    if edit.op == "append":
        return edits.Edit("append", last or first, None, lines)
    return edits.Edit("prepend", first or last, None, lines)


@contextlib.contextmanager
def blaming(edit: LineEdit, label: str) -> Iterator[None]:
    """Add to an error which edit caused it, so that the caller can find it among many."""
    try:
        yield
    except OcbbError as error:
        place = edit.symbol or "".join(edit.pos[:1] if isinstance(edit.pos, tuple) else edit.pos).partition("|")[0]
        action = "move" if edit.to else edit.op or "replace"
        where = f" at {place[:60]}" if place else ""
        error.args = (f"{error}\nThe edit at fault: {action}{where} in {label}.",)
        raise


def texts(edit: LineEdit) -> Sequence[str]:
    """Return the edit's new text as it was sent, in one or more pieces."""
    given = edit.new_string if edit.lines is UNSET or (edit.new_string and not edit.lines) else edit.lines
    if given is UNSET or given is None:
        return ()
    return (given,) if isinstance(given, str) else given


def new_lines(edit: LineEdit) -> tuple[str, ...]:
    """Return the edit's new lines, or refuse text that could mean two things."""
    pieces = texts(edit)
    if edit.op == "delete":
        if any(pieces):
            raise OcbbError("delete takes no lines. To put other text in their place, use op replace.")
        return ()
    if edit.lines is UNSET and not edit.new_string:
        remedy = wording.either("the new text, or an empty list to delete", shell="--lines, or --remove to delete")
        raise OcbbError(f"An edit has no lines. Give {remedy}.")
    if edit.lines and edit.new_string:
        raise OcbbError("An edit has both lines and newString. Give one of them.")
    if isinstance(edit.lines, str) and _SERIALIZED_LIST.fullmatch(edit.lines):
        raise _ambiguous_lines(
            "is a list or null written as text", "Send the list itself, or the lines as one plain text."
        )
    if len(pieces) == 1 and _has_escaped_line_breaks(pieces[0]):
        raise _ambiguous_lines("has \\n in place of line breaks", "Send one list item for each line.")
    return edits.split_text(pieces)


def _ambiguous_lines(fault: str, remedy: str) -> OcbbError:
    remedy = wording.either(remedy, shell="Give --lines once for each line.")
    literally = "If it is meant as it stands, end the text with a real line break."
    return OcbbError(f"{wording.argument('lines')} {fault}. {remedy} {literally}")


def _has_escaped_line_breaks(text: str) -> bool:
    r"""Whether one line of text looks like several whose breaks were escaped twice, as in `if a:\n    b()`."""
    if "\n" in text or "\\n" not in text:
        return False
    breaks = [found for found in _QUOTED_OR_ESCAPE.finditer(text) if found[0] == "\\n"]
    return len(breaks) > 1 or any(text.startswith(("  ", "\t", "\\t"), found.end()) for found in breaks)


def line_range(edit: LineEdit) -> tuple[Anchor | None, Anchor | None]:
    """Return the first and the last line that the edit names. The last is None if `pos` names only one."""
    start, end = _listed(edit.pos), _listed(edit.end)
    if len(start) > 1 and end and start[-1] != end[-1]:
        raise OcbbError("pos names several lines and end another. Give the first line as pos and the last as end.")
    if len(start) > 1 and not end:
        return start[0], start[-1]
    return start[0] if start else None, end[-1] if end else None


def _listed(given: str | Sequence[str]) -> list[Anchor]:
    """Return the anchors in `pos` or `end`: none, one, a range like `A..B`, or the rows of adjacent lines."""
    text = given if isinstance(given, str) else "\n".join(given)
    if found := _RANGE.fullmatch(text):
        return [anchors.parse(found[1]), anchors.parse(found[2])]
    rows = [row for row in text.split("\n") if row.strip()]
    listed = [anchors.parse(row) for row in rows]
    has_gap = any(below.line != above.line + 1 for above, below in itertools.pairwise(listed))
    has_next_row = bool(rows) and str(listed[-1].line + 1) in _ROW_START.findall(rows[-1])
    if has_gap or has_next_row:
        raise OcbbError(
            "pos and end take one anchor each. Give a range as pos and end, or make one edit for each line."
        )
    return listed
