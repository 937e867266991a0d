"""What a server offers in one directory, and the choice of an agent, a model and a reasoning level from it."""

import difflib
import functools
from collections.abc import Iterable, Sequence
from typing import Any

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.models.parameters import LEVELS, nearest_level
from ocbb.hosts.opencode.permissions import wildcard
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.server.events import Events
from ocbb.hosts.opencode.server.programs import UnusableError
from ocbb.hosts.opencode.v2 import wire


class Catalog:
    """The plugins, models, agents, skills and MCP servers that a server has in one directory."""

    def __init__(self, api: ServerApi, directory: str) -> None:
        self._api, self._directory = api, directory

    @functools.cached_property
    def plugins(self) -> list[dict[str, Any]]:
        """The plugins, once they have loaded. Until then, every other listing lacks what they add."""

        def listed() -> list[dict[str, Any]]:
            return self._api.get(list[dict[str, Any]], "/plugin", at=self._directory)

        if not (found := listed()):
            with Events(self._api) as events:
                found = events.until(listed, "its plugins did not load")
        copies = list(filter(_is_ocbb, found))
        if copies and (reason := self._failed_start()):
            for plugin in copies:
                plugin["state"] = {"status": "failed", "error": reason}
        return found

    def _failed_start(self) -> str | None:
        """Return why ocbb's worker did not start. The plugin stays active then, and gives the reason in a command."""
        commands = self._api.get(list[dict[str, Any]], "/command", at=self._directory)
        return next((command["description"] for command in commands if command["name"] == "ocbb-failed"), None)

    @functools.cached_property
    def models(self) -> list[wire.CatalogModel]:
        return [model for model in self._list(list[wire.CatalogModel], "/model") if model.enabled]

    @functools.cached_property
    def agents(self) -> list[wire.Agent]:
        """The agents, of which the first is the default."""
        return list(self._list(list[wire.Agent], "/agent"))

    @functools.cached_property
    def skills(self) -> list[wire.Skill]:
        return sorted(self._list(list[wire.Skill], "/skill"), key=lambda skill: skill.id)

    @property
    def mcp_servers(self) -> list[str]:
        return [server["name"] for server in self._list(list[dict[str, Any]], "/mcp")]

    def _list(self, kind: Any, path: str) -> Any:
        _ = self.plugins
        return self._api.get(kind, path, at=self._directory)

    def has_ocbb(self) -> bool:
        """Whether the plugin is loaded. A broken one is an error, since work would pass with no gates."""
        copies = list(filter(_is_ocbb, self.plugins))
        if copies and all(plugin["state"]["status"] != "active" for plugin in copies):
            reason = str(copies[0]["state"].get("error")).partition("\n")[0]
            raise OcbbError(
                f"OpenCode could not load ocbb's plugin ({reason}), so no gates would apply. Run `ocbb doctor`."
            )
        return bool(copies)

    def require_models(self) -> list[wire.CatalogModel]:
        if not self.models:
            raise UnusableError(
                "no-provider", "OpenCode has no model provider connected.", "Run `opencode2 auth login`."
            )
        return self.models

    def agent(self, name: str | None) -> wire.Agent:
        """Return the primary agent of this name, or the default one."""
        usable = [agent for agent in self.agents if agent.mode != "subagent" and not agent.hidden]
        if found := next((agent for agent in usable if name in (None, agent.id)), None):
            return found
        raise OcbbError(f"There is no primary agent {name!r}. {_choices(name or '', (agent.id for agent in usable))}")

    def skill(self, name: str) -> wire.Skill:
        """Return the skill with this id, or else with this name."""
        found = [skill for skill in self.skills if skill.id == name]
        if found := found or [skill for skill in self.skills if skill.name == name]:
            return found[0]
        raise OcbbError(f"There is no skill {name!r}. {_choices(name, (skill.id for skill in self.skills))}")

    def find(self, model: wire.ModelRef | None) -> wire.CatalogModel | None:
        return next((offered for offered in self.models if model and offered.name == model.name), None)

    def model(self, name: str | None, agent: wire.Agent, allowlist: Sequence[str] | None) -> wire.CatalogModel:
        """Return the named model, else the one that the host would use.

        It must be on the allowlist, if there is one.
        """
        models = self.require_models()
        allowed = [
            model.name
            for model in models
            if allowlist is None or any(wildcard(each).fullmatch(model.name) for each in allowlist)
        ]
        if name is None:
            chosen = (
                self.find(agent.model) or self.find(self._list(wire.ModelRef | None, "/model/default")) or models[0]
            )
        else:
            found = [model for model in models if model.name == name] or [model for model in models if model.id == name]
            if len(found) != 1:
                problem = f"Several providers have {name!r}." if found else f"No connected provider has {name!r}."
                raise OcbbError(f"{problem} {_choices(name, [model.name for model in found] or allowed)}")
            chosen = found[0]
        if chosen.name not in allowed:
            advice = "It matches no connected PROVIDER/MODEL. Correct it; `ocbb config check` names mistakes."
            raise OcbbError(
                f"{chosen.name} is not in threads.models of ocbb's config. "
                + (_choices(chosen.name, allowed) if allowed else advice)
            )
        return chosen


def variant(level: str, offered: Sequence[str]) -> str | None:
    """Return the offered variant nearest to a reasoning level, or None if the model has none near it."""
    if level not in (known := dict.fromkeys([*LEVELS, *offered])):
        raise OcbbError(f"There is no reasoning level {level!r}. {_choices(level, known)}")
    return nearest_level(level, offered)


def _choices(wanted: str, names: Iterable[str]) -> str:
    """Word the list of valid names for an error. Of a long list, only those most like `wanted` are given."""
    names = list(names)
    if len(names) > 12:
        return f"The nearest are: {', '.join(difflib.get_close_matches(wanted, names, 6, 0))}."
    return f"Choose from: {', '.join(names)}." if names else "There is none to choose."


def _is_ocbb(plugin: dict[str, Any]) -> bool:
    return str(plugin.get("id")).startswith("ocbb") or "ocbb." in str(plugin["source"])
