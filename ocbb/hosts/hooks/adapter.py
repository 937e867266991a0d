"""What the three clients' hooks have in common: the events that they send, and the answers that they take."""

import abc
import dataclasses
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ocbb.core.events import ToolCall, ToolKind, ToolOutcome
from ocbb.core.host import Caller

if TYPE_CHECKING:
    from ocbb.hosts.clients.rules import Rules

Fields = Mapping[str, Any]  # a JSON object from the client
EventKind = Literal["start", "prompt", "subagent", "before", "question", "after", "stop"]


@dataclasses.dataclass
class Reply:
    """The answer to one event. Nothing in it can approve a call or change a command, so the client's rules decide."""

    refusal: str = ""  # why the call must not run
    resume: str = ""  # sends the agent back to work
    abort: str = ""  # why the turn has to end now
    diff: str = ""  # what the call would change, for the user who may be asked about it
    for_model: list[str] = dataclasses.field(default_factory=list)
    for_user: list[str] = dataclasses.field(default_factory=list)


class Adapter(abc.ABC):
    """Translates one event of a client, and the answer to it. The defaults are Claude Code's format."""

    name: ClassVar[str]  # the value of --host
    title: ClassVar[str]
    events: ClassVar[Mapping[str, EventKind]]
    kinds: ClassVar[Mapping[str, ToolKind]]  # by the name of a built-in tool; any other tool may write
    own_prefix: ClassVar[re.Pattern[str]]  # starts the names of ocbb's tools
    waiting_tools: ClassVar[tuple[str, ...]] = ()  # these are meant to be repeated, so no listener hears of them
    missing_exit_code: str = ""  # why `outcome` has no exit code for a command that has ended

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.session = self.text("session_id")
        self.tool = self.text("tool_name")
        self.kind = None if self.tool in self.waiting_tools else self.events.get(self.text("hook_event_name"))
        self.arguments = as_object(fields.get("tool_input"))

    def text(self, name: str) -> str:
        """Return a field of the event, or "" if it is missing."""
        return str(self.fields.get(name) or "")

    @property
    def caller(self) -> Caller:
        agent = self.text("agent_type") or self.name
        if subagent := self.text("agent_id"):
            return Caller(self.child(subagent), agent, parent=self.session)
        return Caller(self.session, agent)

    def child(self, subagent: str) -> str:
        """Return the session of a subagent, which the client gives only an id within its parent's."""
        return f"{self.session}/{subagent}"

    @property
    def workspace(self) -> str | None:
        """The directory that the session works in, or None if this event does not tell."""
        return self.text("cwd")

    @property
    def turn(self) -> str:
        """The id of the turn, which a message that joins a running turn shares. It is empty if there is none."""
        return ""

    @property
    def own_tool(self) -> str | None:
        """The tool's name in ocbb, if it is one of ocbb's."""
        prefix = self.own_prefix.match(self.tool)
        return self.tool[prefix.end() :] if prefix else None

    @property
    def read_only_mode(self) -> str | None:
        """What keeps the client's own tools from writing, as the subject of a sentence."""
        return "Plan mode" if self.text("permission_mode") == "plan" else None

    @property
    def is_isolated(self) -> bool:
        """Whether the caller works in a checkout of its own, of which the client tells the MCP server nothing."""
        return False

    @property
    def may_be_asked(self) -> bool:
        """Whether this event is the last chance to show the user something before they approve the call."""
        return self.kind == "question"

    @property
    def is_waiting(self) -> bool:
        """Whether the agent stops only until its subagents have finished."""
        return False

    def rules(self, directory: str) -> "Rules":
        """Return the client's rules about files. Raises OcbbError if they cannot be known."""
        from ocbb.hosts.clients import catalog

        return catalog.rules(self.name, directory)

    def is_from_user(self, sent_back_with: str) -> bool:
        """Whether a prompt is the user's. `sent_back_with` is the message with which a gate last resumed the turn."""
        return True

    @property
    def said(self) -> str:
        """What the agent has said at a stop."""
        return self.text("last_assistant_message")

    def last_words(self, said_before: str) -> str:
        """Return the agent's last message. `said_before` is what `said` was at the turn's previous stop."""
        return self.said

    def call(self) -> ToolCall:
        """Describe the event's tool call, without its step. Its id is empty if the client gives none."""
        kind = self.kinds.get(self.tool, "other")
        call = ToolCall(self.caller, self.text("tool_use_id"), kind, self.tool, self.arguments)
        if kind != "command":
            return call._replace(paths=(str(self.arguments["file_path"]),) if "file_path" in self.arguments else ())
        return call._replace(
            # The description is only a caption. Two calls that differ in nothing else are the same call.
            arguments={name: value for name, value in self.arguments.items() if name != "description"},
            command=str(self.arguments.get("command") or ""),
            directory=self.text("cwd"),
        )

    @abc.abstractmethod
    def outcome(self, *, is_check: Callable[[], bool]) -> ToolOutcome:
        """Describe how the call ended. `is_check` says whether its exit code is worth looking for."""

    @abc.abstractmethod
    def open_todos(self, earlier: Mapping[str, str]) -> dict[str, str]:
        """Return the open items after a call of the todo tool, by id, given those before it."""

    def render(self, reply: Reply) -> dict[str, Any]:
        """Return the answer in the client's format."""
        specific = {}
        if reply.refusal:
            specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
        elif reply.for_model:
            specific = {"additionalContext": "\n\n".join(reply.for_model)}
        answer: dict[str, Any] = {}
        if specific:
            answer["hookSpecificOutput"] = {"hookEventName": self.text("hook_event_name"), **specific}
        if reply.resume:
            answer |= {"decision": "block", "reason": reply.resume}
        if reply.abort:
            answer |= {"continue": False, "stopReason": f"ocbb: {reply.abort}"}
        if texts := [*reply.for_user, *([f"this call makes these changes.\n{reply.diff}"] if reply.diff else [])]:
            answer["systemMessage"] = "\n".join(f"ocbb: {text}" for text in texts)
        return answer


def as_object(value: object) -> Fields:
    """Return a JSON value if it is an object, and an empty one if not."""
    return value if isinstance(value, dict) else {}


def open_items(items: object, text_field: str) -> dict[str, str]:
    """Return the open items of a whole todo list, by their positions."""
    listed = map(as_object, items) if isinstance(items, list) else ()
    return {
        str(position): str(item.get(text_field, ""))
        for position, item in enumerate(listed)
        if item.get("status") in ("pending", "in_progress")
    }
