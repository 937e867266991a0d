"""Putting new lines into a document while keeping every other byte."""

from collections.abc import Sequence
from typing import NamedTuple

from ocbb.hashline import align
from ocbb.hashline.anchors import Version
from ocbb.hashline.document import Document, bare, line_hashes


class Splice(NamedTuple):
    """Replace lines `start:stop` with `lines`, which end like line `model`."""

    start: int
    stop: int
    lines: Sequence[bytes]
    model: int


class Revision(NamedTuple):
    """A document before and after a change, and the lines that differ."""

    before: Document
    after: Document
    hunks: list[align.Hunk]


def splice(document: Document, splices: Sequence[Splice]) -> Revision:
    """Apply splices that are in order and do not overlap."""
    return revise(document, [(part.start, part.stop, _with_endings(document, part)) for part in splices])


def revise(document: Document, parts: Sequence[tuple[int, int, list[bytes]]]) -> Revision:
    """Replace ordered ranges with lines that have their endings. A missing final newline stays missing."""
    old = document.lines
    lines: list[bytes] = []
    hashes = []
    changed = []
    done = 0
    for start, stop, new in parts:
        lines += old[done:start]
        changed.append(align.Hunk(start, stop, len(lines), len(lines) + len(new)))
        lines += new
        hashes += [document.version.part(done, start), line_hashes(new)]
        done = stop
    lines += old[done:]
    hashes.append(document.version.part(done, len(old)))
    if old and done == len(old) and not old[-1].endswith(b"\n"):
        _keep_missing_final_newline(document, lines, changed)
    after = document.with_lines(lines)
    after.version = Version(Version(b"".join(hashes)).part(0, len(lines)))
    return Revision(document, after, [hunk for part in changed for hunk in align.hunks(old, lines, part)])


def compare(before: Document, after: Document) -> Revision:
    """Return the revision between two documents, found by comparing them."""
    return Revision(before, after, align.hunks(before.lines, after.lines))


def _with_endings(document: Document, change: Splice) -> list[bytes]:
    """The new lines, each with the ending of the line that it repeats or stands in for."""
    old = [bare(line) for line in document.lines[change.start : change.stop]]
    models: list[int] = []
    done = 0
    mixed = len({document.ending(index) for index in range(change.start, change.stop)}) > 1
    if mixed:
        for hunk in align.hunks(old, change.lines):
            models += range(done, hunk.start)
            last = max(hunk.stop - 1, 0)
            models += [min(hunk.start + n, last) for n in range(hunk.new_stop - hunk.new_start)]
            done = hunk.stop
        endings = [document.ending(change.start + index) for index in (*models, *range(done, len(old)))]
    else:
        endings = [document.ending(change.model)] * len(change.lines)
    pairs = zip(change.lines, endings, strict=True)
    return [(line.removesuffix(b"\r") if ending == b"\r\n" else line) + ending for line, ending in pairs]


def _keep_missing_final_newline(document: Document, lines: list[bytes], changed: list[align.Hunk]) -> None:
    """Move the missing newline from the old last line to the new one, and widen the last change to cover both."""
    start, stop, new_start, _ = changed.pop()
    while changed and changed[-1].stop >= start - 1:
        start, _, new_start, _ = changed.pop()
    if start:
        start, new_start = start - 1, new_start - 1
    for index in range(new_start, len(lines) - 1):
        if not lines[index].endswith(b"\n"):
            lines[index] += document.ending(len(document.lines) - 1)
    if lines:
        lines[-1] = bare(lines[-1])
        if not lines[-1]:
            lines.pop()
    changed.append(align.Hunk(start, stop, new_start, len(lines)))
