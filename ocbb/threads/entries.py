"""The entries of a timeline. Each is one JSON line, whose `type` is its class's name in lower case."""

from typing import Any, Literal, TypeVar

import msgspec

from ocbb.hosts.opencode.v2.wire import Patch

T = TypeVar("T")
FORMAT = 1
LIMIT = 64 << 10

Status = Literal["succeeded", "failed", "interrupted", "unmet"]
EXIT_CODES: dict[Status, int] = {"succeeded": 0, "failed": 1, "unmet": 3, "interrupted": 130}


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower):
    """`thread` is the session that it happened in, and `depth` is how many subagents deep that is."""

    thread: str
    depth: int = 0


class Start(Entry, frozen=True):
    directory: str
    agent: str
    model: str
    variant: str | None
    mode: str
    server: str
    format: int = FORMAT


class Recorded(Entry, frozen=True):
    """Opens a past turn, as `Start` opens a live one."""

    turn: int
    format: int = FORMAT


class Prompt(Entry, frozen=True):
    text: str
    files: list[str]


class Delta(Entry, frozen=True):
    """A piece of text as it is written. The `Text` with the same `id` has all of it."""

    id: str
    text: str


class Text(Entry, frozen=True):
    id: str
    text: str


class Reasoning(Entry, frozen=True):
    text: str


class Call(Entry, frozen=True):
    id: str
    kind: str
    tool: str
    subject: str
    input: Any


class Result(Entry, frozen=True):
    id: str
    kind: str
    tool: str
    subject: str
    output: str
    error: str | None
    exit_code: int | None
    patches: list[Patch]
    subagent: str | None


class Asked(Entry, frozen=True):
    """A permission or a question, and what came of it."""

    action: str
    resources: list[str]
    answer: Literal["allowed", "denied", "answered", "declined"]
    by: Literal["user", "mode", "rule", "nobody"]


class Retry(Entry, frozen=True):
    attempt: int
    error: str


class Compaction(Entry, frozen=True):
    reason: str
    error: str | None


class Notice(Entry, frozen=True):
    """`source` is "ocbb" for the plugin's words, such as a gate that sends the agent back, and "client" for ours."""

    source: str
    text: str


class Diff(Entry, frozen=True):
    """`patches` is None where the server records no changes, as outside a git repository."""

    patches: list[Patch] | None


class Usage(Entry, frozen=True):
    """The turn's totals, its subagents' included, and how much of the context its last request filled."""

    input: int
    output: int
    reasoning: int
    cache_read: int
    cache_write: int
    cost: float
    context: int | None
    context_limit: int | None


class End(Entry, frozen=True):
    status: Status
    exit_code: int
    text: str
    error: str | None
    unmet: list[str]
    declined: int


def bounded(value: T) -> T:
    """The value with every string in it cut to the limit."""
    found: Any = value
    if isinstance(value, str):
        found = _cut(value)
    elif isinstance(value, list):
        found = list(map(bounded, value))
    elif isinstance(value, dict):
        found = {_cut(key): bounded(item) for key, item in value.items()}
    elif isinstance(value, msgspec.Struct):
        found = msgspec.structs.replace(value, **bounded(msgspec.structs.asdict(value)))
    result: T = found
    return result


def _cut(text: str) -> str:
    """Both ends are kept: a command's verdict is at its end, and its first error often at its start."""
    data = text.encode(errors="replace")
    if len(data) <= LIMIT:
        return data.decode()
    half = LIMIT // 2 - 32
    head, tail = (part.decode(errors="ignore") for part in (data[:half], data[-half:]))
    return f"{head}\n[... {len(data) - len(head.encode()) - len(tail.encode())} bytes left out ...]\n{tail}"
