"""Finding what differs between two lists of lines, in near-linear time (patience diff)."""

import bisect
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

_SMALL = 40_000  # pairs of lines that are worth a quadratic comparison
_DEPTH = 12  # bounds the work on input that defeats the method; the diff stays true, only longer


class Hunk(NamedTuple):
    """Lines `start:stop` of the old list became lines `new_start:new_stop` of the new."""

    start: int
    stop: int
    new_start: int
    new_stop: int


def hunks(old: Sequence[Hashable], new: Sequence[Hashable], within: Hunk | None = None) -> list[Hunk]:
    """Return the differences, in order. `within` limits the comparison to a part of each list."""
    found: list[Hunk] = []
    _compare(old, new, within or Hunk(0, len(old), 0, len(new)), found, _DEPTH)
    return found


def follow(changes: Sequence[Sequence[int]], start: int, stop: int) -> int | None:
    """Return where lines `start:stop` start after the changes, or None if a change touches or splits them."""
    shift = 0
    for old_start, old_stop, _, new_stop in changes:
        if old_start >= stop:
            break
        if old_stop > start:
            return None
        shift = new_stop - old_stop
    return start + shift


def _compare(old: Sequence[Hashable], new: Sequence[Hashable], part: Hunk, found: list[Hunk], depth: int) -> None:
    """Add the differences within `part` to `found`, splitting it at equal lines and comparing each piece."""
    a, a_stop, b, b_stop = part
    while a < a_stop and b < b_stop and old[a] == new[b]:
        a, b = a + 1, b + 1
    while a < a_stop and b < b_stop and old[a_stop - 1] == new[b_stop - 1]:
        a_stop, b_stop = a_stop - 1, b_stop - 1
    if a == a_stop and b == b_stop:
        return
    comparable = depth and a < a_stop and b < b_stop
    pairs = _pairs(old[a:a_stop], new[b:b_stop]) if comparable else []
    if not pairs:
        found.append(Hunk(a, a_stop, b, b_stop))
        return
    for i, j in [*((a + i, b + j) for i, j in pairs), (a_stop, b_stop)]:
        if i > a or j > b:
            _compare(old, new, Hunk(a, i, b, j), found, depth - 1)
        a, b = i + 1, j + 1


def _pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Equal lines to split the comparison at: those that occur once on each side, where there are any."""
    old_counts, new_counts = Counter(old), Counter(new)
    places: dict[Hashable, list[int]] = {}
    for j in reversed(range(len(new))):
        if new[j] in old_counts:
            places.setdefault(new[j], []).append(j)
    pairs = [(i, places[line][0]) for i, line in enumerate(old) if old_counts[line] == 1 == new_counts[line]]
    if pairs:
        return _longest_rising(pairs)
    if sum(old_counts[line] * len(indexes) for line, indexes in places.items()) <= _SMALL:
        return _longest_rising([(i, j) for i, line in enumerate(old) for j in places.get(line, ())])
    # Too many equal lines to weigh every pairing: pair the first with the first, and so on.
    return _longest_rising([(i, places[line].pop()) for i, line in enumerate(old) if places.get(line)])


def _longest_rising(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the longest subsequence of pairs whose second members rise, by patience sorting."""
    tops: list[int] = []
    ends: list[int] = []
    before = []
    for index, (_, j) in enumerate(pairs):
        pile = bisect.bisect_left(tops, j)
        before.append(ends[pile - 1] if pile else -1)
        # This replaces the top of a pile, or starts a new pile at the end.
        tops[pile : pile + 1] = [j]
        ends[pile : pile + 1] = [index]
    run = []
    index = ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = before[index]
    return run[::-1]
