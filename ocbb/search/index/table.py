"""The index's table of files, and the selection of the files that may match a query."""

import functools
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocbb import charsets
from ocbb.search import content
from ocbb.search.index import grams
from ocbb.search.index.grams import NO_SLOT, Arena, Rows
from ocbb.search.index.names import Names
from ocbb.search.index.pieces import Pieces
from ocbb.search.index.selection import Selection, Snapshot
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey
from ocbb.watch import status

# The table's columns. The first five come from stat. SLOT locates the file's bitmap in the arena, KIND is one of the
# kinds in `content`, ASCII is 1 for a file that has no other bytes, and STALE is 1 for one that has to be read again.
LENGTH, MODIFIED, CHANGED, INODE, LINKS, READ_AT, SLOT, KIND, ASCII, STALE = range(10)
_BLOCK = 4096
_NO_ROWS: Rows = np.zeros(0, np.intp)


class _Lookups(NamedTuple):
    """What every query needs of the facts, worked out once for each change to them."""

    snapshot: Snapshot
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
        facts, names = self.facts, self.names.all
        not_text, huge, linked = map(
            np.flatnonzero, (facts[KIND] != content.TEXT, facts[KIND] == content.HUGE, facts[LINKS] > 1)
        )
        kinds = dict(zip(map(names.__getitem__, not_text.tolist()), facts[KIND, not_text].tolist(), strict=True))
        snapshot = Snapshot(names, facts[LENGTH].copy(), facts[ASCII] == 1, facts[MODIFIED].copy(), kinds, self._pieces)
        return _Lookups(snapshot, not_text, huge, linked)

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
        stamp = status.stamp(path) if length > content.CHUNK else ()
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
        names, lookups = self.names, self._lookups
        if need is None:
            return Selection(lookups.snapshot, self._within(scope, None), (), survey, warnings)
        rows = self._within(scope, self._candidates(need))
        if scope.named:
            rows = np.union1d(rows, [row for row in map(names.row, scope.named) if row is not None])
        huge = [names.all[row] for row in self._within(scope, lookups.huge).tolist()] if len(lookups.huge) else []
        return Selection(lookups.snapshot, rows, huge, survey, warnings)

    def _within(self, scope: Scope, among: Rows | None) -> Rows:
        """Return the rows that a scope's branches and suffixes take in, of all or of those in the sorted `among`."""
        if among is not None and scope.is_whole_tree:
            return among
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
        rows: Rows = self._arena.may_meet(need).take(self.facts[SLOT]).nonzero()[0]
        return rows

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
