"""What the two hosts' APIs have in common."""

import abc
import contextlib
import threading
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ocbb.core.host import Caller, HostApi, SessionInfo
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.access import HostAccess
from ocbb.hosts.opencode.hosts import Host, Rule
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.permissions import denies

_MODEL = "ocbb.model"
T = TypeVar("T")
Fields = Mapping[str, Any]
Call = Callable[[str, object], Any]
# Sets the field at a path in the host's own object. None removes it.
Edit = tuple[list[str | int], object]


class Api(HostApi):
    def __init__(self, host: Host, call: Call) -> None:
        self.version = host.version
        self.host = host
        self._call = call
        self._known: dict[str, dict[str, Any]] = {}
        self.unsaid: dict[str, list[str]] = {}

    def call(self, path: str, argument: object = None) -> Any:
        return self._call(path, argument)

    def withheld(self, caller: Caller) -> Callable[[str], bool]:
        rules = self.rules(caller)

        def relay(ask: str, _question: object) -> object:
            if ask != "rules":
                raise OcbbError("Only a tool can ask for a permission.")
            return rules

        try:
            return HostAccess(self.host, relay).search()
        except OcbbError:
            return lambda _name: True

    def rules(self, caller: Caller) -> list[Fields]:
        """The agent's permission rules, then the session's."""
        return [*self._agent_rules(caller.agent), *self._session_rules(caller.session)]

    @abc.abstractmethod
    def _agent_rules(self, agent: str) -> list[Fields]: ...

    @abc.abstractmethod
    def _session_rules(self, session: str) -> list[Fields]: ...

    @abc.abstractmethod
    def rest(self, session: str) -> None:
        """Put the notices that are still unsaid into the transcript of a session that has come to rest."""

    @abc.abstractmethod
    def agents(self) -> Mapping[str, Fields]: ...

    @abc.abstractmethod
    def models(self) -> Mapping[str, Model]:
        """Those of the connected providers, by name. The host cannot be asked before it has started."""

    def remember(self, key: str, fetch: Callable[[], T], session: str = "") -> T:
        """What is remembered for a session lasts one turn."""
        known = self._known.setdefault(session, {})
        if key not in known:
            known[key] = fetch()
        found: T = known[key]
        return found

    def forget(self, session: str | None = None) -> None:
        if session is None:
            self._known = {}
        else:
            self._known.pop(session, None)

    def permits(self, caller: Caller, model: str) -> bool:
        """`ocbb thread` puts its allowlist of models into a session's rules, which subagents inherit."""

        def fetch() -> list[Rule]:
            return [it for it in map(self.host.rule, self._session_rules(caller.session)) if it.permission == _MODEL]

        return not denies(self.remember("limits", fetch, caller.session), _MODEL, model)

    def root(self, session: str) -> str:
        """The session that the user sees."""
        while parent := self.session(session).parent:
            session = parent
        return session

    def _detach(self, path: str, argument: object) -> None:
        """For a call that waits on a hook, which may itself be waiting on this thread."""

        def run() -> None:
            with contextlib.suppress(OcbbError):
                self.call(path, argument)

        threading.Thread(target=run, daemon=True).start()


def model_name(model: Fields | None) -> str:
    return f"{model['providerID']}/{model.get('id') or model['modelID']}" if model else ""


def variant_name(model: Fields | None) -> str | None:
    variant = (model or {}).get("variant")
    return None if variant == "default" else variant


def session_info(info: Fields, directory: str) -> SessionInfo:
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
        directory=directory,
        project=info["projectID"],
        cost=info.get("cost") or 0,
        tokens=(tokens.get("input", 0), tokens.get("output", 0)),
    )
