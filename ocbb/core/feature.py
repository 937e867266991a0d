"""The declaration of an optional feature: the tools, slash commands and listeners that it adds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ocbb.core.context import Project
from ocbb.core.tool import AnyTool

if TYPE_CHECKING:
    from ocbb.core.events import ListenerSpec


class SlashCommand(NamedTuple):
    """A command that the user types in the host, such as `/review`."""

    name: str
    description: str
    # Builds the prompt from what the user typed after the name. None if that takes the host's own state.
    prompt: Callable[[str, Project], str] | None
    agent: str | None = None  # runs as a subtask of this agent; otherwise the session's own agent answers


class Feature(NamedTuple):
    """What one folder under `ocbb.features` adds. The folder's `__init__.py` declares it as `FEATURE`."""

    tools: tuple[AnyTool, ...]
    commands: tuple[SlashCommand, ...] = ()
    listeners: "tuple[ListenerSpec, ...]" = ()
    is_available: Callable[[], bool] = lambda: True  # false if it cannot work here, as without its API key
