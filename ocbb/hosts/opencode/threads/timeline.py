"""Turning the server's record of a turn into entries.

The record is the one source for a live turn, for catching up after a dropped connection and for `show`.
Events only say when to read it again, so reading twice must give nothing twice.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ocbb.hosts.opencode.server.api import Api, convert, settled
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

Sink = Callable[[entries.Entry], object]

KINDS = {
    "read": ("read",),
    "search": ("grep", "glob", "ast_grep_search"),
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
        self.messages: dict[str, wire.Message] = {}  # the thread's own
        self.background: set[str] = set()  # subagents whose report is still to come
        self._spent: dict[str, tuple[wire.Tokens, float]] = {}
        self._read_to: dict[str, str] = {}
        self._told: set[tuple[str, str]] = set()

    def emit(self, kind: type[entries.Entry], session: str, /, **values: Any) -> Any:
        entry = entries.bounded(kind(thread=session, depth=self.depths.get(session, 0), **values))
        self._sink(entry)
        return entry

    def delta(self, session: str, name: str, text: str) -> None:
        if ("Text", name) not in self._told:
            self.emit(entries.Delta, session, id=name, text=text)

    def read(self, api: Api, session: str) -> None:
        with settled():  # a subagent's session may have been deleted
            self.add(api, session, api.recent(session, self.since, self._read_to.get(session)))

    def add(self, api: Api, session: str, messages: Sequence[wire.Message]) -> None:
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
                self._spent[message.id] = message.tokens, message.cost
            final &= bool(message.time.completed) if message.type == "assistant" else message.status != "running"
            if final:
                self._read_to[session] = message.id

    @property
    def idle(self) -> wire.Message | None:
        """The record of how the work ended, unless more has been done since. Of several in a row, the first counts."""
        found = None
        for message in reversed(self.messages.values()):
            if message.type == "idle":
                found = message
            elif message.type in ("user", "assistant") or "childID" in message.metadata:
                break
        return found

    @property
    def last_request(self) -> wire.Message | None:
        """The latest request that shows how full the context is. A compaction makes earlier ones stale."""
        for message in reversed(self.messages.values()):
            if message.type == "compaction" and message.status == "completed":
                break
            if message.type == "assistant" and message.tokens:
                return message
        return None

    @property
    def answer(self) -> str:
        replies = (it for it in reversed(self.messages.values()) if it.type == "assistant")
        texts = ("\n\n".join(part.text for part in it.content if part.type == "text") for it in replies)
        return next(filter(None, texts), "")

    def usage(self, limit: int | None) -> entries.Usage:
        spent = [tokens for tokens, _ in self._spent.values()]
        last = self.last_request.tokens if self.last_request else None
        usage: entries.Usage = self.emit(
            entries.Usage,
            self.thread,
            input=sum(it.input for it in spent),
            output=sum(it.output for it in spent),
            reasoning=sum(it.reasoning for it in spent),
            cache_read=sum(it.cache.read for it in spent),
            cache_write=sum(it.cache.write for it in spent),
            cost=sum(cost for _, cost in self._spent.values()),
            context=last.input + last.output + last.reasoning + last.cache.read + last.cache.write if last else None,
            context_limit=limit,
        )
        return usage

    def _once(self, name: str, kind: type[entries.Entry], session: str, /, **values: Any) -> None:
        if (kind.__name__, name) not in self._told:
            self._told.add((kind.__name__, name))
            self.emit(kind, session, **values)

    def _message(self, api: Api, session: str, message: wire.Message) -> None:
        if message.type == "user":
            self._once(message.id, entries.Prompt, session, text=message.text, files=[it.name for it in message.files])
        elif message.type == "synthetic":
            source, child = str(message.metadata.get("source", "opencode")), message.metadata.get("childID")
            if child in self.background:
                self.read(api, child)
                self.background.discard(child)
            self._once(message.id, entries.Notice, session, source=source, text=message.description or message.text)
        elif message.type == "compaction" and message.status != "running":
            error = message.error.message if message.error else None
            self._once(message.id, entries.Compaction, session, reason=message.reason, error=error)
        elif message.type == "model-switched" and message.model:
            self._once(message.id, entries.Notice, session, source="opencode", text=f"Now on {message.model.name}.")
        elif message.type == "assistant":
            self._reply(api, session, message)

    def _reply(self, api: Api, session: str, message: wire.Message) -> None:
        counts = {"text": 0, "reasoning": 0}
        for index, part in enumerate(message.content):
            if part.state:
                self._tool(api, session, f"{message.id}/{index}", part.name, part.state)
            elif part.type in counts:
                name = f"{message.id}/{counts[part.type]}"
                counts[part.type] += 1
                if not part.text:
                    if not (message.time.streamed or message.time.completed):
                        return  # it is recorded only when whole; what follows waits, to keep the order
                elif part.type == "text":
                    self._once(name, entries.Text, session, id=name, text=part.text)
                else:
                    self._once(name, entries.Reasoning, session, text=part.text)
        if message.finish in ("length", "content-filter"):
            text = f"The model's reply was cut short ({message.finish})."
            self._once(message.id, entries.Notice, session, source="opencode", text=text)

    def _tool(self, api: Api, session: str, name: str, tool: str, state: wire.ToolState) -> None:
        if state.status == "streaming" or ("Result", name) in self._told:
            return
        about = {"id": name, "kind": _KIND_OF.get(tool, "other"), "tool": tool, "subject": _subject(tool, state.input)}
        self._once(name, entries.Call, session, input=state.input, **about)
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
        self._once(
            name,
            entries.Result,
            session,
            output="\n".join(it["text"] for it in state.content if it.get("type") == "text"),
            error=state.error.message if state.error else "It timed out." if state.metadata.get("timeout") else None,
            exit_code=code if isinstance(code, int) else None,
            patches=patches_of(state),
            subagent=child,
            **about,
        )


def patches_of(state: wire.ToolState) -> list[wire.Patch]:
    """Any plugin's tool may put anything under `files`."""
    files = state.metadata.get("files")
    found = [it for it in files if isinstance(it, dict)] if isinstance(files, list) else []
    return [convert(it, wire.Patch) for it in found if isinstance(it.get("patch"), str) and "file" in it]


def _subject(tool: str, arguments: object) -> str:
    if not isinstance(arguments, dict):
        return ""
    subject = next((arguments[key] for key in _SUBJECTS if isinstance(arguments.get(key), str)), "")
    return f"{arguments.get('agent')}: {subject}" if tool == "subagent" else subject
