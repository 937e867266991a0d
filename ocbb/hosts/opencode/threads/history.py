"""A thread's turns, and what they changed."""

import itertools
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from ocbb.errors import OcbbError, plural
from ocbb.hosts.opencode.server.api import Api
from ocbb.hosts.opencode.v2 import wire

Messages = list[wire.Message]


def turns(messages: Iterable[wire.Message]) -> list[Messages]:
    """As the server counts: a prompt to an idle thread opens a turn, and all else belongs to the one before."""
    found: list[Messages] = []
    idle = True
    for message in messages:
        if message.type == "user" and idle:
            found.append([])
        idle = message.type == "idle" or (idle and message.type != "user")
        if found:
            found[-1].append(message)
    return found


def check(number: int, all_turns: Sequence[Messages], *, lowest: int = 1) -> None:
    if not lowest <= number <= len(all_turns):
        raise OcbbError(f"There is no turn {number}: the thread has {plural(len(all_turns), 'turn')}, counted from 1.")


def ending(turn: Messages) -> wire.Message | None:
    """The record of how the turn's work ended. That of a later `compact` does not count."""
    last = max((index for index, it in enumerate(turn) if it.type in ("user", "assistant")), default=0)
    return next((it for it in turn[last:] if it.type == "idle"), None)


def tracked(messages: Iterable[wire.Message]) -> bool:
    """Whether the server took snapshots of the files. Without them it reports no changes, whatever changed."""
    return all(it.snapshot and it.snapshot.start for it in messages if it.type == "assistant")


def diff(api: Api, thread: str, messages: Messages) -> list[wire.Patch] | None:
    """What whole turns changed. None if that was not recorded."""
    if not tracked(messages):
        return None
    prompts = [it.id for it in messages if it.type == "user"]
    if not prompts:
        return []
    after = itertools.dropwhile(lambda it: it.type != "idle", turns(messages)[-1])
    if any(it.type == "assistant" for it in after):
        return between(api, thread, [it for it in messages if it.type == "assistant"])
    return _ranged(api, thread, prompts[0], prompts[-1])


def _ranged(api: Api, thread: str, first: str, last: str, context: int = 3) -> list[wire.Patch]:
    query: dict[str, Any] = {"from": first, "to": last, "context": context}
    return api.get(list[wire.Patch], f"/session/{thread}/diff", **query)


def between(api: Api, thread: str, steps: Messages, context: int = 3) -> list[wire.Patch]:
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
        return _ranged(api, f"ses_{name}", f"msg_{name}0", f"msg_{name}0", context)
    finally:
        api.call("DELETE", f"/session/ses_{name}")
