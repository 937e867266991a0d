"""A thread's turns, and what they changed."""

import itertools
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from ocbb.errors import OcbbError, plural
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.v2 import wire

Messages = list[wire.HistoryRecord]


def turns(messages: Iterable[wire.HistoryRecord]) -> list[Messages]:
    """Split a thread's messages into turns. As on the server, a prompt to an idle thread opens one."""
    found: list[Messages] = []
    idle = True
    for message in messages:
        if message.type == "user" and idle:
            found.append([])
        if message.type in ("idle", "user"):
            idle = message.type == "idle"
        if found:
            found[-1].append(message)
    return found


def check(number: int, all_turns: Sequence[Messages], *, lowest: int = 1) -> None:
    """Refuse the number of a turn that the thread does not have."""
    if not lowest <= number <= len(all_turns):
        raise OcbbError(f"There is no turn {number}: the thread has {plural(len(all_turns), 'turn')}, counted from 1.")


def ending(turn: Messages) -> wire.HistoryRecord | None:
    """Return the record of how the turn's work ended. That of a later `compact` does not count."""
    last = max((index for index, message in enumerate(turn) if message.type in ("user", "assistant")), default=0)
    return next((message for message in turn[last:] if message.type == "idle"), None)


def tracked(messages: Iterable[wire.HistoryRecord]) -> bool:
    """Tell whether the server took snapshots of the files. Without them it reports no changes, whatever changed."""
    return all(message.snapshot and message.snapshot.start for message in messages if message.type == "assistant")


def diff(api: ServerApi, thread: str, messages: Messages) -> list[wire.Patch] | None:
    """Return what these whole turns changed, or None if that was not recorded."""
    if not tracked(messages):
        return None
    prompts = [message.id for message in messages if message.type == "user"]
    if not prompts:
        return []
    after = itertools.dropwhile(lambda message: message.type != "idle", turns(messages)[-1])
    if any(message.type == "assistant" for message in after):
        return between(api, thread, [message for message in messages if message.type == "assistant"])
    return _server_diff(api, thread, prompts[0], prompts[-1])


def _server_diff(api: ServerApi, thread: str, first: str, last: str, context: int = 3) -> list[wire.Patch]:
    query: dict[str, Any] = {"from": first, "to": last, "context": context}
    return api.get(list[wire.Patch], f"/session/{thread}/diff", **query)


def between(api: ServerApi, thread: str, steps: Messages, context: int = 3) -> list[wire.Patch]:
    """Return what changed from the start of the first of these steps to the end of the last.

    The server compares snapshots only for a turn, and only until it first went idle, which misses what a background
    subagent led to. So it is given a throwaway turn that spans these steps.
    """
    first, last = steps[0], steps[-1]
    assert first.snapshot and last.snapshot
    name, time = secrets.token_hex(13), {"created": first.time.created, "completed": first.time.created}
    span = {"start": first.snapshot.start, "end": last.snapshot.end or last.snapshot.start}
    step: dict[str, Any] = {"agent": first.agent, "model": first.model, "content": [], "snapshot": span}
    messages = [
        {"id": f"msg_{name}0", "type": "user", "time": time, "text": ""},
        {"id": f"msg_{name}1", "type": "assistant", "time": time, **step},
    ]
    info = api.get(dict[str, Any], f"/session/{thread}")
    kept = {key: info[key] for key in ("projectID", "cost", "tokens", "time", "location")}
    # As a child, it shows in no list, and goes with the thread should this process die.
    body = {
        "info": kept | {"id": f"ses_{name}", "parentID": thread},
        "messages": messages,
        "location": info["location"],
    }
    api.call("POST", "/experimental/session/import", body)
    try:
        return _server_diff(api, f"ses_{name}", f"msg_{name}0", f"msg_{name}0", context)
    finally:
        api.call("DELETE", f"/session/ses_{name}")
