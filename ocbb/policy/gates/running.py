"""Keeps track of the calls that have started and not ended, and of which of them ran at the same time."""

import time
from collections.abc import Callable, Mapping

import msgspec
from msgspec.structs import replace

from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.core.session_store import SessionStore
from ocbb.policy.gates import exit_codes
from ocbb.policy.gates.work import Progress

_PROJECT = ""  # the key of the one list that all sessions share, since they work on the same files
_LONGEST_CALL_SECONDS = 86400


class RunningCall(msgspec.Struct, frozen=True):
    """A call that may write."""

    root: str = ""  # the session that the user sees
    session: str = ""
    id: str = ""
    step: str = ""
    started: float = 0
    writes: bool = False  # whether it may change files other than the by-products of a check
    before: Mapping[str, Progress] | None = None  # by tree: the changes when it started, if it has a check
    overlapped: bool = False  # another call that writes ran at the same time
    probe: str | None = None  # the directory in which the exit codes of its checks are recorded

    def is_for(self, call: ToolCall) -> bool:
        return (self.session, self.id) == (call.caller.session, call.id)


class _Calls(msgspec.Struct, frozen=True):
    calls: tuple[RunningCall, ...] = ()


class RunningCalls:
    """The running calls of one project. A call that was interrupted, or never started, reports no end."""

    def __init__(self, project: Project) -> None:
        self._store = SessionStore(project, "running", _Calls)

    def begin(self, root: str, call: ToolCall, *, writes: bool, has_checks: bool) -> None:
        """Add a call. The session's calls from earlier steps no longer count as writing."""
        session, now = call.caller.session, time.time()

        def is_earlier(other: RunningCall) -> bool:
            return other.session == session and other.step != call.step

        def is_over(other: RunningCall) -> bool:
            # A check is kept, because some hosts let the agent go on while it runs.
            is_left_behind = is_earlier(other) and other.before is None
            return is_left_behind or other.is_for(call) or other.started < now - _LONGEST_CALL_SECONDS

        with self._store.locked(_PROJECT):
            self.drop(is_over)
            others = [
                replace(other, writes=other.writes and not is_earlier(other), overlapped=other.overlapped or writes)
                for other in self._all()
            ]
            # The calls that another request has left may belong to a host that was killed.
            overlapped = any(other.writes and other.root == root for other in others)
            new = RunningCall(root, session, call.id, call.step, now, writes, {} if has_checks else None, overlapped)
            self._store.put(_PROJECT, _Calls((*others, new)))

    def find(self, call: ToolCall) -> RunningCall | None:
        return next((running for running in self._all() if running.is_for(call)), None)

    def change(self, call: ToolCall, change: Callable[[RunningCall], RunningCall]) -> None:
        with self._store.locked(_PROJECT):
            calls = tuple(change(running) if running.is_for(call) else running for running in self._all())
            self._store.put(_PROJECT, _Calls(calls))

    def end(self, call: ToolCall) -> RunningCall | None:
        """Remove a call and return it. Its probe is left for the caller to read."""
        return next(iter(self._remove(lambda running: running.is_for(call))), None)

    def drop(self, is_over: Callable[[RunningCall], bool]) -> None:
        """Forget calls whose end will not be reported."""
        for running in self._remove(is_over):
            if running.probe:
                exit_codes.finish(running.probe)

    def _remove(self, matches: Callable[[RunningCall], bool]) -> list[RunningCall]:
        with self._store.locked(_PROJECT):
            calls = self._all()
            if removed := [running for running in calls if matches(running)]:
                kept = tuple(running for running in calls if not matches(running))
                self._store.put(_PROJECT, _Calls(kept) if kept else None)
        return removed

    def _all(self) -> tuple[RunningCall, ...]:
        return (self._store.get(_PROJECT) or _Calls()).calls
