"""This project's sessions, as the session tools and the memory both see them."""

import functools
import json
import os
import time
from collections.abc import Callable, Sequence

from ocbb import git, redaction, secret_files
from ocbb.config.types import tool_name
from ocbb.core.context import Context
from ocbb.core.host import HostApi, Message, SessionInfo, ToolUse
from ocbb.errors import OcbbError

_QUIET = 600


def host_of(context: Context) -> HostApi:
    if not context.host:
        raise OcbbError("Sessions can be read only inside OpenCode. Elsewhere, use memory_search.")
    return context.host


def sessions(host: HostApi, directory: str, count: int | None = None) -> list[SessionInfo]:
    """Return the project's `count` most recently updated sessions, or all of them.

    The hosts' own idea of a project will not do: they put every directory that has no commit into one.
    """
    root_of = functools.cache(git.top)
    limit = count or 5000
    while True:
        listed = host.sessions(limit)
        ours = [session for session in listed if root_of(session.directory) == root_of(directory)]
        if len(listed) < limit or (count and len(ours) >= count):
            return ours[:count]
        limit *= 8


def session(context: Context, name: str) -> SessionInfo:
    unknown = OcbbError(f"This project has no session {name[:100]!r}. session_list shows the ids.")
    if not (name.startswith("ses") and name.replace("-", "_").isidentifier()):
        raise unknown
    found = look_up(host_of(context), name)
    if not found or git.top(found.directory) != git.top(context.workspace.root):
        raise unknown
    return found


def look_up(host: HostApi, name: str) -> SessionInfo | None:
    """Return a session, or None if the host says that it does not exist. Other errors are raised."""
    try:
        return host.session(name)
    except OcbbError as error:
        if "notfound" in str(error).lower().replace(" ", ""):
            return None
        raise


def is_partial(host: HostApi, messages: Sequence[Message]) -> bool:
    """Return whether the host hides earlier messages behind a compaction."""
    if host.capabilities.keeps_compacted_messages:
        return False
    return any(message.role == "summary" and message.text for message in messages)


def is_settled(session: SessionInfo, messages: Sequence[Message]) -> bool:
    """Return whether the messages will stay as they are until `updated` changes. Within a turn they do not."""
    if not messages:
        return True
    last = messages[-1]
    ended = last.role != "user" and last.text and not last.tools
    return time.time() - max(session.updated, last.created) > (_QUIET if ended else 86_400)


def quotes_sessions(use: ToolUse) -> bool:
    return use.tool in ("memory_search", "session_list", "session_info", "session_read", "session_search")


def path_of(use: ToolUse, directory: str) -> str:
    """Return the file that a call named, if any."""
    path = use.arguments.get("filePath") or use.arguments.get("path")
    return os.path.normpath(os.path.join(directory, path)) if isinstance(path, str) and path else ""


def call_line(use: ToolUse) -> str:
    """Format a tool call on one line. Strings are not escaped as JSON, which would hide them from a search."""
    values = {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in use.arguments.items()
    }
    return " ".join(
        [use.tool + (" (failed)" if use.failed else ""), *(f"{key}={value}" for key, value in values.items())]
    )


def call_text(use: ToolUse) -> str:
    return f"{call_line(use)}\n{use.output}"


def guard(context: Context, directory: str) -> Callable[[ToolUse], ToolUse]:
    """Return a function that removes from a past call what the current rules do not let this agent read."""
    withholds = functools.cache(context.access.search)

    def guarded(use: ToolUse) -> ToolUse:
        if (path := path_of(use, directory)) and withholds()(context.workspace.name(path)):
            return use._replace(arguments={"path": path}, output="[withheld by the read rules]")
        return without_secrets(use)

    return guarded


def names_secret_file(use: ToolUse) -> bool:
    keys = ("filePath", "path", "paths", "command", "revision")
    return any(secret_files.named_in(str(use.arguments.get(key, ""))) for key in keys)


def without_secrets(use: ToolUse) -> ToolUse:
    """Take out of a past call what it showed of secret files and of the environment."""
    if names_secret_file(use):
        return use._replace(output="[withheld: the call names a secret file]")
    if tool_name(use.tool) == "bash":
        return use._replace(output=redaction.mask_variables(use.output))
    return use


def short(message: str) -> str:
    """Return the random end of a message's id, which is enough to tell it from the others in its session."""
    return message[-8:]


def when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
