"""The entries of a timeline. Each is one JSON line, whose `type` is its class's name in lower case."""

from typing import Any, Literal, TypeVar

import msgspec

T = TypeVar("T")
FORMAT = 1
LIMIT = 64 << 10

Status = Literal["succeeded", "failed", "interrupted", "unmet"]
EXIT_CODES: dict[Status, int] = {"succeeded": 0, "failed": 1, "unmet": 3, "interrupted": 130}


class Patch(msgspec.Struct, frozen=True, kw_only=True):
    """One file's change, as a unified diff. `patch` is empty for a binary file."""

    file: str
    patch: str = ""
    status: str = "modified"
    additions: int = 0
    deletions: int = 0


class Entry(msgspec.Struct, frozen=True, kw_only=True, tag=str.lower):
    """Something that happened in a turn.

    `thread` is the session that it happened in, and `depth` is how many subagents deep that is.
    """

    thread: str
    depth: int = 0


class Start(Entry, frozen=True):
    """The first entry of a live turn, with what it runs on."""

    directory: str
    agent: str
    model: str
    variant: str | None
    mode: str
    server: str
    format: int = FORMAT


class Recorded(Entry, frozen=True):
    """The first entry of a past turn."""

    turn: int
    format: int = FORMAT


class Prompt(Entry, frozen=True):
    """What the user sent."""

    text: str
    files: list[str]
    skills: list[str] = []


class Delta(Entry, frozen=True):
    """A piece of text as it is written. The `Text` with the same `id` has all of it."""

    id: str
    text: str


class Text(Entry, frozen=True):
    """A finished piece of the agent's reply."""

    id: str
    text: str


class Reasoning(Entry, frozen=True):
    """The model's reasoning, where its provider shows that."""

    text: str


class Call(Entry, frozen=True):
    """The start of a tool call. `subject` is its main argument, such as the command or the path."""

    id: str
    kind: str
    tool: str
    subject: str
    input: Any


class Output(Entry, frozen=True):
    """A piece of what a command prints while it runs. The `Result` with the same `id` follows, with the whole."""

    id: str
    text: str


class Result(Entry, frozen=True):
    """The end of the `Call` with the same `id`. `subagent` is the session that it started, if any."""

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
    """A model request that failed, and is being sent again."""

    attempt: int
    error: str


class Compaction(Entry, frozen=True):
    """A summary that replaced the earlier context, or the failure to write one."""

    reason: str
    error: str | None


class Notice(Entry, frozen=True):
    """A message from neither the user nor the agent. `source` is "ocbb" for the plugin, and "client" for the client."""

    source: str
    text: str


class Diff(Entry, frozen=True):
    """What the turn changed. `patches` is None where the server records no changes, as outside a git repository."""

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
    """The last entry of a turn.

    `unmet` has the gates left open, and `declined` counts requests that nobody answered.
    """

    status: Status
    exit_code: int
    text: str
    error: str | None
    unmet: list[str]
    declined: int


def bounded(value: T) -> T:
    """Return the value with every string in it cut to the limit."""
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
    """Cut the middle out of a long text. A command's verdict is at its end, and its first error often at its start."""
    data = text.encode(errors="replace")
    if len(data) <= LIMIT:
        return data.decode()
    half = LIMIT // 2 - 32
    head, tail = (part.decode(errors="ignore") for part in (data[:half], data[-half:]))
    return f"{head}\n[... {len(data) - len(head.encode()) - len(tail.encode())} bytes left out ...]\n{tail}"
