"""Matching one line against a simple regex with RE2, wherever that is sure to give ripgrep's answer."""

import functools
from collections.abc import Callable
from typing import Any

import re2  # type: ignore[import-untyped]

from ocbb import charsets
from ocbb.search import simple_regex
from ocbb.search.query import Query
from ocbb.search.ripgrep import SHORT_LINE

NO_MATCH, IN_DOUBT = -1, -2
# ripgrep takes a lone carriage return for a line's end, and RE2's `\s` lacks the vertical tab.
_RETURN, _VERTICAL_TAB = 13, 11

_Test = Callable[[bytes], object]


class LineRegex:
    """A regex from `simple_regex`. RE2 reads a line as bytes, so it knows nothing of characters beyond ASCII."""

    def __init__(self, query: Query, test: _Test) -> None:
        self._query = query
        self._test = test
        self._is_plain = query.is_plain_ascii

    @classmethod
    def of(cls, query: Query) -> "LineRegex | None":
        """Compile a simple query. Return None if RE2 refuses it, and then ripgrep says what is wrong."""
        test = _compile_test(query)
        return cls(query, test) if test else None

    def column(self, line: bytes) -> int:
        """Return where a line first matches, or `NO_MATCH`, or `IN_DOUBT`. A short line may give 0 for any match."""
        if _RETURN in line or _VERTICAL_TAB in line:
            return IN_DOUBT
        if not (self._is_plain or line.isascii()):
            return self._column_beyond_ascii(line)
        if not self._test(line):
            return NO_MATCH
        return 0 if len(line) <= SHORT_LINE else int(self._search(line).start())

    def _column_beyond_ascii(self, line: bytes) -> int:
        """Judge a line that is not all ASCII, if its other characters cannot matter.

        They cannot if a looser regex that takes them for anything finds no match, or if there is a match that neither
        holds nor touches one.
        """
        if not charsets.fits(line, "utf-8"):
            return IN_DOUBT
        found = self._search(line)
        if found and len(line) <= SHORT_LINE and line[max(found.start() - 1, 0) : found.end() + 1].isascii():
            return 0
        return NO_MATCH if self._loose_test and not self._loose_test(line) else IN_DOUBT

    @functools.cached_property
    def _search(self) -> Callable[[bytes], Any]:
        """The function that finds a match's place, which takes several times as long as the test."""
        search: Callable[[bytes], Any] = re2.compile(self._query.regex.encode(), _options(self._query)).search
        return search

    @functools.cached_property
    def _loose_test(self) -> _Test | None:
        loose = simple_regex.for_bytes(self._query)
        return _compile_test(loose) if loose else None


def _compile_test(query: Query) -> _Test | None:
    """Return a function that tells whether a line has a match, or None if RE2 refuses the regex."""
    regexes = re2.Set.SearchSet(_options(query))
    try:
        regexes.Add(query.regex.encode())
        regexes.Compile()
    except re2.error:
        return None
    test: _Test = regexes.Match
    return test


def _options(query: Query) -> Any:
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive = not query.ignore_case
    options.never_capture = True
    options.log_errors = False
    return options
