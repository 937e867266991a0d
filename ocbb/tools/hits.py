"""Search hits as anchored rows, grouped by file, so that a hit can be edited with no read."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import rows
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


class Listing(NamedTuple):
    """Rendered hits, as text rows and as data. `shown` counts the hits that fitted."""

    rows: list[str]
    data: list[dict[str, Any]]
    shown: int


def render(context: Context, hits: Sequence[Hit], around: int) -> Listing:
    """Render as many of the hits as one reply holds, and at least one, with `around` lines of context."""
    lines: list[str] = []
    data: list[dict[str, Any]] = []
    views = []
    shown, room = 0, MAX_BYTES
    for name, group in itertools.groupby(hits, lambda hit: hit.name):
        context.cancel.check()
        own, path, label = list(group), context.workspace.absolute(name), printable(name)
        try:
            document = documents.load(path, label)
        except OcbbError as error:
            numbers = ", ".join(str(hit.first) for hit in own[:20]) + (", ..." if own[20:] else "")
            lines.append(f"{label}\n(matches on lines {numbers}, not shown: {error})")
            data.append({"path": label, "lines": [], "error": str(error)})
            shown, room = shown + len(own), room - len(lines[-1])
            continue
        # Halve the number of hits until they fit. If the reply's only hit is still too large, halve its context.
        count = len(own)
        while True:
            found, block = _block(document, own[:count], around)
            size = len("\n".join([label, *block]).encode()) + 1
            if size <= room and len(lines) + len(block) < MAX_ROWS:
                break
            if count > 1:
                count //= 2
            elif shown or not around:
                count = 0 if shown else 1
                break
            else:
                around //= 2
        if count:
            lines += [label, *([f"[{document.charset.notice}]"] if document.is_legacy else []), *block]
            hit_lines = {line for hit in own[:count] for line in _lines_of(hit)}
            data.append({"path": label, "lines": [row._asdict() | {"match": row.line in hit_lines} for row in found]})
            views.append((path, document.version, rows.spans(row.line for row in found)))
            shown, room = shown + count, room - size
        if count < len(own):
            break
    record = context.project.record
    with record.batch():
        for view in views:
            record.show(*view)
    return Listing(lines, data, shown)


def _lines_of(hit: Hit) -> Sequence[int]:
    """Return the numbers of the lines that are shown for a hit."""
    if hit.last - hit.first < _WHOLE_MATCH:
        return range(hit.first, hit.last + 1)
    return [hit.first, hit.first + 1, hit.last]


def _block(document: documents.Document, hits: Sequence[Hit], around: int) -> tuple[list[rows.Row], list[str]]:
    """Return the rows for one file's hits, and their text with a separator at each gap."""
    numbers = rows.around((line for hit in hits for line in _lines_of(hit)), around, len(document.lines))
    found = list(rows.rows(document, numbers, _WIDTH, {hit.first: hit.column for hit in reversed(hits)}))
    elided = {hit.first + 1 + around for hit in hits if hit.last - hit.first >= _WHOLE_MATCH}
    block = []
    for row, following in itertools.zip_longest(found, numbers[1:]):
        block.append(str(row))
        if following and following > row.line + 1 and (around or row.line in elided):
            block.append("..." if row.line in elided else "--")
    return found, block
