"""The memory feature: a project's notes and past sessions, in a full-text index."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.context import Context, Project, Result
from ocbb.core.events import Listener, ListenerSpec
from ocbb.core.feature import Feature, SlashCommand
from ocbb.core.host import HostApi
from ocbb.core.tool import Arguments, Tool


class MemorySearchArguments(Arguments, frozen=True):
    query: Annotated[str, Meta(description="Plain words")]
    scope: Literal["all", "project", "global", "sessions"] = "all"
    type: Literal["all", "memory", "note", "checkpoint", "message", "tool"] = "all"
    limit: Annotated[int, Meta(ge=0, le=50)] = 0


def _memory_search(arguments: MemorySearchArguments, context: Context) -> Result:
    from ocbb.features.memory.search import run

    return run(arguments, context)


def _dream(typed: str, project: Project) -> str:
    from ocbb.features.memory.prompts import dream

    return dream(typed, project)


def _distill(typed: str, project: Project) -> str:
    from ocbb.features.memory.prompts import distill

    return distill(typed, project)


def _listener(project: Project, host: HostApi) -> Listener:
    from ocbb.features.memory.listener import MemoryListener

    return MemoryListener(project, host)


FEATURE = Feature(
    tools=(
        Tool(
            name="memory_search",
            description="Search MEMORY.md, notes in .opencode/memory/ and this project's past sessions, best "
            "match first.",
            arguments=MemorySearchArguments,
            effect="read",
            run=_memory_search,
            positional=("query",),
            examples=("'why sqlite'", "'flaky login test' --scope sessions --type tool"),
        ),
    ),
    commands=(
        SlashCommand("dream", "Fold lasting facts from past sessions into MEMORY.md", _dream),
        SlashCommand("distill", "Turn repeated workflows into skills", _distill),
    ),
    listeners=(ListenerSpec("memory", _listener),),
)
