"""Writing a revision as a unified diff: plain for people and hosts, anchored for models."""

import itertools
from collections.abc import Iterator

from ocbb.hashline import rows
from ocbb.hashline.align import Hunk
from ocbb.hashline.splice import Revision

_NO_NEWLINE = "\\ No newline at end of file"
_WIDTH = 500


def counts(revision: Revision) -> tuple[int, int]:
    """Return the numbers of lines added and removed."""
    added = sum(hunk.new_stop - hunk.new_start for hunk in revision.hunks)
    removed = sum(hunk.stop - hunk.start for hunk in revision.hunks)
    return added, removed


def unified(revision: Revision) -> Iterator[str]:
    """Yield the lines of a standard patch, without its file header."""
    for mark, index, text in _walk(revision, 3):
        document = revision.before if mark == "-" else revision.after
        yield mark + document.decode(document.lines[index].removesuffix(b"\n")) if mark else text


def display(revision: Revision, limit: int, *, anchored: bool) -> tuple[list[str], bool]:
    """Return at most `limit` lines of diff, and whether that is all of it."""
    steps = list(itertools.islice(_walk(revision, 1 if anchored else 0), limit + 1))
    whole, steps = len(steps) <= limit, steps[:limit]
    kept = [index + 1 for mark, index, _ in steps if mark in ("+", " ")]
    new_rows = rows.rows(revision.after, kept, _WIDTH)
    lines = []
    for mark, index, text in steps:
        if mark == "-":
            text = rows.window(revision.before.text(index), _WIDTH)
        elif mark:
            row = next(new_rows)
            text = str(row) if anchored else row.text
        lines.append(mark + text)
    return lines, whole


def _walk(revision: Revision, context: int) -> Iterator[tuple[str, int, str]]:
    """The diff's lines: a mark and a line's index, or no mark and a text."""
    old, new = revision.before.lines, revision.after.lines

    def run(mark: str, start: int, stop: int) -> Iterator[tuple[str, int, str]]:
        lines = old if mark == "-" else new
        for index in range(start, stop):
            yield mark, index, ""
        if start < stop == len(lines) and not lines[-1].endswith(b"\n"):
            yield "", 0, _NO_NEWLINE

    for group in _groups(revision.hunks, context):
        lead, tail = min(context, group[0].start), min(context, len(old) - group[-1].stop)
        done, end = group[0].new_start - lead, group[-1].new_stop + tail
        yield "", 0, f"@@ -{_range(group[0].start - lead, group[-1].stop + tail)} +{_range(done, end)} @@"
        for hunk in group:
            yield from run(" ", done, hunk.new_start)
            yield from run("-", hunk.start, hunk.stop)
            yield from run("+", hunk.new_start, hunk.new_stop)
            done = hunk.new_stop
        yield from run(" ", done, end)


def _groups(hunks: list[Hunk], context: int) -> list[list[Hunk]]:
    """Group the hunks whose lines of context would touch."""
    groups: list[list[Hunk]] = []
    for hunk in hunks:
        if groups and hunk.start - groups[-1][-1].stop <= 2 * context:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    return groups


def _range(start: int, stop: int) -> str:
    """Write lines `start:stop` for a hunk header. An empty range is named by the line before it."""
    count = stop - start
    if count == 1:
        return str(stop)
    return f"{start + 1},{count}" if count else f"{start},0"
