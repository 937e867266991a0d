"""The session tools."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.tool import Tool
from ocbb.tools.arguments import Arguments, Count


class List(Arguments, frozen=True):
    limit: Count = 0
    offset: Count = 0


class Info(Arguments, frozen=True):
    session_id: str


class Read(Arguments, frozen=True):
    session_id: str
    message: Annotated[str, Meta(description="Show this one in full; offset then counts characters")] = ""
    limit: Count = 0
    offset: Count = 0


class Search(Arguments, frozen=True):
    query: str
    session_id: str = ""
    limit: Count = 0
    offset: Count = 0


_TOOLS = (
    Tool("session_list", "List this project's sessions, newest first.", List, "read", "features.sessions.show:listing"),
    Tool(
        "session_info",
        "A session's agent, model, size, cost and children.",
        Info,
        "read",
        "features.sessions.show:info",
    ),
    Tool("session_read", "Read a session's messages, from the first.", Read, "read", "features.sessions.show:read"),
    Tool(
        "session_search",
        "Find exact text, in any case, in past sessions.",
        Search,
        "read",
        "features.sessions.search:run",
    ),
)
TOOLS = tuple(tool._replace(needs_host=True) for tool in _TOOLS)
