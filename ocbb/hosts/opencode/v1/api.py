"""The requests that ocbb makes of OpenCode v1, through the `client` that it gives to plugins."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostCapabilities, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog
from ocbb.hosts.opencode.api import Fields, PluginApi, model_name, variant_name
from ocbb.hosts.opencode.models.model import Model


def is_ours(part: Fields) -> bool:
    """Whether ocbb added this part to a message."""
    return "ocbb" in (part.get("metadata") or {})


class V1Api(PluginApi):
    """OpenCode v1, as tools, listeners and hooks see it."""

    # v1 can be held only at a text. Without one it is prompted anew, and `opencode run` does not wait for that.
    capabilities = HostCapabilities(resumes_silent_stops=False)

    def session(self, session: str) -> SessionInfo:
        info = self._about(session, "get")
        return _session(info)

    def sessions(self, limit: int) -> list[SessionInfo]:
        found = self.call("session.list", {"query": {"scope": "project", "limit": limit}})
        return [_session(info) for info in found]

    def messages(self, session: str) -> list[Message]:
        return [_message(message["info"], message["parts"]) for message in self._about(session, "messages")]

    def unreported_calls(self, caller: Caller) -> list[tuple[ToolCall, ToolOutcome]]:
        """Return no calls: v1 reports a call that it cannot decode as one of the tool `invalid`."""
        return []

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        body = {"title": title} | ({"parentID": parent} if parent else {})
        session: str = self.call("session.create", {"body": body})["id"]
        prompt = {"parts": [{"type": "text", "text": text}]} | ({"agent": agent} if agent else {})
        self._about(session, "promptAsync", body=prompt)
        return session

    def say(self, caller: Caller, text: str, *, reply: bool) -> None:
        """Send a message in the user's place. It names the agent and the model, or v1 would use its defaults."""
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
        self._call_without_waiting("session.abort", {"path": {"id": session}})

    def notify(self, session: str | None, text: str) -> None:
        self.call("print", f"ocbb: {text}")
        toast = {"title": "ocbb", "message": text, "variant": "warning", "duration": 15_000}
        with contextlib.suppress(OcbbError):
            self.call("tui.showToast", {"body": toast})
        if session:
            self._pending_notices.setdefault(self.root(session), []).append(text)

    def alert(self, session: str, text: str) -> None:
        self.notify(None, text)
        self.fail()

    def record_unverified(self, session: str, reasons: Sequence[str], notice: str = "") -> None:
        """Do nothing: the programs that read this record drive only v2."""

    def fail(self) -> None:
        """Make `opencode run` exit with an error. A plugin cannot fail a turn, but it runs in that same process."""
        self.call("fail")

    def flush_notices(self, session: str) -> None:
        """Add the notices to the last answer, since their toasts fade. The plugin keeps them from the model."""
        notices = self._pending_notices.pop(session, [])
        last = self.last_message(session) if notices else None
        if last and last["info"]["role"] == "assistant":
            after = max((part["id"] for part in last["parts"]), default="prt_" + last["info"]["id"][4:])
            part = {"id": f"{after}n", "sessionID": session, "messageID": last["info"]["id"], "type": "text"}
            text = "\n\n".join(f"ocbb: {notice}" for notice in notices)
            self.put_part(part | {"text": text, "metadata": {"ocbb": {}}})

    def last_message(self, session: str) -> Fields | None:
        return next(iter(self._about(session, "messages", query={"limit": 1})), None)

    def put_part(self, part: Fields) -> None:
        """Add a part to a message, or replace the part that has its id."""
        self.call("_client.patch", {"url": _address(part), "body": part})

    def remove_part(self, part: Fields) -> None:
        self.call("_client.delete", {"url": _address(part)})

    def _agent_rules(self, agent: str) -> list[Fields]:
        return list(self.agents()[agent]["permission"])

    def _session_rules(self, session: str) -> list[Fields]:
        return self._about(session, "get").get("permission") or []

    def agents(self) -> Mapping[str, Fields]:
        return self.cached("agents", lambda: {agent["name"]: agent for agent in self.call("app.agents")})

    def models(self) -> Mapping[str, Model]:
        return self.cached("models", lambda: catalog.from_v1(self.call("config.providers")["providers"]))

    def tools(self, model: Fields) -> list[str]:
        """List the tools that the host and its plugins offer this model. Those of MCP servers are left out."""
        query = {"provider": model["providerID"], "model": model["api"]["id"]}
        return self.cached(f"tools {query}", lambda: [tool["id"] for tool in self.call("tool.list", {"query": query})])

    def _about(self, session: str, method: str, **more: object) -> Any:
        """Call one of the methods that act on a session."""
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
        role = "summary" if info.get("summary") else "assistant"
        texts = [part for part in texts if not is_ours(part)]
    states = [(part["tool"], part["state"]) for part in parts if part["type"] == "tool" and not is_ours(part)]
    tools = [
        ToolUse(tool, state.get("input") or {}, state.get("output") or state.get("error") or "", "error" in state)
        for tool, state in states
    ]
    text = "\n".join(part["text"] for part in texts)
    return Message(info["id"], role, text, info["time"]["created"] / 1000, info.get("agent") or "", tools)


def _session(info: Fields) -> SessionInfo:
    tokens = info.get("tokens") or {}
    return SessionInfo(
        id=info["id"],
        parent=info.get("parentID"),
        title=info.get("title") or "",
        agent=info.get("agent") or "",
        model=model_name(info.get("model")),
        variant=variant_name(info.get("model")),
        created=info["time"]["created"] / 1000,
        updated=info["time"]["updated"] / 1000,
        directory=info["directory"],
        project=info["projectID"],
        cost=info.get("cost") or 0,
        tokens=(tokens.get("input", 0), tokens.get("output", 0)),
    )
