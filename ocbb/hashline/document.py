"""A text file as lines of bytes that join back into exactly the bytes on disk."""

import bisect
import codecs
import functools
import io
import itertools
import os
import stat
from collections.abc import Sequence

from ocbb import charsets, dirs, wording
from ocbb.errors import OcbbError
from ocbb.hashline.anchors import Version, hash_lines
from ocbb.hashline.lru_cache import LruCache

MAX_BYTES = 128 << 20
MAX_LINES = 4_000_000
_MEMORY_PER_BYTE = 5  # about what a document takes with its lines and their hashes
# An agent searches, reads and edits the same few files. Each is read anew, but not split and hashed again.
_recent: "LruCache[Document]" = LruCache(12 << 20)

Shown = list[tuple[int, str, str]]


class NotTextError(OcbbError):
    """The file cannot be shown or edited as lines."""


class Document:
    """The content of a text file, split into lines.

    `lines` keep their endings. They are the file's own bytes, except that UTF-16 is held as UTF-8.
    """

    def __init__(
        self, data: bytes, label: str, lines: list[bytes] | None = None, *, path: str = "", given: str = ""
    ) -> None:
        """`path` lets the project's settings declare the encoding, and `given` is one that the caller named."""
        self.data = data
        self.label = label
        self.path = path
        self.given = given
        self.bom = _bom(data)
        self._top: Document | None = None
        if lines is None:
            self._check_is_text()
        else:
            self.lines = lines

    @functools.cached_property
    def lines(self) -> list[bytes]:
        return io.BytesIO(self._body()).readlines()

    def top(self, count: int) -> "Document":
        """Return a document for showing the first `count` lines, which may lack the rest. It must not be edited.

        An anchor depends only on the lines above it, so a search need not split or hash a file below its last hit.
        """
        if "version" in vars(self):
            return self
        top = self._top
        if top is None or len(top.lines) < count:
            lines = list(itertools.islice(io.BytesIO(self._body()), count))
            top = self._top = Document(self.data, self.label, lines, path=self.path, given=self.given)
        return top

    def _body(self) -> bytes:
        """Return the bytes of all lines."""
        body = self.data[len(self.bom) :]
        if self.bom not in charsets.UTF16:
            return body
        try:
            return body.decode(charsets.UTF16[self.bom]).encode()
        except UnicodeDecodeError as error:
            raise NotTextError(f"{self.label} starts as UTF-16 but is binary or damaged.") from error

    def _check_is_text(self) -> None:
        body = self._body()
        if charsets.is_binary(body):
            raise NotTextError(f"{self.label} is a binary file (or UTF-16 without a BOM): it holds NUL bytes.")
        if len(body) > MAX_LINES and body.count(b"\n") > MAX_LINES:
            raise NotTextError(f"{self.label} is over the limit of {MAX_LINES:,} lines.")

    @functools.cached_property
    def version(self) -> Version:
        """The hashes of the lines, from which anchors are made."""
        inner_returns = b"\r" in self.data and self.data.count(b"\r") != self.data.count(b"\r\n")
        return Version(line_hashes(self.lines) if inner_returns else hash_lines(self.lines))

    @functools.cached_property
    def charset(self) -> charsets.Charset:
        """The encoding of `lines`."""
        if self.bom in charsets.UTF16:
            return charsets.Charset("utf-8")
        if self.given:
            return charsets.given(self.given, self.data, self.label)
        return charsets.of(self.data, self.path)

    def forget_charset(self) -> None:
        """Find the encoding anew when it is next needed."""
        vars(self).pop("charset", None)
        self._top = None

    @property
    def encoding(self) -> str | None:
        """The encoding of `lines`, or None if it is only a guess."""
        return None if self.charset.guessed else self.charset.name

    @functools.cached_property
    def is_utf8(self) -> bool:
        """Whether the file's bytes are valid UTF-8, which ASCII is."""
        return self.data.isascii() or charsets.fits(self.data, "utf-8")

    @property
    def is_legacy(self) -> bool:
        """Whether the file is neither UTF-8 nor marked as Unicode by a BOM."""
        return not (self.bom or self.is_utf8)

    def decode(self, data: bytes) -> str:
        return data.decode() if data.isascii() else data.decode(self.charset.name, "replace")

    def text(self, index: int) -> str:
        """Return the text of a line, counted from 0, without its ending."""
        return self.decode(bare(self.lines[index]))

    def shown(self, lines: Sequence[int]) -> Shown:
        """Return the number, ID and text of ascending lines, counted from 1. Those past the end are left out."""
        top = self.top(lines[-1])
        present = lines[: bisect.bisect_right(lines, len(top.lines))]
        return [(line, name, top.text(line - 1)) for line, name in zip(present, top.version.ids(present), strict=True)]

    def encode(self, text: str) -> bytes:
        """Encode new text for this file, or raise if it cannot be written with certainty."""
        if "\0" in text and not any(b"\0" in line for line in self.lines):
            raise OcbbError("The new text holds a NUL character, which would make the file binary.")
        if text.isascii():
            return text.encode()
        if not self.encoding:
            raise OcbbError(
                f"{self.label} is not UTF-8 and does not declare its encoding, so only ASCII can be written to it "
                f"with certainty. If it reads rightly as {self.charset.name}, give {wording.argument('encoding')} "
                f'"{self.charset.name}" to hashline_edit, or set charset in .editorconfig.'
            )
        try:
            return text.encode(self.encoding)
        except UnicodeEncodeError as error:
            character = ascii(text[error.start])
            raise OcbbError(f"{self.label} is {self.encoding}, which cannot hold {character}.") from error

    def ending(self, index: int) -> bytes:
        """The ending of a line, or of the nearest line that has one."""
        for line in reversed(self.lines[max(0, min(index, len(self.lines) - 1) - 1) : index + 1]):
            if line.endswith(b"\n"):
                return line[len(bare(line)) :]
        return b"\n"

    def with_lines(self, lines: list[bytes]) -> "Document":
        """Return a document with other lines, and this one's BOM and encoding."""
        body = b"".join(lines)
        if self.bom in charsets.UTF16:
            body = body.decode().encode(charsets.UTF16[self.bom])
        return Document(self.bom + body, self.label, lines, path=self.path, given=self.given)

    def remember(self, path: str) -> None:
        """Let `load` return this document, for as long as the file holds its bytes."""
        _recent.put((path, self.label), self, 1000 + _MEMORY_PER_BYTE * len(self.data))


def line_hashes(lines: list[bytes]) -> bytes:
    """Return the packed hashes of lines, in which carriage returns do not count."""
    return hash_lines(line.replace(b"\r", b"") for line in lines)


def bare(line: bytes) -> bytes:
    """A line without its ending."""
    return line[:-2] if line.endswith(b"\r\n") else line.removesuffix(b"\n")


def _bom(data: bytes) -> bytes:
    if data.startswith(codecs.BOM_UTF8):
        return codecs.BOM_UTF8
    return data[:2] if charsets.is_utf16(data) else b""


def load(path: str, label: str, encoding: str = "") -> Document:
    """Read a text file. `label` is its name in messages, and `encoding` one that the caller named."""
    return of(read(path, label), path, label, encoding)


def read(path: str, label: str) -> bytes:
    """Return a file's bytes, or raise an error that says why it cannot be a document."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            kind = "a directory" if stat.S_ISDIR(info.st_mode) else "not a regular file"
            raise NotTextError(f"{label} is {kind}. Name a text file.")
        if info.st_size > MAX_BYTES:
            raise NotTextError(f"{label} is over the limit of {MAX_BYTES >> 20} MiB.")
        with dirs.once_closed(io.FileIO, path) as file:
            return file.read()
    except FileNotFoundError as error:
        raise OcbbError(f"{label} does not exist. Check the path.") from error
    except OSError as error:
        raise OcbbError(f"{label} cannot be read: {error.strerror}.") from error


def of(data: bytes, path: str, label: str, encoding: str = "") -> Document:
    """Return the document for the bytes that were just read from a file."""
    document = _recent.get((path, label))
    if document is None or document.data != data or (document.path, document.given) != (path, encoding):
        document = Document(data, label, path=path, given=encoding)
        document.remember(path)
    elif document.is_legacy or data.isascii():
        document.forget_charset()  # the project's settings may have declared another since
    if encoding:
        charsets.given(encoding, b"" if charsets.is_utf16(data) else data, label)
    return document
