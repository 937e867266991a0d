"""Groups tools into capabilities, such as `read` or `shell`. An agent is given or refused a whole capability."""

import functools
from collections.abc import Iterable

from ocbb import registry
from ocbb.hosts.opencode.permissions import server_prefix

# Whatever ocbb does not know: other plugins' tools, the user's MCP servers, and v2's `execute`, which runs any of them.
OTHER = "other"
WRITING = frozenset({"edit", "shell", "delegate"})
_HOST_TOOLS = {
    "read": "read list skill invalid StructuredOutput list_mcp_resources list_mcp_resource_templates read_mcp_resource",
    "edit": "edit write patch apply_patch multiedit",
    "shell": "bash shell",
    "delegate": "task subagent",
    "web": "webfetch websearch codesearch",
    "question": "question",
    "todos": "todowrite todoread",
    "lsp": "lsp",
}
_BY_TOOL = {tool: capability for capability, tools in _HOST_TOOLS.items() for tool in tools.split()}
_BY_SERVER = {"websearch": "web", "context7": "web", "grep_app": "web", "sequential-thinking": "thinking"}


def known() -> list[str]:
    """Return the names of the host's built-in tools and of ocbb's."""
    return [*_BY_TOOL, *_ocbb_tools()]


def of_server(name: str) -> str:
    """Return the capability that an MCP server's tools belong to."""
    return _BY_SERVER.get(name, OTHER)


def server_of(tool: str, servers: Iterable[str]) -> str | None:
    """Return the MCP server that a tool comes from, if any. Both hosts name such a tool `server_tool`."""
    if tool in _BY_TOOL or tool in _ocbb_tools():
        return None
    return max((name for name in servers if tool.startswith(server_prefix(name))), key=len, default=None)


def of(tool: str, servers: Iterable[str] = ()) -> str:
    """Return the capability that a tool belongs to."""
    return _BY_TOOL.get(tool) or _ocbb_tools().get(tool) or of_server(server_of(tool, servers) or "")


@functools.cache
def _ocbb_tools() -> dict[str, str]:
    """Map each of ocbb's tools to its capability: `edit` or `shell` if it changes things, or else its feature."""
    families = {"read": registry.core_tools()} | {name: registry.feature_tools(name) for name in registry.FEATURES}
    return {
        name: {"write": "edit", "execute": "shell"}.get(tool.effect, family)
        for family, tools in families.items()
        for name, tool in tools.items()
    }
