"""Following lines through changes that someone else made, only where their new place is certain.

A diff alone is not enough: it pairs twins (lines with the same text) at will. So the lines above the target and the
lines below it each name a place, and any sign of a second candidate is a refusal. So is a copy of the target's
surroundings close by, and a place outside the block (function, class, branch) that held the target.
"""

import bisect
import functools
import math
from array import array
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ocbb.hashline import align
from ocbb.hashline.anchors import WIDTH, Version
from ocbb.hashline.document import Document

# Made-up lines that stand for the file's ends.
_TOP, _BOTTOM = b"\x8f\x1d\xe2\x55", b"\x47\xb9\x03\xdc"
_UP, _DOWN = -1, 1
# Distances from the target, in lines.
_ADJACENT, _SURROUNDINGS, _CLOSE, _NEARBY = 3, 4, 7, 12
# Numbers of lines that the old version had just once.
_TIE, _LONG_COPY = 3, 5
_DISTINCTIVE_LENGTH = 12
_BLANK = 0  # the hash of an empty line


class Texts:
    """The text of lines by their hash. The record keeps no text, so only the current file's lines are known."""

    def __init__(self, document: Document) -> None:
        self._document = document

    @functools.cached_property
    def _lines(self) -> dict[int, bytes]:
        return dict(zip(array("I", self._document.version.hashes), self._document.lines, strict=True))

    def distinctive(self, line: int) -> bool:
        """Whether nobody would type this line again by chance."""
        return len(self.unindented(line)) >= _DISTINCTIVE_LENGTH

    def unindented(self, line: int) -> bytes:
        """A line without the white space around it; empty if it is unknown."""
        return self._lines.get(line, b"").strip()

    def depth(self, line: int) -> float | None:
        """A line's indentation; None if it is blank, unknown, a comment or a preprocessor line.

        A line that starts with a bracket counts as slightly deeper. It is the rest of a header (`) -> int:`,
        a lone `{`) or the end of a block, and in both cases it belongs to the header above it.
        """
        text = self._lines.get(line, b"")
        code = text.lstrip()
        if not code or code.startswith((b"#", b"//")):
            return None
        return len(text) - len(code) + (0.5 if code[:1] in b")]{}" else 0)


class _Lines:
    """The line hashes of one version, between two made-up lines that stand for the file's ends."""

    def __init__(self, version: Version) -> None:
        self.packed = _TOP + version.hashes + _BOTTOM
        self.each = array("I", self.packed)

    def part(self, start: int, stop: int) -> bytes:
        return self.packed[start * WIDTH : stop * WIDTH]

    def find(self, lines: bytes, start: int = 0, stop: int | None = None, most: int = 2) -> list[int]:
        """The first few places where `lines` occur within `start:stop`."""
        found: list[int] = []
        at, end = max(start, 0) * WIDTH - 1, None if stop is None else stop * WIDTH
        while len(found) < most and (at := self.packed.find(lines, at + 1, end)) >= 0:
            if at % WIDTH == 0:
                found.append(at // WIDTH)
        return found

    @functools.cached_property
    def counts(self) -> Counter[int]:
        return Counter(self.each)

    @functools.cached_property
    def places(self) -> dict[int, int]:
        return dict(zip(self.each, range(len(self.each)), strict=True))


class _Candidate(NamedTuple):
    """Old lines `start:stop`, and the index at which the new version has the same lines."""

    start: int
    stop: int
    at: int

    @property
    def size(self) -> int:
        return self.stop - self.start

    def beside(self, side: int) -> tuple[int, int]:
        """The index of the neighbouring line, in each version."""
        return (self.start - 1, self.at - 1) if side == _UP else (self.stop, self.at + self.size)


class Relocation:
    """Finds where lines of an old version are in a new one. Indexes inside it count the made-up first line."""

    def __init__(self, old: Version, new: Version, texts: Texts) -> None:
        self._texts = texts
        self._old, self._new = _Lines(old), _Lines(new)

    def place(self, start: int, stop: int) -> int | None:
        """The new index of old lines `start:stop`; None if they changed or their place is in doubt."""
        start, stop = start + 1, stop + 1
        named = {side: self._named_by_context(start, stop, side) for side in (_UP, _DOWN)}
        unsure = [side for side in named if named[side] is None or named[side] != named[-side]]
        by_diff = align.follow(self._hunks, start, stop)
        at = by_diff if unsure else named[_UP]
        if at is None or not self._holds(found := _Candidate(start, stop, at)) or self._copied_nearby(found):
            return None
        if self._surroundings_added(found) or self._may_be_the_copy(found) or self._left_its_block(found):
            return None
        if self._untied_beside_a_removal(found):
            return None
        if (at != by_diff or self._overtaken(found)) and not self._only_moved(found):
            return None
        if not unsure:
            return at - 1
        if self._slides_into(found) or any(self._rivals(found, other, side) for side, other in named.items()):
            return None
        return at - 1 if self._outlasts_changes(found, [side for side in named if named[side] != at]) else None

    def _named_by_context(self, start: int, stop: int, side: int) -> int | None:
        """The place named by the fewest lines on one side that occur just once in each version."""

        def window(size: int) -> bytes:
            return self._old.part(start - size, start) if side == _UP else self._old.part(stop, stop + size)

        def is_unambiguous(size: int) -> bool:
            return len(self._old.find(window(size))) == 1 and len(self._new.find(window(size))) <= 1

        most, size = start if side == _UP else len(self._old.each) - stop, 1
        while size < most and not is_unambiguous(size):
            size *= 2
        size = bisect.bisect_left(range(most), True, size // 2 + 1, min(size, most), key=is_unambiguous)
        found = self._new.find(window(size))
        if len(found) != 1:
            return None
        return found[0] + size if side == _UP else found[0] - (stop - start)

    def _holds(self, found: _Candidate) -> bool:
        """Return whether the place has the target's lines."""
        return self._new.part(found.at, found.at + found.size) == self._old.part(found.start, found.stop)

    def _kept(self, found: _Candidate, side: int) -> bool:
        """Return whether the neighbouring line on one side is the same in both versions."""
        i, j = found.beside(side)
        return self._old.each[i] == self._new.each[j]

    def _unique(self, line: int) -> bool:
        """Return whether a line occurs exactly once in each version."""
        return self._old.counts[line] == 1 == self._new.counts[line]

    def _copied_nearby(self, found: _Candidate) -> bool:
        """Return whether the target has more copies close by than it had.

        When a stretch is pasted near itself, the wrong half can look like the original.
        """
        start, stop, at = found

        def multiplied(first: int, last: int) -> bool:
            lines = self._old.part(first, last)
            before = self._old.find(lines, start - _NEARBY, stop + _NEARBY, _NEARBY)
            return len(self._new.find(lines, at - _NEARBY, at + found.size + _NEARBY, _NEARBY)) > max(len(before), 1)

        if multiplied(start - 1, stop + 1):
            return True
        # A second change can spoil the original's surroundings, and leave only the copy's whole.
        pairs = (first for first in range(max(start - 3, 0), stop + 2) if multiplied(first, first + 2))
        return multiplied(start, stop) and any(len(self._old.find(self._old.part(i, i + 2))) == 1 for i in pairs)

    def _surroundings_added(self, found: _Candidate) -> bool:
        """Whether a change close by adds lines that may be a copy of the target or of the lines around it.

        A paste and a deletion together can give the same bytes as a paste alone, so no paste is taken as harmless.
        """
        old, new, (start, stop, _) = self._old, self._new, found
        top, end = max(start - _SURROUNDINGS, 0), stop + _SURROUNDINGS
        target, around = set(old.each[start:stop]), set(old.each[top:end])
        has_twin = not all(map(self._unique, target))
        beside_twin = old.each[start - 1] == old.each[start] or old.each[stop - 1] == old.each[stop]
        long_runs = old.part(max(start - 3, 0), stop), old.part(start, stop + 3)
        # The target may have been indented, and the line that was found be a copy at the old depth.
        own_texts = {self._texts.unindented(line) for line in target if self._unique(line)} - {b""}
        changes = self._changes_within(_CLOSE, found)
        for change in changes:
            added = set(new.each[change.new_start : change.new_stop])
            if any(old.counts[line] == 1 for line in (added & around) - {_BLANK}):
                return True
            if any(self._texts.unindented(line) in own_texts for line in added):
                return True
            if added - {_BLANK} and added <= around:
                return True
            if any(new.find(run, change.new_start, change.new_stop) for run in long_runs):
                return True
            # Common lines, such as `}`, come with any new code. They count only where the changes are dense.
            if len(changes) == 1 and not self._changes_within(_ADJACENT, found):
                continue
            if added & target or (beside_twin and added):
                return True
            pairs = (new.part(index, index + 2) for index in range(change.new_start, change.new_stop - 1))
            if has_twin and any(old.find(pair, top, end) for pair in pairs):
                return True
        return False

    def _may_be_the_copy(self, found: _Candidate) -> bool:
        """Whether the place is in a long stretch that was copied, and the lines on one side do not tie it down.

        One unique line is no tie: a line that was changed in the original is unique in the copy.
        """
        old, new = self._old, self._new
        copied, tied = 0, True
        for side in (_UP, _DOWN):
            (i, j), unique = found.beside(side), 0
            while unique < _TIE and 0 <= i < len(old.each) and old.each[i] == new.each[j]:
                line = old.each[i]
                if self._unique(line):
                    unique += 1
                elif old.counts[line] == 1 and new.counts[line] > 1:
                    copied += 1
                i, j = i + side, j + side
            tied = tied and (unique == _TIE or not 0 <= i < len(old.each))
        return copied >= _LONG_COPY and not tied

    def _untied_beside_a_removal(self, found: _Candidate) -> bool:
        """Whether lines are gone at most one line away, with only common lines up to the target's edge.

        The `}` that was found may then be that of the lines that are gone, and the target's own be gone instead.
        """
        for change in self._changes_within(1, found):
            if change.stop <= found.start:
                between = self._old.each[change.stop : found.start + 1]
            else:
                between = self._old.each[found.stop - 1 : change.start]
            is_removal = change.stop - change.start > 1 or change.new_start == change.new_stop
            removed = self._old.each[change.start : change.stop]
            is_move = all(self._new.counts[line] >= self._old.counts[line] for line in removed)
            if is_removal and not is_move and not any(map(self._unique, between)):
                return True
        return False

    def _changes_within(self, distance: int, found: _Candidate) -> list[align.Hunk]:
        first = bisect.bisect_left(self._hunks, found.start - distance, key=lambda hunk: hunk.stop)
        return self._hunks[first : bisect.bisect_right(self._hunks, found.stop + distance, key=lambda hunk: hunk.start)]

    def _left_its_block(self, found: _Candidate) -> bool:
        """Whether a header that enclosed the target still exists, but does not enclose the place that was found."""
        enclosing = set(self._headers(self._new, found.at, found.size))
        headers = self._headers(self._old, found.start, found.size)
        return any(header in self._new.counts and header not in enclosing for header in headers)

    def _headers(self, lines: _Lines, start: int, size: int) -> Iterator[int]:
        """The lines that enclose `size` lines from `start` on, by indentation and innermost first."""
        depths = (self._texts.depth(line) for line in lines.each[start : start + size])
        limit = next((depth for depth in depths if depth is not None), math.inf)
        for index in range(start - 1, 0, -1):
            if limit == 0:
                return
            depth = self._texts.depth(lines.each[index])
            if depth is None and lines is self._old and lines.each[index] != _BLANK:
                depth = self._depth_of_replacement(index)
            if depth is not None and depth < limit:
                limit = depth
                yield lines.each[index]

    def _depth_of_replacement(self, index: int) -> float | None:
        """An old line that is gone, such as a renamed header, is taken to be as deep as what replaced it."""
        after = bisect.bisect_right(self._hunks, index, key=lambda hunk: hunk.start)
        if not after or self._hunks[after - 1].stop <= index:
            return None
        change = self._hunks[after - 1]
        depths = map(self._texts.depth, self._new.each[change.new_start : change.new_stop])
        return min((depth for depth in depths if depth is not None), default=None)

    def _overtaken(self, found: _Candidate) -> bool:
        """Whether a line from close by now stands on the other side. The diff may take either for the mover."""
        sides = {
            _UP: self._old.each[max(found.start - _NEARBY, 0) : found.start],
            _DOWN: self._old.each[found.stop : found.stop + _NEARBY],
        }
        places = self._new.places
        now_below = any(self._unique(line) and places[line] > found.at for line in sides[_UP])
        now_above = any(self._unique(line) and places[line] < found.at for line in sides[_DOWN])
        return now_below or now_above

    def _only_moved(self, found: _Candidate) -> bool:
        """Return whether no line around the target was lost or added.

        Only then are lines out of their old order a move, and not perhaps a copy.
        """
        around = self._old.each[max(found.start - _NEARBY, 0) : found.stop + _NEARBY]
        return all(self._new.counts[line] == self._old.counts[line] for line in around)

    def _slides_into(self, found: _Candidate) -> bool:
        """Return whether a neighbouring insertion or deletion could as well cover the target.

        Among like lines, a diff cannot tell exactly where lines were added or removed.
        """
        index = bisect.bisect_left(self._hunks, found.stop, key=lambda hunk: hunk.start)
        for start, stop, new_start, new_stop in self._hunks[max(index - 1, 0) : index + 1]:
            if start == stop:
                lines, first, last, top, end = self._new, new_start, new_stop, found.at, found.at + found.size
            elif new_start == new_stop:
                lines, first, last, top, end = self._old, start, stop, found.start, found.stop
            else:
                continue
            reach = top - last + 1 if last <= top else first - end + 1
            if last <= top and lines.part(first, first + reach) == lines.part(last, last + reach):
                return True
            if last > top and lines.part(first - reach, first) == lines.part(last - reach, last):
                return True
        return False

    def _rivals(self, found: _Candidate, other: int | None, side: int) -> bool:
        """Whether a second place, named by the lines on one side, may be the target's."""
        if not other or other == found.at:
            return False
        if self._holds(found._replace(at=other)):
            return True
        # The target may have been rewritten there, and the lines that were found be a newcomer's.
        far_neighbour = self._old.each[found.beside(-side)[0]]
        first = other if side == _UP else other - 1
        return self._kept(found, side) and far_neighbour in self._new.each[first : first + found.size + 1]

    def _outlasts_changes(self, found: _Candidate, unsure: list[int]) -> bool:
        """Judge a place that has changes close by, on the `unsure` sides, by the lines up to the next landmarks."""
        old, new, (start, stop, at) = self._old, self._new, found
        (old_top, new_top), (old_end, new_end) = self._landmark(start - 1, _UP), self._landmark(stop, _DOWN)
        gaps = {
            _UP: (old.each[old_top + 1 : start], new.each[new_top + 1 : at]),
            _DOWN: (old.each[stop:old_end], new.each[at + found.size : new_end]),
        }
        # Between the landmarks, nothing else may look like the target with the neighbours that it kept.
        first = start - 1 if self._kept(found, _UP) else start
        last = stop + 1 if self._kept(found, _DOWN) else stop
        likeness = old.part(first, last)
        if len(old.find(likeness, old_top, old_end + 1)) != 1 or len(new.find(likeness, new_top, new_end + 1)) != 1:
            return False
        level = all(len(was) == len(now) for was, now in gaps.values())
        if not any(self._kept(found, side) for side in gaps):
            return level
        for side in unsure:
            was, now = map(Counter, gaps[side])
            index = start if side == _UP else stop - 1
            edge = old.each[index]
            # A plain line, like `}`, must not be all that is left of its surroundings.
            plausible = was.total() == now.total() or was <= now or now <= was
            plausible = plausible or (self._unique(edge) and self._texts.distinctive(edge))
            if self._kept(found, side):
                safe = plausible
            elif self._unique(edge):
                # A new line that has the target's other neighbour may be the target itself, rewritten.
                far_neighbour = old.each[found.beside(-side)[0]]
                safe = plausible and now[far_neighbour] <= was[far_neighbour]
            else:
                safe = level and was[edge] == now[edge]
            if not safe:
                return False
        return True

    @functools.cached_property
    def _hunks(self) -> list[align.Hunk]:
        return align.hunks(self._old.each, self._new.each)

    def _landmark(self, index: int, side: int) -> tuple[int, int]:
        """From `index` on, the first line that is unique in both versions and that the diff pairs."""
        while 0 < index < len(self._old.each) - 1:
            paired = align.follow(self._hunks, index, index + 1) if self._unique(self._old.each[index]) else None
            if paired is not None:
                return index, paired
            index += side
        return index, 0 if side == _UP else len(self._new.each) - 1
