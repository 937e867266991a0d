"""What the hooks remember of a client's session, since each event may be handled by another process."""

import time
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from ocbb import git
from ocbb.core.events import ToolCall
from ocbb.core.session_store import SessionStore

_MOST_PENDING = 100  # a call that the user declines reports no end
_MOST_EVENTS = 32


class PendingCall(msgspec.Struct, frozen=True):
    """What was known when a call started, and is not repeated when it ends."""

    key: str  # the client's id for the call, or else a hash of the call
    id: str
    step: str
    directory: str


class SessionState(msgspec.Struct, frozen=True):
    workspace: str = ""
    started: float = 0  # when the last message from the user came, in seconds since the epoch
    turn: str = ""
    is_open: bool = False  # a turn has begun and has not been seen to end
    is_waiting: bool = False  # the agent has stopped until its subagents finish
    is_aborted: bool = False
    sent_back_with: str = ""
    said: str = ""  # what the client reported at the turn's previous stop
    todos: dict[str, str] = {}
    calls: int = 0
    # By session: how many results it has been given. No client names the model's steps, so each result starts one.
    results: dict[str, int] = {}
    pending: tuple[PendingCall, ...] = ()
    events: dict[str, str] = {}  # the hashes of the latest events, each with the installation that handled it
    # The request's result so far.
    fails: bool = False
    unmet: tuple[str, ...] = ()
    notice: str = ""

    def with_event(self, event: str, installation: str) -> "SessionState":
        """Note that an installation handles an event, unless another one already does."""
        if event in self.events:
            return self
        return replace(self, events=dict([*self.events.items(), (event, installation)][-_MOST_EVENTS:]))

    def with_call(self, call: ToolCall, key: str) -> "SessionState":
        """Note a call's start. One that may write opens a turn that had ended, since the gates have not seen it."""
        step = str(self.results.get(call.caller.session, 0))
        pending = (*self.pending, PendingCall(key, f"{key}#{self.calls}", step, call.directory))[-_MOST_PENDING:]
        return replace(self, is_open=self.is_open or call.may_write, calls=self.calls + 1, pending=pending)

    def find(self, key: str) -> PendingCall | None:
        """Return the newest pending call with this key. An older one was most likely declined."""
        return next((call for call in reversed(self.pending) if call.key == key), None)

    def with_result(self, session: str, ended: PendingCall | None) -> "SessionState":
        pending = tuple(call for call in self.pending if call != ended)
        return replace(self, pending=pending, results=self.results | {session: self.results.get(session, 0) + 1})


class RunResult(NamedTuple):
    """How a session's last request ended. The words are those of `ocbb thread`."""

    session: str
    status: Literal["succeeded", "unmet", "unfinished"]
    unmet: tuple[str, ...]
    notice: str
    started: float


def states() -> SessionStore[SessionState]:
    return SessionStore(None, "client", SessionState)


def new_request(before: SessionState, turn: str) -> SessionState:
    """Return the state at a message from the user that joins no running turn."""
    kept = SessionState(before.workspace, calls=before.calls, pending=before.pending, events=before.events)
    return replace(kept, started=time.time(), turn=turn, is_open=True)


def note_latest(directory: str, session: str) -> None:
    """Make this the session that `result` finds for the directory's project."""
    _latest().put(git.top(directory), session)


def result(directory: str, session: str | None = None) -> RunResult | None:
    """Return the result of a session, by default the project's latest, or None if no hook has seen it."""
    session = session or _latest().get(git.top(directory))
    state = states().get(session) if session else None
    if not session or not state:
        return None
    if state.fails:
        return RunResult(session, "unmet", state.unmet, state.notice, state.started)
    return RunResult(session, "unfinished" if state.is_open else "succeeded", state.unmet, state.notice, state.started)


def _latest() -> SessionStore[str]:
    return SessionStore(None, "latest", str)
