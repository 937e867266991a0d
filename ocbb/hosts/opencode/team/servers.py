"""The built-in MCP servers."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ocbb import dirs, invocation, process
from ocbb.config import Config
from ocbb.config.check import expand

NAMES = ("websearch", "context7", "grep_app", "sequential-thinking")
THINKING_PACKAGE = "@modelcontextprotocol/server-sequential-thinking@2026.8.31"


class BuiltInServer(NamedTuple):
    """A built-in MCP server. A key stands in `headers` only as a placeholder, `{env:NAME}`."""

    url: str = ""
    headers: Mapping[str, str] = {}
    command: tuple[str, ...] = ()
    left_out: str = ""  # why the server is not used; empty if it is

    def entry(self, *, with_keys: bool = False) -> dict[str, Any]:
        """Return the server's entry for OpenCode's config. `with_keys` fills in the keys from the environment."""
        if self.command:
            return {"type": "local", "command": list(self.command)}
        headers = {name: expand(value).strip() if with_keys else value for name, value in self.headers.items()}
        return {"type": "remote", "url": self.url, "oauth": False} | ({"headers": headers} if headers else {})


def built_in(config: Config) -> dict[str, BuiltInServer]:
    """Return every server of the configured team, including those that are left out."""
    endpoints = config.endpoints
    servers = {
        "websearch": _websearch(config),
        "context7": BuiltInServer(endpoints.context7 or "https://mcp.context7.com/mcp", _bearer("CONTEXT7_API_KEY")),
        "grep_app": BuiltInServer(endpoints.grep_app or "https://mcp.grep.app"),
    }
    if config.team == "full":
        servers["sequential-thinking"] = _thinking()
    for name, server in servers.items():
        if name in config.disabled_mcps:
            servers[name] = server._replace(left_out="in disabled_mcps")
        elif server.url and dirs.offline() and not getattr(endpoints, name):
            servers[name] = server._replace(left_out="OCBB_OFFLINE is set")
    return servers


def _websearch(config: Config) -> BuiltInServer:
    if config.websearch.provider == "tavily":
        headers = _bearer("TAVILY_API_KEY")
        reason = "" if headers else "TAVILY_API_KEY is not set"
        return BuiltInServer(config.endpoints.websearch or "https://mcp.tavily.com/mcp/", headers, left_out=reason)
    url = config.endpoints.websearch or "https://mcp.exa.ai/mcp"
    url += f"{'&' if '?' in url else '?'}tools=web_search_exa"
    return BuiltInServer(url, _bearer("EXA_API_KEY"))


def _thinking() -> BuiltInServer:
    npx = next(process.installed("npx"), None)
    # The prefix keeps a repository's own .npmrc and node_modules from deciding what runs.
    flags = ["--yes", f"--prefix={dirs.private('npx')}"]
    if dirs.offline():
        flags.append("--offline")
    return BuiltInServer(
        command=(npx or "npx", *flags, THINKING_PACKAGE), left_out="" if npx else "npx is not installed"
    )


def _bearer(variable: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {{env:{variable}}}"} if invocation.environ().get(variable, "").strip() else {}
