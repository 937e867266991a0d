"""What tools and listeners may ask of the host, which is the coding agent that ocbb runs in."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from ocbb.core.events import ToolCall, ToolOutcome


class Caller(NamedTuple):
    """The agent that is at work in a session."""

    session: str
    agent: str
    model: str = ""  # `provider/id`
    variant: str | None = None
    parent: str | None = None  # the session that delegated to this one


class SessionInfo(NamedTuple):
    """What the host has stored about a session, apart from its messages."""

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
    tokens: tuple[int, int] = (0, 0)  # input, output


class ToolUse(NamedTuple):
    """A past tool call, as the host's transcript records it."""

    tool: str
    arguments: Mapping[str, Any]
    output: str
    failed: bool


class Message(NamedTuple):
    """One message of a session's transcript."""

    id: str
    role: str  # `user`, `assistant`, `synthetic` (said by the host or a plugin) or `summary` (of a compaction)
    text: str
    created: float
    agent: str = ""
    tools: Sequence[ToolUse] = ()


class HostCapabilities(NamedTuple):
    """The ways in which hosts differ that matter outside their adapters. The defaults describe a host with no gaps."""

    resumes_silent_stops: bool = True  # an unattended run goes on when an agent that stopped with no text is sent back
    always_reports_idle: bool = True  # the `idle` event comes before an unattended run exits
    keeps_compacted_messages: bool = True  # `messages` also returns what came before the last compaction


class HostApi(Protocol):
    """A host, as seen from outside its adapter. A method raises OcbbError if the host fails or refuses."""

    name: str  # the product's name, for messages
    history_id: str  # tells this host's stored sessions from those of other hosts; the memory store records it
    capabilities: HostCapabilities

    @property
    def process_id(self) -> int:
        """The id of the process that runs the agents."""

    def withheld(self, caller: Caller) -> Callable[[str], bool]:
        """Return a function that says, for a file's name, whether the caller may not read it without asking."""

    def session(self, session: str) -> SessionInfo:
        """Look up a session by its id."""

    def root(self, session: str) -> str:
        """Return the session that the user sees: this one, or the one at the top of its chain of delegations."""

    def sessions(self, limit: int) -> list[SessionInfo]:
        """List this project's sessions, those of subagents included, with the most recently updated first."""

    def messages(self, session: str) -> list[Message]:
        """Return a session's messages, oldest first. See also `HostCapabilities.keeps_compacted_messages`."""

    def unreported_calls(self, caller: Caller) -> "list[tuple[ToolCall, ToolOutcome]]":
        """Return the calls in the model's last answer, for use when that answer led to no event at all.

        The list is always empty in a host that reports every call, even one whose arguments it cannot decode.
        """

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        """Open a session, give it a prompt, and return its id without waiting for the answer."""

    def abort(self, session: str, reason: str = "") -> None:
        """Stop the session, and tell the user the reason. This returns at once, so any listener may call it."""

    def notify(self, session: str | None, text: str) -> None:
        """Tell the user something, without a model request. A host may hold it back until the turn ends."""

    def alert(self, session: str, text: str) -> None:
        """Tell the user at once that the running turn cannot be trusted."""

    def record_unverified(self, session: str, reasons: Sequence[str], notice: str = "") -> None:
        """Record why the session's work is not verified, for programs that drive the host. This never fails.

        An empty list of reasons clears the record. A host that has no place for such a record does nothing.
        """
