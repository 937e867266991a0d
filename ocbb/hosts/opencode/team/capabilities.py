"""Sorting tools into powers, which are what an agent is given or refused."""

import functools
from collections.abc import Iterable

from ocbb import registry
from ocbb.hosts.opencode.permissions import server_prefix

# Whatever ocbb does not know: other plugins' tools, the user's MCP servers, and v2's `execute`, which runs any of them.
OTHER = "other"
WRITING = frozenset({"edit", "shell", "delegate"})
_HOSTS = {
    "read": "read list skill invalid StructuredOutput list_mcp_resources list_mcp_resource_templates read_mcp_resource",
    "edit": "edit write patch apply_patch multiedit",
    "shell": "bash shell",
    "delegate": "task subagent",
    "web": "webfetch websearch codesearch",
    "question": "question",
    "todos": "todowrite todoread",
    "lsp": "lsp",
}
_BY_TOOL = {tool: power for power, tools in _HOSTS.items() for tool in tools.split()}
_BY_SERVER = {"websearch": "web", "context7": "web", "grep_app": "web", "sequential-thinking": "thinking"}


def known() -> list[str]:
    return [*_BY_TOOL, *_ours()]


def of_server(name: str) -> str:
    return _BY_SERVER.get(name, OTHER)


def server_of(tool: str, servers: Iterable[str]) -> str | None:
    """Both hosts name an MCP server's tool `server_tool`."""
    if tool in _BY_TOOL or tool in _ours():
        return None
    return max((name for name in servers if tool.startswith(server_prefix(name))), key=len, default=None)


def of(tool: str, servers: Iterable[str] = ()) -> str:
    return _BY_TOOL.get(tool) or _ours().get(tool) or of_server(server_of(tool, servers) or "")


@functools.cache
def _ours() -> dict[str, str]:
    """A family's tools make up a power of its name, but for those that change something."""
    families = {"read": registry.core_tools()} | {name: registry.feature_tools(name) for name in registry.FEATURES}
    return {
        name: {"write": "edit", "execute": "shell"}.get(tool.effect, family)
        for family, tools in families.items()
        for name, tool in tools.items()
    }
