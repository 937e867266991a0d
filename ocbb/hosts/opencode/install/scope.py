"""Where OpenCode keeps plugins, hooks, instructions, MCP servers and skills."""

import os

from ocbb import dirs
from ocbb.hosts.opencode.install import fallbacks
from ocbb.hosts.opencode.install.slots import ListedRules, McpEntry, config_files
from ocbb.hosts.opencode.settings import MCP_OPTIONS, mcp_entries
from ocbb.install import agent_config, fences
from ocbb.install.ledger import Kind, Ledger
from ocbb.install.scope import Companion, ForeignItem, InstallScope
from ocbb.install.slots import RULES, SKILL_FILE, Fence, File, Slot, fences_in


class OpenCodeScope(InstallScope):
    """`root` holds AGENTS.md and opencode.json, and `config` holds the plugins and skills."""

    host = "OpenCode"
    reserved_names = {"hook": ("ocbb",), "mcp": MCP_OPTIONS}  # noqa: RUF012

    @classmethod
    def global_root(cls) -> str:
        return dirs.opencode_config()

    @property
    def config(self) -> str:
        return os.path.join(self.root, ".opencode") if self.project else self.root

    @property
    def _rules_file(self) -> str:
        return os.path.join(self.root, "AGENTS.md")

    def locate(self, kind: Kind, name: str, part: str) -> Slot:
        if kind == "skill":
            return File(os.path.join(self.skills, name, *part.split("/")))
        if kind == "instructions":
            return Fence(self._rules_file, name)
        if kind == "hook" and part == RULES:
            return Fence(self._rules_file, name, fences.HOOK_RULES)
        if kind == "mcp":
            return self._mcp_entry(name)
        return File(os.path.join(self.config, "plugins", f"{name}.ts"))

    def present(self, kind: Kind) -> dict[str, str]:
        if kind == "mcp":
            documents = reversed(config_files(self).items())
            return {name: path for path, document in documents for name in mcp_entries(document.value)}
        if kind == "instructions":
            return fences_in(self._rules_file)
        folder = self.skills if kind == "skill" else os.path.join(self.config, "plugins")
        names = os.listdir(folder) if os.path.isdir(folder) else []
        if kind == "plugin":
            names = ["ocbb"]
        elif kind == "hook":
            names = [name.removesuffix(".ts") for name in names if name.endswith(".ts") and name != "ocbb.ts"]
        paths = {name: self.locate(kind, name, SKILL_FILE).path for name in names}
        return {name: path for name, path in paths.items() if os.path.isfile(path)}

    def foreign(self, kind: Kind) -> dict[str, ForeignItem]:
        if kind == "mcp":
            return agent_config.recorded(self.root, "mcp")
        if kind == "skill":
            return agent_config.recorded(self.skills, "skills")
        if kind == "instructions":
            return agent_config.instructions(self._rules_file, self.config)
        return agent_config.hooks(self._rules_file, self.present(kind)) if kind == "hook" else {}

    def needed_companion(self, kind: Kind) -> Companion | None:
        """List the rules file that a new AGENTS.md would hide from OpenCode v1."""
        if kind != "instructions" or not (name := fallbacks.in_force(self)):
            return None
        note = f"{name} is listed under `instructions`, so that OpenCode v1 still reads it beside AGENTS.md."
        return Companion(ListedRules(self, name), name.encode(), note)

    def recorded_companion(self, kind: Kind, ledger: Ledger) -> Slot | None:
        return ListedRules(self, ledger.fallback.name) if kind == "instructions" and ledger.fallback else None

    def _mcp_entry(self, name: str) -> McpEntry:
        """Find the config file that has this server. A new one goes in the file that takes precedence."""
        documents = config_files(self)
        for path, document in documents.items():
            if found := mcp_entries(document.value).get(name):
                return McpEntry(self, path, found.key)
        return McpEntry(self, next(iter(documents), os.path.join(self.root, "opencode.json")), ["mcp", name])
