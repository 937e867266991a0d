"""The index's answer to a query: the files that may match, and what is known of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocbb.search.index.grams import Rows
from ocbb.search.index.pieces import Pieces
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey

File = tuple[str, int, bool]  # its name, its length, and whether it is all ASCII


class Snapshot(NamedTuple):
    """What the index knew of all its files at one time. The arrays have an entry for each of `names`."""

    names: list[str]
    lengths: NDArray[np.int64]
    is_ascii: NDArray[np.bool_]
    modified: NDArray[np.int64]
    kinds: Mapping[str, int]  # of the files that are not UTF-8 text
    pieces: Mapping[str, Pieces]  # of the large text files


class Selection(NamedTuple):
    """Files that may match, in order of name. It shares nothing that the index goes on changing."""

    snapshot: Snapshot
    rows: Rows
    huge: Sequence[str]  # the binary files in the scope that are too large to search, whatever they hold
    survey: Survey
    warnings: Sequence[str]

    def names(self, scope: Scope) -> Iterator[str]:
        """Yield the selected names that the scope admits, and those that it names outright, in order."""
        found: Iterator[str] = map(self.snapshot.names.__getitem__, self.rows.tolist())
        if admits := self._admitting(scope):
            found = filter(admits, found)
        return iter(sorted({*found, *scope.named})) if scope.named else found

    def files(self, scope: Scope) -> Iterator[File]:
        """Yield each file to search, in order. A search may take only the first few, so the rest cost nothing."""
        snapshot, admits = self.snapshot, self._admitting(scope)
        names, lengths, is_ascii = snapshot.names, snapshot.lengths.item, snapshot.is_ascii.item
        for row in self.rows.data:
            name = names[row]
            if admits is None or admits(name) or name in scope.named:
                yield name, lengths(row), is_ascii(row)

    def total_length(self) -> int:
        return int(self.snapshot.lengths.take(self.rows).sum())

    def newest(self, scope: Scope, stop: int) -> tuple[list[str], int]:
        """Return the `stop` most recently modified names, and how many names there are in all."""
        names, rows = self.snapshot.names, self.rows
        if (scope.excluded or scope.withheld) and (admits := self._admitting(scope)):
            rows = rows[np.array([admits(names[row]) for row in rows.tolist()], np.bool_)]
        ages, total = -self.snapshot.modified.take(rows), len(rows)
        if total > stop:
            keep = ages <= np.partition(ages, stop)[stop]
            rows, ages = rows[keep], ages[keep]
        return [names[row] for row in rows[np.argsort(ages, kind="stable")[:stop]].tolist()], total

    def _admitting(self, scope: Scope) -> Callable[[str], bool] | None:
        """Return `scope.admits` for the surveyed files, or None if it admits them all.

        The survey remembers which of them the read rules withhold.
        """
        withheld = self.survey.withheld(scope.withheld) if scope.withheld else frozenset()
        if scope.suffixes or scope.excluded:
            return scope._replace(withheld=withheld.__contains__).admits
        return (lambda name: name not in withheld) if withheld else None
