"""Following one turn to its end, through dropped connections and the death of the server."""

import contextlib
import time
from collections.abc import Callable
from typing import NamedTuple

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.api import PASSWORDS, Api, UnreachableError, settled
from ocbb.hosts.opencode.server.events import Event, Events
from ocbb.hosts.opencode.server.servers import Servers
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.threads import entries
from ocbb.threads.asking import Answers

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
_SECOND_LOOK = 1.0


class Patience(NamedTuple):
    """In seconds: how often the record is read with no event to prompt it, and how long a server may stay away."""

    settle: float = 30
    reconnect: float = 30


class Follower:
    def __init__(self, servers: Servers, timeline: Timeline, answers: Answers, patience: Patience) -> None:
        self._servers, self._timeline, self._answers, self._patience = servers, timeline, answers, patience
        self._api = servers.api
        self._events: Events | None = None
        self._due = time.monotonic() + patience.settle
        self._seen_inactive = False
        self._stopping = False
        self.stopped: str | None = None  # why this client interrupted the turn
        self.lost: str | None = None  # why the turn has no recorded outcome
        self.reachable = True
        self.signal: BaseException | None = None

    def run(self, begin: Callable[[], object], seconds: float | None) -> None:
        """Nothing is left running unwatched: whatever ends the wait early interrupts the turn."""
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
                self.signal, self._due = signal, 0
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
        timeline = self._timeline
        assert self._events
        changed: dict[str, bool] = {}  # session -> whether something there may wait for an answer
        for event in self._events.take(self._due - time.monotonic()):
            self._note(event, changed)
        inactive = False
        if time.monotonic() >= self._due:
            self._meet_subagents()
            # Asked before the record is read, so that a turn which ends in between is not taken for lost.
            inactive = not self._api.active() & timeline.depths.keys()
            self._due = time.monotonic() + (_SECOND_LOOK if inactive or self._stopping else self._patience.settle)
            inactive, self._seen_inactive = inactive and self._seen_inactive, inactive
            changed = dict.fromkeys(timeline.depths, True)
            if self._stopping:
                self._interrupt()
        for session in sorted(changed, key=timeline.depths.__getitem__):
            timeline.read(self._api, session)
            if changed[session] and not self._stopping:
                self._answers.give(self._api, session)
        if timeline.idle and timeline.background and timeline.idle.outcome != "succeeded" and not self._stopping:
            self._stopping, self._due = True, 0
        if timeline.idle and not timeline.background:
            self._let_go()
            return True
        if inactive:
            times = [self._api.session(it).time for it in (timeline.thread, *timeline.background)]
            if not timeline.idle or any(it.busy > it.idle for it in times):
                self.lost = "The server stopped before the turn ended."
        return inactive

    def _let_go(self) -> None:
        """The server may stay busy for a moment after it records the end, and a next turn would be refused."""
        with contextlib.suppress(OcbbError):
            self._api.call("POST", f"/experimental/session/{self._timeline.thread}/wait", seconds=2)

    def _note(self, event: Event, changed: dict[str, bool]) -> None:
        data, timeline = event.data.get("form", event.data), self._timeline
        session = data.get("sessionID", "") if isinstance(data, dict) else ""
        if event.type == "session.execution.started":
            self._seen_inactive = False
            if session not in timeline.depths:
                self._meet_subagents()
            if self._stopping:
                self._due = 0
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
        elif event.type in ("permission.asked", "form.created"):
            changed[session] = True
        elif event.type == "session.deleted":
            self._api.session(timeline.thread)
        elif event.type.startswith(_RECORDED):
            changed.setdefault(session, False)

    def _meet_subagents(self) -> None:
        depths = self._timeline.depths
        for child in self._api.descendants(self._timeline.thread, self._timeline.since):
            if child.id not in depths and child.parent_id in depths:
                depths[child.id] = depths[child.parent_id] + 1
                share_environment(self._api, child.id)

    def _disconnect(self) -> None:
        if self._events:
            self._events.close()

    def _recover(self) -> None:
        import tenacity

        self._disconnect()
        self._timeline.emit(entries.Notice, self._timeline.thread, source="client", text="The connection dropped.")
        attempts = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(UnreachableError),
            stop=tenacity.stop_after_delay(self._patience.reconnect),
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
        self._due = 0

    def _reconnect(self) -> None:
        self._api = self._servers.reconnect()
        self._events = Events(self._api)
        share_environment(self._api, self._timeline.thread)


def share_environment(api: Api, session: str) -> None:
    """Commands run with the caller's PATH and variables, not those that a shared server was started with.

    The server keeps them in memory only. One that was named by its address may be anybody's, and gets none.
    """
    if api.endpoint.origin != "given":
        variables = {name: value for name, value in invocation.environ().items() if name not in PASSWORDS.values()}
        with settled():
            api.call("PUT", f"/session/{session}/environment", {"variables": variables})
