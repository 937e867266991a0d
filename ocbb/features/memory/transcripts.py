"""Keeps the index up to date with the host's sessions."""

import threading
import time
import zlib
from collections.abc import Iterator

from ocbb import redaction
from ocbb.core.context import Context, Project
from ocbb.core.host import HostApi, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError, plural
from ocbb.features import session_history
from ocbb.features.memory.entries import Kind, MemoryEntry, passages
from ocbb.features.memory.store import MemoryStore
from ocbb.tools import searching

_SECONDS = 10
_RECENT = 16
_MAX_CHARACTERS = 100_000


def index(store: MemoryStore, host: HostApi, session: SessionInfo, *, at_rest: bool = False) -> list[Message]:
    """Store the session's new and changed messages, and return them all."""
    messages, known = host.messages(session.id), store.parts(session.id)
    parts = {}
    for message in messages:
        texts = list(_texts(message, session.directory))
        digest = zlib.crc32("".join(entry.text for entry in texts).encode(errors="replace"))
        if texts and (message.id, digest) not in known:
            # Secrets go before the text is cut, or half of one would no longer be recognised.
            parts[message.id, digest] = [
                entry._replace(text=passage)
                for entry in texts
                for _, passage in passages(redaction.scrub(entry.text)[:_MAX_CHARACTERS])
            ]
    # A message that is no longer there was undone by the user, unless the host hides it behind a compaction.
    gone = (
        set()
        if session_history.is_partial(host, messages)
        else {part for part, _ in known} - {message.id for message in messages}
    )
    stamp = str(session.updated) if at_rest or session_history.is_settled(session, messages) else ""
    store.update(session.id, host.history_id, stamp, parts, gone)
    return messages


def _texts(message: Message, directory: str) -> Iterator[MemoryEntry]:
    if message.text and message.role != "synthetic":
        kind = Kind("sessions", "checkpoint" if message.role == "summary" else "message")
        yield MemoryEntry(kind, message.text, message.created, message.role)
    for use in (use for use in message.tools if _is_kept(use)):
        path = session_history.path_of(use, directory).encode(errors="replace").decode()
        text = session_history.call_text(session_history.without_secrets(use))
        yield MemoryEntry(Kind("sessions", "tool"), text, message.created, use.tool, 0, path)


def _is_kept(use: ToolUse) -> bool:
    """Return whether a tool call is indexed.

    One that names a secret file is not, nor one that quotes other sessions, which would undo forgetting.
    """
    return not session_history.quotes_sessions(use) and not session_history.names_secret_file(use)


class TranscriptBacklog:
    """Reads the sessions that changed while no listener saw them."""

    def __init__(self, project: Project) -> None:
        self._caught_up = False
        self._read: dict[str, float] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        pass

    def catch_up(self, store: MemoryStore, context: Context) -> list[str]:
        """Index the sessions that have changed, and return warnings about what a search will miss."""
        with self._lock:
            try:
                return self._catch_up(store, context)
            except OcbbError as error:
                context.cancel.check()
                return [f"recent sessions may be missing: {error}"]

    def _catch_up(self, store: MemoryStore, context: Context) -> list[str]:
        host, own = session_history.host_of(context), context.caller and context.caller.session
        stamps = store.stamps(host.history_id)

        def is_stale(session: SessionInfo) -> bool:
            stamp = stamps.get(session.id)
            # One that may be mid-turn is read once by each worker. Its own worker's listener stores the rest.
            unfinished = stamp == "" and self._read.get(session.id) == session.updated
            return stamp != str(session.updated) and not unfinished and session.id != own

        sessions = session_history.sessions(host, store.root, _RECENT) if self._caught_up else []
        if not sessions or is_stale(sessions[-1]):
            sessions = session_history.sessions(host, store.root)
            unlisted = stamps.keys() - {session.id for session in sessions}  # deleted, or only archived
            store.remove([name for name in unlisted if not session_history.look_up(host, name)])
        self._caught_up = False
        stale, problems = list(filter(is_stale, sessions)), []
        deadline = time.monotonic() + _SECONDS
        for done, session in enumerate(stale):
            if time.monotonic() > deadline:
                return [f"{plural(len(stale) - done, 'older session')} not indexed yet; search again to go on"]
            try:
                index(store, host, session)
                self._read[session.id] = session.updated
            except OcbbError as error:
                problems.append(f"{session.id}: {error}")
            context.cancel.check()
        self._caught_up = not problems
        return searching.skipped(problems)
