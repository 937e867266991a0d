"""Knowing who is at work in each session, and passing what happens there to the listeners."""

import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from ocbb import registry
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, Outcome, ToolCall, Verdict
from ocbb.core.host import Caller
from ocbb.errors import CancelledError, OcbbError
from ocbb.hosts.opencode import builtins, lapses
from ocbb.hosts.opencode.api import Api, Edit
from ocbb.policy import catalog as gates
from ocbb.process import Cancel

T = TypeVar("T")


class Events:
    def __init__(self, project: Project, api: Api) -> None:
        self._project = project
        self._api = api
        self._callers: dict[str, Caller] = {}
        self._shells: dict[str, ToolCall] = {}
        self._names: list[str] | None = None
        self._listeners: dict[str, Listener] = {}
        self._lapses = lapses.Lapses(api)
        self._loading = threading.Lock()

    def caller(self, session: str) -> Caller:
        """As last seen. A worker that was started in mid-session asks the host."""
        if session not in self._callers:
            info = self._api.session(session)
            self._callers.setdefault(session, Caller(session, info.agent, info.model, info.variant, info.parent))
        return self._callers[session]

    def see(self, session: str, agent: str, model: str, variant: str | None) -> Caller:
        caller = self._callers[session] = Caller(session, agent, model, variant, self.caller(session).parent)
        return caller

    def user_message(self, caller: Caller, text: str) -> None:
        self._all(caller.session, lambda listener: listener.user_message(caller, text))

    def before_tool(self, call: ToolCall) -> str | None:
        """The first reason to refuse the call. A command is also refused if the guard fails to check it."""

        def unchecked(name: str, failure: str) -> str | None:
            if name != gates.GUARD or call.command is None:
                return None
            return f"The command did not run, because it could not be checked. Stop, and tell the user: {failure}"

        reason = next(self._each(call.caller.session, lambda listener: listener.before_tool(call), unchecked), None)
        if not reason and call.command is not None:
            self._shells[call.id] = call
        return reason or builtins.before(self._api.host, self._project, call.tool, call.arguments)

    def after_tool(self, call: ToolCall, outcome: Outcome) -> str:
        """What to add to the output."""
        self._shells.pop(call.id, None)
        return "".join(
            f"\n\n{text}"
            for text in self._each(call.caller.session, lambda listener: listener.after_tool(call, outcome))
        )

    def shell_environment(self, matches: Callable[[ToolCall], bool]) -> list[Edit]:
        """For the shell of the first matching call that has not started yet."""
        waiting = (self._shells.pop(call.id, None) for call in list(self._shells.values()) if matches(call))
        call = next(filter(None, waiting), None)
        added = self._all(call.caller.session, lambda listener: listener.shell_environment(call)) if call else []
        return [(["env", name], value) for variables in added for name, value in variables.items()]

    def instructions(self, caller: Caller) -> list[str]:
        return self._all(caller.session, lambda listener: listener.instructions(caller))

    def stopping(self, caller: Caller, text: str, cancel: Cancel | None = None) -> list[Verdict]:
        """The verdicts up to the first that sends the agent back, so that one stop has one continuation at most."""
        verdicts = []
        for verdict in self._each(caller.session, lambda listener: listener.stopping(caller, text, cancel or Cancel())):
            verdicts.append(verdict)
            if verdict.resume:
                return verdicts
        return [*verdicts, *filter(None, [self._lapses.verdict(caller.session)])]

    def commit(self, session: str, verdicts: list[Verdict]) -> None:
        for verdict in verdicts:
            if verdict.commit:
                try:
                    verdict.commit()
                except Exception as error:
                    self._lapses.record(session, "gates", error)
            if verdict.notice:
                self._api.notify(session, verdict.notice)

    def idle(self, session: str, ending: Ending) -> None:
        caller = self.caller(session)
        self._api.forget(session)
        for call in list(self._shells.values()):
            if call.caller.session == session:
                self._shells.pop(call.id, None)
        self._api.rest(session)
        self._all(session, lambda listener: _unless_host_ended(listener.idle, caller, ending))
        self._lapses.forget(session)
        self._api.rest(session)

    def deleted(self, session: str) -> None:
        self._callers.pop(session, None)
        self._all(session, lambda listener: listener.deleted(session))
        self._lapses.forget(session)

    def compacting(self, caller: Caller) -> list[str]:
        return self._all(caller.session, lambda listener: listener.compacting(caller))

    def close(self) -> None:
        for name, listener in list(self._listeners.items()):
            try:
                listener.close()
            except Exception as error:
                lapses.describe(_title(name), error)

    def _all(self, session: str, ask: Callable[[Listener], T | None]) -> list[T]:
        return list(self._each(session, ask))

    def _each(
        self,
        session: str,
        ask: Callable[[Listener], T | None],
        on_failure: Callable[[str, str], T | None] = lambda _name, _failure: None,
    ) -> Iterator[T]:
        """Each listener's answer. One that fails, or cannot be loaded, is reported, and the others are still asked."""
        if self._names is None:
            self._names = [*gates.LISTENERS, *registry.contributed(self._project.config, "LISTENERS")]
        for name in self._names:
            try:
                answer = ask(self._listener(name))
            except CancelledError:
                continue
            except Exception as error:
                answer = on_failure(name, self._lapses.record(session, _title(name), error))
            if answer:
                yield answer

    def _listener(self, name: str) -> Listener:
        """Listeners load on the first event, so that the host's start does not wait for them."""
        with self._loading:
            if name not in self._listeners:
                self._listeners[name] = registry.load(name)(self._project, self._api)
            return self._listeners[name]


def _title(name: str) -> str:
    """A listener's name for the user: `guard` for `gates.guard:Guard`, `memory` for `tools.memory.listener:...`."""
    return name.partition(":")[0].removesuffix(".listener").rpartition(".")[2]


def _unless_host_ended(idle: Callable[[Caller, Ending], None], caller: Caller, ending: Ending) -> None:
    """`opencode run` ends without waiting for the work that follows a turn, which then cannot reach the host."""
    try:
        idle(caller, ending)
    except OcbbError as error:
        lapses.describe("idle", error)
