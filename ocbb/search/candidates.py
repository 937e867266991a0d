"""Searching the files that the index selected: in this process where that gives ripgrep's answer, else by ripgrep.

The files are searched in order of name, so a search for one page can stop when the page is full.
"""

import functools
import itertools
from collections.abc import Iterator

from ocbb import process
from ocbb.search import content, listed, simple_regex
from ocbb.search.index.selection import File, Selection
from ocbb.search.line_matcher import NO_HITS, LineMatcher
from ocbb.search.listed import Matches
from ocbb.search.literals import Need
from ocbb.search.query import Query
from ocbb.search.ripgrep import Hits, Ripgrep
from ocbb.search.scope import Scope

# Costs are in bytes to scan, and opening a file costs about as much as scanning this many.
_OPEN_COST = 8192
# Past a full page, the rest is counted for a true total if it costs no more than this: a few milliseconds.
CHEAP_BYTES = 2 << 20
# Past this, ripgrep's threads make up for its start.
IN_PROCESS_BYTES = 64 << 20
_ONE_RUN_BYTES = 12 << 20  # scanning this much takes ripgrep about as long as its start
_LIGHT_BYTES = 3 << 20
_FIRST_BATCH = 64
# For a search to give up its spare results, it must expect this many times as many matching files to be left.
_CLEARLY_MORE = 4
_CAUTION = 5  # that estimate counts this many more files as searched in vain, so that a few early matches prove nothing


class CandidateSearch:
    """One search of a selection. `Finder.matches` explains the limits."""

    def __init__(
        self,
        ripgrep: Ripgrep,
        query: Query,
        need: Need,
        selection: Selection,
        *,
        files: int | None,
        lines: int | None,
        spare: int,
    ) -> None:
        self._ripgrep = ripgrep
        self._query = query
        self._need = need
        self._selection = selection
        self._kinds = selection.snapshot.kinds
        self._wants_lines = lines is not None
        self._wanted = files if lines is None else lines
        self._spare = spare
        self._found = 0  # lines or files, whichever is wanted
        self._spent = 0
        self._counts: dict[str, int] = {}
        self._hits: dict[str, Hits] = {}

    def run(self, scope: Scope) -> Matches:
        files = self._selection.files(scope)
        if matcher := LineMatcher.of(self._query, self._need):
            if declined := self._in_process(matcher, files):
                self._by_ripgrep(declined)
            if self._spent > IN_PROCESS_BYTES and not self._is_page_full:
                self._in_batches(files)
        elif not self._in_batches(files):
            self._ripgrep.matching(self._query, [])  # with no file to search, the pattern is still checked
        return Matches(self._counts, next(files, None) is None, self._hits)

    @property
    def _is_page_full(self) -> bool:
        return self._wanted is not None and self._found > self._wanted

    @functools.cached_property
    def _whole_cost(self) -> int:
        return self._selection.total_length() + _OPEN_COST * len(self._selection.rows)

    def _in_process(self, matcher: LineMatcher, files: Iterator[File]) -> list[File]:
        """Search files until there are enough matches or it has cost too much. Return those left to ripgrep."""
        root, kinds, cancel = self._ripgrep.root, self._kinds, self._ripgrep.cancel
        fewest = None if self._wanted is None else self._wanted - self._spare
        declined = []
        for searched, file in enumerate(files, 1):
            cancel.check()
            name, length, _ = file
            self._spent += length + _OPEN_COST
            if length <= content.CHUNK or not self._is_ruled_out_by_pieces(matcher, name):
                data = content.read(f"{root}/{name}", length) if length <= content.LARGE_BYTES else None
                hits = None if data is None else matcher.hits(data, kinds.get(name, content.TEXT))
                if hits is None:
                    declined.append(file)
                elif hits is not NO_HITS:
                    if self._wants_lines and not self._is_page_full:
                        self._hits[name] = hits
                    self._add(name, len(hits))
                    if fewest is not None and self._found > fewest and self._has_enough(searched):
                        break
            if self._spent > IN_PROCESS_BYTES:
                break
        return declined

    def _has_enough(self, searched: int) -> bool:
        """Return whether to stop after so many files, given that at most the spare results are still missing."""
        left = len(self._selection.rows) - searched
        if left * _OPEN_COST <= CHEAP_BYTES and self._whole_cost - self._spent <= CHEAP_BYTES:
            return False
        expected = left * len(self._counts) / (searched + _CAUTION)
        return self._is_page_full or expected >= _CLEARLY_MORE * self._spare

    def _is_ruled_out_by_pieces(self, matcher: LineMatcher, name: str) -> bool:
        """Return whether the pieces of a large file that may hold the literal all lack it."""
        pieces, path = self._selection.snapshot.pieces.get(name), f"{self._ripgrep.root}/{name}"
        return pieces is not None and all(pieces.all_lack(path, text, matcher.holds) for text in matcher.literals)

    def _in_batches(self, files: Iterator[File]) -> bool:
        """Search files with ripgrep, in growing batches until the page is full. Return whether there was any."""
        size = None
        if self._wanted is not None and self._whole_cost - self._spent > _ONE_RUN_BYTES:
            size = _FIRST_BATCH if self._wants_lines else _FIRST_BATCH + self._wanted
        any_file = False
        while not self._is_page_full and (batch := list(itertools.islice(files, size))):
            self._by_ripgrep(batch)
            # Each run of ripgrep has its price, so the fewer matches there are, the faster the batches grow.
            any_file, size = True, len(batch) * (4 if self._found else 64)
        return any_file

    def _by_ripgrep(self, files: list[File]) -> None:
        cost = sum(length for _, length, _ in files) + _OPEN_COST * len(files)
        groups = {True: [name for name, _, _ in files]}  # the files, by whether they need Unicode
        if cost > _LIGHT_BYTES and not self._query.is_plain_ascii and simple_regex.of(self._query):
            groups = {wide: [name for name, _, is_ascii in files if is_ascii != wide] for wide in (True, False)}

        def search(unicode: bool) -> Matches:
            return listed.search(
                self._ripgrep,
                self._query,
                groups[unicode],
                self._kinds,
                light=cost <= _LIGHT_BYTES and not self._need.empty,  # with no literal to skip to, a scan is slow
                with_hits=self._wants_lines and cost <= _ONE_RUN_BYTES,
                unicode=unicode,
            )

        for found in process.side_by_side(search, [unicode for unicode in groups if groups[unicode]]):
            self._hits |= found.hits
            for name, count in found.counts.items():
                self._add(name, count)

    def _add(self, name: str, count: int) -> None:
        self._counts[name] = count
        if self._kinds.get(name) != content.BINARY:
            self._found += count if self._wants_lines else 1
