"""A file as a server sees it. The one place that converts between its positions and ocbb's.

A server counts from 0, in UTF-16 units, and ends a line at a lone CR too. ocbb counts from 1, in characters.
"""

import bisect
import functools
import io
import itertools
import re
from collections.abc import Iterable

from ocbb.errors import OcbbError
from ocbb.features.lsp.protocol import Position, Range, TextEdit
from ocbb.hashline import splice
from ocbb.hashline.document import Document, NotTextError

MAX_BYTES = 4 << 20  # where tsserver stops reading a file, and would call it clean
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class SourceText:
    """A file's text, with conversions between the server's positions and ocbb's lines and columns."""

    def __init__(self, path: str, document: Document, breaks: str = "") -> None:
        """`breaks` are further characters that end a line for this server."""
        if len(document.data) > MAX_BYTES:
            raise NotTextError(f"{document.label} is over the limit of {MAX_BYTES >> 20} MiB for language servers.")
        self.path = path
        self.document = document
        self._breaks = breaks
        self._encoding = document.encoding or "utf-8"
        # Bytes that are no text stay in here as surrogates, so that an edit can put them back.
        self._text = b"".join(document.lines).decode(self._encoding, "surrogateescape")

    @property
    def text(self) -> str:
        return self._text if self.document.encoding else re.sub("[\udc80-\udcff]", "\ufffd", self._text)

    def line(self, number: int) -> str:
        return self._text[self._line_starts[number - 1] : self._line_starts[number]].rstrip("\r\n")

    def position(self, line: int, column: int) -> Position:
        offset = self._line_starts[line - 1] + column - 1
        row = bisect.bisect_right(self._server_line_starts, offset) - 1
        return Position(row, self._units(offset) - self._units(self._server_line_starts[row]))

    def place(self, position: Position) -> tuple[int, int]:
        """Return the line and column. A position past the last line is given on that line."""
        offset = self._offset(position)
        line = max(min(bisect.bisect_right(self._line_starts, offset), len(self.document.lines)), 1)
        return line, min(offset - self._line_starts[line - 1], self._widths[line - 1]) + 1

    def between(self, span: Range) -> str:
        return self._text[self._offset(span.start) : self._offset(span.end)]

    def revise(self, edits: Iterable[TextEdit]) -> splice.Revision:
        """Return the file after the edits, with every other byte kept."""
        document, pieces, done = self.document, [], 0
        ending = document.ending(0).decode()
        # A file that belongs to two projects can get each edit twice.
        for edit in sorted(dict.fromkeys(edits), key=lambda edit: edit.range):
            start, end = self._offset(edit.range.start), self._offset(edit.range.end)
            if not done <= start <= end:
                raise OcbbError(f"The server's edits to {document.label} overlap.")
            kept = self._text[done:start].encode(self._encoding, "surrogateescape")
            pieces += [kept, document.encode(re.sub(r"\r?\n", ending, edit.new_text))]
            done = end
        pieces.append(self._text[done:].encode(self._encoding, "surrogateescape"))
        return splice.compare(document, document.with_lines(io.BytesIO(b"".join(pieces)).readlines()))

    def _offset(self, position: Position) -> int:
        if position.line >= len(self._server_line_starts):
            return len(self._text)
        start = self._server_line_starts[position.line]
        stop = (
            self._server_line_starts[position.line + 1]
            if position.line + 1 < len(self._server_line_starts)
            else len(self._text)
        )
        units = self._units(start) + position.character
        offset = units - bisect.bisect_left(range(len(self._astral)), units, key=lambda n: self._astral[n] + n)
        while stop > start and self._text[stop - 1] in f"\r\n{self._breaks}":
            stop -= 1
        return min(offset, stop)

    def _units(self, offset: int) -> int:
        return offset + bisect.bisect_left(self._astral, offset)

    @functools.cached_property
    def _astral(self) -> list[int]:
        """The offsets of the characters that take two units."""
        return [] if self._text.isascii() else [found.start() for found in _ASTRAL.finditer(self._text)]

    @functools.cached_property
    def _server_line_starts(self) -> list[int]:
        """The offsets at which the server's lines start."""
        text = self._text
        if text.count("\r") == text.count("\r\n") and not any(character in text for character in self._breaks):
            return self._line_starts[:-1]
        return [0, *(found.end() for found in re.finditer(f"\r\n|[\r\n{self._breaks}]", text))]

    @functools.cached_property
    def _widths(self) -> list[int]:
        return list(map(len, self._text.split("\n")))

    @functools.cached_property
    def _line_starts(self) -> list[int]:
        """The offsets at which ocbb's lines start."""
        return list(itertools.accumulate((width + 1 for width in self._widths), initial=0))
