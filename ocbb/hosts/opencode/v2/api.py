"""The requests that ocbb makes of OpenCode v2, through the context that it gives to plugins."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostCapabilities, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog, tool_calls
from ocbb.hosts.opencode.api import Api, Call, Fields, session_info
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.models.model import Model
from ocbb.process import Cancel

# The text of a message whose description is for the user alone. The plugin keeps such messages from the model.
UNSENT = "ocbb showed the user a diff or a notice."
_ROLES = {"user": "user", "assistant": "assistant", "synthetic": "synthetic", "compaction": "summary", "shell": "user"}


class V2Api(Api):
    """OpenCode v2, as tools, listeners and hooks see message."""

    capabilities = HostCapabilities(always_reports_idle=False, keeps_compacted_messages=False)

    def __init__(self, host: Host, call: Call) -> None:
        super().__init__(host, call)
        # Why a session's next step is to fail. Of all that a plugin can say, `opencode run` prints only an error.
        self.failures: dict[str, str] = {}

    def session(self, session: str) -> SessionInfo:
        return _session(self.about(session, "get"))

    def sessions(self, limit: int) -> list[SessionInfo]:
        found = self.call("session.list", {"limit": limit, "project": self.call("location.project.id")})
        return list(map(_session, found["data"]))

    def messages(self, session: str) -> list[Message]:
        return [_message(message) for message in self.about(session, "context") if message["type"] in _ROLES]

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
            before = self.about(session, "get").get("metadata") or {}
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
        history = self.about(child, "context")
        if (outcome := self.about(child, "get").get("outcome")) != "succeeded":
            errors = [message["error"]["message"] for message in history if message.get("error")]
            raise OcbbError(f"The {agent} subagent did not finish: {errors[-1] if errors else outcome}")
        return child, next(
            (_message(message).text for message in reversed(history) if message["type"] == "assistant"), ""
        )

    def about(self, session: str, method: str, **more: object) -> Any:
        """Call one of the methods that act on a session."""
        return self.call(f"session.{method}", {"sessionID": session, **more})


def _session(info: Fields) -> SessionInfo:
    return session_info(info, info["location"]["directory"])


def _message(message: Fields) -> Message:
    content = message.get("content") or []
    tools = [_tool(item["name"], item["state"]) for item in content if item["type"] == "tool"]
    if message["type"] == "shell":
        output = (message.get("output") or {}).get("output", "")
        tools = [ToolUse("shell", {"command": message["command"]}, output, False)]
    text = message.get("text") or message.get("summary") or _text(content)
    created = message["time"]["created"] / 1000
    return Message(message["id"], _ROLES[message["type"]], text, created, message.get("agent") or "", tools)


def _tool(name: str, state: Fields) -> ToolUse:
    arguments = state["input"] if isinstance(state.get("input"), dict) else {}
    output = state["error"]["message"] if "error" in state else _text(state.get("content") or [])
    return ToolUse(name, arguments, output, "error" in state)


def _text(content: list[Fields]) -> str:
    return "\n".join(item["text"] for item in content if item["type"] == "text")
