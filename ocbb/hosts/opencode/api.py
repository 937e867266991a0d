"""The requests that ocbb makes of OpenCode, as far as v1 and v2 have them in common."""

import abc
import contextlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ocbb import invocation
from ocbb.core.host import Caller, HostApi
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.access import HostAccess
from ocbb.hosts.opencode.hosts import Host, Rule
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.permissions import denies

_MODEL_PERMISSION = "ocbb.model"
T = TypeVar("T")
Fields = Mapping[str, Any]  # a JSON object from the host
Call = Callable[[str, object], Any]  # has the plugin call a method of the host, given its path and its argument
# An answer to a hook, which sets the field at a path in the host's own object. The value None removes the field.
Edit = tuple[list[str | int], object]


class PluginApi(HostApi):
    """Calls OpenCode through the plugin, and keeps track of the agent that is at work in each session."""

    name = "OpenCode"

    def __init__(self, host: Host, call: Call) -> None:
        self.version = host.version
        self.history_id = host.version
        self.host = host
        self._call = call
        self._callers: dict[str, Caller] = {}
        self._cache: dict[str, dict[str, Any]] = {}  # by session, or by "" for what holds in every session
        self._pending_notices: dict[str, list[str]] = {}  # by the session that the user sees

    @property
    def process_id(self) -> int:
        return invocation.parent_pid()

    def call(self, path: str, argument: object = None) -> Any:
        """Call a method of v1's `client` or of v2's plugin context, such as `session.get`."""
        return self._call(path, argument)

    def caller(self, session: str) -> Caller:
        """Return who was last seen at work in the session. A worker that was started in mid-session asks the host."""
        if session not in self._callers:
            info = self.session(session)
            self._callers.setdefault(session, Caller(session, info.agent, info.model, info.variant, info.parent))
        return self._callers[session]

    def set_caller(self, session: str, agent: str, model: str, variant: str | None) -> Caller:
        caller = Caller(session, agent, model, variant, self.caller(session).parent)
        self._callers[session] = caller
        return caller

    def forget_caller(self, session: str) -> None:
        self._callers.pop(session, None)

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
        """Return the agent's permission rules, followed by the session's."""
        return [*self._agent_rules(caller.agent), *self._session_rules(caller.session)]

    @abc.abstractmethod
    def _agent_rules(self, agent: str) -> list[Fields]: ...

    @abc.abstractmethod
    def _session_rules(self, session: str) -> list[Fields]: ...

    @abc.abstractmethod
    def flush_notices(self, session: str) -> None:
        """Put the pending notices into the transcript of a session whose turn has ended."""

    @abc.abstractmethod
    def agents(self) -> Mapping[str, Fields]:
        """Return the host's definition of each agent, by name."""

    @abc.abstractmethod
    def models(self) -> Mapping[str, Model]:
        """Return the models of the connected providers, by name. The host cannot be asked before it has started."""

    def cached(self, key: str, fetch: Callable[[], T], session: str = "") -> T:
        """Return the value of `fetch`, which is called only once. A value that is cached for a session lasts a turn."""
        values = self._cache.setdefault(session, {})
        if key not in values:
            values[key] = fetch()
        value: T = values[key]
        return value

    def clear_cache(self, session: str | None = None) -> None:
        """Drop what is cached for one session, or everything."""
        if session is None:
            self._cache = {}
        else:
            self._cache.pop(session, None)

    def permits(self, caller: Caller, model: str) -> bool:
        """Whether the session may use the model.

        `ocbb thread` puts its allowlist of models into a session's permission rules, which subagents inherit.
        """

        def fetch() -> list[Rule]:
            rules = map(self.host.rule, self._session_rules(caller.session))
            return [rule for rule in rules if rule.permission == _MODEL_PERMISSION]

        return not denies(self.cached("limits", fetch, caller.session), _MODEL_PERMISSION, model)

    def root(self, session: str) -> str:
        while parent := self.session(session).parent:
            session = parent
        return session

    def _call_without_waiting(self, path: str, argument: object) -> None:
        """Make a call on another thread. This is for a call that waits for a hook, which may wait for this thread."""

        def run() -> None:
            with contextlib.suppress(OcbbError):
                self.call(path, argument)

        invocation.Thread(target=run, daemon=True).start()


def model_name(model: Fields | None) -> str:
    return f"{model['providerID']}/{model.get('id') or model['modelID']}" if model else ""


def variant_name(model: Fields | None) -> str | None:
    variant = (model or {}).get("variant")
    return None if variant == "default" else variant
