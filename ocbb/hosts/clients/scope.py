"""Where a client keeps things, as far as Claude Code, Codex and Gemini CLI agree. Each has a subclass for the rest."""

import abc
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, ClassVar, Self

from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError
from ocbb.install import files, json_slots, slots
from ocbb.install.ledger import Kind
from ocbb.install.scope import InstallScope, Where
from ocbb.install.servers import PLACEHOLDER
from ocbb.install.slots import CONTENT, SKILL_FILE, Fence, File, Slot, fences_in

# ocbb's own item has its server as CONTENT, its hooks as this part, and further parts that allow the reading tools.
HOOKS = "hooks"
SERVER = "ocbb"


class ClientScope(InstallScope):
    """A client's global config, or its files in one project."""

    name: ClassVar[str]  # the value of --host
    user_keys: ClassVar[tuple[str, ...]] = ()  # what the user or the client may set in any server's entry
    reserved_names = {"mcp": (SERVER,)}  # noqa: RUF012

    @classmethod
    def of(cls, where: Where) -> Self:
        scope = super().of(where)
        if scope.project and os.path.realpath(scope.config) == os.path.realpath(cls.global_root()):
            raise OcbbError(f"{scope.config} is {cls.host}'s global config. Leave out --project.")
        return scope

    @property
    def config(self) -> str:
        return os.path.join(self.root, f".{self.name}") if self.project else self.root

    @property
    def settings_file(self) -> str:
        return os.path.join(self.config, "settings.json")

    @property
    def servers_file(self) -> str:
        return self.settings_file

    @property
    def hooks_file(self) -> str:
        return self.settings_file

    @property
    def hooks(self) -> json_slots.HookGroups:
        """The slot of ocbb's own hooks."""
        command = re.compile(rf"\bocbb\b.* hook --host {self.name}\b")
        return json_slots.HookGroups(self, self.hooks_file, lambda group: bool(command.search(json.dumps(group))))

    @abc.abstractmethod
    def instruction_files(self) -> list[str]:
        """List the files that the client reads instructions from, the best first. The last is made if none exists."""

    @abc.abstractmethod
    def server_entry(self, server: Mapping[str, Any]) -> dict[str, Any]:
        """Translate a server from the form that `ocbb.install.servers` gives it."""

    @abc.abstractmethod
    def own_server_settings(self) -> dict[str, Any]:
        """Return what ocbb's own entry needs beside its command."""

    @abc.abstractmethod
    def advice(self, *, has_hooks: bool) -> Iterator[str]:
        """Tell the user, after an install, what is left for them to approve."""

    @abc.abstractmethod
    def obstacles(self, directory: str, *, has_hooks: bool) -> Iterator[Finding]:
        """Report the settings that keep a client in this directory from using what was installed."""

    def reading_permissions(self, tools: Collection[str]) -> dict[str, bytes]:
        """Return the parts that let these tools, which only read, run unasked as the client's own do."""
        return {}

    def permission_slot(self, part: str) -> Slot | None:
        """Return the slot of one of those parts."""
        return None

    def server_slot(self, name: str) -> Slot:
        return json_slots.Server(self, self.servers_file, name, self.user_keys)

    def server_names(self) -> Collection[str]:
        servers = json_slots.document(files.read(self.servers_file), self.servers_file).get([json_slots.Server.KEY])
        return servers if isinstance(servers, dict) else ()

    def locate(self, kind: Kind, name: str, part: str) -> Slot:
        if kind == "skill":
            return File(os.path.join(self.skills, name, *part.split("/")))
        if kind == "instructions":
            return Fence(self.present(kind).get(name) or self._instruction_file(), name)
        if kind == "mcp":
            return self.server_slot(name)
        if kind == "hook":
            raise OcbbError(f"ocbb adds hooks of your own only to OpenCode. {self.host} has them in {self.hooks_file}.")
        if part in (CONTENT, slots.SKILL_FILE):  # a listing asks for the latter, whatever the kind
            return self.server_slot(SERVER)
        if slot := self.hooks if part == HOOKS else self.permission_slot(part):
            return slot
        raise OcbbError(f"{self.ledger} names a part {part!r} that this ocbb does not know. Upgrade ocbb.")

    def present(self, kind: Kind) -> dict[str, str]:
        if kind == "instructions":
            return {name: path for path in reversed(self.instruction_files()) for name in fences_in(path)}
        if kind == "skill":
            names = os.listdir(self.skills) if os.path.isdir(self.skills) else []
            return {name: path for name in names if os.path.isfile(path := os.path.join(self.skills, name, SKILL_FILE))}
        if kind == "hook":
            return {}
        return {name: self.servers_file for name in self.server_names() if (name == SERVER) == (kind == "plugin")}

    def _instruction_file(self) -> str:
        candidates = self.instruction_files()
        return next(filter(os.path.exists, candidates), candidates[-1])


def with_variables(value: Any, spell: Callable[[str], str]) -> Any:
    """Respell each `{env:NAME}` in a server's settings, given a function from NAME to the client's own spelling."""
    if isinstance(value, Mapping):
        return {key: with_variables(each, spell) for key, each in value.items()}
    if isinstance(value, list):
        return [with_variables(each, spell) for each in value]

    def respelled(found: re.Match[str]) -> str:
        if found[1] == "file":
            raise OcbbError("Only OpenCode fills in {file:PATH}. Put the value in a variable, and write {env:NAME}.")
        return spell(found[2])

    return PLACEHOLDER.sub(respelled, value)


def command_entry(server: Mapping[str, Any]) -> dict[str, Any]:
    """Return a local server's `command`, `args` and `env`, which all three clients name alike."""
    program, *arguments = server["command"]
    return {"command": program, "args": arguments} | ({"env": server["environment"]} if "environment" in server else {})


def json_entry(server: Mapping[str, Any]) -> dict[str, Any]:
    """Return a server's entry for Claude Code or Gemini CLI, which both fill in `${NAME}`."""
    entry = command_entry(server) if server["type"] == "local" else {**server, "type": "http"}
    return dict(with_variables(entry, lambda name: f"${{{name}}}"))


def plain_names(names: Collection[str]) -> list[str]:
    """Keep the names of files that lie in the directory itself, since a repository's settings may supply them."""
    return [name for name in names if re.fullmatch(r"[\w. -]+\.(md|txt)", name, re.IGNORECASE)]
