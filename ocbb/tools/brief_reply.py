"""Describing changes to a model, which pays for each line again with every later request.

A model knows the text that it sent, so it gets only the anchors at the ends of that text. What it cannot know is shown:
a formatter's changes, and samples of what a rewrite made.
"""

import itertools
from collections.abc import Sequence

from ocbb.errors import plural
from ocbb.hashline import diff, rows, splice
from ocbb.hashline.splice import Revision
from ocbb.hashline.writer import Change

_STRETCHES = 4  # the most stretches of new lines in one file whose ends are shown
_GAP = 3  # changes with at most this many lines between them are one stretch
_ROW_WIDTH = 72
_FILES = 20
_SAMPLES = 3
_SAMPLE_LINES = 6  # on each side of a sample
_SAMPLE_WIDTH = 200
_FORMATTER_LINES = 40


def end_rows(change: Change) -> list[str]:
    """Return the first and last row of each stretch of new lines. A new file needs none, as it can be appended to."""
    revision = change.writes
    if not revision or change.create:
        return []
    stretches: list[list[int]] = []
    for hunk in revision.hunks:
        filled = [index + 1 for index in range(hunk.new_start, hunk.new_stop) if revision.after.lines[index].strip()]
        if filled and stretches and filled[0] - stretches[-1][1] <= _GAP + 1:
            stretches[-1][1] = filled[-1]
        elif filled:
            stretches.append([filled[0], filled[-1]])
    numbers = sorted({number for stretch in stretches[:_STRETCHES] for number in stretch})
    return [str(row) for row in rows.rows(revision.after, numbers, _ROW_WIDTH)]


def formatter_diff(change: Change) -> list[str]:
    """Return what a formatter changed after the edit, as a diff with anchors."""
    if not (change.unformatted and change.writes):
        return []
    revision = splice.compare(change.unformatted, change.writes.after)
    lines, whole = diff.display(revision, _FORMATTER_LINES, anchored=True)
    rest = [] if whole else ["[Cut. Read the file for the rest.]"]
    return ["The formatter then changed:", "```diff", *lines, "```", *rest]


def samples(changes: Sequence[Change], labels: Sequence[str], counts: Sequence[int], *, written: bool) -> list[str]:
    """Return each file's count, and a few of the changes, from different files where there are several."""
    listed = [
        f"{label} ({count}{', formatted' if change.formatted else ''})"
        for change, label, count in zip(changes[:_FILES], labels, counts, strict=False)
    ]
    if len(changes) > _FILES:
        listed.append(f"and {plural(len(changes) - _FILES, 'more file')}")
    revisions = [(label, change.writes) for change, label in zip(changes, labels, strict=True) if change.writes]
    spread = revisions[:: max(len(revisions) // _SAMPLES, 1)]
    candidates = (
        (label, revision, index)
        for index in range(_SAMPLES)
        for label, revision in spread
        if index < len(revision.hunks)
    )
    lines = [", ".join(listed), "Samples:"]
    for label, revision, index in itertools.islice(candidates, _SAMPLES):
        lines += _sample(label, revision, index, anchored=written)
    return lines


def _sample(label: str, revision: Revision, index: int, *, anchored: bool) -> list[str]:
    hunk = revision.hunks[index]
    old, new = range(hunk.start, hunk.stop), range(hunk.new_start + 1, hunk.new_stop + 1)
    lines = [f"{label}:{hunk.start + 1}"]
    lines += [f"-{rows.window(revision.before.text(line), _SAMPLE_WIDTH)}" for line in old[:_SAMPLE_LINES]]
    for row in rows.rows(revision.after, new[:_SAMPLE_LINES], _SAMPLE_WIDTH):
        lines.append(f"+{row if anchored else row.text}")
    return [*lines, "..."] if max(len(old), len(new)) > _SAMPLE_LINES else lines
