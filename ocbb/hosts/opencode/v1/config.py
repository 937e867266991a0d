"""Adds the team to v1's config. v1 takes these values as they are, with no normalising."""

import functools
from collections.abc import Sequence
from typing import Any

from ocbb import registry
from ocbb.hosts.opencode import settings, web_rules, worktree_rules
from ocbb.hosts.opencode.api import Edit, Fields
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.inheritance import ENV_FILES
from ocbb.hosts.opencode.permissions import server_prefix, wildcard
from ocbb.hosts.opencode.team import bundled, capabilities
from ocbb.hosts.opencode.team.roster import AgentDefinition
from ocbb.hosts.opencode.workflow import Workflow

# v1 runs !`snippets` in a command's arguments once they are in the template, and appends them if it has no placeholder.
# This one matches no argument. The prompt is made in a hook, from the arguments as text.
_NO_ARGUMENTS = "$99999"
# What an agent takes over from the one that it stands in for, beside its model, prompt and rules.
_INHERITED = ("temperature", "top_p", "steps", "options")


def _agents(workflow: Workflow, config: Fields) -> dict[str, Any]:
    """Return the config's table of agents with ocbb's added. What the user has set for an agent wins."""
    agents: dict[str, Any] = dict(config.get("agent") or {})
    for name, model in workflow.fixed_models().items():
        agents[name] = {"model": model} | agents.get(name, {})
    for name, agent in workflow.agents.items():
        given = {key: value for key, value in agents.get(name, {}).items() if value is not None}
        if given.get("prompt") == "":
            del given["prompt"]
        permission = {"permission": _permission(workflow, agent)}
        source = (config.get("agent") or {}).get(agent.stands_in_for) or {}
        inherited = {key: source[key] for key in _INHERITED if key in source}
        if "options" in inherited:
            given["options"] = inherited["options"] | given.get("options", {})
        if variant := workflow.inherited(name).variant:
            inherited |= {"variant": variant, "model": workflow.model(name)}
        agents[name] = workflow.definition(name) | {"prompt": workflow.prompt(name)} | inherited | given | permission
        if (
            workflow.chooses_model_per_request(name) and "variant" not in agents[name]
        ):  # a variant holds only beside its model
            agents[name].pop("model", None)
    for name in workflow.working_agents():
        own = agents.get(name, {})
        if table := _with_web_rules(workflow, own.get("permission") or {}):
            agents[name] = own | {"permission": table}
    for name, rules in worktree_rules.for_agents(workflow, "v1").items():
        own = agents.get(name, {})
        agents[name] = own | {"permission": functools.reduce(_with_rule, rules, own.get("permission") or {})}
    return agents | {name: {"disable": True} for name in workflow.removed}


def edits(workflow: Workflow, config: Fields) -> list[Edit]:
    """Return the edits that add ocbb's agents, servers, commands and skills to the user's config."""
    found: list[Edit] = [(["agent"], _agents(workflow, config))]
    found.append((["default_agent"], workflow.default_agent))
    for name, server in workflow.servers.items():
        entry = server.entry(with_keys=True)
        found.append((["mcp", name], entry))
        # As an inherited field, the key reaches the server, and no listing of the config.
        if "headers" in entry:
            found.append((["mcp", name, "__proto__"], {"headers": entry.pop("headers")}))
    found += [(["mcp", name], None) for name in workflow.config.disabled_mcps]
    for name, command in workflow.commands.items():
        subtask = {"agent": command.agent, "subtask": True} if command.agent else {}
        about = {"description": command.description, "template": f"{command.description}. {_NO_ARGUMENTS}"}
        found.append((["command", name], about | subtask))
    if "manager" in workflow.agents and workflow.user.subagent_depth is None:
        found.append((["subagent_depth"], 2))
    if bundled.skills(workflow.config):
        # The last skill of a name wins, so the user's paths come after ours.
        found.append((["skills", "paths"], [bundled.DIRECTORY, *(config.get("skills") or {}).get("paths", ())]))
    return found


def _permission(workflow: Workflow, agent: AgentDefinition) -> dict[str, object]:
    """Return an agent's permission rules.

    They outrank the user's global ones, so each rule that allows a tool is followed by the user's rules for that tool.
    """
    user, name = workflow.user, agent.name
    # The host starts every agent without questions, and its own explore without the tools that it does not know.
    opened = ["question"] if "question" in agent.capabilities else []
    if name == "explore":
        known = ("skill", *registry.offered(workflow.config, in_host=True))
        opened = [tool for tool in known if workflow.allows(name, tool)]
    rules = []
    for tool in opened:
        said = [rule._replace(permission=tool) for rule in user.rules if wildcard(rule.permission).fullmatch(tool)]
        rules += [Rule(tool, "*", "allow"), *(ENV_FILES if tool == "read" else ()), *said]
    rules += workflow.added_rules(name, "v1")
    for server in workflow.server_names:
        if capabilities.of_server(server) not in agent.capabilities and not _clashes(server, workflow, name):
            # Only the agent's own rules for the server's tools can lift this.
            prefix = server_prefix(server)
            own = [rule for rule in user.agent(name).rules if rule.permission.startswith(prefix.removesuffix("_"))]
            rules += [Rule(f"{prefix}*", "*", "deny"), *own]
    return as_table([*rules, *workflow.denials(name)])


def as_table(rules: Sequence[Rule]) -> dict[str, object]:
    """Return the rules in v1's form, which has one key for each permission.

    The widest keys come first, and each key repeats the rules of those that cover it, so that the order still holds.
    """
    table: dict[str, object] = {}
    for name in sorted(dict.fromkeys(rule.permission for rule in rules), key=_narrowness):
        patterns: dict[str, str] = {}
        for rule in rules:
            if wildcard(rule.permission).fullmatch(name):
                kept = {} if rule.pattern == "*" else patterns
                patterns = {key: effect for key, effect in kept.items() if key != rule.pattern}
                patterns[rule.pattern] = rule.effect
        # For some permissions, such as `question`, v1 accepts no patterns, and could then not show its config.
        table[name] = patterns["*"] if list(patterns) == ["*"] else patterns
    return table


def _narrowness(permission: str) -> tuple[bool, int]:
    return "*" not in permission, len(permission.replace("*", ""))


def _with_web_rules(workflow: Workflow, permission: Fields) -> dict[str, object]:
    """Return an agent's rules, followed by those that make v1 deny or ask about the remote servers' tools."""
    rules = [*workflow.user.rules, *settings.parse({"permission": permission}).rules]
    table = dict(permission)
    for server in (name for name in workflow.servers if name in web_rules.SERVERS):
        for rule in web_rules.tool_rules(rules, server):
            table.pop(rule.permission, None)  # the last key that matches wins
            table[rule.permission] = rule.effect
    return table


def _with_rule(table: Fields, rule: Rule) -> dict[str, object]:
    """Return an agent's rules with one more pattern for a permission."""
    patterns = table.get(rule.permission, {})
    patterns = {"*": patterns} if isinstance(patterns, str) else patterns
    others = {pattern: effect for pattern, effect in patterns.items() if pattern != rule.pattern}  # so it comes last
    return {**table, rule.permission: {**others, rule.pattern: rule.effect}}


def _clashes(server: str, workflow: Workflow, agent: str) -> bool:
    """Whether a rule for the server's tools would hit others that the agent may use, as for a server named `lsp`."""
    # A made-up tool stands for all tools of each other server.
    others = [server_prefix(name) + "x" for name in workflow.server_names if name != server]
    prefix = server_prefix(server)
    return any(tool.startswith(prefix) and workflow.allows(agent, tool) for tool in [*capabilities.known(), *others])
