"""The requests that ocbb makes of OpenCode v2, through the context that it gives to plugins."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostCapabilities, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog, tool_calls
from ocbb.hosts.opencode.api import Call, Fields, PluginApi
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.v2 import wire
from ocbb.process import Cancel

# The text of a message whose description is for the user alone. The plugin keeps such messages from the model.
UNSENT = "ocbb showed the user a diff or a notice."
_ROLES = {"user": "user", "assistant": "assistant", "synthetic": "synthetic", "compaction": "summary", "shell": "user"}


class V2Api(PluginApi):
    """OpenCode v2, as tools, listeners and hooks see it."""

    capabilities = HostCapabilities(always_reports_idle=False, keeps_compacted_messages=False)

    def __init__(self, host: Host, call: Call) -> None:
        super().__init__(host, call)
        # Why a session's next step is to fail. Of all that a plugin can say, `opencode run` prints only an error.
        self.failures: dict[str, str] = {}

    def session(self, session: str) -> SessionInfo:
        return _session(self._record(session))

    def sessions(self, limit: int) -> list[SessionInfo]:
        found = self.call("session.list", {"limit": limit, "project": self.call("location.project.id")})
        return [_session(record) for record in wire.convert(found["data"], list[wire.Session])]

    def messages(self, session: str) -> list[Message]:
        return [_message(message) for message in self._history(session) if message.type in _ROLES]

    def unreported_calls(self, caller: Caller) -> list[tuple[ToolCall, ToolOutcome]]:
        """Read the calls from the transcript, because v2 tells no hook of a call whose JSON it cannot decode."""
        calls = []
        for message in self.messages(caller.session)[-1:]:
            for use in message.tools:
                call = tool_calls.translate(caller, "", use.tool, use.arguments, message.id)
                calls.append((call, tool_calls.outcome(use.output, failed=use.failed)))
        return calls

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        options = {"title": title, "agent": agent, "parentID": parent}
        session: str = self.call("session.create", {key: value for key, value in options.items() if value})["id"]
        self._call_without_waiting("session.prompt", {"sessionID": session, "text": text})
        return session

    def resume(self, session: str, text: str) -> None:
        """Send the agent back to work with this message."""
        headline = text.partition("\n")[0].removeprefix("ocbb: ")
        self.about(session, "synthetic", text=text, description=f"ocbb: {headline}", metadata={"source": "ocbb"})

    def abort(self, session: str, reason: str = "") -> None:
        if reason:
            self.failures[session] = f"ocbb: {reason}"
        else:
            self._call_without_waiting("session.interrupt", {"sessionID": session})

    def notify(self, session: str | None, text: str) -> None:
        self.call("print", f"ocbb: {text}")
        if session:
            self._pending_notices.setdefault(self.root(session), []).append(text)

    def alert(self, session: str, text: str) -> None:
        self.call("print", f"ocbb: {text}")
        self.about(session, "synthetic", text=UNSENT, description=f"ocbb: {text}", resume=False)

    def record_unverified(self, session: str, reasons: Sequence[str], notice: str = "") -> None:
        """Keep the record in the session's metadata."""
        with contextlib.suppress(OcbbError):  # the user is told in any case
            before = self._record(session).metadata
            after = {name: value for name, value in before.items() if name != "ocbb"}
            if reasons:
                after["ocbb"] = {"version": 1, "unmet": list(reasons), "notice": notice}
            if after != before:
                self.about(session, "update", metadata=after)

    def flush_notices(self, session: str) -> None:
        """Add each notice as a message. Nothing else reaches the screen, and during a turn it would cost a request."""
        for text in self._pending_notices.pop(session, []):
            aside = f"ocbb told the user the following. Do not act on it unless they ask.\n{text}"
            self.about(session, "synthetic", text=aside, description=f"ocbb: {text}", resume=False)

    def _agent_rules(self, agent: str) -> list[Fields]:
        return list(self.call("agent.get", {"agentID": agent})["data"]["permissions"])

    def _session_rules(self, session: str) -> list[Fields]:
        return self.about(session, "get").get("permissions") or []

    def agents(self) -> Mapping[str, Fields]:
        """Return the host's definition of each agent, with the default agent first."""
        return self.cached("agents", lambda: {agent["id"]: agent for agent in self.call("agent.list")["data"]})

    def models(self) -> Mapping[str, Model]:
        return self.cached("models", lambda: catalog.from_v2(self.call("model.list")["data"]))

    def subtask(self, parent: str, agent: str, title: str, text: str, cancel: Cancel) -> tuple[str, str]:
        """Have a subagent do a task, and return its session and its answer."""
        model = self.agents()[agent].get("model") or self.about(parent, "get").get("model")
        options = {"parentID": parent, "agent": agent, "title": title} | ({"model": model} if model else {})
        child = self.call("session.create", options)["id"]
        self.about(child, "prompt", text=text)
        with cancel.runs(lambda: self.abort(child)):
            self.about(child, "wait")
        cancel.check()
        history = self._history(child)
        if (outcome := self._record(child).outcome) != "succeeded":
            errors = [message.error.message for message in history if message.error]
            raise OcbbError(f"The {agent} subagent did not finish: {errors[-1] if errors else outcome}")
        replies = [message for message in history if message.type == "assistant"]
        return child, _message(replies[-1]).text if replies else ""

    def _record(self, session: str) -> wire.Session:
        return wire.convert(self.about(session, "get"), wire.Session)

    def _history(self, session: str) -> list[wire.HistoryRecord]:
        """Return the messages that are in a session's context, oldest first."""
        return wire.convert(self.about(session, "context"), list[wire.HistoryRecord])

    def about(self, session: str, method: str, **more: object) -> Any:
        """Call one of the methods that act on a session."""
        return self.call(f"session.{method}", {"sessionID": session, **more})


def _session(record: wire.Session) -> SessionInfo:
    model = record.model
    return SessionInfo(
        id=record.id,
        parent=record.parent_id,
        title=record.title,
        agent=record.agent or "",
        model=model.name if model else "",
        variant=model.variant if model and model.variant != "default" else None,
        created=record.time.created / 1000,
        updated=record.time.updated / 1000,
        directory=record.location.directory,
        project=record.project_id,
        cost=record.cost,
        tokens=(record.tokens.input, record.tokens.output),
    )


def _message(record: wire.HistoryRecord) -> Message:
    tools = [_tool(part.name, part.state) for part in record.content if part.type == "tool" and part.state]
    if record.type == "shell":
        tools = [ToolUse("shell", {"command": record.command}, record.output.output if record.output else "", False)]
    text = record.text or record.summary or "\n".join(part.text for part in record.content if part.type == "text")
    return Message(record.id, _ROLES[record.type], text, record.time.created / 1000, record.agent, tools)


def _tool(name: str, state: wire.ToolState) -> ToolUse:
    arguments = state.input if isinstance(state.input, dict) else {}
    return ToolUse(name, arguments, state.error.message if state.error else state.text, state.error is not None)
