"""The interface through which a program answers an agent's permission requests and questions."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import msgspec


class Permission(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A request for permission to act. `save` holds the patterns that an answer of "always" would allow."""

    id: str
    session_id: str
    action: str
    resources: list[str]
    save: list[str] = []
    metadata: dict[str, Any] = {}
    source: dict[str, Any] = {}


class Option(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One of the answers that a field offers."""

    value: str
    label: str
    description: str = ""


class Field(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One question. With `custom`, the answer need not be one of the options."""

    key: str
    type: str
    title: str = ""
    description: str = ""
    options: list[Option] = []
    custom: bool = False
    hidden: bool = False
    url: str = ""


class Form(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Questions that the agent puts to the user."""

    id: str
    session_id: str
    fields: list[Field]
    title: str = ""


class Decision(NamedTuple):
    """The answer to a permission request."""

    allow: bool
    feedback: str = ""  # what the agent is told with a denial
    always: bool = False  # have the host remember the request's `save` patterns for this project


class Asker(Protocol):
    """Whoever answers for the user during a turn. The turn waits while a method runs."""

    def permission(self, request: Permission) -> Decision:
        """Allow or deny a request."""

    def question(self, form: Form) -> Mapping[str, Any] | None:
        """Return a value for each field's key, or None to decline."""
