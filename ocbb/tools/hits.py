"""Search hits as anchored rows, grouped by file, so that a hit can be edited with no read."""

import bisect
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import rows
from ocbb.symbols.symbol import Symbol
from ocbb.tools.paging import MAX_BYTES, MAX_ROWS
from ocbb.workspace import printable

_WIDTH = 240
_WHOLE_MATCH = 8  # a match of more lines shows its start and its last line


class Hit(NamedTuple):
    """One match: its file's name, and its first and last line."""

    name: str
    first: int
    last: int
    column: int  # the match's byte offset in its first line
    definition: Symbol | None = None  # the one that encloses the match, which is named above it
    is_whole: bool = False  # whether all of that definition is shown
    members: tuple[int, ...] = ()  # if the match names a class, the lines that name its members
    excerpt: tuple[int, ...] = ()  # the lines that stand in for a definition that is too long to show
    document: documents.Document | None = None  # its file, if that has been read already


class RenderedHits(NamedTuple):
    """Rendered hits, as text rows and as data. `shown` counts the hits that fitted."""

    rows: list[str]
    data: list[dict[str, Any]]
    shown: int


def render(context: Context, hits: Sequence[Hit], around: int) -> RenderedHits:
    """Render as many of the hits as one reply holds, and at least one, with `around` lines of context."""
    lines: list[str] = []
    data: list[dict[str, Any]] = []
    views = []
    shown, room = 0, MAX_BYTES
    for name, group in itertools.groupby(hits, lambda hit: hit.name):
        context.cancel.check()
        own, path, label = list(group), context.workspace.absolute(name), printable(name)
        try:
            document = own[0].document or documents.load(path, label)
        except OcbbError as error:
            numbers = ", ".join(str(hit.first) for hit in own[:20]) + (", ..." if own[20:] else "")
            lines.append(f"{label}\n(matches on lines {numbers}, not shown: {error})")
            data.append({"path": label, "lines": [], "error": str(error)})
            shown, room = shown + len(own), room - len(lines[-1])
            continue
        # Halve the number of hits until they fit. If the reply's only hit is still too large, show less around it.
        count = len(own)
        while True:
            found, block = _block(document, own[:count], around)
            size = len("\n".join([label, *block]).encode()) + 1
            if size <= room and len(lines) + len(block) < MAX_ROWS:
                break
            if count > 1:
                count //= 2
            elif not shown and (own[0].is_whole or own[0].excerpt):
                own[0] = own[0]._replace(is_whole=False, excerpt=())
            elif shown or not around:
                count = 0 if shown else 1
                break
            else:
                around //= 2
        if count:
            lines += [label, *([f"[{document.charset.notice}]"] if document.is_legacy else []), *block]
            hit_lines = {line for hit in own[:count] for line in _lines_of(hit)}
            names = {hit.first: {"symbol": hit.definition.name} for hit in own[:count] if hit.definition}
            entries = [
                {"line": line, "anchor": anchor, "text": text, "match": line in hit_lines, **names.get(line, {})}
                for line, anchor, text in found
            ]
            data.append({"path": label, "lines": entries})
            views.append((document, rows.spans(row.line for row in found)))
            shown, room = shown + count, room - size
        if count < len(own):
            break
    context.project.record.show_after_reply(views)
    if context.project.index is None:  # the process may end as soon as it has replied
        context.project.record.settle()
    return RenderedHits(lines, data, shown)


def _lines_of(hit: Hit) -> Sequence[int]:
    """Return the numbers of the lines that are shown for a hit."""
    if hit.last - hit.first < _WHOLE_MATCH:
        return range(hit.first, hit.last + 1)
    return [hit.first, hit.first + 1, hit.last]


def _block(document: documents.Document, hits: Sequence[Hit], around: int) -> tuple[list[rows.Row], list[str]]:
    """Return the rows for one file's hits, and their text with a separator at each gap."""
    whole = {hit.definition for hit in hits if hit.definition and hit.is_whole}
    ends = [max((hit.last + around, *hit.excerpt)) for hit in hits] + [definition.last for definition in whole]
    document = document.top(max(ends))
    numbers = rows.around((line for hit in hits for line in _lines_of(hit)), around, len(document.lines))
    numbers = sorted(set(numbers).union(*(definition.lines for definition in whole), *(hit.excerpt for hit in hits)))
    labels = _labels(hits, numbers)
    found = list(rows.rows(document, numbers, _WIDTH, {hit.first: hit.column for hit in reversed(hits)}))
    elided = {hit.first + 1 + around for hit in hits if hit.last - hit.first >= _WHOLE_MATCH}
    marks_gaps = around or whole or any(hit.excerpt for hit in hits)
    block = []
    for row, following in itertools.zip_longest(found, numbers[1:]):
        if row.line in labels:
            block.append(labels[row.line])
        block.append(str(row))
        is_gap = following and following > row.line + 1 and following not in labels
        if is_gap and (marks_gaps or row.line in elided):
            block.append("..." if row.line in elided else "--")
    return found, block


def _labels(hits: Sequence[Hit], numbers: Sequence[int]) -> dict[int, str]:
    """Return the label of each definition, such as `[Table.add_row 120-160]`, by the first shown line that is in it.

    A one-line definition needs none, and neither does one inside another that is shown whole.
    """
    labels: dict[int, str] = {}
    previous: Symbol | None = None
    done = 0  # the last line that an earlier label speaks for
    for hit in hits:
        definition = hit.definition
        if hit.first <= done:
            continue
        if definition and definition != previous and definition.code_first < definition.last:
            line = numbers[bisect.bisect_left(numbers, max(definition.first, done + 1))]
            labels[line] = f"[{printable(definition.name)} {definition.first}-{definition.last}]"
        previous = definition
        done = definition.last if definition and hit.is_whole else hit.first
    return labels
