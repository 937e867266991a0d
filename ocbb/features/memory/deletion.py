"""Removing past sessions from the index so that they stay out, and their bytes leave the disk."""

import itertools
import time
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.features.memory import notes
from ocbb.features.memory.entries import KIND_SHIFT, KINDS
from ocbb.features.memory.store import Store


class Forgotten(NamedTuple):
    entries: int
    files: list[str]  # notes that hold the text: only an edit removes it from those


def everything(store: Store) -> Forgotten:
    with store.writing():
        count = store.db.execute(f"SELECT count(*) FROM entries WHERE id < {_FIRST_FILE_ID}").fetchone()[0]
        store.db.execute("INSERT INTO words (words) VALUES ('delete-all')")
        for table in ("entries", "sources", "forgotten"):
            store.db.execute(f"DELETE FROM {table}")
        _keep_out(store, "", "")
    return _erased(store, Forgotten(count, []))


def session(store: Store, name: str) -> Forgotten:
    with store.writing():
        if not store.db.execute("SELECT 1 FROM sources WHERE name = ? AND origin != 'file'", [name]).fetchone():
            raise OcbbError(f"This project's memory has no session {name!r}. Search results show the ids.")
        count = store.delete(name, {part for part, _ in store.parts(name)})
        _keep_out(store, name, "")
    return _erased(store, Forgotten(count, []))


def matching(store: Store, text: str) -> Forgotten:
    """Each message that holds the text, whatever its case and spacing, with its tool output."""
    if not (wanted := _plain(text)):
        raise OcbbError("The text to forget is empty. To forget every session, use --all.")
    notes.refresh(store)  # a note that has been edited leaves the index too
    count = 0
    with store.writing():
        rows = store.db.execute("SELECT source, part, text FROM entries WHERE part != '' ORDER BY 1, 2, digest, id")
        groups = itertools.groupby(rows, lambda row: row[:2])
        for source, part in [key for key, group in groups if wanted in _plain("".join(row[2] for row in group))]:
            count += store.delete(source, [part])
            _keep_out(store, source, part)
    files = sorted(path for path, written in notes.texts(store.root) if wanted in _plain(written))
    return _erased(store, Forgotten(count, files))


_FIRST_FILE_ID = sum(kind.scope == "sessions" for kind in KINDS) << KIND_SHIFT


def _plain(text: str) -> str:
    return "".join(text.casefold().split())


def _keep_out(store: Store, source: str, part: str) -> None:
    store.db.execute("REPLACE INTO forgotten VALUES (?, ?, ?)", [source, part, time.time()])


def _erased(store: Store, outcome: Forgotten) -> Forgotten:
    if not store.erase_deleted():
        raise OcbbError("The entries are removed, but a running search keeps their bytes on disk. Run this again.")
    return outcome
