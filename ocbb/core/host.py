"""What tools and listeners may ask of the OpenCode that they run in. It is the same for v1 and v2.

Each method raises OcbbError if the host fails or refuses.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol


class Caller(NamedTuple):
    """Who is at work in a session."""

    session: str
    agent: str
    model: str = ""  # `provider/id`
    variant: str | None = None
    parent: str | None = None  # the session that delegated to this one


class SessionInfo(NamedTuple):
    id: str
    parent: str | None
    title: str
    agent: str
    model: str
    variant: str | None
    created: float  # seconds since the epoch
    updated: float
    directory: str
    project: str
    cost: float = 0
    tokens: tuple[int, int] = (0, 0)  # in, out


class ToolUse(NamedTuple):
    tool: str
    arguments: Mapping[str, Any]
    output: str
    failed: bool


class Message(NamedTuple):
    id: str
    role: str  # `user`, `assistant`, `synthetic` (said by the host or a plugin) or `summary` (of a compaction)
    text: str
    created: float
    agent: str = ""
    tools: Sequence[ToolUse] = ()


class HostApi(Protocol):
    version: str  # `v1` or `v2`

    def call(self, path: str, argument: object = None) -> Any:
        """The way to anything else: a method of v1's `client` or of v2's plugin context, such as `session.get`."""

    def withheld(self, caller: Caller) -> Callable[[str], bool]:
        """The test for names of files that the caller may not read unasked."""

    def session(self, session: str) -> SessionInfo: ...

    def sessions(self, limit: int) -> list[SessionInfo]:
        """This project's sessions, children included, the most recently updated first."""

    def messages(self, session: str) -> list[Message]:
        """Oldest first. v2 shows a plugin only the last compaction's summary and what follows it."""

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        """Open a session, give it a prompt, and return its id without waiting for the answer."""

    def abort(self, session: str, reason: str = "") -> None:
        """Stop the session, and tell the user the reason. It returns at once, so it can be called from any hook."""

    def notify(self, session: str | None, text: str) -> None:
        """Tell the user. It costs no model request. v2 shows it once the session rests, but not under `run`."""
