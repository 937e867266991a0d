"""Turning the server's record of a turn into entries.

The record is the one source for a live turn, for catching up after a dropped connection and for `show`.
Events only say when to read it again, so reading twice must give nothing twice.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ocbb.hosts.opencode.server.api import ServerApi, settled
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

Sink = Callable[[entries.Entry], object]

KINDS = {
    "read": ("read",),
    "search": ("grep", "glob", "code_search", "ast_grep_search"),
    "command": ("shell",),
    "edit": ("edit", "write", "patch", "hashline_edit", "ast_grep_replace", "lsp_rename"),
    "web": ("webfetch", "websearch"),
    "subagent": ("subagent",),
}
_KIND_OF = {tool: kind for kind, tools in KINDS.items() for tool in tools}
_SUBJECTS = ("command", "pattern", "query", "url", "path", "filePath", "description", "code", "id")


class Timeline:
    """One turn: what a thread and its subagents recorded between two times."""

    def __init__(self, thread: str, sink: Sink, since: float, until: float = math.inf) -> None:
        self.thread, self.since, self._until, self._sink = thread, since, until, sink
        self.opening: str | None = None  # the prompt that the turn is to answer
        self.depths = {thread: 0}
        self.messages: dict[str, wire.HistoryRecord] = {}  # the thread's own
        self.background: set[str] = set()  # subagents whose report is still to come
        self.running: dict[tuple[str, str], str] = {}  # each running call's entry id, by its message's and its own id
        self._usage: dict[str, tuple[wire.Tokens, float]] = {}
        self._read_to: dict[str, str] = {}
        self._emitted: set[tuple[str, str]] = set()

    def emit(self, kind: type[entries.Entry], session: str, /, **values: Any) -> Any:
        """Pass a new entry to the sink, with its long strings cut, and return it."""
        entry = entries.bounded(kind(thread=session, depth=self.depths.get(session, 0), **values))
        self._sink(entry)
        return entry

    def delta(self, session: str, name: str, text: str) -> None:
        """Emit a piece of a text, unless the whole text has been emitted already."""
        if ("Text", name) not in self._emitted:
            self.emit(entries.Delta, session, id=name, text=text)

    def read(self, api: ServerApi, session: str) -> None:
        """Fetch a session's new messages, and emit their entries."""
        with settled():  # a subagent's session may have been deleted
            self.add(api, session, api.recent(session, self.since, self._read_to.get(session)))

    def add(self, api: ServerApi, session: str, messages: Sequence[wire.HistoryRecord]) -> None:
        """Emit the entries for these messages. The next read starts at the first one that may still change."""
        final = True
        for message in messages:
            if message.time.created > self._until:
                return
            if session == self.thread:
                if message.type == "user" and self.idle and not self.background:
                    return  # somebody else has begun the next turn
                if message.outcome == "succeeded" and self.opening and self.opening not in self.messages:
                    continue  # the end of somebody else's turn
                self.messages[message.id] = message
            self._message(api, session, message)
            if message.tokens:
                self._usage[message.id] = message.tokens, message.cost
            finished = bool(message.time.completed) if message.type == "assistant" else message.status != "running"
            final = final and finished
            if final:
                self._read_to[session] = message.id

    @property
    def idle(self) -> wire.HistoryRecord | None:
        """The record of how the work ended, unless more has been done since. Of several in a row, the first counts."""
        found = None
        for message in reversed(self.messages.values()):
            if message.type == "idle":
                found = message
            elif message.type in ("user", "assistant") or "childID" in message.metadata:
                break
        return found

    @property
    def last_request(self) -> wire.HistoryRecord | None:
        """The latest request that shows how full the context is. A compaction makes earlier ones stale."""
        for message in reversed(self.messages.values()):
            if message.type == "compaction" and message.status == "completed":
                break
            if message.type == "assistant" and message.tokens:
                return message
        return None

    @property
    def answer(self) -> str:
        """The last text that the agent wrote."""
        replies = (reply for reply in reversed(self.messages.values()) if reply.type == "assistant")
        texts = ("\n\n".join(part.text for part in reply.content if part.type == "text") for reply in replies)
        return next(filter(None, texts), "")

    def usage(self, limit: int | None) -> entries.Usage:
        """Emit and return the turn's totals. `limit` is the size of the model's context."""
        spent = [tokens for tokens, _ in self._usage.values()]
        last = self.last_request.tokens if self.last_request else None
        usage: entries.Usage = self.emit(
            entries.Usage,
            self.thread,
            input=sum(tokens.input for tokens in spent),
            output=sum(tokens.output for tokens in spent),
            reasoning=sum(tokens.reasoning for tokens in spent),
            cache_read=sum(tokens.cache.read for tokens in spent),
            cache_write=sum(tokens.cache.write for tokens in spent),
            cost=sum(cost for _, cost in self._usage.values()),
            context=last.input + last.output + last.reasoning + last.cache.read + last.cache.write if last else None,
            context_limit=limit,
        )
        return usage

    def _emit_once(self, name: str, kind: type[entries.Entry], session: str, /, **values: Any) -> None:
        if (kind.__name__, name) not in self._emitted:
            self._emitted.add((kind.__name__, name))
            self.emit(kind, session, **values)

    def _message(self, api: ServerApi, session: str, message: wire.HistoryRecord) -> None:
        if message.type == "user":
            files, skills = [file.name for file in message.files], [skill.id for skill in message.skills]
            self._emit_once(message.id, entries.Prompt, session, text=message.text, files=files, skills=skills)
        elif message.type == "synthetic":
            source, child = str(message.metadata.get("source", "opencode")), message.metadata.get("childID")
            if child in self.background:
                self.read(api, child)
                self.background.discard(child)
            self._emit_once(
                message.id, entries.Notice, session, source=source, text=message.description or message.text
            )
        elif message.type == "compaction" and message.status != "running":
            error = message.error.message if message.error else None
            self._emit_once(message.id, entries.Compaction, session, reason=message.reason, error=error)
        elif message.type == "model-switched" and message.model:
            self._emit_once(
                message.id, entries.Notice, session, source="opencode", text=f"Now on {message.model.name}."
            )
        elif message.type == "assistant":
            self._reply(api, session, message)

    def _reply(self, api: ServerApi, session: str, message: wire.HistoryRecord) -> None:
        counts = {"text": 0, "reasoning": 0}
        for index, part in enumerate(message.content):
            if part.state:
                if part.state.status == "running":
                    self.running[message.id, part.id] = f"{message.id}/{index}"
                else:
                    self.running.pop((message.id, part.id), None)
                self._tool(api, session, f"{message.id}/{index}", part.name, part.state)
            elif part.type in counts:
                name = f"{message.id}/{counts[part.type]}"
                counts[part.type] += 1
                if not part.text:
                    if not (message.time.streamed or message.time.completed):
                        return  # it is recorded only when whole; what follows waits, to keep the order
                elif part.type == "text":
                    self._emit_once(name, entries.Text, session, id=name, text=part.text)
                else:
                    self._emit_once(name, entries.Reasoning, session, text=part.text)
        if message.finish in ("length", "content-filter"):
            text = f"The model's reply was cut short ({message.finish})."
            self._emit_once(message.id, entries.Notice, session, source="opencode", text=text)

    def _tool(self, api: ServerApi, session: str, name: str, tool: str, state: wire.ToolState) -> None:
        if state.status == "streaming" or ("Result", name) in self._emitted:
            return
        about = {"id": name, "kind": _KIND_OF.get(tool, "other"), "tool": tool, "subject": _subject(tool, state.input)}
        self._emit_once(name, entries.Call, session, input=state.input, **about)
        if state.status == "running":
            return
        child = state.metadata.get("sessionID") if tool == "subagent" else None
        if child:
            self.depths[child] = self.depths[session] + 1
            self.read(api, child)
            if state.metadata.get("status") == "running" and not state.error:  # a failed call still says so
                self.background.add(child)
            else:
                self.background.discard(child)
        code = state.metadata.get("exit")
        timed_out = "It timed out." if state.metadata.get("timeout") else None
        self._emit_once(
            name,
            entries.Result,
            session,
            output=state.text,
            error=state.error.message if state.error else timed_out,
            exit_code=code if isinstance(code, int) else None,
            patches=patches_of(state),
            subagent=child,
            **about,
        )


def patches_of(state: wire.ToolState) -> list[wire.Patch]:
    """Return the patches that a tool call recorded.

    Any plugin may put anything under `files`, so the rest is skipped.
    """
    files = state.metadata.get("files")
    found = [file for file in files if isinstance(file, dict)] if isinstance(files, list) else []
    return [wire.convert(file, wire.Patch) for file in found if isinstance(file.get("patch"), str) and "file" in file]


def _subject(tool: str, arguments: object) -> str:
    """Return the argument that best says what a call is about."""
    if not isinstance(arguments, dict):
        return ""
    subject = next((arguments[key] for key in _SUBJECTS if isinstance(arguments.get(key), str)), "")
    return f"{arguments.get('agent')}: {subject}" if tool == "subagent" else subject
