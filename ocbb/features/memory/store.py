"""A project's index on disk: one private SQLite file, shared by every worker."""

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ocbb import dirs, git
from ocbb.errors import OcbbError
from ocbb.features.memory import words
from ocbb.features.memory.entries import KIND_SHIFT, KINDS, MemoryEntry

# Version 2 has the tables of version 1, and holds none of the secrets that version 1 let through.
VERSION = 2
_LOCK_SECONDS = 60
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
-- A file or a session. `origin` is `file` or the host; `stamp` tells whether it has changed.
CREATE TABLE sources (name TEXT PRIMARY KEY, origin TEXT NOT NULL, stamp TEXT NOT NULL) WITHOUT ROWID;
-- `part` is a message's id, and `digest` tells whether that message has changed.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, part TEXT NOT NULL, digest INTEGER NOT NULL,
    time REAL NOT NULL, label TEXT NOT NULL, line INTEGER NOT NULL, path TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX entries_by_source ON entries (source, part, digest);
-- What must not be indexed again: nothing up to `time`. An empty source or part stands for all.
CREATE TABLE forgotten (source TEXT, part TEXT, time REAL NOT NULL, PRIMARY KEY (source, part)) WITHOUT ROWID;
CREATE TABLE chores (name TEXT PRIMARY KEY, due REAL NOT NULL) WITHOUT ROWID;
CREATE VIRTUAL TABLE words USING fts5(text, content = '', tokenize = "{words.TOKENIZER}");
PRAGMA user_version = {VERSION};
COMMIT;
"""

Parts = Mapping[tuple[str, int], Sequence[MemoryEntry]]  # by part and digest


def location(root: str) -> str:
    return os.path.join(dirs.data(), "memory", hashlib.sha256(os.fsencode(root)).hexdigest()[:24] + ".db")


class MemoryStore:
    """An open connection to a project's index."""

    def __init__(self, db: sqlite3.Connection, root: str) -> None:
        self.db = db
        self.root = root

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Run the block in a write transaction."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    def stamps(self, origin: str) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, stamp FROM sources WHERE origin = ?", [origin]))

    def parts(self, source: str) -> set[tuple[str, int]]:
        return set(self.db.execute("SELECT DISTINCT part, digest FROM entries WHERE source = ?", [source]))

    def update(self, source: str, origin: str, stamp: str, parts: Parts, gone: Iterable[str] = ()) -> None:
        """Replace some parts of a source. Two workers may do the same update; it then counts once."""
        with self.writing():
            self.db.execute("REPLACE INTO sources VALUES (?, ?, ?)", [source, origin, stamp])
            self.delete(source, {*gone, *(part for part, _ in parts)})
            query = "SELECT part, max(time) FROM forgotten WHERE source IN (?, '') GROUP BY part"
            forgotten_until = {} if origin == "file" else dict(self.db.execute(query, [source]))
            wanted = [
                (key, entry)
                for key, entries in parts.items()
                for entry in entries
                if key[0] not in forgotten_until and ("" not in forgotten_until or entry.time > forgotten_until[""])
            ]
            for number, kind in enumerate(KINDS):
                if some := [(key, entry) for key, entry in wanted if entry.kind == kind]:
                    first = self._free_ids(number, len(some), some[-1][1].time)
                    rows = [
                        (
                            first + index,
                            source,
                            *key,
                            entry.time,
                            entry.label,
                            entry.line,
                            entry.path,
                            _storable(entry.text),
                        )
                        for index, (key, entry) in enumerate(some)
                    ]
                    self.db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
                    self.db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", map(_for_index, rows))

    def remove(self, sources: Iterable[str]) -> None:
        for source in sources:
            with self.writing():
                self.delete(source, {part for part, _ in self.parts(source)})
                self.db.execute("DELETE FROM sources WHERE name = ?", [source])

    def delete(self, source: str, parts: Iterable[str]) -> int:
        """Delete some parts of a source, and return the number of entries. Call it inside `writing`."""
        query = "SELECT id, text FROM entries WHERE source = ? AND part = ?"
        # FTS5 writes a new segment whenever the ids go down.
        rows = sorted(row for part in parts for row in self.db.execute(query, [source, part]))
        self.db.executemany("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", map(_for_index, rows))
        self.db.executemany("DELETE FROM entries WHERE id = ?", [row[:1] for row in rows])
        return len(rows)

    def erase_deleted(self) -> bool:
        """Clear deleted text from the disk. Returns false if a running search keeps some of it there.

        FTS5 only marks words as deleted until it merges, and the log keeps old pages until it is emptied.
        """
        self.db.executescript("INSERT INTO words (words) VALUES ('optimize'); VACUUM")
        return not self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]

    def _free_ids(self, kind: int, count: int, time: float) -> int:
        """Return the first of `count` ids. They follow time, also while old sessions are read from the newest back."""
        low, high = kind << KIND_SHIFT, (kind + 1 << KIND_SHIFT) - 1
        query = "SELECT id, time FROM entries WHERE id BETWEEN ? AND ? ORDER BY id {} LIMIT 1"
        first, last = (self.db.execute(query.format(order), [low, high]).fetchone() for order in ("ASC", "DESC"))
        if not first:
            return (low + high) // 2
        return int(first[0] - count if time < last[1] - 3600 else last[0] + 1)


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()


def _for_index(row: Sequence[Any]) -> tuple[int, str]:
    """Return the id and the text to index, from a row that starts with an id and ends with a text."""
    return row[0], words.indexed(row[-1])


@contextlib.contextmanager
def opened(directory: str) -> Iterator[MemoryStore]:
    """Open the store of the project that holds the directory, creating or upgrading it as needed."""
    root = git.top(directory)
    path = location(root)
    try:
        if not os.path.exists(path):
            _create(path)
        with contextlib.closing(sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)) as db:
            if (version := db.execute("PRAGMA user_version").fetchone()[0]) not in (1, VERSION):
                raise OcbbError(
                    f"The memory index {path} has format {version}, and this ocbb reads format {VERSION}. "
                    "Upgrade ocbb, or delete the file to have it rebuilt."
                )
            db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON")
            store = MemoryStore(db, root)
            if version == 1:
                from ocbb.features.memory import upgrade

                upgrade.remove_secrets(store)
                db.execute(f"PRAGMA user_version = {VERSION}")
            yield store
    except sqlite3.Error as error:
        damaged = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))
        remedy = " Delete the file to have it rebuilt." if damaged else ""
        raise OcbbError(f"The memory index {path} cannot be used: {error}.{remedy}") from error


def _create(path: str) -> None:
    """Create an empty store. It is built under another name first, so no worker sees half a schema."""
    import filelock

    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    with filelock.FileLock(os.path.join(os.path.dirname(path), ".lock"), mode=0o600):
        if os.path.exists(path):
            return
        staged = f"{path}.new"
        for stale in (staged, *(name + suffix for name in (path, staged) for suffix in ("-wal", "-shm"))):
            with contextlib.suppress(FileNotFoundError):
                os.remove(stale)
        os.close(os.open(staged, os.O_CREAT | os.O_WRONLY, 0o600))  # SQLite gives its side files the same mode
        with contextlib.closing(sqlite3.connect(staged, isolation_level=None)) as db:
            db.executescript(_SCHEMA)
        os.replace(staged, path)
