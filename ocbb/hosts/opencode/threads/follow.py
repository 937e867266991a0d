"""Following one turn to its end, through dropped connections and the death of the server."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.api import PASSWORDS, ServerApi, UnreachableError, settled
from ocbb.hosts.opencode.server.events import Event, Events
from ocbb.hosts.opencode.server.servers import ServerConnections
from ocbb.hosts.opencode.threads.command_output import CommandOutput
from ocbb.hosts.opencode.threads.responder import Responder
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.threads import entries

# The events after which the record has something new to show.
_RECORDED = (
    "session.inbox.delivered",
    "session.text.ended",
    "session.reasoning.ended",
    "session.tool.called",
    "session.tool.success",
    "session.tool.failed",
    "session.step.streamed",
    "session.compaction.ended",
    "session.compaction.failed",
    "session.execution.",
)
_RECHECK_SECONDS = 1.0  # until the next poll, while the turn is being stopped or seems to have vanished


class Timing(NamedTuple):
    """How often the record is read when no event prompts it, and how long a server may stay away, in seconds."""

    poll: float = 30
    reconnect: float = 30


class Follower:
    """Keeps a turn's timeline up to date and its requests answered, until the turn ends."""

    def __init__(self, servers: ServerConnections, timeline: Timeline, responder: Responder, timing: Timing) -> None:
        self._servers, self._timeline, self._responder, self._timing = servers, timeline, responder, timing
        self._api = servers.api
        self._events: Events | None = None
        self._next_poll = time.monotonic() + timing.poll
        self._output = CommandOutput(timeline)
        self._seen_inactive = False
        self._stopping = False
        self.stopped: str | None = None  # why this client interrupted the turn
        self.lost: str | None = None  # why the turn has no recorded outcome
        self.reachable = True
        self.signal: BaseException | None = None

    def run(self, begin: Callable[[], object], seconds: float | None) -> None:
        """Call `begin`, and wait for the turn's end. Whatever ends the wait early also interrupts the turn."""
        timer = invocation.Timer(seconds or 0, self._stop, [f"The time limit of {seconds or 0:g} s ran out."])
        timer.daemon = True
        try:
            self._events = Events(self._api)
            share_environment(self._api, self._timeline.thread)
            try:
                begin()
                if seconds:
                    timer.start()
                self._follow()
            except (KeyboardInterrupt, SystemExit) as signal:
                self.signal, self._next_poll = signal, 0
                self._stop("A signal stopped the turn.")
                self._follow()
        except BaseException:
            self._stop("The client failed.")
            raise
        finally:
            timer.cancel()
            self._disconnect()

    def _stop(self, reason: str) -> None:
        self.stopped, self._stopping = self.stopped or reason, True
        with contextlib.suppress(OcbbError, RuntimeError):  # the timer may find the client closed
            self._interrupt()

    def _interrupt(self) -> None:
        for session in list(self._timeline.depths):
            self._api.interrupt(session)

    def _follow(self) -> None:
        while not self.lost:
            try:
                if self._step():
                    return
            except UnreachableError:
                self._recover()

    def _step(self) -> bool:
        """Handle the next events or the next poll, and return whether the turn is over."""
        timeline = self._timeline
        assert self._events
        changed: dict[str, bool] = {}  # session -> whether something there may wait for an answer
        for event in self._events.take(min(self._next_poll, self._output.next_poll) - time.monotonic()):
            self._handle_event(event, changed)
        inactive = False
        if time.monotonic() >= self._next_poll:
            inactive = self._poll()
            changed = dict.fromkeys(timeline.depths, True)
            if self._stopping:
                self._interrupt()
        for session in sorted(changed, key=timeline.depths.__getitem__):
            timeline.read(self._api, session)
            if changed[session] and not self._stopping:
                self._responder.answer_pending(self._api, session)
        self._output.poll(self._api)
        if timeline.idle and timeline.background and timeline.idle.outcome != "succeeded" and not self._stopping:
            self._stopping, self._next_poll = True, 0
        if timeline.idle and not timeline.background:
            self._wait_until_released()
            return True
        if inactive:
            sessions = [self._api.session(session) for session in (timeline.thread, *timeline.background)]
            if not timeline.idle or any(session.time.busy > session.time.idle for session in sessions):
                self.lost = "The server stopped before the turn ended."
        return inactive

    def _poll(self) -> bool:
        """Ask what the server is running, and return whether this turn was absent twice in a row."""
        self._find_subagents()
        # This is asked before the record is read, so that a turn which ends in between is not taken for lost.
        inactive = not self._api.active() & self._timeline.depths.keys()
        self._next_poll = time.monotonic() + (_RECHECK_SECONDS if inactive or self._stopping else self._timing.poll)
        was_inactive, self._seen_inactive = self._seen_inactive, inactive
        return inactive and was_inactive

    def _wait_until_released(self) -> None:
        """Wait briefly for the server to finish. It stays busy a moment after the end, and would refuse a next turn."""
        with contextlib.suppress(OcbbError):
            self._api.call("POST", f"/experimental/session/{self._timeline.thread}/wait", seconds=2)

    def _handle_event(self, event: Event, changed: dict[str, bool]) -> None:
        """Show a live event, or note in `changed` that a session's record must be read."""
        data, timeline = event.data.get("form", event.data), self._timeline
        session = data.get("sessionID", "") if isinstance(data, dict) else ""
        if event.type == "session.execution.started":
            self._seen_inactive = False
            if session not in timeline.depths:
                self._find_subagents()
            if self._stopping:
                self._next_poll = 0
        if session not in timeline.depths:
            return
        if event.type in ("session.text.delta", "session.retry.scheduled"):
            # These are not in the record. What came before them is shown first.
            for earlier in sorted(changed, key=timeline.depths.__getitem__):
                timeline.read(self._api, earlier)
                if not changed[earlier]:
                    del changed[earlier]
            if event.type == "session.text.delta":
                timeline.delta(session, f"{data['assistantMessageID']}/{data['ordinal']}", data["delta"])
            else:
                timeline.emit(entries.Retry, session, attempt=data["attempt"], error=data["error"]["message"])
        elif event.type == "session.tool.progress":
            if isinstance(shell := data["metadata"].get("shellID"), str):
                self._output.watch(session, data["assistantMessageID"], data["id"], shell)
        elif event.type in ("permission.asked", "form.created"):
            changed[session] = True
        elif event.type == "session.deleted":
            self._api.session(timeline.thread)
        elif event.type.startswith(_RECORDED):
            changed.setdefault(session, False)

    def _find_subagents(self) -> None:
        depths = self._timeline.depths
        for child in self._api.descendants(self._timeline.thread, self._timeline.since):
            if child.id not in depths and child.parent_id in depths:
                depths[child.id] = depths[child.parent_id] + 1
                share_environment(self._api, child.id)

    def _disconnect(self) -> None:
        if self._events:
            self._events.close()

    def _recover(self) -> None:
        """Reconnect after a dropped connection. If that keeps failing, the turn counts as lost."""
        import tenacity

        self._disconnect()
        self._timeline.emit(entries.Notice, self._timeline.thread, source="client", text="The connection dropped.")
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnreachableError),
            stop=tenacity.stop_after_delay(self._timing.reconnect),
            wait=tenacity.wait_exponential(0.1, max=2),
            reraise=True,
        )
        try:
            attempts(self._reconnect)
        except OcbbError as error:
            self.reachable = False
            self.lost = (
                f"{error} How the turn ended is not known; `ocbb thread show {self._timeline.thread}` will tell."
            )
        self._next_poll = 0

    def _reconnect(self) -> None:
        self._api = self._servers.reconnect()
        self._events = Events(self._api)
        share_environment(self._api, self._timeline.thread)


def share_environment(api: ServerApi, session: str) -> None:
    """Have a session's commands run with the caller's environment, and not that of a shared server.

    The server keeps it in memory only. A server that was named by its address may be anybody's, and gets nothing.
    """
    if api.endpoint.origin != "given":
        variables = {name: value for name, value in invocation.environ().items() if name not in PASSWORDS.values()}
        with settled():
            api.call("PUT", f"/session/{session}/environment", {"variables": variables})
