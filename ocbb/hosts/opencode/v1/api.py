"""v1's client."""

import contextlib
from collections.abc import Mapping
from typing import Any

from ocbb.core.host import Caller, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog
from ocbb.hosts.opencode.api import Api, Fields, session_info
from ocbb.hosts.opencode.models.model import Model


def is_ours(part: Fields) -> bool:
    return "ocbb" in (part.get("metadata") or {})


class V1Api(Api):
    def session(self, session: str) -> SessionInfo:
        info = self._about(session, "get")
        return session_info(info, info["directory"])

    def sessions(self, limit: int) -> list[SessionInfo]:
        found = self.call("session.list", {"query": {"scope": "project", "limit": limit}})
        return [session_info(info, info["directory"]) for info in found]

    def messages(self, session: str) -> list[Message]:
        return [_message(it["info"], it["parts"]) for it in self._about(session, "messages")]

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        body = {"title": title} | ({"parentID": parent} if parent else {})
        session: str = self.call("session.create", {"body": body})["id"]
        prompt = {"parts": [{"type": "text", "text": text}]} | ({"agent": agent} if agent else {})
        self._about(session, "promptAsync", body=prompt)
        return session

    def say(self, caller: Caller, text: str, *, reply: bool) -> None:
        """A message in the user's place. Unless it names them, v1 would go back to its default agent and model."""
        provider, _, model = caller.model.partition("/")
        body = {
            "agent": caller.agent,
            "model": {"providerID": provider, "modelID": model},
            "parts": [{"type": "text", "text": text, "synthetic": True, "metadata": {"ocbb": {}}}],
            "noReply": not reply,
        } | ({"variant": caller.variant} if caller.variant else {})
        self._about(caller.session, "promptAsync" if reply else "prompt", body=body)

    def abort(self, session: str, reason: str = "") -> None:
        if reason:
            self.notify(session, reason)
        self._detach("session.abort", {"path": {"id": session}})

    def notify(self, session: str | None, text: str) -> None:
        self.call("print", f"ocbb: {text}")
        toast = {"title": "ocbb", "message": text, "variant": "warning", "duration": 15_000}
        with contextlib.suppress(OcbbError):
            self.call("tui.showToast", {"body": toast})
        if session:
            self.unsaid.setdefault(self.root(session), []).append(text)

    def fail(self) -> None:
        """v1 lets no plugin fail a turn, but its `opencode run` is this process."""
        self.call("fail")

    def rest(self, session: str) -> None:
        """A toast fades, so notices also join the last answer. The plugin keeps them from the model."""
        notices = self.unsaid.pop(session, [])
        last = self.last_message(session) if notices else None
        if last and last["info"]["role"] == "assistant":
            after = max((part["id"] for part in last["parts"]), default="prt_" + last["info"]["id"][4:])
            part = {"id": f"{after}n", "sessionID": session, "messageID": last["info"]["id"], "type": "text"}
            self.put_part(part | {"text": "\n\n".join(f"ocbb: {it}" for it in notices), "metadata": {"ocbb": {}}})

    def last_message(self, session: str) -> Fields | None:
        return next(iter(self._about(session, "messages", query={"limit": 1})), None)

    def put_part(self, part: Fields) -> None:
        self.call("_client.patch", {"url": _address(part), "body": part})

    def remove_part(self, part: Fields) -> None:
        self.call("_client.delete", {"url": _address(part)})

    def _agent_rules(self, agent: str) -> list[Fields]:
        return list(self.agents()[agent]["permission"])

    def _session_rules(self, session: str) -> list[Fields]:
        return self._about(session, "get").get("permission") or []

    def agents(self) -> Mapping[str, Fields]:
        return self.remember("agents", lambda: {agent["name"]: agent for agent in self.call("app.agents")})

    def models(self) -> Mapping[str, Model]:
        return self.remember("models", lambda: catalog.from_v1(self.call("config.providers")["providers"]))

    def tools(self, model: Fields) -> list[str]:
        """What the host and its plugins offer this model. MCP servers' tools are not among them."""
        query = {"provider": model["providerID"], "model": model["api"]["id"]}
        return self.remember(f"tools {query}", lambda: [it["id"] for it in self.call("tool.list", {"query": query})])

    def _about(self, session: str, method: str, **more: object) -> Any:
        return self.call(f"session.{method}", {"path": {"id": session}, **more})


def _address(part: Fields) -> str:
    return f"/session/{part['sessionID']}/message/{part['messageID']}/part/{part['id']}"


def _message(info: Fields, parts: list[Fields]) -> Message:
    texts = [part for part in parts if part["type"] == "text"]
    if info["role"] == "user":
        typed = [part for part in texts if not part.get("synthetic")]
        typed += [{"text": part["prompt"]} for part in parts if part["type"] == "subtask"]
        role, texts = ("user", typed) if typed else ("synthetic", texts)
    else:
        role, texts = "summary" if info.get("summary") else "assistant", [it for it in texts if not is_ours(it)]
    states = [(part["tool"], part["state"]) for part in parts if part["type"] == "tool" and not is_ours(part)]
    tools = [
        ToolUse(tool, state.get("input") or {}, state.get("output") or state.get("error") or "", "error" in state)
        for tool, state in states
    ]
    text = "\n".join(part["text"] for part in texts)
    return Message(info["id"], role, text, info["time"]["created"] / 1000, info.get("agent") or "", tools)
