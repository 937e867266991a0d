"""A file's text as the readers in this package see it, and the parts that they share."""

import stringzilla  # type: ignore[import-not-found]

from ocbb.symbols import extract


class UnsureError(Exception):
    """Only a parse of the whole file can tell which definition holds the line."""


def many(pattern: bytes) -> bytes:
    """Return a regex for any number of matches of a pattern, which never backtracks.

    The inner atomic group works around a bug in the possessive repeats of Python before 3.11.5.
    """
    return b"(?:(?>" + pattern + b"))*+"


class Source:
    """UTF-8 text with a line feed before and after every line. A line is known by the offset of its start."""

    def __init__(self, data: bytes) -> None:
        self.data = b"".join((b"\n", data, b"" if data.endswith(b"\n") else b"\n"))
        self._counted = self._number = 0  # the offset that was numbered last, and its line

    def number(self, offset: int) -> int:
        """Return the number of the line that holds an offset."""
        if offset > self._counted:
            self._number += stringzilla.count(self.data, b"\n", self._counted, offset)
        elif offset < self._counted:
            self._number -= stringzilla.count(self.data, b"\n", offset, self._counted)
        self._counted = offset
        return self._number

    def line_start(self, offset: int) -> int:
        return self.data.rfind(b"\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        """Return the offset of the line feed that ends a line."""
        return self.data.index(b"\n", offset)

    def check_comments(self, start: int, stop: int) -> None:
        """Raise if the comments above a definition may be the file's own, and so not part of the definition."""
        if start < stop and extract.may_be_about_the_file(self.data[start:stop].decode()):
            raise UnsureError
