"""The index's table of files, and the selection of the files that may match a query."""

import bisect
import functools
import itertools
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocbb.search import content
from ocbb.search.index.grams import Arena, Rows
from ocbb.search.literals import Need
from ocbb.search.scope import Branch, Scope
from ocbb.search.survey import Survey
from ocbb.watch import status

# The table's columns. The first five come from stat. SLOT and SIZE locate the file's bitmap in the arena, KIND is
# one of the kinds in `content`, and STALE is 1 for a file that has to be read again.
LENGTH, MODIFIED, CHANGED, INODE, LINKS, READ_AT, SLOT, SIZE, KIND, STALE = range(10)
_OPEN_COST = 4096  # opening a file costs about as much as scanning this many bytes
_BLOCK = 4096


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
        if not directory:
            return np.arange(len(self.all))
        # "0" is the character after "/".
        return np.arange(bisect.bisect_left(self.all, f"{directory}/"), bisect.bisect_left(self.all, f"{directory}0"))

    def ending(self, rows: Rows, suffixes: tuple[str, ...]) -> Rows:
        """Return those of `rows` whose last eight bytes fit one of the suffixes."""
        tails, keep = self._tails[rows], np.zeros(len(rows), np.bool_)
        for suffix in suffixes:
            tail = os.fsencode(suffix)[-8:]
            keep |= tails & np.uint64((1 << 8 * len(tail)) - 1) == np.uint64(int.from_bytes(tail))
        return rows[keep]

    def matching(self, branch: Branch) -> Rows:
        """Return the rows that a branch holds.

        Its glob's suffix and infix rule out most of them before the glob is tried.
        """
        rows, glob = self.rows(branch.root), branch.glob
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
    modified: NDArray[np.int64]
    costs: NDArray[np.int64]
    survey: Survey
    warnings: Sequence[str]

    def cost(self, batch: Sequence[str] | None = None) -> int:
        """Return the bytes to scan for all the files, or an upper bound for a sorted batch of them."""
        if not batch:
            return int(self.costs.sum())
        ends = bisect.bisect_left(self.all_names, batch[0]), bisect.bisect_right(self.all_names, batch[-1])
        return int(self.costs[slice(*np.searchsorted(self.rows, ends))].sum())

    def names(self, scope: Scope) -> Iterator[str]:
        """Yield the selected names that the scope admits, and those that it names outright, in order."""
        rows = self.rows
        blocks = (rows[start : start + _BLOCK].tolist() for start in range(0, len(rows), _BLOCK))
        found = filter(scope.admits, map(self.all_names.__getitem__, itertools.chain.from_iterable(blocks)))
        return iter(sorted({*found, *scope.named})) if scope.named else found

    def newest(self, scope: Scope, stop: int) -> tuple[list[str], int]:
        """Return the `stop` most recently modified names, and how many names there are in all."""
        rows, ages = self.rows, -self.modified
        if scope.excluded or scope.withheld:
            keep = np.array([scope.admits(self.all_names[row]) for row in rows.tolist()], np.bool_)
            rows, ages = rows[keep], ages[keep]
        total = len(rows)
        if total > stop:
            keep = ages <= np.partition(ages, stop)[stop]
            rows, ages = rows[keep], ages[keep]
        return [self.all_names[row] for row in rows[np.argsort(ages, kind="stable")[:stop]].tolist()], total


class Table:
    """The facts that the index keeps: `facts[COLUMN, row]` belongs to the file `names.all[row]`."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._arena = Arena()
        self.names = Names([])
        self.facts = np.zeros((STALE + 1, 0), np.int64)

    def set_names(self, names: list[str]) -> None:
        """Take a new sorted list of names. Known files keep their facts; new ones start out stale."""
        if names == self.names.all:
            return
        known = {name: row for row, name in enumerate(self.names.all)}
        sources = np.array([known.pop(name, -1) for name in names], np.intp)
        for row in known.values():
            self._release(row)
        facts = np.zeros((STALE + 1, len(names)), np.int64)
        facts[SIZE], facts[STALE] = Arena.UNKNOWN[1], 1
        kept = np.flatnonzero(sources >= 0)
        facts[:, kept] = self.facts[:, sources[kept]]
        self.names, self.facts = Names(names), facts

    def stale(self) -> Rows:
        """Return the rows of the files that have to be read again."""
        return np.flatnonzero(self.facts[STALE])

    def stat(self, names: Names, rows: Rows) -> NDArray[np.int64]:
        """Return the first five columns as they are on disk now, with zeros for a file that is gone."""
        found = np.zeros((len(rows), LINKS + 1), np.int64)
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK].tolist()
            found[start : start + _BLOCK] = [_stat(f"{self._root}/{names.all[row]}") for row in block]
        return found.T

    def compare(self, rows: Rows, found: NDArray[np.int64]) -> None:
        """Mark the files whose stat is not the one they had when they were read."""
        self.facts[STALE, rows[(found != self.facts[: LINKS + 1, rows]).any(axis=0)]] = 1

    def mark_unsettled(self, seconds: float, most: int | None = None) -> None:
        """Mark files that were read so soon after a change that a second one might not show in their stat."""
        rows = np.flatnonzero(self.facts[READ_AT] - self.facts[CHANGED] < seconds * 1e9)
        self.facts[STALE, rows[np.argsort(-self.facts[CHANGED, rows])[:most]]] = 1

    def read(self, rows: Rows, found: NDArray[np.int64], checkpoint: Callable[[], None]) -> None:
        """Index files anew. `found` is their stat from before the read, so a later change still shows."""
        now = time.time_ns()
        for start in range(0, len(rows), 256):
            checkpoint()
            block, entries = rows[start : start + 256], []
            for row, length in zip(block.tolist(), found[LENGTH, start : start + 256].tolist(), strict=True):
                self._release(row)
                try:
                    kind, chunks = content.examine(f"{self._root}/{self.names.all[row]}")
                    entry = self._arena.add(chunks, length, binary=kind >= content.BINARY)
                except OSError:
                    kind, entry = content.TEXT, Arena.UNKNOWN  # ripgrep will try it, and report it
                entries.append((now, *entry, kind, 0))
            self.facts[: LINKS + 1, block] = found[:, start : start + 256]
            self.facts[READ_AT:, block] = np.array(entries).T

    def select(self, scope: Scope, need: Need | None, survey: Survey, warnings: Sequence[str]) -> Selection:
        """Select the files in a scope that may meet `need`, which is None in a search for names."""
        parts = [self.names.matching(branch) for branch in scope.branches]
        rows = parts[0] if len(parts) == 1 else self._union(parts)
        if scope.suffixes:
            rows = self.names.ending(rows, scope.suffixes)
        kinds: dict[str, int] = {}
        if need is not None:
            rows, kinds = self._candidates(need, rows, scope.named)
        costs = self.facts[LENGTH].take(rows) + _OPEN_COST
        return Selection(self.names.all, rows, kinds, self.facts[MODIFIED].take(rows), costs, survey, warnings)

    def _candidates(self, need: Need, rows: Rows, named: Sequence[str]) -> tuple[Rows, dict[str, int]]:
        """Return the rows to search, and the kinds of the files among them that are not UTF-8 text.

        The kinds also cover huge binary files and files named outright.
        """
        kind, ascii_need = self.facts[KIND], need.in_ascii()
        unusual = rows[np.flatnonzero(kind if len(rows) == len(kind) else kind.take(rows))]
        found = self._may_meet(need, rows)
        if not len(unusual):
            return found, {}
        # Only the ASCII in a pattern can rule out a file that is not UTF-8.
        searchable = unusual[kind[unusual] <= (content.LEGACY if ascii_need.empty else content.BINARY)]
        if ascii_need != need or need.empty:
            others = self._may_meet(ascii_need, searchable)
            found = self._union([found[kind[found] == content.TEXT], others])
        else:
            others = found[kind[found] != content.TEXT]
        reported = [*others.tolist(), *unusual[kind[unusual] == content.HUGE].tolist(), *map(self.names.row, named)]
        return found, {self.names.all[row]: int(kind[row]) for row in reported if row is not None}

    def _may_meet(self, need: Need, rows: Rows) -> Rows:
        """Return those of `rows` whose bitmaps do not rule out the need."""
        for text in sorted(need.texts, key=len, reverse=True):
            rows = self._arena.filter(text.encode(), rows, self.facts[SLOT], self.facts[SIZE])
        for options in need.choices:
            rows = self._union([self._may_meet(option, rows) for option in options])
        return rows

    def _union(self, parts: Sequence[Rows]) -> Rows:
        chosen = np.zeros(len(self.names.all), np.bool_)
        for rows in parts:
            chosen[rows] = True
        return np.flatnonzero(chosen)

    def _release(self, row: int) -> None:
        self._arena.release(int(self.facts[SLOT, row]), int(self.facts[SIZE, row]))


def _stat(path: str) -> tuple[int, int, int, int, int]:
    try:
        info = status.lstat(path)
    except OSError:
        return 0, 0, 0, 0, 0
    limit = (1 << 63) - 1
    modified = max(-limit, min(info.st_mtime_ns, limit))
    return info.st_size, modified, info.st_ctime_ns, info.st_ino & limit, info.st_nlink
