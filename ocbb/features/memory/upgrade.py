"""Upgrading a store of version 1, which may hold secrets that its release did not recognise."""

import itertools
from collections.abc import Iterator, Sequence

from ocbb import redaction, secret_files
from ocbb.config.types import tool_name
from ocbb.features.memory.entries import KIND_SHIFT, KINDS, MemoryEntry, passages
from ocbb.features.memory.store import MemoryStore

_PASSAGES = """
SELECT part, digest, id, text, time, label, line, path FROM entries WHERE source = ? ORDER BY part, digest, id
"""


def remove_secrets(store: MemoryStore) -> None:
    """Mask the stored sessions by today's rules, and have the notes read again.

    It is safe to run twice, so an upgrade that was interrupted starts over.
    """
    store.db.execute("UPDATE sources SET stamp = '' WHERE origin = 'file'")
    sessions = store.db.execute("SELECT name, origin, stamp FROM sources WHERE origin != 'file'").fetchall()
    for session, origin, stamp in sessions:
        changed = {}
        rows = store.db.execute(_PASSAGES, [session]).fetchall()
        for message, group in itertools.groupby(rows, lambda row: row[:2]):
            stored = [MemoryEntry(KINDS[row[2] >> KIND_SHIFT], *row[3:]) for row in group]
            cleaned = [entry for text in _texts(stored) for entry in _cleaned(text)]
            if cleaned != stored:
                changed[message] = cleaned
        if changed:
            store.update(session, origin, stamp, changed)
    store.erase_deleted()


def _texts(entries: Sequence[MemoryEntry]) -> Iterator[list[MemoryEntry]]:
    """Group a message's passages by the text that they were cut from: its own words, or one tool call."""
    text: list[MemoryEntry] = []
    for entry in entries:
        starts_call = entry.kind.type == "tool" and entry.text.split(maxsplit=1)[:1] == [entry.label]
        if text and (starts_call or entry.kind != text[0].kind):
            yield text
            text = []
        text.append(entry)
    yield text


def _cleaned(entries: list[MemoryEntry]) -> list[MemoryEntry]:
    first = entries[0]
    stored = text = "\n".join(entry.text for entry in entries)
    if first.kind.type == "tool":
        is_command = tool_name(first.label) == "bash"
        if secret_files.named_in(text.partition("\n")[0] if is_command else first.path):
            return []
        if is_command:
            text = redaction.mask_variables(text)
    text = redaction.scrub(text)
    return entries if text == stored else [first._replace(text=passage) for _, passage in passages(text)]
