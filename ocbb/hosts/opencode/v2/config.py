"""Describes the team for v2's registries. v2 applies the user's own agents and commands afterwards, field by field."""

from typing import Any

from ocbb.hosts.opencode import worktree_rules
from ocbb.hosts.opencode.api import Fields
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.team import bundled
from ocbb.hosts.opencode.team.servers import NAMES
from ocbb.hosts.opencode.workflow import Workflow

# A plugin's server wins over the user's, so this takes the place of one that is to be removed.
_OFF = {"type": "local", "command": ["false"], "disabled": True}
_ACTIONS = {"bash": "shell", "task": "subagent"}


def reference(model: str) -> dict[str, str]:
    """Return a model's name, `provider/id`, in v2's form."""
    provider, _, name = model.partition("/")
    return {"providerID": provider, "id": name}


def bindings(workflow: Workflow) -> Fields:
    """Return what the plugin applies after v2 has applied the user's config: the last rules of each agent of ours.

    A disabled agent gets None. The user's settings for it would bring it back, without the host's limits on it.
    """
    rules = {name: list(map(_entry, workflow.added_rules(name, "v2"))) for name in workflow.agents}
    for name, added in worktree_rules.for_agents(workflow, "v2").items():
        rules.setdefault(name, []).extend(map(_entry, added))
    return {**rules, **dict.fromkeys(workflow.removed)}


def _entry(rule: Rule) -> dict[str, str]:
    return {"action": _ACTIONS.get(rule.permission, rule.permission), "resource": rule.pattern, "effect": rule.effect}


def definitions(workflow: Workflow) -> Fields:
    """Return the agents, servers, commands and skills for the plugin to register."""
    agents: dict[str, Any] = {}
    for name in workflow.agents:
        fields: dict[str, object] = {**workflow.definition(name), "system": workflow.prompt(name)}
        if steps := workflow.inherited(name).steps:
            fields["steps"] = steps
        agents[name] = {"fields": fields, "rules": list(map(_entry, workflow.denials(name)))}
    for name, model in workflow.fixed_models().items():
        variant = workflow.inherited(name).variant
        chosen = reference(model) | ({"variant": variant} if variant else {})
        agents.setdefault(name, {"fields": {}, "rules": []})["fields"]["model"] = chosen
    servers = {name: server.entry(with_keys=True) | {"codemode": False} for name, server in workflow.servers.items()}
    return {
        # The host's agents of our names go first, with their rules.
        "removed": [*workflow.removed, *workflow.agents],
        "agents": agents,
        "bindings": bindings(workflow),
        "default": workflow.default_agent,
        "servers": servers
        | {name: _OFF for name in workflow.config.disabled_mcps if name in workflow.user.servers or name not in NAMES},
        "commands": [
            {"name": command.name, "description": command.description} for command in workflow.commands.values()
        ],
        "skills": [{"id": skill.name, **skill._asdict()} for skill in bundled.skills(workflow.config)],
    }
