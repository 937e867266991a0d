"""OpenCode's setup as seen from one directory: scopes, copies of the plugin, config and MCP servers."""

import os
import shlex
from collections.abc import Collection

from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import workflow
from ocbb.hosts.opencode.doctor import config_layers, mcp_servers
from ocbb.hosts.opencode.install import plugin
from ocbb.install.scope import InstallScope


class Installation:
    """What the checks examine, read once. With `online`, they may use the network."""

    def __init__(self, directory: str, *, online: bool = False) -> None:
        self.directory, self.online = os.path.realpath(directory), online
        self.scopes = plugin.scopes(self.directory)
        self.plugins = {path: scope for scope in self.scopes if os.path.isfile(path := plugin.path_in(scope))}
        tools_only = bool(self.plugins) and not plugin.full_copies(self.directory)
        self.workflow, self.problems = workflow.from_files(Project(self.directory, tools_only=tools_only))
        self.settings, self.agents = self.workflow.config, self.workflow.agents
        self.layers = config_layers.layers(self.directory)
        self.servers = mcp_servers.inventory(self.workflow, self.layers)

    def chosen_servers(self, names: Collection[str] = ()) -> list[mcp_servers.ConfiguredServer]:
        """Return the MCP servers of these names, or all.

        An unreadable config is an error, as the list would look complete.
        """
        if problems := [layer.problem for layer in self.layers if layer.problem]:
            raise OcbbError(problems[0])
        known = [server.name for server in self.servers]
        if unknown := [name for name in names if name not in known]:
            raise OcbbError(f"There is no MCP server {unknown[0]!r}. There are: {', '.join(known)}.")
        return [server for server in self.servers if not names or server.name in names]

    def command(self, scope: InstallScope, words: str) -> str:
        """Return an ocbb command that acts on a scope, to be run from this directory."""
        if not scope.project:
            return f"ocbb {words}"
        command = f"ocbb {words} --project"
        return command if scope.root == self.directory else f"(cd {shlex.quote(scope.root)} && {command})"
