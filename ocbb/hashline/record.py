"""A bounded record of what callers were shown and what they changed: hashes and line numbers, never text.

It is one SQLite file in the cache, shared by every ocbb process. Anchors are safe without it; with it,
they survive changes elsewhere in the file.
"""

import contextlib
import os
import queue
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, cast

import msgspec

from ocbb import dirs, invocation, log
from ocbb.hashline.anchors import Version
from ocbb.hashline.document import Document
from ocbb.hashline.lru_cache import LruCache

VERSIONS_PER_FILE = 32
STEPS_PER_FILE = 128
MAX_BYTES = 64 << 20
BUSY_SECONDS = 10.0
RETRY_SECONDS = 5.0
_REPLY_SECONDS = 0.003  # long enough for a reply to be sent
_WRITER_IDLE_SECONDS = 60
_MOST_PUT_OFF_BYTES = 32 << 20  # this much is kept in memory meanwhile
_PREVIEW_NS = 3600 * 10**9
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA journal_size_limit = 8388608;
CREATE TABLE IF NOT EXISTS versions (path, key, time, views, PRIMARY KEY (path, key)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS versions_by_key ON versions (key);
CREATE TABLE IF NOT EXISTS contents (key PRIMARY KEY, hashes);
CREATE TABLE IF NOT EXISTS steps (path, time, request, before, after, hunks, added);
CREATE INDEX IF NOT EXISTS steps_by_path ON steps (path, time);
CREATE TABLE IF NOT EXISTS previews (request PRIMARY KEY, time, matches);
CREATE TRIGGER IF NOT EXISTS forget AFTER DELETE ON versions BEGIN
    DELETE FROM contents WHERE key = old.key AND NOT EXISTS (SELECT 1 FROM versions WHERE key = old.key);
END;
"""

Span = tuple[int, int]
OwnView = tuple[tuple[str, bytes], list[Span]]


class ShownVersion(NamedTuple):
    """One version of a file, and when it was last shown."""

    key: bytes
    time: int
    # The spans of line numbers that a read or search showed. Empty for an edit's reply; None for a version
    # that was only edited, never shown.
    views: list[Span] | None


class RecordedEdit(NamedTuple):
    """One of ocbb's own edits. Unlike other people's, its effect on line numbers is known exactly."""

    time: int
    request: bytes  # a digest of the edits
    before: bytes  # the keys of the two versions
    after: bytes
    hunks: bytes  # in MessagePack
    added: bytes  # in MessagePack: the hashes of the first new lines of each hunk


_STEP = ", ".join(RecordedEdit._fields)


def line_spans(lines: Iterable[int]) -> list[Span]:
    """Return line numbers as the spans that the record takes."""
    return [(line, line) for line in lines]


def digest(value: object) -> bytes:
    """Return the digest that the record keeps in place of a request or its matches."""
    return blake2b(ascii(value).encode(), digest_size=12).digest()


class Record:
    """The versions and edits of all files. It is thread-safe, and opens its database on first use."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None
        # While the record is kept in memory, the time at which the file is tried again.
        self._retry_at: float | None = None
        self._contents: LruCache[Version] = LruCache(4 << 20)
        self._own_views: LruCache[list[Span]] = LruCache(4 << 20)
        self._put_off: Sequence[tuple[Document, list[int]]] = ()  # to be written in the transaction that is open
        self._due: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._has_writer = False

    def show(self, path: str, version: Version, views: Iterable[Span] | None) -> None:
        """Note a version, and which of its lines were shown."""
        name = os.fsencode(path)
        row = self._run("SELECT views FROM versions WHERE path = ? AND key = ?", name, version.key)
        known = msgspec.msgpack.decode(row[0][0], type=list[Span] | None) if row else None
        if row and views is None:
            return
        merged = None
        if views is not None:
            spans = list(views)
            merged = _merge([*(known or []), *spans])
            self.add_own_views([((path, version.key), spans)])
        with self.batch():
            values = (name, version.key, time.time_ns(), msgspec.msgpack.encode(merged))
            self._run("REPLACE INTO versions VALUES (?, ?, ?, ?)", *values)
            if not row:
                self._run("INSERT OR IGNORE INTO contents VALUES (?, ?)", version.key, version.hashes)
                self._trim(name)

    def show_after_reply(self, views: Sequence[tuple[Document, list[int]]]) -> None:
        """Note which lines of some documents were shown, but hash and write them only a moment later.

        The transaction starts now. So whoever acts on the reply, in any process, waits for it and finds the views.
        Do not call this inside a `batch`.
        """
        if not views:
            return
        with self._lock:
            self.settle()
            self._run("BEGIN IMMEDIATE")
            self._put_off = views
            if sum(len(document.data) for document, _ in views) > _MOST_PUT_OFF_BYTES:
                self.settle()
            else:
                self._due.put(None)
                if not self._has_writer:
                    self._has_writer = True
                    invocation.Thread(target=self._write_put_off, daemon=True).start()

    def _write_put_off(self) -> None:
        """Settle after each reply, until there has been none for a while. Starting a thread would hold each one up."""
        while True:
            try:
                self._due.get(timeout=_WRITER_IDLE_SECONDS)
            except queue.Empty:
                with self._lock:
                    if self._due.empty():
                        self._has_writer = False
                        return
            time.sleep(_REPLY_SECONDS)
            try:
                self.settle()
            except Exception as error:
                log.bug(error)

    def settle(self) -> None:
        """Write the views that were put off. Every other use of the record does this first."""
        with self._lock:
            views, self._put_off = self._put_off, ()
            if not views:
                return
            try:
                for document, lines in views:
                    self.show(document.path, document.version, line_spans(lines))
            finally:
                self._commit()

    def own_views(self, path: str, key: bytes) -> list[Span]:
        """The lines of a version that this process showed, as opposed to any other."""
        self.settle()
        return self._own_views.get((path, key)) or []

    def take_own_views(self) -> list[OwnView]:
        """Return this record's own views and forget them, for the process that they were shown for to take over."""
        self.settle()
        return [(cast(tuple[str, bytes], name), spans) for name, spans in self._own_views.take_all()]

    def add_own_views(self, views: Iterable[OwnView]) -> None:
        """Count lines as shown by this process, each with its file's path and the key of the version."""
        for (path, key), spans in views:
            own = _merge([*self.own_views(path, key), *spans])
            self._own_views.put((path, key), own, 300 + 100 * len(own))

    def seen(self, path: str) -> list[ShownVersion]:
        """The file's versions, last shown first."""
        query = "SELECT key, time, views FROM versions WHERE path = ? ORDER BY time DESC"
        with self.batch():  # this waits for the views that another process has put off
            rows = self._run(query, os.fsencode(path))
        return [ShownVersion(key, at, msgspec.msgpack.decode(views)) for key, at, views in rows]

    def version(self, key: bytes) -> Version | None:
        """Return the version with this key, or None if it has been dropped."""
        version = self._contents.get(key)
        if version is None and (rows := self._run("SELECT hashes FROM contents WHERE key = ?", key)):
            version = Version(rows[0][0])
            self._contents.put(key, version, 1000 + len(version.hashes))
        return version

    def add_step(self, path: str, step: RecordedEdit) -> None:
        """Record an edit, and drop the file's oldest ones past the limit."""
        name = os.fsencode(path)
        self._run("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?, ?)", name, *step)
        old = "SELECT rowid FROM steps WHERE path = ? ORDER BY time DESC LIMIT -1 OFFSET ?"
        self._run(f"DELETE FROM steps WHERE rowid IN ({old})", name, STEPS_PER_FILE)

    def drop_step(self, path: str, request: bytes, before: bytes) -> None:
        self._run("DELETE FROM steps WHERE path = ? AND request = ? AND before = ?", os.fsencode(path), request, before)

    def steps(self, path: str, request: bytes | None = None) -> list[RecordedEdit]:
        """The edits made to the file, or those of one request, oldest first."""
        query = f"SELECT {_STEP} FROM steps WHERE path = ? AND request = ifnull(?, request) ORDER BY time"
        return [RecordedEdit(*row) for row in self._run(query, os.fsencode(path), request)]

    def move(self, path: str, target: str | None) -> None:
        """Follow a rename, or forget a deleted file."""
        with self.batch():
            for table in ("versions", "steps"):
                self._run(f"DELETE FROM {table} WHERE path = ?", os.fsencode(target or path))
                if target:
                    self._run(f"UPDATE {table} SET path = ? WHERE path = ?", os.fsencode(target), os.fsencode(path))

    def preview(self, request: bytes) -> bytes | None:
        """The digest of the matches in the last hour's latest dry run of this request."""
        query = "SELECT matches FROM previews WHERE request = ? AND time > ?"
        rows = self._run(query, request, time.time_ns() - _PREVIEW_NS)
        return rows[0][0] if rows else None

    def set_preview(self, request: bytes, matches: bytes | None) -> None:
        """Record the digest of a dry run's matches, or forget it if `matches` is None."""
        self._run("DELETE FROM previews WHERE time < ?", time.time_ns() - _PREVIEW_NS)
        self._run("REPLACE INTO previews VALUES (?, ?, ?)", request, time.time_ns(), matches)

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """Make several changes in one transaction."""
        with self._lock:
            self.settle()
            if self._db and self._db.in_transaction:
                yield
                return
            self._run("BEGIN IMMEDIATE")
            try:
                yield
            finally:
                self._commit()

    def _commit(self) -> None:
        if self._db and self._db.in_transaction:
            self._run("COMMIT")

    def _trim(self, name: bytes) -> None:
        """Drop a file's oldest versions past the limit, and the older half of everything if the record is too large."""
        # Versions that were read outlast the replies in between: anchors of a first read stay in use longest.
        rows = self._run("SELECT key, length(views) > 1 FROM versions WHERE path = ? ORDER BY time DESC", name)
        for viewed in (0, 1):
            for key, _ in [row for row in rows if row[1] == viewed][VERSIONS_PER_FILE // 2 :]:
                self._run("DELETE FROM versions WHERE path = ? AND key = ?", name, key)
        pages, free, size = (
            self._run(f"PRAGMA {pragma}")[0][0] for pragma in ("page_count", "freelist_count", "page_size")
        )
        if (pages - free) * size > MAX_BYTES:
            middle = "SELECT time FROM versions ORDER BY time LIMIT 1 OFFSET (SELECT count(*) / 2 FROM versions)"
            cut = self._run(middle)[0][0]
            self._run("DELETE FROM versions WHERE time < ?", cut)
            self._run("DELETE FROM steps WHERE time < ?", cut)

    def _run(self, query: str, *values: object) -> list[Any]:
        """Run a query. If the file cannot be used, the record is kept in memory until it can: no call fails."""
        with self._lock:
            if self._put_off:
                self.settle()
            self._return_to_file()
            try:
                self._db = self._db or _open(_location(), BUSY_SECONDS)
                return self._db.execute(query, values).fetchall()
            except (sqlite3.DatabaseError, OSError) as error:
                if self._db:
                    self._db.close()
                self._db = self._replacement(error)
                return [] if query == "COMMIT" else self._db.execute(query, values).fetchall()

    def _replacement(self, error: Exception) -> sqlite3.Connection:
        """Return a new file in place of a damaged one, or else a database in memory."""
        cause = getattr(error, "sqlite_errorname", type(error).__name__)
        if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            with contextlib.suppress(OSError, sqlite3.DatabaseError):
                for suffix in ("-wal", "-shm", ""):
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(_location() + suffix)
                log.logger().warning("the anchor record was damaged ({}), and starts afresh", cause)
                return _open(_location(), BUSY_SECONDS)
        log.logger().warning("the anchor record's file cannot be used ({}); it is kept in memory for now", cause)
        self._retry_at = time.monotonic() + RETRY_SECONDS
        return _open(":memory:", 0)

    def _return_to_file(self) -> None:
        """If a retry is due, move what was recorded in memory to the file. This never waits for a busy file."""
        memory = self._db
        if self._retry_at is None or time.monotonic() < self._retry_at or not memory or memory.in_transaction:
            return
        try:
            with contextlib.closing(_open(_location(), 0, attempts=1)) as file:
                file.execute("BEGIN IMMEDIATE")
                for table in ("versions", "contents", "steps", "previews"):
                    for row in memory.execute(f"SELECT * FROM {table}"):
                        file.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' for _ in row)})", row)
                file.execute("COMMIT")
        except (sqlite3.DatabaseError, OSError):
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return
        memory.close()
        self._db = self._retry_at = None
        log.logger().info("the anchor record is kept in its file again")


def _location() -> str:
    return os.path.join(dirs.private("record"), "anchors-1.db")


def _open(location: str, busy_seconds: float, attempts: int = 50) -> sqlite3.Connection:
    db = sqlite3.connect(location, timeout=busy_seconds, isolation_level=None, check_same_thread=False)
    for remaining in reversed(range(attempts)):
        try:
            db.executescript(_SCHEMA)
            break
        except sqlite3.OperationalError as error:
            # SQLite does not wait when two processes switch a new file to WAL at once.
            if not remaining or not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                db.close()
                raise
            time.sleep(0.01)
    return db


def _merge(spans: Sequence[Span]) -> list[Span]:
    """Sort spans of line numbers, and join those that overlap or touch."""
    merged: list[Span] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
