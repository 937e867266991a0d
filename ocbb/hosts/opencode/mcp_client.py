"""Applies the user's OpenCode rules to the MCP server when OpenCode is its client.

OpenCode checks only an MCP tool's name, and does not tell the server which agent calls. So nothing is written, since
the caller may be in plan mode, and a file is shown only if every agent that could be calling may read it unasked.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ocbb import git, invocation
from ocbb.config import parse_jsonc
from ocbb.core.access import Unattended
from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import settings
from ocbb.hosts.opencode.access import HostAccess
from ocbb.hosts.opencode.hosts import HOSTS, Host, Rule
from ocbb.hosts.opencode.permissions import denies, server_prefix, wildcard
from ocbb.workspace import Workspace

CLIENT_NAME = "opencode"
_REMEDY = "Run `ocbb install --tools-only` to use ocbb as a plugin, which asks OpenCode about each file."
_DEFAULTS = (Rule("*", "*", "allow"), Rule("external_directory", "*", "ask"))


def may_offer(tool: AnyTool) -> bool:
    return tool.effect not in ("write", "execute")


class OpenCodeAccess(Unattended):
    """Checks one call against every agent that could be making it. Creating it raises if the tool is denied."""

    def __init__(
        self, workspace: Workspace, more_roots: Sequence[str], client_version: str, tool: AnyTool, arguments: object
    ) -> None:
        super().__init__(workspace, more_roots)
        if not may_offer(tool):
            raise OcbbError(f"As an MCP server of OpenCode, ocbb cannot know whether this agent may write. {_REMEDY}")
        version = "v1" if client_version.startswith("1.") else "v2"
        host = HOSTS[version](workspace.root, git.top(workspace.root))
        self._agents = [_FixedRules(host, name, rules) for name, rules in _callers(workspace.root, tool.name).items()]
        for agent in self._agents:
            agent.use(tool, arguments)

    def reach(self, path: str, *, write: bool) -> None:
        super().reach(path, write=write)
        for agent in self._agents:
            agent.reach(path, write=write)

    def read(self, paths: Sequence[str]) -> None:
        super().read(paths)
        for agent in self._agents:
            agent.read(paths)

    def search(self) -> Callable[[str], bool]:
        return _AnyWithholds((super().search(), *(agent.search() for agent in self._agents)))

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        for agent in self._agents:
            agent.web(permission, subject)


@dataclass(frozen=True)
class _AnyWithholds:
    """Withholds a name if any of its tests does. Unlike a closure, it can be sent to the shared service."""

    tests: tuple[Callable[[str], bool], ...]

    def __call__(self, name: str) -> bool:
        return any(withholds(name) for withholds in self.tests)


class _FixedRules(HostAccess):
    """Answers by one agent's rules in place of the host. With nobody to ask, `ask` refuses as `deny` does."""

    def __init__(self, host: Host, owner: str, rules: Sequence[Rule]) -> None:
        super().__init__(host, lambda method, argument: None)
        self._owner = owner
        self._rules = list(rules)

    def _ask(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> None:
        rules = self._rules_for(permission)
        for resource in patterns:
            effect = next(rule.effect for rule in reversed(rules) if wildcard(rule.pattern).fullmatch(resource))
            if effect != "allow":
                raise OcbbError(f"{self._owner} say `{effect}` to `{permission}` of {resource}. {_REMEDY}")


@invocation.cached
def _callers(directory: str, tool: str) -> dict[str, list[Rule]]:
    """The rules of each agent that could call the tool, by a description. OpenCode also reads them only once."""
    user = settings.read(directory)
    from_environment = parse_jsonc(invocation.environ().get("OPENCODE_PERMISSION", ""), "OPENCODE_PERMISSION")
    shared = [*_DEFAULTS, *user.rules, *settings.parse({"permission": from_environment}).rules]
    callers = {"OpenCode's rules": shared}
    names = [server_prefix(server) + tool for server in user.servers]
    for name, agent in user.agents.items():
        rules = [*shared, *agent.rules]
        is_barred = bool(names) and all(denies(rules, tool_name) for tool_name in names)
        if agent.rules and not agent.off and not is_barred:
            callers[f"OpenCode's rules for the {name} agent, which may be the caller,"] = rules
    return callers
