"""The memory tool, its commands and its listener."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.tool import Command, Tool
from ocbb.tools.arguments import Arguments


class Search(Arguments, frozen=True):
    query: Annotated[str, Meta(description="Plain words")]
    scope: Literal["all", "project", "global", "sessions"] = "all"
    type: Literal["all", "memory", "note", "checkpoint", "message", "tool"] = "all"
    limit: Annotated[int, Meta(ge=0, le=50)] = 0


TOOLS = (
    Tool(
        "memory_search",
        "Search MEMORY.md, notes in .opencode/memory/ and this project's past sessions, best match first.",
        Search,
        "read",
        "features.memory.search:run",
        ("query",),
        ("'why sqlite'", "'flaky login test' --scope sessions --type tool"),
    ),
)
COMMANDS = (
    Command("dream", "Fold lasting facts from past sessions into MEMORY.md", "features.memory.prompts:dream"),
    Command("distill", "Turn repeated workflows into skills", "features.memory.prompts:distill"),
)
LISTENERS = ("features.memory.listener:Remembering",)
