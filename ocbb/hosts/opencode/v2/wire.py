"""v2's records, as far as ocbb reads them, over HTTP or through the plugin. Unknown fields are ignored."""

from typing import Any, TypeVar

import msgspec

from ocbb.errors import OcbbError
from ocbb.threads import asking
from ocbb.threads.entries import Patch as Patch  # v2 sends a file's change in just this form

T = TypeVar("T")


def convert(value: object, kind: type[T]) -> T:
    """Read decoded JSON as a value of type `kind`."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise OcbbError(f"OpenCode sent a reply that this ocbb cannot read ({error}). Update ocbb.") from error


def _wire_name(field: str) -> str:
    """Return a field's name as v2 spells it: `sessionID` for `session_id`."""
    return field.replace("_id", "ID")


class _Wire(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename=_wire_name):
    """The options that all records share."""


class PermissionRule(_Wire, frozen=True):
    """A permission rule. `effect` is "allow", "ask" or "deny", and the last rule that matches wins."""

    action: str
    resource: str
    effect: str


class ModelRef(_Wire, frozen=True):
    """The name of a model, with the variant (a reasoning level) to run it on."""

    provider_id: str
    id: str
    variant: str | None = None

    @property
    def name(self) -> str:
        return f"{self.provider_id}/{self.id}"


class Identified(_Wire, frozen=True):
    """A record of which only the id is read."""

    id: str


class Limit(_Wire, frozen=True):
    """A model's limits, in tokens."""

    context: int = 0


class Capabilities(_Wire, frozen=True):
    """The kinds of input that a model takes, such as "image"."""

    input: list[str] = []


class CatalogModel(ModelRef, frozen=True):
    """A model in the server's catalog."""

    variants: list[Identified] = []
    limit: Limit = Limit()
    capabilities: Capabilities = Capabilities()
    enabled: bool = True


class Agent(_Wire, frozen=True):
    """An agent. `mode` says whether it is a primary agent, a subagent or both."""

    id: str
    mode: str
    hidden: bool = False
    model: ModelRef | None = None
    permissions: list[PermissionRule] = []


class Times(_Wire, frozen=True):
    """When something happened, in milliseconds since 1970 by the server's clock. 0 means not yet."""

    created: float
    updated: float = 0
    busy: float = 0
    idle: float = 0
    streamed: float = 0
    completed: float = 0


class SessionLocation(_Wire, frozen=True):
    """The directory that a session works in."""

    directory: str


class Cache(_Wire, frozen=True):
    """The tokens read from and written to the provider's prompt cache."""

    read: int = 0
    write: int = 0


class Tokens(_Wire, frozen=True):
    """The tokens that a request or a session used."""

    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: Cache = Cache()


class Session(_Wire, frozen=True):
    """A conversation. A subagent's has a parent, and one without a parent is a thread."""

    id: str
    time: Times
    location: SessionLocation
    project_id: str = ""
    parent_id: str | None = None
    cost: float = 0
    tokens: Tokens = Tokens()
    title: str = ""
    agent: str | None = None
    model: ModelRef | None = None
    outcome: str | None = None
    permissions: list[PermissionRule] = []
    metadata: dict[str, Any] = {}


class Failure(_Wire, frozen=True):
    """The error that ended a message or a tool call."""

    message: str


class ToolState(_Wire, frozen=True):
    """A tool call's progress, input and result."""

    status: str
    input: Any = None
    content: list[dict[str, Any]] = []
    metadata: dict[str, Any] = {}
    error: Failure | None = None

    @property
    def text(self) -> str:
        """The text that the call returned."""
        return "\n".join(item["text"] for item in self.content if item.get("type") == "text")


class ReplyPart(_Wire, frozen=True):
    """One piece of a model's reply: text, reasoning or a tool call."""

    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    state: ToolState | None = None


class Attachment(_Wire, frozen=True):
    """A file sent with a prompt."""

    mime: str
    name: str = ""


class StepSnapshot(_Wire, frozen=True):
    """The git trees from before and after one model step, and the files that differ between them."""

    start: str = ""
    end: str = ""
    files: list[str] = []


class ShellOutput(_Wire, frozen=True):
    """What a command that the user ran in the session printed."""

    output: str = ""


class OutputPage(_Wire, frozen=True):
    """A piece of a running command's output. It ends at byte `cursor`, of `size` bytes so far."""

    output: str
    cursor: int
    size: int


class Skill(_Wire, frozen=True):
    """Instructions that an agent can load, or that a prompt can bring along."""

    id: str
    name: str = ""
    description: str = ""
    path: str = ""


class HistoryRecord(_Wire, frozen=True):
    """One record in a session's history. `type` decides which of the other fields are set."""

    id: str
    type: str
    time: Times
    text: str = ""
    description: str = ""
    summary: str = ""
    command: str = ""
    output: ShellOutput | None = None
    files: list[Attachment] = []
    skills: list[Skill] = []
    content: list[ReplyPart] = []
    metadata: dict[str, Any] = {}
    agent: str = ""
    model: ModelRef | None = None
    snapshot: StepSnapshot | None = None
    finish: str = ""
    tokens: Tokens | None = None
    cost: float = 0
    status: str = ""
    reason: str = ""
    outcome: str = ""
    error: Failure | None = None


class Payload(_Wire, frozen=True):
    """The text and files of a prompt that waits in the inbox."""

    text: str = ""
    files: list[Attachment] = []


class Input(_Wire, frozen=True):
    """Something in a session's inbox. Once delivered, it is the message with the same id."""

    id: str
    type: str
    time: Times
    payload: Payload = Payload()


class Permission(asking.Permission, frozen=True, kw_only=True):
    """A permission request, read with v2's spelling."""

    session_id: str = msgspec.field(name="sessionID")


class Form(asking.Form, frozen=True, kw_only=True):
    """Questions for the user, read with v2's spelling."""

    session_id: str = msgspec.field(name="sessionID")
