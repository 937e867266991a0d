"""The `session_list`, `session_info` and `session_read` tools."""

import collections
from collections.abc import Sequence

from ocbb import redaction
from ocbb.core.context import Context, Result
from ocbb.core.host import Message, SessionInfo
from ocbb.errors import OcbbError, plural
from ocbb.features import session_history
from ocbb.features.sessions import SessionInfoArguments, SessionListArguments, SessionReadArguments
from ocbb.tools import paging

PER_PAGE = 20
_TEXT = 1500
_CALL = 200
_CALLS = 12
_FULL = paging.MAX_BYTES // 4  # characters that fit a reply, even at four bytes each
_CHILDREN = 20
_PARTIAL = "OpenCode v2 shows a plugin only the last compaction's summary and what follows it"


def listing(arguments: SessionListArguments, context: Context) -> Result:
    end = arguments.offset + min(arguments.limit or paging.longest(context, PER_PAGE), paging.MAX_ROWS)
    found = session_history.sessions(session_history.host_of(context), context.workspace.root, end + 1)
    if not found:
        return Result("This project has no sessions.", {}, found=False)
    total = len(found)
    size = arguments.limit or paging.size(context, PER_PAGE, total - arguments.offset)
    rows = paging.fit(row(session, context) for session in found[arguments.offset : end][:size])
    return paging.page(rows, {}, arguments.offset, len(rows), total, plural(total, "session"), total <= end)


def row(session: SessionInfo, context: Context) -> str:
    notes = " (this session)" if context.caller and context.caller.session == session.id else ""
    notes += f" (child of {session.parent})" if session.parent else ""
    return (
        f"{session.id} {session_history.when(session.updated)} {' '.join(_clip(session.title, _CALL).split())}{notes}"
    )


def info(arguments: SessionInfoArguments, context: Context) -> Result:
    host, session = session_history.host_of(context), session_history.session(context, arguments.session_id)
    messages = host.messages(session.id)
    tools = collections.Counter(use.tool for message in messages for use in message.tools)
    children = [
        other.id for other in session_history.sessions(host, context.workspace.root) if other.parent == session.id
    ]
    facts = {
        "Directory": context.workspace.label(session.directory),
        "Created": session_history.when(session.created),
        "Agent": session.agent or next((message.agent for message in reversed(messages) if message.agent), ""),
        "Model": session.model,
        "Messages": str(len(messages)),
        "Tool calls": ", ".join(f"{tool} {count}" for tool, count in tools.most_common()),
        "Tokens": "{} in, {} out".format(*session.tokens),
        "Cost": f"${session.cost:.4f}",
        "Children": ", ".join(children[:_CHILDREN])
        + (f" and {len(children) - _CHILDREN} more" if children[_CHILDREN:] else ""),
    }
    lines = [row(session, context), *(f"{name}: {value}" for name, value in facts.items() if value)]
    return Result("\n".join(lines), {}, warnings=([_PARTIAL] if session_history.is_partial(host, messages) else []))


def read(arguments: SessionReadArguments, context: Context) -> Result:
    host, session = session_history.host_of(context), session_history.session(context, arguments.session_id)
    messages, guarded = host.messages(session.id), session_history.guard(context, session.directory)
    warnings = [_PARTIAL] if session_history.is_partial(host, messages) else []
    if arguments.message:
        number, message = _find(messages, arguments.message, warnings)
        text = redaction.scrub(
            "\n\n".join([message.text, *(session_history.call_text(guarded(use)) for use in message.tools)])
        )
        text = f"{_heading(message)}, at offset {number} of the session\n{text.strip()}"
        piece = text[arguments.offset : arguments.offset + _FULL]
        return paging.page([piece], {}, arguments.offset, len(piece), len(text), plural(len(text), "character"))
    if not messages:
        return Result("The session has no messages.", {}, found=False)
    size = arguments.limit or paging.size(context, PER_PAGE, len(messages) - arguments.offset)
    chosen = messages[arguments.offset : arguments.offset + size]
    rows = paging.fit(_outline(message._replace(tools=list(map(guarded, message.tools)))) for message in chosen)
    total = len(messages)
    return paging.page(rows, {}, arguments.offset, len(rows), total, plural(total, "message"))._replace(
        warnings=warnings
    )


def _find(messages: Sequence[Message], name: str, causes: list[str]) -> tuple[int, Message]:
    for number, message in enumerate(messages):
        if name in (message.id, session_history.short(message.id)):
            return number, message
    raise OcbbError(
        ". ".join([f"The session has no message {name[:100]!r}", *causes, "Read it with no message to see the ids."])
    )


def _heading(message: Message) -> str:
    return f"## {session_history.short(message.id)} {message.role}, {session_history.when(message.created)}"


def _outline(message: Message) -> str:
    lines = [_heading(message), _clip(message.text, _TEXT)]
    for use in message.tools[:_CALLS]:
        lines.append(
            "> " + " ".join(f"{_clip(session_history.call_line(use), _CALL)} -> {_clip(use.output, _CALL)}".split())
        )
    if len(message.tools) > _CALLS:
        lines.append(f"> and {len(message.tools) - _CALLS} more calls")
    return "\n".join(filter(None, lines))


def _clip(text: str, length: int) -> str:
    """Mask secrets in the text, and shorten it to about `length` characters."""
    # The margin lets a secret that straddles the cut be recognised.
    head = redaction.scrub(text[: length + 4000])
    return (
        head if len(head) <= length and len(text) <= length + 4000 else f"{head[:length]}... [{len(text)} characters]"
    )
