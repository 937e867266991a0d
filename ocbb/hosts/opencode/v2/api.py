"""v2's plugin context."""

from collections.abc import Mapping
from typing import Any

from ocbb.core.host import Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog
from ocbb.hosts.opencode.api import Api, Call, Fields, session_info
from ocbb.hosts.opencode.hosts import Host
from ocbb.hosts.opencode.models.model import Model
from ocbb.process import Cancel

_ROLES = {"user": "user", "assistant": "assistant", "synthetic": "synthetic", "compaction": "summary", "shell": "user"}


class V2Api(Api):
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
        return [_message(it) for it in self.about(session, "context") if it["type"] in _ROLES]

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        options = {"title": title, "agent": agent, "parentID": parent}
        session: str = self.call("session.create", {key: it for key, it in options.items() if it})["id"]
        self._detach("session.prompt", {"sessionID": session, "text": text})
        return session

    def resume(self, session: str, text: str) -> None:
        headline = text.partition("\n")[0].removeprefix("ocbb: ")
        self.about(session, "synthetic", text=text, description=f"ocbb: {headline}", metadata={"source": "ocbb"})

    def abort(self, session: str, reason: str = "") -> None:
        if reason:
            self.failures[session] = f"ocbb: {reason}"
        else:
            self._detach("session.interrupt", {"sessionID": session})

    def notify(self, session: str | None, text: str) -> None:
        self.call("print", f"ocbb: {text}")
        if session:
            self.unsaid.setdefault(self.root(session), []).append(text)

    def rest(self, session: str) -> None:
        """A message is the only way to the screen, and one added to a busy session would cost a model request."""
        for text in self.unsaid.pop(session, []):
            aside = f"ocbb told the user the following. Do not act on it unless they ask.\n{text}"
            self.about(session, "synthetic", text=aside, description=f"ocbb: {text}", resume=False)

    def _agent_rules(self, agent: str) -> list[Fields]:
        return list(self.call("agent.get", {"agentID": agent})["data"]["permissions"])

    def _session_rules(self, session: str) -> list[Fields]:
        return self.about(session, "get").get("permissions") or []

    def agents(self) -> Mapping[str, Fields]:
        """The default agent is the first."""
        return self.remember("agents", lambda: {agent["id"]: agent for agent in self.call("agent.list")["data"]})

    def models(self) -> Mapping[str, Model]:
        return self.remember("models", lambda: catalog.from_v2(self.call("model.list")["data"]))

    def subtask(self, parent: str, agent: str, title: str, text: str, cancel: Cancel) -> tuple[str, str]:
        """Have a subagent do a task. Returns its session and its answer."""
        model = self.agents()[agent].get("model") or self.about(parent, "get").get("model")
        options = {"parentID": parent, "agent": agent, "title": title} | ({"model": model} if model else {})
        child = self.call("session.create", options)["id"]
        self.about(child, "prompt", text=text)
        with cancel.runs(lambda: self.abort(child)):
            self.about(child, "wait")
        cancel.check()
        history = self.about(child, "context")
        if (outcome := self.about(child, "get").get("outcome")) != "succeeded":
            errors = [it["error"]["message"] for it in history if it.get("error")]
            raise OcbbError(f"The {agent} subagent did not finish: {errors[-1] if errors else outcome}")
        return child, next((_message(it).text for it in reversed(history) if it["type"] == "assistant"), "")

    def about(self, session: str, method: str, **more: object) -> Any:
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
