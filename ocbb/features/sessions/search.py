"""The `session_search` tool."""

import re
import threading
from collections.abc import Iterator
from itertools import islice

from ocbb import redaction
from ocbb.core.context import Context, Project, Result
from ocbb.core.host import HostApi, Message, SessionInfo
from ocbb.errors import OcbbError, plural
from ocbb.features import session_history
from ocbb.features.sessions import SessionSearchArguments, show
from ocbb.tools import paging, searching

_AROUND = 100
_LONGEST_QUERY = 1000
_CACHED_CHARACTERS = 64 << 20


class Transcripts:
    """Caches sessions' messages, because fetching a session takes far longer than searching it."""

    def __init__(self, project: Project) -> None:
        self._kept: dict[str, tuple[float, list[Message]]] = {}
        self._room = _CACHED_CHARACTERS
        self._lock = threading.Lock()

    def close(self) -> None:
        self._kept.clear()

    def of(self, host: HostApi, session: SessionInfo) -> list[Message]:
        kept = self._kept.get(session.id)
        if kept and kept[0] == session.updated:
            return kept[1]
        messages = host.messages(session.id)
        size = sum(
            len(message.text) + sum(len(session_history.call_text(use)) for use in message.tools)
            for message in messages
        )
        with self._lock:
            if size <= self._room and session_history.is_settled(session, messages):
                self._kept[session.id], self._room = (session.updated, messages), self._room - size
        return messages


def run(arguments: SessionSearchArguments, context: Context) -> Result:
    if not arguments.query.strip() or len(arguments.query) > _LONGEST_QUERY:
        raise OcbbError(f"The query must hold some text, and at most {_LONGEST_QUERY} characters.")
    host = session_history.host_of(context)
    if arguments.session_id:
        sessions = [session_history.session(context, arguments.session_id)]
    else:  # this session holds the query itself
        own = context.caller and context.caller.session
        sessions = [session for session in session_history.sessions(host, context.workspace.root) if session.id != own]
    end = arguments.offset + min(arguments.limit or paging.longest(context, show.PER_PAGE), paging.MAX_ROWS)
    hits: list[str] = []
    problems, partial = [], 0
    for session in sessions:
        context.cancel.check()
        if len(hits) > end:
            break
        try:
            messages = context.project.part(Transcripts).of(host, session)
        except OcbbError as error:
            problems.append(f"{session.id}: {error}")
            continue
        if session_history.is_partial(host, messages):
            partial += 1
        hits += islice(_hits(arguments.query, session, messages, context), end + 1)
    warnings = searching.skipped(problems)
    if partial:
        warnings.append(f"OpenCode v2 hides what precedes the last compaction of {plural(partial, 'session')}")
    if not hits:
        return Result(f"No match in {plural(len(sessions) - len(problems), 'session')}.", {}, False, warnings)
    total = len(hits)
    size = arguments.limit or paging.size(context, show.PER_PAGE, total - arguments.offset)
    rows = paging.fit(hits[arguments.offset : end][:size])
    result = paging.page(rows, {}, arguments.offset, len(rows), total, plural(total, "message"), total <= end)
    return result._replace(warnings=warnings)


def _hits(query: str, session: SessionInfo, messages: list[Message], context: Context) -> Iterator[str]:
    """Yield one line for each message that holds the query."""
    folded, guarded = query.lower(), session_history.guard(context, session.directory)
    pattern = re.compile(re.escape(query), re.IGNORECASE)
    for message in messages:
        uses = [use for use in message.tools if not session_history.quotes_sessions(use)]
        texts = [(message.role, message.text)]
        texts += [
            (use.tool, session_history.call_text(guarded(use)))
            for use in uses
            if folded in session_history.call_text(use).lower()
        ]
        for by, text in texts:
            # Matching again after the secrets are masked keeps a search from spelling one out.
            if folded in text.lower() and (found := pattern.search(text := redaction.scrub(text))):
                excerpt = " ".join(text[max(found.start() - _AROUND, 0) : found.end() + _AROUND].split())
                time = session_history.when(message.created)
                yield f"{session.id} message {session_history.short(message.id)}, {by}, {time}: {excerpt}"
                break
