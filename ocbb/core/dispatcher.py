"""Passes a host's events to the listeners, and combines their answers."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import msgspec

from ocbb import log, redaction
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, ListenerSpec, ToolCall, ToolOutcome, Verdict
from ocbb.core.host import Caller, HostApi
from ocbb.core.session_store import SessionStore
from ocbb.errors import CancelledError, OcbbError, explain
from ocbb.process import Cancel

T = TypeVar("T")


class _Failures(msgspec.Struct, frozen=True):
    """What has failed in one running turn."""

    host: int = 0  # the id of the process that runs the turn
    reasons: dict[str, str] = {}  # by the listener's name


class Dispatcher:
    """The one entry point through which a host's adapter reaches the listeners.

    Listeners are asked in the order of their list. If one fails, or cannot be loaded, the others are still asked, the
    user is told at once, and the turn ends as not verified.
    """

    def __init__(self, project: Project, host: HostApi, list_listeners: Callable[[], Sequence[ListenerSpec]]) -> None:
        """`list_listeners` is called at the first event, so that the host's start does not wait for any listener."""
        self._project = project
        self._host = host
        self._list_listeners = functools.cache(list_listeners)
        self._listeners: dict[str, Listener] = {}
        self._loading = threading.Lock()
        self._failures = SessionStore(project, "failures", _Failures)  # by the session that the user sees

    def user_message(self, caller: Caller, text: str) -> None:
        if not caller.parent:
            self._host.record_unverified(caller.session, [])
        self._ask_all(caller.session, lambda listener: listener.user_message(caller, text))

    def before_tool(self, call: ToolCall) -> str | None:
        """Return the first reason to refuse the call. A command is also refused if the guard fails to check it."""

        def refuse_unchecked(spec: ListenerSpec, failure: str) -> str | None:
            if not spec.guards_commands or call.command is None:
                return None
            return f"The command did not run, because it could not be checked. Stop, and tell the user: {failure}"

        reasons = self._answers(call.caller.session, lambda listener: listener.before_tool(call), refuse_unchecked)
        return next(reasons, None)

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> list[str]:
        """Return the texts to add to the tool's output."""
        return self._ask_all(call.caller.session, lambda listener: listener.after_tool(call, outcome))

    def command_environment(self, call: ToolCall) -> dict[str, str]:
        """Return the environment variables to add for the call's command."""
        variables: dict[str, str] = {}
        for added in self._ask_all(call.caller.session, lambda listener: listener.command_environment(call)):
            variables.update(added)
        return variables

    def instructions(self, caller: Caller) -> list[str]:
        """Return the texts to add to the system prompt."""
        return self._ask_all(caller.session, lambda listener: listener.instructions(caller))

    def compacting(self, caller: Caller) -> list[str]:
        """Return the texts to add to the request for a summary."""
        return self._ask_all(caller.session, lambda listener: listener.compacting(caller))

    def stopping(self, caller: Caller, text: str, cancel: Cancel | None = None) -> list[Verdict]:
        """Return the verdicts on a stop. Pass them to `commit` once the stop has proved real.

        The list ends at the first verdict that sends the agent back, so that the agent gets one such message at most.
        """
        cancel = cancel or Cancel()
        verdicts = []
        for verdict in self._answers(caller.session, lambda listener: listener.stopping(caller, text, cancel)):
            verdicts.append(verdict)
            if verdict.resume:
                return verdicts
        if reasons := list(self._failed(caller.session).values()):
            notice = f"The work is NOT verified. {' '.join(reasons)}"
            commit = functools.partial(self._host.record_unverified, caller.session, reasons, notice)
            verdicts.append(Verdict(notice=notice, commit=commit, fails=True))
        return verdicts

    def commit(self, session: str, verdicts: Iterable[Verdict]) -> None:
        """Let the verdicts take effect, and show their notices. Resuming or failing the turn is up to the adapter."""
        for verdict in verdicts:
            if verdict.commit:
                try:
                    verdict.commit()
                except Exception as error:
                    self.report_failure(session, "gates", error)
            if verdict.notice:
                self._host.notify(session, verdict.notice)

    def idle(self, caller: Caller, ending: Ending) -> None:
        def tell(listener: Listener) -> None:
            try:
                listener.idle(caller, ending)
            except OcbbError as error:
                # An unattended host exits without waiting for the work that follows a turn, and is then out of reach.
                _log_failure("idle", error)

        self._ask_all(caller.session, tell)
        self._failures.put(caller.session, None)

    def deleted(self, session: str) -> None:
        self._ask_all(session, lambda listener: listener.deleted(session))
        self._failures.put(session, None)

    def close(self) -> None:
        for name, listener in list(self._listeners.items()):
            try:
                listener.close()
            except Exception as error:
                _log_failure(name, error)

    def _ask_all(self, session: str, ask: Callable[[Listener], T | None]) -> list[T]:
        return list(self._answers(session, ask))

    def _answers(
        self,
        session: str,
        ask: Callable[[Listener], T | None],
        on_failure: Callable[[ListenerSpec, str], T | None] | None = None,
    ) -> Iterator[T]:
        """Ask one listener after another, and yield the answers that are not empty.

        `on_failure` answers in place of a listener that has failed.
        """
        for spec in self._list_listeners():
            try:
                answer = ask(self._listener(spec))
            except CancelledError:
                continue
            except Exception as error:
                failure = self.report_failure(session, spec.name, error)
                answer = on_failure(spec, failure) if on_failure else None
            if answer:
                yield answer

    def _listener(self, spec: ListenerSpec) -> Listener:
        with self._loading:
            if spec.name not in self._listeners:
                self._listeners[spec.name] = spec.create(self._project, self._host)
            return self._listeners[spec.name]

    def report_failure(self, session: str, name: str, error: Exception) -> str:
        """Record a listener's failure, and return its description. The user is told once a turn for each listener."""
        reason = f"ocbb's {name} hook failed: {_log_failure(name, error)}"
        if isinstance(error, ImportError):
            reason += f" If ocbb's environment was moved or rebuilt, run `ocbb install` and restart {self._host.name}."
        with contextlib.suppress(OcbbError):
            session = self._host.root(session)
        with self._failures.locked(session):
            earlier = self._failed(session)
            self._failures.put(session, _Failures(self._host.process_id, earlier | {name: reason}))
        if name not in earlier:
            with contextlib.suppress(OcbbError):  # the host has ended
                self._host.alert(session, f"This turn is not verified. {reason}")
        return reason

    def _failed(self, session: str) -> dict[str, str]:
        """Return what has failed in the session's turn. What a host left behind when it exited does not count."""
        failures = self._failures.get(session)
        return failures.reasons if failures and failures.host == self._host.process_id else {}


def _log_failure(name: str, error: Exception) -> str:
    """Log a listener's failure, and return its cause with any secrets masked."""
    if not isinstance(error, OcbbError | OSError):
        return redaction.scrub(log.bug(error))
    cause = redaction.scrub(explain(error))
    log.logger().warning("the {} hook failed: {}", name, cause)
    return cause
