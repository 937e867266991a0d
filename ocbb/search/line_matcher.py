"""Finding a file's matching lines in this process, which is far quicker than starting ripgrep for a few files.

ripgrep is the reference. A query or a file on which the answer might differ from its answer is declined.
"""

import codecs
from collections.abc import Callable, Sequence
from typing import Any

import re2  # type: ignore[import-untyped]
import stringzilla  # type: ignore[import-not-found]

from ocbb.search import content, simple_regex
from ocbb.search.literals import Need
from ocbb.search.query import Query

# In a file that holds the literal more often than this, ripgrep's speed makes up for its start.
_MOST_OCCURRENCES = 20_000
_SMALL_BYTES = 64 << 10  # too few to hold a literal of three bytes much more often than that
# ripgrep takes a lone carriage return for a line's end, and RE2's `\s` lacks the vertical tab.
_RETURN, _VERTICAL_TAB = 13, 11


class FileHits:
    """One file's matching lines, as the offset of the first match on each. Only those that are shown get numbered."""

    def __init__(self, data: bytes, offsets: list[int]) -> None:
        self._data = data
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def take(self, part: slice) -> list[tuple[int, int]]:
        """Return the number of each line in `part`, and the byte offset of its first match."""
        data, found = self._data, []
        line, counted = 1, 0
        for offset in self._offsets[part]:
            line += stringzilla.count(data, b"\n", counted, offset) if offset > counted else 0
            counted = offset
            found.append((line, offset - data.rfind(b"\n", 0, offset) - 1))
        return found


class LineMatcher:
    """Matches one query: a vectorized search for a literal finds the lines, and RE2 checks them if need be."""

    def __init__(self, query: Query, literals: Sequence[Sequence[str]], search: Callable[..., Any] | None) -> None:
        """A match holds one text of each list in `literals`. Without `search`, the one text is the whole match."""
        self._ignore_case = query.ignore_case
        self._literals = [[self._folded(text.encode()) for text in options] for options in literals]
        self._search = search
        self._needs_ascii = search is not None and not query.is_plain_ascii

    @classmethod
    def of(cls, query: Query, need: Need) -> "LineMatcher | None":
        """Return the matcher for a query whose matches meet `need`, or None if only ripgrep can answer it."""
        is_text = query.surely_valid or (query.literal and query.pattern.isprintable())
        if is_text and query.pattern and not query.multiline and (query.pattern.isascii() or not query.ignore_case):
            return cls(query, [[query.pattern]], None)
        simple = simple_regex.of(query)
        if simple is None or need.empty:
            return None
        options = re2.Options()
        options.encoding = re2.Options.Encoding.LATIN1
        options.case_sensitive = not simple.ignore_case
        options.never_capture = True
        options.log_errors = False
        try:
            regex = re2.compile(simple.regex.encode(), options)
        except re2.error:
            return None  # ripgrep says what is wrong with it
        return cls(simple, [[text] for text in need.texts] or [_one_of(need)], regex.search)

    def hits(self, data: bytes, kind: int) -> FileHits | None:
        """Return the matching lines in a file's bytes, or None if ripgrep must search it."""
        if kind == content.LEGACY or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return None
        if data.startswith(codecs.BOM_UTF8):
            if kind != content.TEXT:
                return None
            data = data.removeprefix(codecs.BOM_UTF8)
        if self._ignore_case and content.folds_to_ascii(data):
            return None
        folded, literals = self._folded(data), self._literals[0]
        if len(self._literals) > 1:
            literals = min(self._literals, key=lambda options: _occurrences(folded, options))
        if len(data) > _SMALL_BYTES and _occurrences(folded, literals) > _MOST_OCCURRENCES:
            return None
        offsets = [offset for literal in literals for offset in _first_on_each_line(folded, literal)]
        matches = self._checked(data, offsets, self._search) if self._search and offsets else offsets
        return None if matches is None else FileHits(data, matches)

    def _folded(self, data: bytes) -> bytes:
        return data.lower() if self._ignore_case else data

    def _checked(self, data: bytes, offsets: list[int], search: Callable[..., Any]) -> list[int] | None:
        """Return where the regex first matches on the lines at these offsets, or None if one of them is in doubt."""
        matches = []
        for start in sorted({data.rfind(b"\n", 0, offset) + 1 for offset in offsets}):
            end = data.find(b"\n", start)
            line = data[start:] if end < 0 else data[start:end].removesuffix(b"\r")
            if _RETURN in line or _VERTICAL_TAB in line or (self._needs_ascii and not line.isascii()):
                return None
            if found := search(line):
                matches.append(start + found.start())
        return matches


def _one_of(need: Need) -> list[str]:
    """Return texts of which every match holds at least one."""
    if need.texts:
        return [max(need.texts, key=len)]
    return [text for option in need.choices[0] for text in _one_of(option)]


def _occurrences(data: bytes, literals: Sequence[bytes]) -> int:
    return sum(stringzilla.count(data, literal) for literal in literals)


def _first_on_each_line(data: bytes, literal: bytes) -> list[int]:
    """Return the offset of the literal's first occurrence on each line that holds it."""
    find, offsets = stringzilla.find, []
    offset = find(data, literal)
    while offset >= 0:
        offsets.append(offset)
        end = data.find(b"\n", offset)
        offset = find(data, literal, end) if end >= 0 else -1
    return offsets
