"""What a tool is."""

import importlib
import re
from typing import Any, Literal, NamedTuple

import msgspec

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.core.normalize import declared_fields, normalize
from ocbb.errors import OcbbError
from ocbb.tools import arguments


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[arguments.Arguments]
    effect: Literal["read", "write", "execute", "network"]
    function: str  # `module:name` under ocbb, imported on first use and called with (arguments, context)
    positional: tuple[str, ...] = ()  # the arguments that a shell may give without their names
    examples: tuple[str, ...] = ()  # what follows `ocbb tool NAME`
    needs_host: bool = False  # works only inside OpenCode

    def parse(self, values: object) -> Any:
        """Validate a caller's arguments, and return them as this tool's struct."""
        try:
            return msgspec.convert(normalize(values, self.arguments), self.arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
            known = ", ".join(map(wording.argument, declared_fields(self.arguments)))
            cause = re.sub(r"(?<=`)\$\.(\w+)|(?<=required field `)(\w+)", _as_typed, str(error))
            raise OcbbError(f"Invalid arguments for {self.name}: {cause}. It takes: {known}.") from error

    def call(self, values: object, context: Context) -> Result:
        module, name = self.function.split(":")
        result: Result = getattr(importlib.import_module(f"ocbb.{module}"), name)(self.parse(values), context)
        return result


def _as_typed(found: re.Match[str]) -> str:
    """The name of a field in a validation error, as the caller types it."""
    return wording.either(found[0], shell=wording.argument(found[1] or found[2]))


class Command(NamedTuple):
    """A slash command in the host."""

    name: str
    description: str
    # `module:name` under ocbb, called with (what the user typed after the name, project). It returns the prompt.
    function: str
    agent: str | None = None  # runs as a subtask of this agent; otherwise the session's own agent answers
