"""Reading a file's content as ripgrep sees it, and telling text from binary."""

import codecs
import os
from collections.abc import Iterable, Iterator

from ocbb import charsets

# The kinds of file: UTF-8 or UTF-16 text; text in another encoding; binary; binary over `LARGE_BYTES`;
# and binary with a name like an image's or an object file's, in which nobody looks for text.
TEXT, LEGACY, BINARY, HUGE, MEDIA = range(5)
CACHES = ("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".import_linter_cache", ".DS_Store")
_NEVER_TEXT = (
    *(".pyc", ".mo", ".o", ".a", ".so", ".dylib", ".dll", ".exe", ".class", ".jar", ".wasm", ".zip", ".gz", ".xz"),
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".mp3", ".mp4", ".mov", ".woff", ".woff2", ".ttf"),
)
LARGE_BYTES = 8 << 20
# The only other characters that match an ASCII letter when case is ignored: the Kelvin sign and long s.
FOLDS_TO_ASCII = {"\u212a".encode(): b"k", "\u017f".encode(): b"s"}
CHUNK = 1 << 17
_KEPT_CHUNKS = 8  # a longer file is read a second time, so that it is never in memory whole
OVERLAP = 12  # the index hashes four characters together, and one that folds to ASCII may take three bytes
# Never wait on a pipe, or follow a link, that took a file's place.
_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
_KEEP_ACCESS_TIME = getattr(os, "O_NOATIME", 0)  # only a file's owner may ask for this


def may_be_text(name: str) -> bool:
    """Return false if an entry's name shows that it holds no text that anyone would search for."""
    return not name.lower().endswith(_NEVER_TEXT) and name.rpartition("/")[2] not in CACHES


def folds_to_ascii(data: bytes) -> bool:
    """Whether a text holds one of `FOLDS_TO_ASCII`."""
    import stringzilla  # type: ignore[import-not-found]

    return not data.isascii() and any(stringzilla.contains(data, character) for character in FOLDS_TO_ASCII)


def read(path: str, length: int) -> bytes | None:
    """Return a file's bytes, or None if it cannot be read or does not have the expected length."""
    try:
        descriptor = os.open(path, _FLAGS)
        try:
            data = os.read(descriptor, length + 1)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return data if len(data) == length else None


def read_part(path: str, start: int, length: int | None, *, is_own: bool = False) -> bytes:
    """Return `length` of a file's bytes from an offset, or all from there on.

    A file that `is_own`, made by ocbb, keeps its access time. Writing that takes longer than reading a small file.
    """
    descriptor = os.open(path, _FLAGS | _KEEP_ACCESS_TIME if is_own else _FLAGS)
    try:
        if start:
            os.lseek(descriptor, start, os.SEEK_SET)
        return os.read(descriptor, os.fstat(descriptor).st_size if length is None else length)
    finally:
        os.close(descriptor)


def examine(path: str) -> tuple[int, Iterable[bytes]]:
    """Return a file's kind, such as `TEXT`, and its chunks. `HUGE` and `MEDIA` files give no chunks."""
    kind, seen_nul, count = TEXT, False, 0
    decoder, kept = None, []
    for count, piece in enumerate(chunks(path), 1):
        if count <= _KEPT_CHUNKS:
            kept.append(piece)
        if not seen_nul and b"\0" in piece:
            seen_nul = True
            if charsets.is_binary(piece):
                if not may_be_text(path):
                    return MEDIA, ()
                return (HUGE, ()) if os.path.getsize(path) > LARGE_BYTES else (BINARY, chunks(path))
        if kind == TEXT and not piece.isascii():
            decoder = decoder or codecs.getincrementaldecoder("utf-8")()
            try:
                decoder.decode(piece if count == 1 else piece[OVERLAP:])
            except UnicodeDecodeError:
                kind = LEGACY
    if decoder and decoder.getstate()[0]:  # it ends in the middle of a character
        kind = LEGACY
    return kind, chunks(path) if count > _KEPT_CHUNKS else kept


def chunks(path: str) -> Iterator[bytes]:
    """Yield the content in pieces that overlap by a few bytes. UTF-16 with a BOM comes as UTF-8."""
    descriptor = os.open(path, _FLAGS)
    try:
        data = os.read(descriptor, CHUNK)
        decoder = codecs.getincrementaldecoder("utf-16")("replace") if charsets.is_utf16(data) else None
        tail = b""
        while data:
            piece = tail + (decoder.decode(data).encode() if decoder else data)
            yield piece
            tail, data = piece[-OVERLAP:], os.read(descriptor, CHUNK)
    finally:
        os.close(descriptor)
