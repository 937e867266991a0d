"""The events that a host reports, and the interface for listening to them.

A host is the coding agent that ocbb runs in. Its adapter, under `ocbb.hosts`, translates the host's own tool names and
argument names into these events, so a listener works unchanged in every host.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ocbb.core.host import Caller, HostApi
from ocbb.process import Cancel

if TYPE_CHECKING:
    from ocbb.core.context import Project

Ending = Literal["finished", "interrupted", "failed"]
ToolKind = Literal[
    "command",  # runs a command line
    "read_file",  # shows the text of a file
    "write_file",  # creates a file, or replaces all of its text
    "edit",  # changes parts of files
    "delegate",  # gives a task to a subagent, whose own calls are reported one by one
    "todos",  # replaces the agent's todo list
    "read_only",  # any other tool that is known to change no file
    "other",  # a tool that may do anything, such as one from a plugin or an MCP server
]
WRITING_KINDS: tuple[ToolKind, ...] = ("command", "write_file", "edit", "other")


class ToolCall(NamedTuple):
    """One call of a tool by an agent."""

    caller: Caller
    id: str
    kind: ToolKind
    # The name and the arguments are in the host's own terms. A listener may show them and compare them, and no more.
    tool: str
    arguments: Mapping[str, Any]
    step: str = ""  # the same for all calls in one answer of the model
    command: str | None = None  # the command line, if the kind is `command`
    directory: str = ""  # where the command runs: absolute, or relative to the workspace
    background: bool = False  # whether the call returns while the command still runs
    paths: tuple[str, ...] = ()  # the files that a host's own file tool names: absolute, or relative to the workspace
    delegate: str | None = None  # the subagent's name, if the kind is `delegate`
    open_todos: tuple[str, ...] = ()  # the items that are not done yet, if the kind is `todos`

    @property
    def may_write(self) -> bool:
        """Whether the call itself can change files."""
        return self.kind in WRITING_KINDS


class ToolOutcome(NamedTuple):
    """How a tool call ended."""

    text: str  # the output, or the error
    failed: bool = False  # the call itself failed or was refused; a command that exits non-zero has not failed
    exit_code: int | None = None  # a command's; None if it timed out, still runs, or the host does not tell
    child: str | None = None  # the session of the subagent that did a delegated task
    has_diagnostics: bool = False  # the tool has already reported any errors that its change brought in
    saved_output: str | None = None  # the file that holds the whole output, if the host has cut it


class Verdict(NamedTuple):
    """A listener's answer when an agent is about to stop."""

    resume: str | None = None  # a message that sends the agent back to work
    notice: str | None = None  # a message for the user
    commit: Callable[[], object] | None = None  # called once the stop has proved real and this verdict stands
    fails: bool = False  # the turn ends as a failure, so that an unattended run exits with an error


class Listener:
    """Reacts to a host's events. A subclass overrides the methods that it needs.

    The methods run on several threads at once, and the host waits for all of them except `idle` and `deleted`.
    An exception is shown to the user, and the turn then ends as not verified. The other listeners are still asked.
    """

    def __init__(self, project: "Project", host: HostApi) -> None:
        self.project = project
        self.host = host

    def user_message(self, caller: Caller, text: str) -> None:
        """A request from the user, or from a parent to its subagent, has arrived. The model has not seen it yet.

        An adapter must not report the message with which a verdict sent the agent back.
        """

    def before_tool(self, call: ToolCall) -> str | None:
        """Return a reason to refuse the call, or None to let it run."""
        return None

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        """Return text to add to the output that the model is shown."""
        return None

    def command_environment(self, call: ToolCall) -> Mapping[str, str] | None:
        """Return environment variables for the command that is about to run. Not every host asks for them."""
        return None

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> Verdict | None:
        """Judge an agent that has said `text` and is about to stop.

        Some hosts cannot tell an agent's last words from words before a tool call. If a call follows, they set
        `cancel` and drop the verdict. So change state in the verdict's `commit`, and not here.
        """
        return None

    def idle(self, caller: Caller, ending: Ending) -> None:
        """The session's turn has ended."""

    def deleted(self, session: str) -> None:
        """The user has deleted the session."""

    def instructions(self, caller: Caller) -> str | None:
        """Return text for the system prompt. This runs before every model request, so it must be quick."""
        return None

    def compacting(self, caller: Caller) -> str | None:
        """Return text that tells the model what to keep when it summarises the session."""
        return None

    def close(self) -> None:
        """Release what the listener holds, because no more events will come."""


class ListenerSpec(NamedTuple):
    """A listener that has not been created yet. `create` may import its module, so that loading stays lazy."""

    name: str  # shown to the user if the listener fails
    create: "Callable[[Project, HostApi], Listener]"
    guards_commands: bool = False  # whether a command must be refused when this listener fails to check it
