"""The index's table of files, and the selection of the files that may match a query."""

import bisect
import functools
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocbb import charsets
from ocbb.search import content
from ocbb.search.index import grams, listing
from ocbb.search.index.grams import NO_SLOT, Arena, Rows
from ocbb.search.index.pieces import Pieces
from ocbb.search.literals import Need
from ocbb.search.scope import Branch, Scope
from ocbb.search.survey import Survey
from ocbb.watch import status

# The table's columns. The first five come from stat. SLOT locates the file's bitmap in the arena, KIND is one of the
# kinds in `content`, ASCII is 1 for a file that has no other bytes, and STALE is 1 for one that has to be read again.
LENGTH, MODIFIED, CHANGED, INODE, LINKS, READ_AT, SLOT, KIND, ASCII, STALE = range(10)
_BLOCK = 4096
_FIRST_BLOCK = 64
_NO_ROWS: Rows = np.zeros(0, np.intp)
_NO_FACTS = np.zeros(0, np.int64)


class Names:
    """A sorted list of file names that globs can be matched against in bulk. A name's position is its row.

    It never changes once made, so a query can keep using it while the index moves on.
    """

    def __init__(self, names: list[str]) -> None:
        self.all = names
        # All names in one buffer, each ended by NUL. The padding lets `_tails` read before the first name.
        self._joined = os.fsencode("\0" * 8 + "\0".join([*names, ""]))
        self._ends = np.flatnonzero(np.frombuffer(self._joined, np.uint8) == 0)[8:]

    @functools.cached_property
    def _tails(self) -> NDArray[np.uint64]:
        """The last eight bytes of each name."""
        windows: NDArray[np.uint64] = np.ndarray(len(self._joined) - 7, ">u8", self._joined, strides=(1,))
        return windows[self._ends - 8].astype(np.uint64)

    def row(self, name: str) -> int | None:
        """Return the row of a name, or None if it is not listed."""
        row = bisect.bisect_left(self.all, name)
        return row if row < len(self.all) and self.all[row] == name else None

    def rows(self, directory: str = "") -> Rows:
        """Return the rows of the files below a directory."""
        return np.arange(*self._span(directory))

    def _span(self, directory: str) -> tuple[int, int]:
        if not directory:
            return 0, len(self.all)
        # "0" is the character after "/".
        return bisect.bisect_left(self.all, f"{directory}/"), bisect.bisect_left(self.all, f"{directory}0")

    def ending(self, rows: Rows, suffixes: tuple[str, ...]) -> Rows:
        """Return those of `rows` whose last eight bytes fit one of the suffixes."""
        tails, keep = self._tails[rows], np.zeros(len(rows), np.bool_)
        for suffix in suffixes:
            tail = os.fsencode(suffix)[-8:]
            keep |= tails & np.uint64((1 << 8 * len(tail)) - 1) == np.uint64(int.from_bytes(tail))
        return rows[keep]

    def matching(self, branch: Branch, among: Rows | None) -> Rows:
        """Return the rows that a branch holds, of all or of those in the sorted `among`.

        Its glob's suffix and infix rule out most of them before the glob is tried.
        """
        glob = branch.glob
        if among is None:
            rows = self.rows(branch.root)
        else:
            rows = among[slice(*among.searchsorted(self._span(branch.root)))] if branch.root else among
        if glob.suffix:
            rows = self.ending(rows, (glob.suffix,))
        if glob.suffix_suffices and len(os.fsencode(glob.suffix)) <= 8:
            return rows
        if len(glob.infix) > 1 and len(rows) > 2000:
            places = [found.start() for found in re.finditer(re.escape(os.fsencode(glob.infix)), self._joined)]
            holders = np.zeros(len(self.all), np.bool_)
            holders[np.searchsorted(self._ends, places)] = True
            rows = rows[holders[rows]]
        names, match, skip = self.all, glob.match, len(branch.prefix)
        return np.array([row for row in rows.tolist() if match(names[row][skip:])], np.intp)


class Selection(NamedTuple):
    """Files that may match, in order of name. It shares nothing that the index goes on changing."""

    all_names: list[str]
    rows: Rows
    kinds: dict[str, int]  # of the files that are not UTF-8 text
    lengths: NDArray[np.int64]
    is_ascii: NDArray[np.int64]  # only in a search for text
    modified: NDArray[np.int64]  # only in a search for names
    survey: Survey
    warnings: Sequence[str]
    pieces: Mapping[str, Pieces] = {}  # of the large text files

    def names(self, scope: Scope) -> Iterator[str]:
        """Yield the selected names that the scope admits, and those that it names outright, in order."""
        found = filter(self._admitting(scope), map(self.all_names.__getitem__, self.rows.tolist()))
        return iter(sorted({*found, *scope.named})) if scope.named else found

    def files(self, scope: Scope) -> Iterator[tuple[str, int, int]]:
        """Yield each file to search, in order: its name, its length, and 1 if it is all ASCII."""
        admits, start, size = self._admitting(scope), 0, _FIRST_BLOCK
        while start < len(self.rows):
            part = slice(start, start + size)
            columns = self.rows[part].tolist(), self.lengths[part].tolist(), self.is_ascii[part].tolist()
            for row, length, is_ascii in zip(*columns, strict=True):
                name = self.all_names[row]
                if name in scope.named or admits(name):
                    yield name, length, is_ascii
            start, size = part.stop, min(size * 4, _BLOCK)

    def newest(self, scope: Scope, stop: int) -> tuple[list[str], int]:
        """Return the `stop` most recently modified names, and how many names there are in all."""
        rows, ages = self.rows, -self.modified
        if scope.excluded or scope.withheld:
            admits = self._admitting(scope)
            keep = np.array([admits(self.all_names[row]) for row in rows.tolist()], np.bool_)
            rows, ages = rows[keep], ages[keep]
        total = len(rows)
        if total > stop:
            keep = ages <= np.partition(ages, stop)[stop]
            rows, ages = rows[keep], ages[keep]
        return [self.all_names[row] for row in rows[np.argsort(ages, kind="stable")[:stop]].tolist()], total

    def _admitting(self, scope: Scope) -> Callable[[str], bool]:
        """Return `scope.admits` for the surveyed files. The survey remembers which of them the read rules withhold."""
        withheld = self.survey.withheld(scope.withheld) if scope.withheld else frozenset()
        if scope.suffixes or scope.excluded:
            return scope._replace(withheld=withheld.__contains__).admits
        return lambda name: name not in withheld


class _Lookups(NamedTuple):
    """What every query needs of the facts, worked out once for each change to them."""

    row_of_slot: NDArray[np.int32]  # -1 for an unused slot
    without_bitmap: Rows
    not_text: Rows
    huge: Rows
    linked: Rows


class Table:
    """The facts that the index keeps: `facts[COLUMN, row]` belongs to the file `names.all[row]`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._arena = Arena()
        self.names = Names([])
        self.facts = np.zeros((STALE + 1, 0), np.int64)
        self._any_stale = False
        self._pieces: dict[str, Pieces] = {}  # by name; it is replaced and never changed, since queries keep it

    @functools.cached_property
    def _lookups(self) -> _Lookups:
        slots, kind = self.facts[SLOT], self.facts[KIND]
        row_of_slot, stored = np.full(self._arena.slots, -1, np.int32), np.flatnonzero(slots != NO_SLOT)
        row_of_slot[slots[stored]] = stored
        tests = slots == NO_SLOT, kind != content.TEXT, kind == content.HUGE, self.facts[LINKS] > 1
        return _Lookups(row_of_slot, *map(np.flatnonzero, tests))

    def _forget_lookups(self) -> None:
        vars(self).pop("_lookups", None)

    def linked(self) -> Rows:
        """Return the rows of the files that have more than one hard link."""
        return self._lookups.linked

    def set_names(self, names: list[str]) -> None:
        """Take a new sorted list of names. Known files keep their facts; new ones start out stale."""
        if names == self.names.all:
            return
        known = {name: row for row, name in enumerate(self.names.all)}
        sources = np.array([known.pop(name, -1) for name in names], np.intp)
        for row in known.values():
            self._release(row)
        self._pieces = {name: found for name, found in self._pieces.items() if name not in known}
        facts = np.zeros((STALE + 1, len(names)), np.int64)
        facts[SLOT], facts[STALE] = NO_SLOT, 1
        kept = np.flatnonzero(sources >= 0)
        facts[:, kept] = self.facts[:, sources[kept]]
        self.names, self.facts = Names(names), facts
        self._any_stale = True
        self._forget_lookups()

    def mark_stale(self, rows: Rows | int) -> None:
        """Note that files have to be read again."""
        self.facts[STALE, rows] = 1
        self._any_stale = True

    def stale(self) -> Rows:
        """Return the rows of the files that have to be read again."""
        rows = np.flatnonzero(self.facts[STALE]) if self._any_stale else _NO_ROWS
        self._any_stale = len(rows) > 0
        return rows

    def stat(self, names: Names, rows: Rows) -> NDArray[np.int64]:
        """Return the first five columns as they are on disk now, with zeros for a file that is gone."""
        found = np.zeros((len(rows), LINKS + 1), np.int64)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK].tolist()
            found[start : start + _BLOCK] = [_stat(f"{self._root}/{names.all[row]}") for row in block]
        return found.T

    def compare(self, rows: Rows, found: NDArray[np.int64]) -> None:
        """Mark the files whose stat is not the one they had when they were read."""
        self.mark_stale(rows[(found != self.facts[: LINKS + 1, rows]).any(axis=0)])

    def mark_unsettled(self, seconds: float, most: int | None = None) -> None:
        """Mark files that were read so soon after a change that a second one might not show in their stat."""
        rows = np.flatnonzero(self.facts[READ_AT] - self.facts[CHANGED] < seconds * 1e9)
        self.mark_stale(rows[np.argsort(-self.facts[CHANGED, rows])[:most]])

    def read(self, rows: Rows, found: NDArray[np.int64], checkpoint: Callable[[], None]) -> None:
        """Index files anew. `found` is their stat from before the read, so a later change still shows."""
        now = time.time_ns()
        self._forget_lookups()
        self._pieces = dict(self._pieces)
        for start in range(0, len(rows), 256):
            checkpoint()
            block, entries = rows[start : start + 256], []
            for row, length in zip(block.tolist(), found[LENGTH, start : start + 256].tolist(), strict=True):
                self._release(row)
                entries.append((now, *self._read_one(self.names.all[row], length), 0))
            self.facts[: LINKS + 1, block] = found[:, start : start + 256]
            self.facts[READ_AT:, block] = np.array(entries).T

    def _read_one(self, name: str, length: int) -> tuple[int, int, bool]:
        """Store a file's bitmaps. Return its slot, its kind, and whether it is all ASCII."""
        path = f"{self._root}/{name}"
        self._pieces.pop(name, None)
        stamp = listing.stamp(path) if length > content.CHUNK else ()
        try:
            kind, chunks = content.examine(path)
            bitmap = grams.bitmap(chunks, length, binary=kind >= content.BINARY)
            # The pieces of UTF-16 are those of its UTF-8 form, and lie elsewhere in the file.
            if bitmap.pieces and kind == content.TEXT and not charsets.is_utf16(content.read_part(path, 0, 2)):
                self._pieces[name] = Pieces(bitmap.pieces, stamp)
        except OSError:
            return NO_SLOT, content.TEXT, False  # ripgrep will try it, and report it
        return self._arena.add(bitmap.bits), kind, bitmap.is_ascii

    def select(self, scope: Scope, need: Need | None, survey: Survey, warnings: Sequence[str]) -> Selection:
        """Select the files in a scope that may meet `need`, which is None in a search for names."""
        names, facts = self.names, self.facts
        if need is None:
            rows = self._within(scope, None)
            return Selection(names.all, rows, {}, _NO_FACTS, _NO_FACTS, facts[MODIFIED].take(rows), survey, warnings)
        rows = self._within(scope, self._candidates(need))
        if scope.named:
            rows = np.union1d(rows, [row for row in map(names.row, scope.named) if row is not None])
        # The kinds also cover huge binary files, which are named in a warning whatever they hold.
        unusual = rows.take(facts[KIND].take(rows).nonzero()[0]).tolist()
        if len(huge := self._lookups.huge):
            unusual += self._within(scope, huge).tolist()
        kinds = {names.all[row]: facts.item(KIND, row) for row in unusual}
        lengths, is_ascii = facts[LENGTH].take(rows), facts[ASCII].take(rows)
        return Selection(names.all, rows, kinds, lengths, is_ascii, _NO_FACTS, survey, warnings, self._pieces)

    def _within(self, scope: Scope, among: Rows | None) -> Rows:
        """Return the rows that a scope's branches and suffixes take in, of all or of those in the sorted `among`."""
        parts = [self.names.matching(branch, among) for branch in scope.branches]
        rows = parts[0] if len(parts) == 1 else self._union(parts)
        return self.names.ending(rows, scope.suffixes) if scope.suffixes else rows

    def _candidates(self, need: Need) -> Rows:
        """Return the sorted rows of the files that may meet a need."""
        found, ascii_need = self._may_meet(need), need.in_ascii()
        if not len(self._lookups.not_text) or (ascii_need == need and not need.empty):
            return found
        # Only the ASCII in a pattern can rule out a file that is not UTF-8.
        kind = self.facts[KIND]
        others = self._lookups.not_text if ascii_need.empty else self._may_meet(ascii_need)
        last_kind = content.LEGACY if ascii_need.empty else content.BINARY
        others = others[(kind[others] != content.TEXT) & (kind[others] <= last_kind)]
        return self._union([found[kind[found] == content.TEXT], others])

    def _may_meet(self, need: Need) -> Rows:
        """Return the sorted rows whose bitmaps do not rule out the need."""
        lookups = self._lookups
        rows = lookups.row_of_slot.take(self._arena.may_meet(need))
        if len(lookups.without_bitmap):
            rows = np.concatenate((rows, lookups.without_bitmap))
        rows.sort()
        if len(rows) and rows.item(0) < 0:  # unused slots
            rows = rows[rows >= 0]
        return rows.astype(np.intp)

    def _union(self, parts: Sequence[Rows]) -> Rows:
        chosen = np.zeros(len(self.names.all), np.bool_)
        for rows in parts:
            chosen[rows] = True
        return np.flatnonzero(chosen)

    def _release(self, row: int) -> None:
        self._arena.release(self.facts.item(SLOT, row))


def _stat(path: str) -> tuple[int, int, int, int, int]:
    try:
        info = status.lstat(path)
    except OSError:
        return 0, 0, 0, 0, 0
    limit = (1 << 63) - 1
    modified = max(-limit, min(info.st_mtime_ns, limit))
    return info.st_size, modified, info.st_ctime_ns, info.st_ino & limit, info.st_nlink
