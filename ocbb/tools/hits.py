"""Search hits as anchored rows, grouped by file, so that a hit can be edited with no read."""

import bisect
import itertools
import operator
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import rows, style
from ocbb.search.ripgrep import SHORT_LINE
from ocbb.symbols.symbol import Symbol
from ocbb.tools.paging import MAX_BYTES, MAX_ROWS
from ocbb.workspace import printable

_WHOLE_MATCH = 8  # a match of more lines shows its start and its last line


class Hit(msgspec.Struct, order=True):
    """One match: its file's name, and its first and last line."""

    name: str
    first: int
    last: int
    column: int  # the match's byte offset in its first line
    definition: Symbol | None = None  # the one that encloses the match, which is named above it
    is_whole: bool = False  # whether all of that definition is shown
    members: tuple[int, ...] = ()  # if the match names a class, the lines that name its members
    excerpt: tuple[int, ...] = ()  # the lines that stand in for a definition that is too long to show


class RenderedHits(NamedTuple):
    """Rendered hits, as text rows and as data. `shown` counts the hits that fitted. A model's reply has no data."""

    rows: list[str]
    data: list[dict[str, Any]]
    shown: int


class _Block(msgspec.Struct):
    """What is shown of one file: the number, ID and text of each line, and the rows with their labels and gaps."""

    numbers: list[int]
    lines: documents.Shown
    rows: list[str]


def by_file(hits: Sequence[Hit]) -> list[tuple[str, list[Hit]]]:
    """Group adjacent hits by their file's name."""
    return [(name, list(own)) for name, own in itertools.groupby(hits, operator.attrgetter("name"))]


def render(
    context: Context, hits: Sequence[Hit], around: int, loaded: Mapping[str, documents.Document] | None = None
) -> RenderedHits:
    """Render as many of the hits as one reply holds, and at least one, with `around` lines of context.

    `loaded` has, by name, the files that have been read already.
    """
    lines: list[str] = []
    data: list[dict[str, Any]] = []
    views = []
    shown, room = 0, MAX_BYTES
    for name, own in by_file(hits):
        context.cancel.check()
        try:
            document = (loaded and loaded.get(name)) or documents.load(
                context.workspace.absolute(name), printable(name)
            )
        except OcbbError as error:
            numbers = ", ".join(str(hit.first) for hit in own[:20]) + (", ..." if own[20:] else "")
            lines.append(f"{printable(name)}\n(matches on lines {numbers}, not shown: {error})")
            data.append({"path": printable(name), "lines": [], "error": str(error)})
            shown, room = shown + len(own), room - len(lines[-1])
            continue
        # Halve the number of hits until they fit. If the reply's only hit is still too large, show less around it.
        count = len(own)
        while True:
            block = _block(document, own[:count], around)
            size = len("\n".join([document.label, *block.rows]).encode()) + 1
            if size <= room and len(lines) + len(block.rows) < MAX_ROWS:
                break
            if count > 1:
                count //= 2
            elif not shown and (own[0].is_whole or own[0].excerpt):
                own[0].is_whole, own[0].excerpt = False, ()
            elif shown or not around:
                count = 0 if shown else 1
                break
            else:
                around //= 2
        if count:
            lines.append(document.label)
            if document.is_legacy:
                lines.append(f"[{document.charset.notice}]")
            lines += block.rows
            if not context.for_model:
                data.append({"path": document.label, "lines": _entries(block, own[:count])})
            views.append((document, block.numbers))
            shown, room = shown + count, room - size
        if count < len(own):
            break
    context.project.record.show_after_reply(views)
    if context.project.index is None:  # the process may end as soon as it has replied
        context.project.record.settle()
    return RenderedHits(lines, data, shown)


def _entries(block: _Block, hits: Sequence[Hit]) -> list[dict[str, Any]]:
    """Return the shown lines of a file as data."""
    matching = {line for hit in hits for line in _lines_of(hit)}
    names = {hit.first: {"symbol": hit.definition.name} for hit in hits if hit.definition}
    return [
        {"line": line, "anchor": f"{line}#{name}", "text": text, "match": line in matching, **names.get(line, {})}
        for line, name, text in block.lines
    ]


def _lines_of(hit: Hit) -> Sequence[int]:
    """Return the numbers of the lines that are shown for a hit."""
    if hit.last - hit.first < _WHOLE_MATCH:
        return range(hit.first, hit.last + 1)
    return [hit.first, hit.first + 1, hit.last]


def _block(document: documents.Document, hits: Sequence[Hit], around: int) -> _Block:
    """Return what is shown for one file's hits."""
    numbers = sorted({hit.first for hit in hits})
    longer = [hit for hit in hits if around or hit.last > hit.first or hit.is_whole or hit.excerpt]
    if longer:
        numbers = sorted(_surroundings(longer, around).union(numbers))
    lines = document.shown(numbers)
    if len(lines) < len(numbers):
        del numbers[len(lines) :]
        hits = [hit for hit in hits if numbers and hit.first <= numbers[-1]]  # the file may have shrunk meanwhile
    shown = style.rows(lines)
    if shown and max(map(len, shown)) > SHORT_LINE:
        columns = {hit.first: hit.column for hit in reversed(hits)}
        lines = [(line, name, rows.cut(text, SHORT_LINE, columns.get(line, 0))) for line, name, text in lines]
        shown = style.rows(lines)
    headings = _labels(hits, numbers)
    if longer:
        headings = dict(sorted((_gaps(longer, numbers, around) | headings).items()))
    for position in reversed(headings):
        shown.insert(position, headings[position])
    return _Block(numbers, lines, shown)


def _surroundings(hits: Sequence[Hit], around: int) -> set[int]:
    """Return the lines of some hits with their context, excerpts and whole definitions. Some may lie past the end."""
    matching = [line for hit in hits for line in _lines_of(hit)]
    whole = {hit.definition.lines for hit in hits if hit.definition and hit.is_whole}
    return set(rows.around(matching, around, max(matching) + around)).union(*whole, *(hit.excerpt for hit in hits))


def _gaps(hits: Sequence[Hit], numbers: Sequence[int], around: int) -> dict[int, str]:
    """Return the mark for each gap between the shown lines, by the position of the row that follows it."""
    elided = {hit.first + 1 + around for hit in hits if hit.last - hit.first >= _WHOLE_MATCH}
    marks_all = around or any(hit.excerpt or (hit.definition and hit.is_whole) for hit in hits)
    return {
        position: "..." if line in elided else "--"
        for position, (line, following) in enumerate(itertools.pairwise(numbers), 1)
        if following > line + 1 and (marks_all or line in elided)
    }


def _labels(hits: Sequence[Hit], numbers: Sequence[int]) -> dict[int, str]:
    """Return the label of each definition, such as `[Table.add_row 120-160]`, by the position of its first shown row.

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
            position = bisect.bisect_left(numbers, max(definition.first, done + 1))
            labels[position] = f"[{printable(definition.name)} {definition.first}-{definition.last}]"
        previous = definition
        done = definition.last if definition and hit.is_whole else hit.first
    return labels
