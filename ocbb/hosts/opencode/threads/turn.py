"""Closing a turn: its diff, its usage, and the one verdict that the exit code stands for."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.hosts.opencode.server.api import HttpStatusError, ServerApi, UnreachableError
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.server.servers import ServerConnections
from ocbb.hosts.opencode.threads import history
from ocbb.hosts.opencode.threads.follow import Follower
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

_Ending = tuple[entries.Status, str | None]


class Turn(NamedTuple):
    """The last three entries of a timeline, in one value and uncut. `text` is the agent's last reply."""

    thread: str
    status: entries.Status
    exit_code: int
    text: str
    error: str | None
    unmet: list[str]
    declined: int
    patches: list[wire.Patch] | None
    usage: entries.Usage


def verdict(session: wire.Session) -> dict[str, Any]:
    """Return what the gates left open at the end of the thread's latest turn."""
    return session.metadata.get("ocbb") or {}


def drop_verdict(api: ServerApi, thread: str) -> None:
    """Remove the gates' verdict from a thread, once it no longer describes the latest turn."""
    session = api.session(thread)
    if verdict(session):
        others = {key: value for key, value in session.metadata.items() if key != "ocbb"}
        api.call("PATCH", f"/session/{thread}", {"metadata": others})


def conclude(
    servers: ServerConnections, timeline: Timeline, catalog: Catalog, follower: Follower, declined: int
) -> Turn:
    """Work out how a turn that was followed live ended, and emit its last entries."""
    messages = list(timeline.messages.values())
    ending: _Ending = _recorded(timeline.idle) if timeline.idle and not follower.lost else ("failed", follower.lost)
    prompted = any(message.type == "user" for message in messages)
    failure = next((message.error for message in messages if message.type == "compaction" and message.error), None)
    if ending[0] == "succeeded" and failure and not prompted:  # the server counts a failed `compact` a success
        ending = "failed", failure.message
    if follower.stopped and (ending[0] == "interrupted" or follower.lost or timeline.background):
        ending = "interrupted", follower.stopped
    model = catalog.find(timeline.last_request.model) if timeline.last_request else None

    def ask(api: ServerApi) -> tuple[list[wire.Patch] | None, dict[str, Any]]:
        for text in api.withdraw(timeline.thread):
            timeline.emit(entries.Notice, timeline.thread, source="client", text=f"The agent never got: {text}")
        return _diff(api, timeline.thread, messages), verdict(api.session(timeline.thread)) if prompted else {}

    patches: list[wire.Patch] | None = None
    gates: dict[str, Any] = {}
    try:
        if follower.reachable:
            patches, gates = ask(servers.api)
    except UnreachableError as error:
        if not follower.lost:  # without the gates' verdict, success cannot be claimed
            ending = "failed", f"The turn ended, but its result could not be read. {error}"
    context_limit = model.limit.context if model and model.limit.context else None
    return _close(timeline, ending, patches, gates, context_limit, declined)


def replay(api: ServerApi, thread: str, turns: Sequence[history.Messages], only: int | None) -> list[entries.Entry]:
    """Return the entries of past turns: of all, or of the one numbered `only`."""
    if only is not None:
        history.check(only, turns)
    found: list[entries.Entry] = []
    for number, messages in enumerate(turns, 1):
        if only in (None, number):
            latest = number == len(turns)
            until = math.inf if latest else turns[number][0].time.created
            timeline = Timeline(thread, found.append, messages[0].time.created, until)
            timeline.emit(entries.Recorded, thread, turn=number)
            timeline.add(api, thread, messages)
            if idle := history.ending(messages):
                gates = verdict(api.session(thread)) if latest else {}
                _close(timeline, _recorded(idle), _diff(api, thread, messages), gates, None, 0)
    return found


def _diff(api: ServerApi, thread: str, messages: history.Messages) -> list[wire.Patch] | None:
    """Return the turn's diff, or None if the server refuses, as it does for a turn that moved to another directory."""
    try:
        return history.diff(api, thread, messages)
    except HttpStatusError:
        return None


def _recorded(idle: wire.HistoryRecord) -> _Ending:
    """Return the status and error that the server recorded. An outcome that this ocbb does not know is a failure."""
    if idle.outcome == "succeeded":
        return "succeeded", None
    return "interrupted" if idle.outcome == "interrupted" else "failed", idle.error.message if idle.error else None


def _close(
    timeline: Timeline,
    ending: _Ending,
    patches: list[wire.Patch] | None,
    gates: dict[str, Any],
    context_limit: int | None,
    declined: int,
) -> Turn:
    """Emit a turn's diff, usage and end, and return them as one value."""
    (status, error), thread, unmet = ending, timeline.thread, list(gates.get("unmet", ()))
    if unmet:  # gates end a turn by failing it, and the circuit breaker by interrupting it
        status, error = "unmet", gates.get("notice") or error
    timeline.emit(entries.Diff, thread, patches=patches)
    usage = timeline.usage(context_limit)
    code, text = entries.EXIT_CODES[status], timeline.answer
    timeline.emit(
        entries.End, thread, status=status, exit_code=code, text=text, error=error, unmet=unmet, declined=declined
    )
    return Turn(thread, status, code, text, error, unmet, declined, patches, usage)
