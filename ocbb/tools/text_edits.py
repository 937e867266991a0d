"""Edits that quote the old text (`oldString`, `newString`) in place of naming anchors.

Models that learned another edit tool send these. Each becomes an anchored edit of the lines that hold the old text.
"""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import UNSET

from ocbb.errors import OcbbError
from ocbb.hashline import edits
from ocbb.hashline.anchors import Anchor
from ocbb.hashline.document import Document, bare
from ocbb.tools.edit import LineEdit


class _Replacement(NamedTuple):
    start: int
    stop: int
    text: str


def anchored_edits(requested: Sequence[LineEdit], document: Document) -> list[edits.Edit]:
    """Find each old text in the document as it is now. A line break in a text stands for either kind of ending."""
    lines = [document.text(index) + "\n" for index in range(len(document.lines))]
    content = "".join(lines)
    starts = [0, *itertools.accumulate(map(len, lines))]
    replacements = sorted(found for edit in requested for found in _replacements(edit, content, document.label))
    for above, below in itertools.pairwise(replacements):
        if below.start < above.stop:
            raise OcbbError(f"Two oldString texts overlap in {document.label}. Merge their edits into one.")
    groups = _group_by_lines(replacements, content, starts)
    numbers = sorted({number for span, _ in groups for number in (span.start + 1, span.stop)})
    ids = dict(zip(numbers, document.version.ids(numbers), strict=True))
    result = []
    for span, members in groups:
        if any(document.encode(document.text(index)) != bare(document.lines[index]) for index in span):
            raise OcbbError(f"The lines around oldString are not valid text in {document.label}. Edit them by anchors.")
        text = _replaced(content, starts[span.start], starts[span.stop], members)
        first, last = (Anchor(number, ids[number]) for number in (span.start + 1, span.stop))
        result.append(edits.Edit("replace", first, last, edits.split_text(text or None)))
    return result


def _replacements(edit: LineEdit, content: str, label: str) -> list[_Replacement]:
    """Find the edit's old text: exactly once, or everywhere with `replaceAll`."""
    if edit.pos or edit.end or edit.lines or edit.op not in ("", "replace"):
        raise OcbbError("An edit has both oldString and op, pos, end or lines. Give pos and lines alone.")
    if edit.new_string is UNSET or edit.new_string is None:
        raise OcbbError("An edit has oldString and no newString. Give both, or pos and lines.")
    old, new = (text.replace("\r\n", "\n") for text in (edit.old_string, edit.new_string))
    start = content.find(old)
    if start < 0:
        raise OcbbError(f"oldString is not in {label}, to the letter: {old[:40]!r}. Read it, then give pos and lines.")
    if not edit.replace_all and content.find(old, start + 1) >= 0:
        raise OcbbError(f"oldString is in {label} more than once: {old[:40]!r}. Quote more, or give pos and lines.")
    found = []
    while start >= 0:
        found.append(_Replacement(start, start + len(old), new))
        start = content.find(old, start + len(old))
    return found


def _group_by_lines(
    replacements: Sequence[_Replacement], content: str, starts: Sequence[int]
) -> list[tuple[range, list[_Replacement]]]:
    """Group the replacements that share a line, each group with the indexes of the lines that it changes."""
    groups: list[tuple[range, list[_Replacement]]] = []
    for replacement in replacements:
        first = bisect.bisect_right(starts, replacement.start) - 1
        # Text that loses its last line break is joined to the line below, which then changes too.
        reach = replacement.stop if replacement.text.endswith("\n") else min(replacement.stop + 1, len(content))
        stop = bisect.bisect_left(starts, reach)
        if groups and first < groups[-1][0].stop:
            span, members = groups.pop()
            members.append(replacement)
            groups.append((range(span.start, stop), members))
        else:
            groups.append((range(first, stop), [replacement]))
    return groups


def _replaced(content: str, start: int, stop: int, replacements: Sequence[_Replacement]) -> str:
    """Return the content from `start` to `stop` with the replacements made."""
    pieces = []
    for replacement in replacements:
        pieces += [content[start : replacement.start], replacement.text]
        start = replacement.stop
    return "".join(pieces) + content[start:stop]
