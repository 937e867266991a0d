"""Where Codex keeps MCP servers, hooks, instructions and skills."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ocbb import git, invocation
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError
from ocbb.hosts.clients.catalog import HOSTS
from ocbb.hosts.clients.rules import setting, strings
from ocbb.hosts.clients.scope import SERVER, ClientScope, command_entry, plain_names, with_variables
from ocbb.hosts.codex import config_file
from ocbb.install import files, json_slots
from ocbb.install.slots import Slot

# Codex gives a server only a few of its variables, and those that the entry names.
_VARIABLES = (
    *("OCBB_AGENT_BROWSER", "OCBB_AST_GREP", "OCBB_BINARY_SOURCE", "OCBB_CACHE_DIR", "OCBB_DATA_DIR", "OCBB_LOG_DIR"),
    *("OCBB_OFFLINE", "OCBB_RG", "OCBB_SERVICE", "OCBB_WATCH", "OPENCODE_CONFIG_DIR", "HTTPS_PROXY", "NO_PROXY"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "XDG_STATE_HOME", "CODEX_HOME"),
)
_VARIABLE = re.compile(r"\{env:([^}]+)\}")


class CodexScope(ClientScope):
    name = "codex"
    host = HOSTS[name]
    user_keys = (
        *("default_tools_approval_mode", "tools", "enabled", "enabled_tools", "disabled_tools"),
        *("startup_timeout_sec", "tool_timeout_sec"),
    )

    @classmethod
    def global_root(cls) -> str:
        return invocation.environ().get("CODEX_HOME") or os.path.join(invocation.home(), ".codex")

    @property
    def settings_file(self) -> str:
        return os.path.join(self.config, "config.toml")

    @property
    def hooks_file(self) -> str:
        return os.path.join(self.config, "hooks.json")

    def server_slot(self, name: str) -> Slot:
        return config_file.Server(self.settings_file, name, self.user_keys)

    def server_names(self) -> Collection[str]:
        return list(self._settings().get(config_file.KEY, {}))

    def instruction_files(self) -> list[str]:
        """Codex reads only the first of these that exists."""
        names = ["AGENTS.override.md", "AGENTS.md"]
        if self.project:
            for scope in (self, CodexScope.of(False)):
                names += plain_names(strings(scope._settings().get("project_doc_fallback_filenames")))
        return [os.path.join(self.root, name) for name in (*names, "AGENTS.md")]

    def server_entry(self, server: Mapping[str, Any]) -> dict[str, Any]:
        """Codex fills in no placeholders. It has separate settings for the common uses of a variable."""
        entry = command_entry(server) if server["type"] == "local" else {"url": server["url"]}
        for name, value in entry.pop("env", {}).items():
            if value == f"{{env:{name}}}":
                entry.setdefault("env_vars", []).append(name)
            else:
                entry.setdefault("env", {})[name] = value
        for name, value in server.get("headers", {}).items():
            if variable := _VARIABLE.fullmatch(value):
                entry.setdefault("env_http_headers", {})[name] = variable[1]
            elif name.lower() == "authorization" and (variable := _VARIABLE.fullmatch(value.removeprefix("Bearer "))):
                entry["bearer_token_env_var"] = variable[1]
            else:
                entry.setdefault("http_headers", {})[name] = value
        return dict(with_variables(entry, _refuse_variable))

    def own_server_settings(self) -> dict[str, Any]:
        # Without `required`, the first request may go out before the server is up.
        # Unless they are kept out of the deferred tools, the model is told only the server's name.
        return {"required": True, "omit_tools_from": ["deferred"], "env_vars": list(_VARIABLES)}

    def advice(self, *, has_hooks: bool) -> Iterator[str]:
        if self.project:
            yield "Codex reads a project's settings only once you trust the project. It asks at its next start here."
        if has_hooks:
            yield "Start `codex` and trust ocbb's hooks when it asks. Until then it skips them without a word."
        yield (
            "Codex asks before each of ocbb's edits, and `codex exec` cancels them. To allow them within its sandbox, "
            f'add default_tools_approval_mode = "approve" under [mcp_servers.ocbb] in {self.settings_file}.'
        )

    def obstacles(self, directory: str, *, has_hooks: bool) -> Iterator[Finding]:
        user = CodexScope.of(False)
        settings = user._settings()
        projects = settings.get("projects") or {}
        levels = [setting(projects.get(root, {}), "trust_level") for root in (self.root, git.top(self.root))]
        if self.project and "trusted" not in levels:
            yield Finding("warn", "Codex does not trust this project yet, so it ignores its settings.", "codex")
        if setting(self._settings(), f"{config_file.KEY}.{SERVER}.enabled") is False:
            yield Finding("fail", "The MCP server ocbb has `enabled = false`.", findings.edit(self.settings_file))
        if not has_hooks:
            return
        if setting(settings, "features.hooks") is False:
            yield Finding("fail", "`features.hooks` switches off the hooks.", findings.edit(user.settings_file))
        elif waiting := self._untrusted_events(setting(settings, "hooks.state") or {}):
            message = f"Codex skips the hooks that you have not trusted, or have switched off: {', '.join(waiting)}."
            yield Finding("warn", message, "codex")

    def _untrusted_events(self, state: Mapping[str, Any]) -> list[str]:
        """List the events with a hook of ocbb's for which Codex has no record of trust."""
        positions = self.hooks.positions(json_slots.document(files.read(self.hooks_file), self.hooks_file))

        def is_trusted(event: str, index: int) -> bool:
            label = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
            paths = (self.hooks_file, os.path.realpath(self.hooks_file))
            records = [state.get(f"{path}:{label}:{index}:0", {}) for path in paths]
            return any(record.get("trusted_hash") and record.get("enabled", True) for record in records)

        return [event for event, indexes in positions.items() if not all(is_trusted(event, index) for index in indexes)]

    def _settings(self) -> dict[str, Any]:
        return config_file.values(files.read(self.settings_file), self.settings_file)


def _refuse_variable(name: str) -> str:
    raise OcbbError(
        f"Codex cannot fill in {{env:{name}}} there. It takes a variable under its own name "
        f"(--env {name}={{env:{name}}}), as a whole header, or as a bearer token."
    )
