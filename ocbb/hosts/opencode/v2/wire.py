"""What the v2 server sends, as far as ocbb reads it. Unknown fields and unknown kinds of message are passed over."""

from typing import Any

import msgspec


class _Wire(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename=lambda name: _spelled(name)):
    pass


def _spelled(name: str) -> str:
    return name.replace("_id", "ID")


class Rule(_Wire, frozen=True):
    action: str
    resource: str
    effect: str


class ModelRef(_Wire, frozen=True):
    provider_id: str
    id: str
    variant: str | None = None

    @property
    def name(self) -> str:
        return f"{self.provider_id}/{self.id}"


class Named(_Wire, frozen=True):
    id: str


class Limit(_Wire, frozen=True):
    context: int = 0


class Capabilities(_Wire, frozen=True):
    input: list[str] = []


class Model(ModelRef, frozen=True):
    variants: list[Named] = []
    limit: Limit = Limit()
    capabilities: Capabilities = Capabilities()
    enabled: bool = True


class Agent(_Wire, frozen=True):
    id: str
    mode: str
    hidden: bool = False
    model: ModelRef | None = None
    permissions: list[Rule] = []


class Times(_Wire, frozen=True):
    """Milliseconds since 1970, by the server's clock."""

    created: float
    updated: float = 0
    busy: float = 0
    idle: float = 0
    streamed: float = 0
    completed: float = 0


class Location(_Wire, frozen=True):
    directory: str


class Cache(_Wire, frozen=True):
    read: int = 0
    write: int = 0


class Tokens(_Wire, frozen=True):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: Cache = Cache()


class Session(_Wire, frozen=True):
    id: str
    time: Times
    location: Location
    parent_id: str | None = None
    title: str = ""
    agent: str | None = None
    model: ModelRef | None = None
    outcome: str | None = None
    permissions: list[Rule] = []
    metadata: dict[str, Any] = {}


class Failure(_Wire, frozen=True):
    message: str


class ToolState(_Wire, frozen=True):
    status: str
    input: Any = None
    content: list[dict[str, Any]] = []
    metadata: dict[str, Any] = {}
    error: Failure | None = None


class Part(_Wire, frozen=True):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    state: ToolState | None = None


class Attachment(_Wire, frozen=True):
    mime: str
    name: str = ""


class Snapshot(_Wire, frozen=True):
    start: str = ""
    end: str = ""
    files: list[str] = []


class Message(_Wire, frozen=True):
    id: str
    type: str
    time: Times
    text: str = ""
    description: str = ""
    files: list[Attachment] = []
    content: list[Part] = []
    metadata: dict[str, Any] = {}
    agent: str = ""
    model: ModelRef | None = None
    snapshot: Snapshot | None = None
    finish: str = ""
    tokens: Tokens | None = None
    cost: float = 0
    status: str = ""
    reason: str = ""
    outcome: str = ""
    error: Failure | None = None


class Payload(_Wire, frozen=True):
    text: str = ""
    files: list[Attachment] = []


class Input(_Wire, frozen=True):
    """Something in a session's inbox. Once delivered, it is the message with the same id."""

    id: str
    type: str
    time: Times
    payload: Payload = Payload()


class Patch(_Wire, frozen=True, omit_defaults=False):
    """One file's change. `patch` is empty for a binary file."""

    file: str
    patch: str = ""
    status: str = "modified"
    additions: int = 0
    deletions: int = 0


class Permission(_Wire, frozen=True):
    """A request for leave to act. `save` holds the patterns that an answer of "always" would allow."""

    id: str
    session_id: str
    action: str
    resources: list[str]
    save: list[str] = []
    metadata: dict[str, Any] = {}
    source: dict[str, Any] = {}


class Option(_Wire, frozen=True):
    value: str
    label: str
    description: str = ""


class Field(_Wire, frozen=True):
    key: str
    type: str
    title: str = ""
    description: str = ""
    options: list[Option] = []
    custom: bool = False
    hidden: bool = False
    url: str = ""


class Form(_Wire, frozen=True):
    """Questions for the user."""

    id: str
    session_id: str
    fields: list[Field]
    title: str = ""
