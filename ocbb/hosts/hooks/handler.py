"""Passes one event of a client to the dispatcher, and follows the session's turns and calls."""

import functools
import hashlib
import json
from collections.abc import Callable

from msgspec.structs import replace

from ocbb import log
from ocbb.core import trust
from ocbb.core.context import Project
from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.session_store import SessionStore
from ocbb.errors import OcbbError
from ocbb.hosts.hooks import own_tools, session, startup
from ocbb.hosts.hooks.adapter import Adapter, Reply
from ocbb.hosts.hooks.host import HookHost
from ocbb.hosts.hooks.session import SessionState
from ocbb.policy import catalog
from ocbb.process import Cancel


class Handler:
    """Handles one event. All that outlasts it is on disk, so a new process gives the same answer as a warm one."""

    def __init__(self, project: Project, event: Adapter, states: SessionStore[SessionState], cancel: Cancel) -> None:
        self._project = project
        self._event = event
        self._states = states
        self._cancel = cancel
        self._reply = Reply()
        self._host = HookHost(project, event, self._reply)
        self._dispatcher = Dispatcher(project, self._host, functools.partial(catalog.listeners, project.config))
        # A hook cannot tell what the client would run unasked, so `auto_checks` run only in a trusted project.
        project.part(trust.Trust).command_rule = lambda *_: "allow" if trust.for_agent(project, None) else "ask"

    def handle(self) -> Reply:
        event = self._event
        match event.kind:
            case "start":
                startup.install(event.session)
            case "prompt":
                self._prompt()
            case "subagent":
                self._dispatcher.user_message(event.caller, "")
            case "before":
                self._before()
            case "after":
                self._after()
            case "stop" if event.caller.parent:
                self._subagent_stop()
            case "stop":
                self._stop()
        if event.may_be_asked and not self._reply.refusal and own_tools.may_write(event):
            from ocbb.hosts.hooks import preview

            self._reply.diff = preview.of_call(self._project.workspace.root, event)
        return self._reply

    @property
    def _state(self) -> SessionState:
        return self._states.get(self._event.session) or SessionState()

    def _update(self, change: Callable[[SessionState], SessionState]) -> SessionState:
        return self._states.update(self._event.session, change)

    def _prompt(self) -> None:
        event, state = self._event, self._state
        if event.caller.parent:
            return
        if not event.is_from_user(state.sent_back_with):
            self._update(lambda state: replace(state, turn=event.turn))
            return
        is_same_turn = bool(event.turn) and event.turn == state.turn
        if state.is_open and (is_same_turn or state.is_waiting):
            self._update(lambda state: replace(state, turn=event.turn))
        else:
            if state.is_open:  # no event tells of an interrupt, or of a client that was killed
                self._dispatcher.idle(event.caller, "interrupted")
            self._update(lambda state: session.new_request(state, event.turn))
            startup.clear(event.session)
        session.note_latest(self._project.workspace.root, event.session)
        self._dispatcher.user_message(event.caller, event.text("prompt"))

    def _before(self) -> None:
        event, call = self._event, self._call()
        key = _key(call)
        started = self._update(lambda state: state.with_call(call, key)).pending[-1]
        call = call._replace(id=started.id, step=started.step)
        refusal = own_tools.refusal(event) or self._dispatcher.before_tool(call)
        if not refusal:
            if event.name == "claude" and call.command and (variables := self._dispatcher.command_environment(call)):
                with self._states.locked(event.session):
                    startup.add(event.session, call.command, variables)
            return
        log.logger().info("{} refused in {}", call.tool, event.title)
        # No client reports the end of a call that a hook has refused.
        warnings = self._dispatcher.after_tool(call, ToolOutcome(refusal, failed=True))
        self._reply.refusal = "\n\n".join([refusal, *warnings])
        self._update(lambda state: state.with_result(call.caller.session, started))
        if self._reply.abort and not call.caller.parent:
            unmet, notice = tuple(self._host.unmet), self._reply.abort
            self._update(lambda state: replace(state, is_aborted=True, fails=True, unmet=unmet, notice=notice))

    def _after(self) -> None:
        event, call = self._event, self._call()
        with self._states.locked(event.session):
            started = self._state.find(_key(call))
            self._update(lambda state: state.with_result(call.caller.session, started))
        if started:  # by now, the event's directory may be the one that the command has changed to
            call = call._replace(id=started.id, step=started.step, directory=started.directory)
        outcome = event.outcome(is_check=functools.partial(self._is_check, call))
        if event.missing_exit_code:
            self._dispatcher.report_failure(event.session, "gates", OcbbError(event.missing_exit_code))
        if call.kind == "todos" and not outcome.failed and not call.caller.parent:
            todos = self._update(lambda state: replace(state, todos=event.open_todos(state.todos))).todos
            call = call._replace(open_todos=tuple(todos.values()))
        self._reply.for_model += self._dispatcher.after_tool(call, outcome)

    def _subagent_stop(self) -> None:
        caller = self._event.caller
        verdicts = self._dispatcher.stopping(caller, self._event.said, self._cancel)
        self._dispatcher.commit(caller.session, verdicts)
        self._reply.resume = next((verdict.resume for verdict in verdicts if verdict.resume), "")
        if not self._reply.resume:
            self._dispatcher.idle(caller, "finished")

    def _stop(self) -> None:
        event, state, reply = self._event, self._state, self._reply
        if event.is_waiting:
            self._update(lambda state: replace(state, is_waiting=True))
            return
        if self._states.error:
            cause = f"ocbb's cache cannot be written ({self._states.error}). Set OCBB_CACHE_DIR to a folder that can."
            self._dispatcher.report_failure(event.session, "gates", OcbbError(cause))
        words = event.last_words(state.said)
        verdicts = [] if state.is_aborted else self._dispatcher.stopping(event.caller, words, self._cancel)
        self._cancel.check()
        self._dispatcher.commit(event.session, verdicts)
        reply.resume = next((verdict.resume for verdict in verdicts if verdict.resume), "")
        if reply.resume:
            self._update(lambda state: replace(state, is_waiting=False, sent_back_with=reply.resume, said=event.said))
            return
        self._dispatcher.idle(event.caller, "interrupted" if state.is_aborted else "finished")
        self._update(functools.partial(self._ended, fails=any(verdict.fails for verdict in verdicts)))
        session.note_latest(self._project.workspace.root, event.session)

    def _ended(self, state: SessionState, *, fails: bool) -> SessionState:
        state = replace(state, is_open=False, is_waiting=False, is_aborted=False, sent_back_with="", said="")
        # The client may wake the session with no new request. A later stop that changed nothing undoes no failure.
        if state.fails and not fails:
            return state
        return replace(state, fails=fails, unmet=tuple(self._host.unmet), notice="\n".join(self._reply.for_user))

    def _call(self) -> ToolCall:
        call = self._event.call()
        if self._event.own_tool:
            return call._replace(kind="edit" if own_tools.may_write(self._event) else "read_only")
        return call

    def _is_check(self, call: ToolCall) -> bool:
        if call.command is None or not self._project.config.hook_on("quality"):
            return False
        from ocbb.policy.gates import quality

        return quality.of_call(call, self._project) is not None


def _key(call: ToolCall) -> str:
    """Return what a call's start and its end have in common."""
    return call.id or hashlib.sha256(json.dumps([call.tool, call.arguments], sort_keys=True).encode()).hexdigest()[:24]
