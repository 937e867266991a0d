"""The line tables on disk: one file for each distinct content, shared by all workspaces and processes."""

import contextlib
import os
from pathlib import Path

import msgspec
import stringzilla  # type: ignore[import-not-found]

import ocbb
from ocbb import dirs
from ocbb.hashline.lru_cache import LruCache
from ocbb.search import content
from ocbb.symbols.tables.table import LineTable, is_worth_one

MAX_BYTES = 512 << 20
_RECENT_BYTES = 4 << 20  # this much is kept in memory, since searches come back to the same files
_BLOCK_BYTES = 4096  # what a file takes on disk at the least
_CHECKSUM_BYTES = 8
_SALT, _LOCK = "salt", "lock"
# The code that decides what a table holds.
_SOURCES = ("symbols/**/*.py", "hashline/anchors.py", "hashline/document.py", "languages.py")
_decode = msgspec.msgpack.Decoder(LineTable).decode


class Store:
    """Finds a table by the hash of its file's bytes, so a table is never out of date. Raises OSError if unusable."""

    def __init__(self, folder: str | None = None) -> None:
        """The usual folder is in the caller's cache."""
        self.folder = folder or dirs.private("line-tables")
        self._seed = self._make_seed()
        self._recent: LruCache[LineTable] = LruCache(_RECENT_BYTES)

    def find(self, name: str, data: bytes) -> LineTable | None:
        """Return the table for a file's content, if there is one. The name has forward slashes."""
        key = name.rpartition("/")[2], stringzilla.hash(data, self._seed), len(data)
        found = self._recent.get(key)
        if found is None and is_worth_one(name, len(data)) and (found := self.load(self._place(*key))):
            self._recent.put(key, found, found.size)
        return found

    def place(self, name: str, data: bytes) -> str:
        """Return the path of the table for a file's content."""
        return self._place(name, stringzilla.hash(data, self._seed), len(data))

    def _place(self, name: str, digest: int, length: int) -> str:
        """Return the path of a table. The file's suffix counts, as it decides the language."""
        suffix = os.path.splitext(name)[1].encode(errors="replace")
        return f"{self.folder}/{stringzilla.hash(suffix, digest):x}-{length:x}"

    def load(self, place: str) -> LineTable | None:
        """Return a table, or None if it is missing or damaged."""
        try:
            stored = content.read_part(place, 0, None, is_own=True)
        except OSError:
            return None
        encoded = memoryview(stored)[_CHECKSUM_BYTES:]
        return _decode(encoded) if stored.startswith(self._checksum(encoded)) else None

    def save(self, place: str, table: LineTable) -> None:
        encoded = msgspec.msgpack.encode(table)
        dirs.write_private(place, self._checksum(encoded) + encoded)

    def lock(self) -> contextlib.AbstractContextManager[object]:
        """Return the lock to hold while making tables, so that all sessions together keep only one core busy."""
        import filelock

        return filelock.FileLock(os.path.join(self.folder, _LOCK), mode=0o600)

    def trim(self) -> None:
        """Delete the tables with the oldest modification times, until the rest fit in `MAX_BYTES`."""
        tables = []
        with os.scandir(self.folder) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    if entry.name not in (_SALT, _LOCK):
                        tables.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        room = MAX_BYTES
        for _, size, path in sorted(tables, reverse=True):
            room -= max(size, _BLOCK_BYTES)
            if room < 0:
                Path(path).unlink(missing_ok=True)

    def _checksum(self, encoded: bytes | memoryview) -> bytes:
        return int.to_bytes(stringzilla.hash(encoded, self._seed), _CHECKSUM_BYTES)

    def _make_seed(self) -> int:
        """Return the seed of all hashes. It changes with the code that makes tables, and it is secret.

        The hash is fast but not cryptographic. With a known seed, a file in one project could be crafted to give its
        table to a file in another.
        """
        salt = Path(self.folder, _SALT)
        if not salt.exists():
            dirs.write_private(str(salt), os.urandom(16))
        package = Path(ocbb.__file__).parent
        sources = [path.read_bytes() for pattern in _SOURCES for path in sorted(package.glob(pattern))]
        return int(stringzilla.hash(b"".join([salt.read_bytes(), ocbb.__version__.encode(), *sources])))
