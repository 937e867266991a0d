"""The table of clients: how each is recognized, which tools it is offered, and where its adapter is."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from ocbb.hosts.clients.rules import Rules
    from ocbb.hosts.clients.scope import ClientScope


class Client(NamedTuple):
    name: str  # the value of --host, and the name of the client's program
    title: str
    mcp_name: str  # what the client calls itself to an MCP server
    not_advised: tuple[str, ...] = ()  # tools that are offered, but that the model is not told to prefer
    tip: str = ""  # more advice for the model


# Each client lists files itself, and a preview of ast_grep_replace is a search. These would only add their schemas.
LEFT_OUT = ("glob", "ast_grep_search")
_CLAUDE_TIP = (
    " Rename and move at once, with no search first, and send an edit and its test in one step."
    " Replies are exact: confirm no edit by a diff, grep or read."
)
CLIENTS = {
    client.name: client
    for client in (
        # Its model tends to read the diff of each edit, and its calls run in order.
        Client("claude", "Claude Code", "claude-code", (), _CLAUDE_TIP),
        # Its own apply_patch asks no question. Its model calls tools from JavaScript, and would print escaped JSON.
        Client("codex", "Codex", "codex-mcp-client", ("hashline_edit",), " Print a result's content[0].text."),
        Client("gemini", "Gemini CLI", "gemini-cli-mcp-client"),
    )
}
HOSTS = {"opencode": "OpenCode"} | {name: client.title for name, client in CLIENTS.items()}  # the values of --host
_USES = {
    "grep": "grep to search",
    "read": "read for outlines and single definitions",
    "hashline_edit": "hashline_edit to change the ANCHOR|text rows that they show, with no other read",
    "ast_grep_replace": "ast_grep_replace to rename",
}


def by_mcp_name(mcp_name: str | None) -> Client | None:
    return next((client for client in CLIENTS.values() if client.mcp_name == mcp_name), None)


def instructions(tools: Collection[str], client: Client | None) -> str | None:
    """Tell a model when to use the tools. It is one line, because Codex shows only the first."""
    not_advised, tip = (client.not_advised, client.tip) if client else ((), "")
    uses = [use for tool, use in _USES.items() if tool in tools and tool not in not_advised]
    return f"For code, prefer these tools: {'; '.join(uses)}.{tip}" if uses else None


def rules(name: str, directory: str, call_meta: Mapping[str, Any] | None = None, added: Sequence[str] = ()) -> "Rules":
    """Read the rules of a client that was started in a directory.

    `call_meta` is the `_meta` of an MCP call, and `added` are the other directories that the client works in.
    """
    if name == "claude":
        from ocbb.hosts.claude import rules as claude

        return claude.load(directory, added)
    if name == "codex":
        from ocbb.hosts.codex import rules as codex

        return codex.load(directory, call_meta or {})
    from ocbb.hosts.gemini import rules as gemini

    return gemini.load(directory)


def scope_type(name: str) -> "type[ClientScope]":
    """Return the installer's adapter for a client."""
    from ocbb.hosts.claude.scope import ClaudeScope
    from ocbb.hosts.codex.scope import CodexScope
    from ocbb.hosts.gemini.scope import GeminiScope

    types: dict[str, type[ClientScope]] = {"claude": ClaudeScope, "codex": CodexScope, "gemini": GeminiScope}
    return types[name]
