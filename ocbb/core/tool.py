"""The declaration of a tool, from which its shell command, its MCP listing and its plugin entry are all derived."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Generic, Literal, NamedTuple, TypeVar

import msgspec

from ocbb import invocation, wording
from ocbb.core import sharing
from ocbb.core.context import Context, Result
from ocbb.core.normalize import declared_fields, normalize
from ocbb.errors import OcbbError

Count = Annotated[int, msgspec.Meta(ge=0)]
# Marks a field that holds file content, so that an empty value counts and JSON in it is not decoded.
VERBATIM = msgspec.Meta(extra_json_schema={"verbatim": True})
# Marks a field that is accepted, but left out of the schema that models pay for.
UNADVERTISED = msgspec.Meta(extra_json_schema={"unadvertised": True})

# A field's name in one of msgspec's validation errors.
_FIELD_IN_ERROR = r"""(?x)
    (?<=`) \$\. (?P<invalid>\w+)
    | (?<=required[ ]field[ ]`) (?P<missing>\w+)
"""


class Arguments(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass  # No docstring: the structs that derive from this one are described to models by their fields alone.


A = TypeVar("A", bound=Arguments)


class Tool(NamedTuple, Generic[A]):
    """A tool's name, description and arguments, and the function that runs it.

    The descriptions of the tool and its fields are sent with every model request, so every word costs. Where a field
    takes several types, models are shown the first. Servers load the declarations at their start, so `run` imports
    whatever is slow to load.
    """

    name: str
    description: str
    arguments: type[A]
    effect: Literal["read", "write", "execute", "network"]
    run: Callable[[A, Context], Result]
    positional: tuple[str, ...] = ()  # the arguments that a shell may give without their names
    examples: tuple[str, ...] = ()  # what follows `ocbb tool NAME`
    needs_host: bool = False  # works only inside a host
    fetches_only: bool = False  # a network tool that changes nothing, unlike a browser, which can submit forms
    uses_index: bool = False  # a search, which runs in the shared service if the index is there

    @property
    def is_read_only(self) -> bool:
        return self.effect == "read" or self.fetches_only

    def parse(self, values: object) -> A:
        """Validate a caller's arguments, and return them as this tool's struct."""
        try:
            return msgspec.convert(normalize(values, self.arguments), self.arguments, strict=False)
        except (msgspec.ValidationError, UnicodeError, RecursionError) as error:
            known = ", ".join(map(wording.argument, declared_fields(self.arguments)))
            cause = re.sub(_FIELD_IN_ERROR, _as_typed, str(error))
            raise OcbbError(f"Invalid arguments for {self.name}: {cause}. It takes: {known}.") from error

    def call(self, values: object, context: Context) -> Result:
        """Run the tool with a caller's arguments, which are validated first unless they come from `parse`."""
        with invocation.acting_for(context.invocation or invocation.current()):
            arguments = values if isinstance(values, self.arguments) else self.parse(values)
            if self.uses_index:
                return sharing.run(self.run, arguments, context, "index")
            if context.project.link:
                context.project.link.collect_views()  # an anchor is judged by what this session was shown
            return self.run(arguments, context)


AnyTool = Tool[Any]


def _as_typed(found: re.Match[str]) -> str:
    """Spell the name of a field in a validation error as the caller types it."""
    return wording.either(found[0], shell=wording.argument(found["invalid"] or found["missing"]))
