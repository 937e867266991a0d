"""Removes past sessions from the index and the disk, and keeps them from being indexed again."""

import itertools
import time
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.features.memory import notes
from ocbb.features.memory.entries import KIND_SHIFT, KINDS
from ocbb.features.memory.store import MemoryStore


class Forgotten(NamedTuple):
    entries: int
    files: list[str]  # notes that hold the text: only an edit removes it from those


def everything(store: MemoryStore) -> Forgotten:
    """Forget every session."""
    with store.writing():
        count = store.db.execute(f"SELECT count(*) FROM entries WHERE id < {_FIRST_FILE_ID}").fetchone()[0]
        store.db.execute("INSERT INTO words (words) VALUES ('delete-all')")
        for table in ("entries", "sources", "forgotten"):
            store.db.execute(f"DELETE FROM {table}")
        _block_reindexing(store, "", "")
    return _erase_from_disk(store, Forgotten(count, []))


def session(store: MemoryStore, name: str) -> Forgotten:
    """Forget one session."""
    with store.writing():
        if not store.db.execute("SELECT 1 FROM sources WHERE name = ? AND origin != 'file'", [name]).fetchone():
            raise OcbbError(f"This project's memory has no session {name!r}. Search results show the ids.")
        count = store.delete(name, {part for part, _ in store.parts(name)})
        _block_reindexing(store, name, "")
    return _erase_from_disk(store, Forgotten(count, []))


def matching(store: MemoryStore, text: str) -> Forgotten:
    """Forget each message that holds the text, in any case or spacing, together with its tool output."""
    if not (wanted := _normalized(text)):
        raise OcbbError("The text to forget is empty. To forget every session, use --all.")
    notes.refresh(store)  # a note that has been edited leaves the index too
    count = 0
    with store.writing():
        rows = store.db.execute("SELECT source, part, text FROM entries WHERE part != '' ORDER BY 1, 2, digest, id")
        groups = itertools.groupby(rows, lambda row: row[:2])
        for source, part in [key for key, group in groups if wanted in _normalized("".join(row[2] for row in group))]:
            count += store.delete(source, [part])
            _block_reindexing(store, source, part)
    files = sorted(path for path, written in notes.texts(store.root) if wanted in _normalized(written))
    return _erase_from_disk(store, Forgotten(count, files))


_FIRST_FILE_ID = len([kind for kind in KINDS if kind.scope == "sessions"]) << KIND_SHIFT


def _normalized(text: str) -> str:
    return "".join(text.casefold().split())


def _block_reindexing(store: MemoryStore, source: str, part: str) -> None:
    store.db.execute("REPLACE INTO forgotten VALUES (?, ?, ?)", [source, part, time.time()])


def _erase_from_disk(store: MemoryStore, outcome: Forgotten) -> Forgotten:
    if not store.erase_deleted():
        raise OcbbError("The entries are removed, but a running search keeps their bytes on disk. Run this again.")
    return outcome
