"""Listening to what happens in the host. The events are the same for OpenCode v1 and v2."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from ocbb.core.context import Project
from ocbb.core.host import Caller, HostApi
from ocbb.process import Cancel

Ending = Literal["finished", "interrupted", "failed"]


class ToolCall(NamedTuple):
    caller: Caller
    id: str
    tool: str  # the host's own name for it
    arguments: Mapping[str, Any]
    step: str = ""  # the same for all calls of one answer of the model

    @property
    def command(self) -> str | None:
        """The command line, if this is the host's shell."""
        return str(self.arguments.get("command", "")) if self.tool in ("bash", "shell") else None

    @property
    def delegate(self) -> str | None:
        """The subagent's name, if this is a delegation."""
        key = {"task": "subagent_type", "subagent": "agent"}.get(self.tool)
        return str(self.arguments.get(key, "")) if key else None


class Outcome(NamedTuple):
    text: str  # the output, or the error
    failed: bool = False  # the call itself failed or was refused; a command that exits non-zero has not failed
    exit_code: int | None = None  # a shell command's; None if it timed out or still runs
    child: str | None = None  # the session of a delegation


class Verdict(NamedTuple):
    """What is to happen at a stop."""

    resume: str | None = None  # sends the agent back to work with these words
    notice: str | None = None  # told to the user
    commit: Callable[[], object] | None = None  # called once the stop has proved real and this verdict stands
    fails: bool = False  # `opencode run` exits 1; v2 ends the turn with the notice as its error


class Listener:
    """Override what you need. Methods run on threads, side by side; the host waits for all but `idle` and `deleted`.

    An exception is shown to the user, and the turn then ends as not verified. The other listeners are still asked.
    """

    def __init__(self, project: Project, host: HostApi) -> None:
        self.project = project
        self.host = host

    def user_message(self, caller: Caller, text: str) -> None:
        """A person's request, or a parent's to its subagent, before the model sees it. Never a continuation."""

    def before_tool(self, call: ToolCall) -> str | None:
        """Return a reason to refuse the call."""
        return None

    def after_tool(self, call: ToolCall, outcome: Outcome) -> str | None:
        """Return words to add to what the model is shown. v1 reports malformed arguments as the tool `invalid`."""
        return None

    def shell_environment(self, call: ToolCall) -> Mapping[str, str] | None:
        """Return variables for the shell that is about to run this call's command."""
        return None

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> Verdict | None:
        """The agent has said `text` and is about to stop. The first verdict that resumes is the only one that does.

        v1 cannot tell last words from words before a tool call, and a verdict on those is dropped unseen.
        `cancel` is then set. So change no state here: do that in the verdict's `commit`.
        """
        return None

    def idle(self, caller: Caller, ending: Ending) -> None:
        """The session has come to rest."""

    def deleted(self, session: str) -> None:
        """The user deleted the session."""

    def instructions(self, caller: Caller) -> str | None:
        """Return words for the system prompt. This runs before every model request, so it must take no time."""
        return None

    def compacting(self, caller: Caller) -> str | None:
        """Return words for the summariser, about what must not be lost."""
        return None

    def close(self) -> None:
        """The worker is ending."""
