"""Where Claude Code keeps MCP servers, hooks, instructions and skills."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.hosts.claude import settings
from ocbb.hosts.clients.catalog import HOSTS
from ocbb.hosts.clients.rules import setting, strings
from ocbb.hosts.clients.scope import SERVER, ClientScope, json_entry
from ocbb.install import json_slots
from ocbb.install.slots import Slot

_ALLOW = "allow/"  # the start of the name of each part that allows a tool
_ALL_TOOLS = f"mcp__{SERVER}"


class ClaudeScope(ClientScope):
    name = "claude"
    host = HOSTS[name]
    user_keys = ("timeout",)

    @classmethod
    def global_root(cls) -> str:
        return settings.config_directory()

    @property
    def servers_file(self) -> str:
        return os.path.join(self.root, ".mcp.json") if self.project else settings.state_file()

    def instruction_files(self) -> list[str]:
        if not self.project:
            return [os.path.join(self.root, "CLAUDE.md")]
        # A new CLAUDE.md would hide an AGENTS.md, which Claude Code reads only where there is none.
        names = ["CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/ocbb.md"]
        return [os.path.join(self.root, *name.split("/")) for name in names]

    def server_entry(self, server: Mapping[str, Any]) -> dict[str, Any]:
        return json_entry(server)

    def own_server_settings(self) -> dict[str, Any]:
        return {"alwaysLoad": True}  # the first request waits for the server, and has its schemas

    def reading_permissions(self, tools: Collection[str]) -> dict[str, bytes]:
        return {f"{_ALLOW}{tool}": f"{_ALL_TOOLS}__{tool}".encode() for tool in tools}

    def permission_slot(self, part: str) -> Slot | None:
        if not part.startswith(_ALLOW):
            return None
        rule = f"{_ALL_TOOLS}__{part.removeprefix(_ALLOW)}"
        return json_slots.ListedText(self, self.settings_file, ["permissions", "allow"], rule)

    def advice(self, *, has_hooks: bool) -> Iterator[str]:
        if self.project:
            yield "At its next start here, Claude Code asks whether to trust this folder and its MCP server `ocbb`."
        yield (
            "Claude Code asks before each of ocbb's edits, even when its own are accepted. To allow them, answer "
            f'"don\'t ask again", or pass `--allowedTools {_ALL_TOOLS}`. Your deny rules still hold.'
        )

    def obstacles(self, directory: str, *, has_hooks: bool) -> Iterator[Finding]:
        layers = list(settings.layers(directory))
        switch = next((layer for layer in reversed(layers) if "disableAllHooks" in layer.values), None)
        if has_hooks and switch and switch.values["disableAllHooks"]:
            message = "`disableAllHooks` switches off the guard and the gates."
            yield Finding("fail", message, findings.edit(switch.source))
        for layer in layers:
            is_rejected = self.project and SERVER in strings(layer.values.get("disabledMcpjsonServers"))
            if is_rejected or {_ALL_TOOLS, f"{_ALL_TOOLS}__*"} & {*strings(setting(layer.values, "permissions.deny"))}:
                yield Finding("fail", f"{layer.source} refuses the MCP server ocbb.", findings.edit(layer.source))
