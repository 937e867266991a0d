"""The index's list of file names."""

import bisect
import functools
import os
import re

import numpy as np
from numpy.typing import NDArray

from ocbb.search.index.grams import Rows
from ocbb.search.scope import Branch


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
