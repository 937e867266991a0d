"""Finding a file's matching lines in this process, which is far quicker than starting ripgrep for a few files.

ripgrep is the reference. A query or a file on which the answer might differ from its answer is declined.
"""

import codecs
import itertools
from collections.abc import Sequence

import stringzilla  # type: ignore[import-not-found]

from ocbb import charsets
from ocbb.search import content, simple_regex
from ocbb.search.line_regex import IN_DOUBT, NO_MATCH, LineRegex
from ocbb.search.literals import Need
from ocbb.search.query import Query

# In a file that holds the literal on more lines than this, ripgrep's speed makes up for its start.
_MOST_LINES = 20_000
_BOMS = (codecs.BOM_UTF8, *charsets.UTF16)
_LOWER_CASE = bytes(range(256)).lower()


class FileHits:
    """One file's matching lines, as an offset on each. Only those that are shown get numbered."""

    def __init__(self, data: bytes, text: bytes, offsets: list[int]) -> None:
        """The offsets are in `text`, which is the file's `data` without a BOM."""
        self.data = data
        self._text = text
        self._offsets = offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def take(self, part: slice) -> list[tuple[int, int]]:
        """Return the number and the column of each line in `part`, as `Hits.take` does."""
        text, found = self._text, []
        line, counted = 1, 0
        for offset in self._offsets[part]:
            line += stringzilla.count(text, b"\n", counted, offset) if offset > counted else 0
            counted = offset
            found.append((line, offset - text.rfind(b"\n", 0, offset) - 1))
        return found


NO_HITS = FileHits(b"", b"", [])


class LineMatcher:
    """Matches one query: a vectorized search for a literal finds the lines, and RE2 checks them if need be."""

    def __init__(self, query: Query, literals: Sequence[Sequence[str]], regex: LineRegex | None) -> None:
        """A match holds all texts of one list in `literals`. Without `regex`, the one text is the whole match."""
        self._ignore_case = query.ignore_case
        self._literals = [[self._folded(text.encode()) for text in texts] for texts in literals]
        self._regex = regex

    @classmethod
    def of(cls, query: Query, need: Need) -> "LineMatcher | None":
        """Return the matcher for a query whose matches meet `need`, or None if only ripgrep can answer it."""
        is_text = query.surely_valid or (query.literal and query.pattern.isprintable())
        if is_text and query.pattern and not query.multiline and (query.pattern.isascii() or not query.ignore_case):
            return cls(query, [[query.pattern]], None)
        simple = None if need.empty else simple_regex.of(query)
        regex = LineRegex.of(simple) if simple else None
        return cls(simple, _alternatives(need), regex) if simple and regex else None

    def hits(self, data: bytes, kind: int) -> FileHits | None:
        """Return the matching lines in a file's bytes, or None if ripgrep must search it."""
        text = data
        if kind == content.LEGACY:
            return None
        if data.startswith(_BOMS):
            if kind != content.TEXT or charsets.is_utf16(data):
                return None
            text = data.removeprefix(codecs.BOM_UTF8)
        folded = text
        if self._ignore_case:
            if content.folds_to_ascii(text):
                return None
            folded = self._folded(text)
        if self._regex:
            offsets = self._matches(text, folded, self._regex)
        else:
            offsets = _first_on_each_line(folded, self._literals[0][0])
        if offsets is None:
            return None
        return FileHits(data, text, offsets) if offsets else NO_HITS

    @property
    def literals(self) -> list[bytes]:
        """Texts of which every match holds at least one."""
        return [texts[0] for texts in self._literals]

    def holds(self, data: bytes, literal: bytes) -> bool:
        """Return whether some bytes hold one of `literals`, in any case of its ASCII letters if case is ignored."""
        return bool(stringzilla.contains(self._folded(data), literal))

    def _folded(self, data: bytes) -> bytes:
        return stringzilla.translate(data, _LOWER_CASE) if self._ignore_case and data else data

    def _matches(self, text: bytes, folded: bytes, regex: LineRegex) -> list[int] | None:
        """Return an offset on each line that the regex matches, or None if a line is in doubt or there are too many."""
        spans: list[tuple[int, int]] = []
        for texts in self._literals:
            spans += _lines_holding(folded, texts)
        if len(spans) > _MOST_LINES:
            return None
        matches = []
        for start, end in sorted(set(spans)) if len(self._literals) > 1 else spans:
            column = regex.column(text[start:end] if end == len(text) else text[start:end].removesuffix(b"\r"))
            if column == IN_DOUBT:
                return None
            if column != NO_MATCH:
                matches.append(start + column)
        return matches


def _alternatives(need: Need) -> list[list[str]]:
    """Return lists of texts, such that every match holds all those of one list. The longest text of each is first."""
    if need.texts:
        return [sorted(need.texts, key=len, reverse=True)]
    return [texts for option in need.choices[0] for texts in _alternatives(option)]


def _first_on_each_line(data: bytes, literal: bytes) -> list[int] | None:
    """Return the offset of the literal's first occurrence on each line that holds it, or None if there are too many."""
    find, offsets = stringzilla.find, []
    offset = find(data, literal)
    while offset >= 0:
        offsets.append(offset)
        if len(offsets) > _MOST_LINES:
            return None
        end = data.find(b"\n", offset)
        offset = find(data, literal, end) if end >= 0 else -1
    return offsets


def _lines_holding(data: bytes, literals: Sequence[bytes]) -> list[tuple[int, int]]:
    """Return the start and the end of each line that holds all the literals. Stop at one more than `_MOST_LINES`.

    The literals take turns, and each skips to the next line that has it. So the rarest one sets the pace.
    """
    find, spans = stringzilla.find, []
    start, end, seen = 0, -1, 0  # the line at hand, and how many of the literals it has
    for literal in itertools.cycle(literals):
        offset = find(data, literal, start) if start < len(data) else -1
        if offset < 0:
            break
        if offset > end:
            start, end, seen = data.rfind(b"\n", 0, offset) + 1, data.find(b"\n", offset), 0
            if end < 0:
                end = len(data)
        seen += 1
        if seen == len(literals):
            spans.append((start, end))
            start = end + 1
            if len(spans) > _MOST_LINES:
                break
    return spans
