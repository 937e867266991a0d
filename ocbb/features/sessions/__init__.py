"""The sessions feature: listing, reading and searching past sessions through the host."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.feature import Feature
from ocbb.core.tool import Arguments, Count, Tool


class SessionListArguments(Arguments, frozen=True):
    limit: Count = 0
    offset: Count = 0


class SessionInfoArguments(Arguments, frozen=True):
    session_id: str


class SessionReadArguments(Arguments, frozen=True):
    session_id: str
    message: Annotated[str, Meta(description="Show this one in full; offset then counts characters")] = ""
    limit: Count = 0
    offset: Count = 0


class SessionSearchArguments(Arguments, frozen=True):
    query: str
    session_id: str = ""
    limit: Count = 0
    offset: Count = 0


def _session_list(arguments: SessionListArguments, context: Context) -> Result:
    from ocbb.features.sessions.show import listing

    return listing(arguments, context)


def _session_info(arguments: SessionInfoArguments, context: Context) -> Result:
    from ocbb.features.sessions.show import info

    return info(arguments, context)


def _session_read(arguments: SessionReadArguments, context: Context) -> Result:
    from ocbb.features.sessions.show import read

    return read(arguments, context)


def _session_search(arguments: SessionSearchArguments, context: Context) -> Result:
    from ocbb.features.sessions.search import run

    return run(arguments, context)


FEATURE = Feature(
    tools=(
        Tool(
            name="session_list",
            description="List this project's sessions, newest first.",
            arguments=SessionListArguments,
            effect="read",
            run=_session_list,
            needs_host=True,
        ),
        Tool(
            name="session_info",
            description="A session's agent, model, size, cost and children.",
            arguments=SessionInfoArguments,
            effect="read",
            run=_session_info,
            needs_host=True,
        ),
        Tool(
            name="session_read",
            description="Read a session's messages, from the first.",
            arguments=SessionReadArguments,
            effect="read",
            run=_session_read,
            needs_host=True,
        ),
        Tool(
            name="session_search",
            description="Find exact text, in any case, in past sessions.",
            arguments=SessionSearchArguments,
            effect="read",
            run=_session_search,
            needs_host=True,
        ),
    ),
)
