"""Combines ocbb's team with the user's own OpenCode config: which agents exist, and what each may use."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from ocbb import worktree_folder
from ocbb.config.types import NAMESAKES, Config, Fallback, tool_name
from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.core.host import Caller
from ocbb.hosts.opencode import equivalents, inheritance, settings, web_rules
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.models import parameters
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.permissions import deciding, denies, server_prefix, wildcard
from ocbb.hosts.opencode.settings import AgentOverrides, Settings
from ocbb.hosts.opencode.team import capabilities, commands, names, roster, servers

_HOST_PRIMARY_AGENTS = ("build", "plan")


class Workflow:
    """The agents, commands and MCP servers of one project, with their models and permissions."""

    def __init__(self, project: Project, user: Settings) -> None:
        self.user = user
        self.tools_only = project.tools_only
        config = project.config
        self.problems = names.unknown(config, project.workspace.root, user.agents, user.servers)
        self.config = _with_namesakes(config)
        makes_worktrees = config.tool_on("worktree_create")
        self.worktree_folder = worktree_folder.beside(project.workspace.root) if makes_worktrees else None
        team = {} if self.tools_only else roster.team(self.config)
        self.agents = {name: agent for name, agent in team.items() if self._is_ours(agent)}
        wanted = user.default_agent if user.default_agent not in self.config.disabled_agents else None
        leads = (name for name, agent in self.agents.items() if agent.primary and self._can_lead(name))
        self.default_agent = wanted or next(leads, None)
        self.removed = list(self.config.disabled_agents)
        self.built_in_servers = {
            name: server._replace(left_out=server.left_out or self._reason_to_leave_out(name))
            for name, server in servers.built_in(self.config).items()
        }
        self.servers = {
            name: server
            for name, server in self.built_in_servers.items()
            if not server.left_out and name not in user.servers
        }
        self.server_names = [*self.servers, *user.servers]
        offered = [] if self.tools_only else commands.commands(self.config, self.agents)
        self.commands = {command.name: command for command in offered if command.name not in user.commands}

    def _reason_to_leave_out(self, server: str) -> str:
        """Return why a server must stay out of the host's config, if it must.

        The host contacts every configured server as it starts, even one that no agent may use.
        """
        if self.tools_only:
            return "the plugin was installed with --tools-only"
        if server in web_rules.SERVERS and not any(self._reaches(agent, server) for agent in self.working_agents()):
            return "denied to every agent, as by your webfetch, websearch or codesearch rules"
        return ""

    def _reaches(self, agent: str, server: str) -> bool:
        named = any(rule.permission.startswith(server) for rule in self.user.agent(agent).rules)
        has_capability = agent not in self.agents or "web" in self.agents[agent].capabilities or named
        return has_capability and not web_rules.denies_server(self.rules(agent), server)

    def working_agents(self) -> list[str]:
        """Return the agents that can be given an MCP server's tools: ocbb's, the host's and the user's."""
        closed = ("explore", "title", "summary", "compaction")  # the host denies them every tool that it does not know
        others = [name for name in (*_HOST_PRIMARY_AGENTS, "general", *self.user.agents) if name not in closed]
        every = dict.fromkeys([*self.agents, *others])
        return [name for name in every if name not in self.removed and not self.user.agent(name).off]

    def _is_ours(self, agent: roster.AgentDefinition) -> bool:
        """Return whether ocbb defines the agent.

        It does not if the user gave it a prompt, or disabled it or the agent that it replaces.
        """
        own = self.user.agent(agent.name)
        if own.off or own.prompt:
            return False
        if not agent.stands_in_for or agent.name in (*self.user.agents, self.user.default_agent):
            return True
        return self._can_lead("build") if agent.primary else not self.user.agent(agent.stands_in_for).off

    def _can_lead(self, name: str) -> bool:
        own = self.user.agent(name)
        return own.mode != "subagent" and not own.hidden and not own.off

    def definition(self, name: str) -> dict[str, str]:
        if self.agents[name].primary:
            mode = "primary"
        elif name == self.default_agent:
            mode = "all"
        else:
            mode = "subagent"
        return {"description": self.agents[name].description, "mode": mode}

    def model(self, agent: str) -> str | None:
        """Return the model that the agent is meant to have."""
        return self.user.agent(agent).model or self.config.agent(agent).model or self.inherited(agent).model

    def inherited(self, agent: str) -> AgentOverrides:
        """Return what the user set for the host's agent that this one stands in for.

        The agent's own model outranks it.
        """
        source = self.agents[agent].stands_in_for if agent in self.agents else None
        found = self.user.agent(source or "")
        if self.user.agent(agent).model or self.config.agent(agent).model:
            return found._replace(model=None, variant=None)
        return found

    def prompt(self, agent: str) -> str:
        return "\n\n".join(filter(None, [self.agents[agent].prompt, self.inherited(agent).prompt]))

    def rules(self, agent: str) -> list[Rule]:
        """Return the user's rules that bind an agent: the global ones, those that it inherits, and its own."""
        return [*self.user.rules, *self._inherited_rules(agent, "v2"), *self.user.agent(agent).rules]

    def added_rules(self, agent: str, version: str) -> list[Rule]:
        """Return the rules that one of ocbb's agents needs after the global ones. They end with ocbb's own denials."""
        rules = [*self._inherited_rules(agent, version), *self.user.agent(agent).rules]
        if self.allows(agent, "git"):
            rules += equivalents.git_rules([*self.user.rules, *rules])
        return [*rules, *self.denials(agent)]

    def denials(self, agent: str) -> list[Rule]:
        refused = [name for name in ("edit", "bash", "task", "question") if not self.allows(agent, name)]
        refused += [f"{server_prefix(name)}*" for name in self.servers if self._left_to_librarian(agent, name)]
        barred = [Rule("task", name, "deny") for name in self.agents[agent].barred]
        return [*(Rule(name, "*", "deny") for name in refused), *barred]

    def _inherited_rules(self, agent: str, version: str) -> list[Rule]:
        """Return the rules that an agent inherits: all of `build`'s for a primary one, and only restrictions for a
        subagent.
        """
        if not (ours := self.agents.get(agent)):
            return []
        if ours.primary:
            return list(self.user.agent("build").rules)
        base = [*inheritance.HOST_DEFAULTS[version], *self.user.rules]
        rules: list[Rule] = []
        for source in dict.fromkeys(["build", ours.counterpart, ours.stands_in_for]):
            if source and source != agent:
                rules += inheritance.restrictions([*base, *rules], self.user.agent(source).rules)
        return rules

    @property
    def main_model(self) -> str:
        """The default agent's, as far as the configs say."""
        return self.model(self.default_agent or "") or self.user.model or ""

    def fixed_models(self) -> dict[str, str]:
        """Return the models to put in the host's config.

        One that may need a fallback is left out, as a missing one would fail.
        """
        models = {name: self.inherited(name).model or "" for name in self.agents}
        models |= {
            name: own.model for name, own in self.config.agents.items() if own.model and name not in self.removed
        }
        known = {*self.agents, *self.user.agents, *_HOST_PRIMARY_AGENTS, "title", "summary", "compaction"}
        return {
            name: model
            for name, model in models.items()
            if "/" in model and name in known and not self.chooses_model_per_request(name)
        }

    def chooses_model_per_request(self, agent: str) -> bool:
        """Return whether the agent's model is chosen at each request, so that it can fall back."""
        mode = self.user.agent(agent).mode or (self.definition(agent)["mode"] if agent in self.agents else None)
        return self.config.model_fallback and agent in self.agents and mode == "subagent"

    def allows(self, agent: str, tool: str) -> bool:
        """Return whether ocbb lets the agent use the tool. The host's permission rules apply as well."""
        if not self.config.tool_on(tool):
            return False
        capability = capabilities.of(tool, self.server_names)
        if capability == "git" and self.config.tools.git:
            return True
        if self._left_to_librarian(agent, capabilities.server_of(tool, self.server_names)):
            return False
        ours = self.agents.get(agent)
        if tool == "code_search" and not self.config.code_search_for_all:
            # Its definition costs tokens on every request, so by default only the agents that live by searching get it.
            is_read_only = not ours.capabilities & capabilities.WRITING if ours else agent == "explore"
            return is_read_only or self.granted(agent, tool)
        if ours and capability in ours.capabilities:
            return True
        if self.granted(agent, tool) or (capability == "edit" and self.granted(agent, "edit")):
            return True
        # Without ocbb's agents, the browser that the user switched on would go to nobody.
        return not ours and capability != "git" and (capability != "browser" or self.tools_only)

    def _left_to_librarian(self, agent: str, server: str | None) -> bool:
        """Return whether a primary agent uses a built-in remote server only through `librarian`.

        That keeps the server's definitions off the agent's every request. The agent keeps a server that the user's
        rules for it name, or that it could not reach that way.
        """
        if server not in web_rules.SERVERS or server not in self.servers or "librarian" not in self.agents:
            return False
        if agent not in self.agents or not self.agents[agent].primary:
            return False
        prefix = server_prefix(server)
        named = any(rule.permission.startswith(prefix) for rule in self.user.agent(agent).rules)
        # The rule that denies `context7_*` would also hit a user's server named `context7_admin`.
        clashes = any(server_prefix(name).startswith(prefix) for name in self.user.servers)
        delegates = self.config.tool_on("task") and not denies(self.rules(agent), "task", "librarian")
        return delegates and not named and not clashes and self._reaches("librarian", server)

    def granted(self, agent: str, tool: str) -> bool:
        """Return whether the user's own rules for this agent name the tool, and do not deny it."""
        named = [rule for rule in self.user.agent(agent).rules if rule.permission != "*"]
        return any(
            rule.effect != "deny" and wildcard(tool_name(rule.permission)).fullmatch(tool_name(tool)) for rule in named
        )

    def refusal(self, call: ToolCall) -> str | None:
        """Return why a tool call is refused, or None if ocbb allows it."""
        agent = call.caller.agent
        if not self.config.tool_on(call.tool):
            return f"The user has switched {call.tool} off."
        if not self.allows(agent, call.tool):
            return f"The {agent} agent may not use {call.tool}. Use the tools in your list, or report what is needed."
        if call.delegate and not self.may_delegate(agent, call.delegate):
            return f"The {agent} agent may not delegate to {call.delegate}."
        if call.delegate and call.caller.parent and agent != "manager" and self.user.subagent_depth is None:
            return "A subagent may not delegate, unless the user raises OpenCode's subagent_depth."
        return None

    def may_delegate(self, agent: str, target: str) -> bool:
        """Return whether ocbb lets `agent` delegate to `target`.

        The host's rules apply as well. The host's and the user's agents must not escape their limits through one of
        ocbb's.
        """
        if agent in self.agents:
            return target not in self.agents[agent].barred
        if target not in self.agents:
            return True
        rules = self.rules(agent)
        rule = deciding(rules, "task", target)
        if rule.pattern == target:
            return True
        if agent == "plan" and self.agents[target].capabilities & capabilities.WRITING:
            return False
        counterpart = self.agents[target].counterpart
        effects = (rule.effect, deciding(rules, "task", counterpart).effect)
        return not self.user.agent(counterpart).off and effects[1] in ("allow", effects[0])

    def usable(self, agent: str, tools: Iterable[str], rules: Sequence[Rule]) -> list[str]:
        """Return those of the host's `tools` that neither ocbb nor the host's `rules` for the agent deny."""
        edits = not denies(rules, "edit")
        allowed = [tool for tool in tools if self.allows(agent, tool) and not denies(rules, tool)]
        return [tool for tool in allowed if edits or capabilities.of(tool) != "edit"]

    def resources(self, agent: str, tools: Sequence[str], connected: Iterable[str], peers: Iterable[str]) -> str:
        """Return the block that ends an agent's prompt. It leaves out the tools, which the request lists anyway."""
        if self.tools_only:
            return ""
        delegates = any(capabilities.of(tool) == "delegate" for tool in tools)
        lists = {
            "MCP servers": list(connected),
            "Agents": [peer for peer in peers if delegates and self.may_delegate(agent, peer)],
        }
        lines = [f"{title}: {', '.join(sorted(items)) or 'none'}" for title, items in lists.items()]
        return "\n".join(["<available_resources>", *lines, "</available_resources>"])

    def request(self, caller: Caller, model: Model, entry: Fallback | None) -> tuple[dict[str, Any], float | None]:
        """Return the options and the temperature to set.

        A fallback's `entry` fills only what the agent leaves unset.
        """
        if self.tools_only:
            return {}, None
        user, own = self.user.agent(caller.agent), self.config.agent(caller.agent)
        entry = entry or Fallback(model.name)
        inherited = self.inherited(caller.agent)
        sources = (user, own, inherited, entry)
        temperature = next((source.temperature for source in sources if source.temperature is not None), None)
        effort = own.reasoning_effort or entry.reasoning_effort
        given = user.options if own.reasoning_effort else {**inherited.options, **user.options}
        chosen = parameters.Chosen(caller.variant, effort, temperature, given)
        defaults = self.agents[caller.agent].defaults if caller.agent in self.agents else parameters.Defaults()
        options = parameters.options(model, chosen, defaults)
        return options, parameters.temperature(model, chosen, defaults, options)


def _with_namesakes(config: Config) -> Config:
    """Copy the config's settings for `build` and `plan` to `builder` and `planner`, unless those have their own."""
    if config.team != "full":
        return config
    agents, disabled = dict(config.agents), list(config.disabled_agents)
    for ours, hosts in NAMESAKES.items():
        if hosts in agents:
            agents.setdefault(ours, agents[hosts])
        if hosts in disabled:
            disabled.append(ours)
    return msgspec.structs.replace(config, agents=agents, disabled_agents=tuple(disabled))


def from_files(project: Project) -> tuple[Workflow, list[str]]:
    """Return the workflow by the config files alone, and the mistakes in ocbb's. This works outside a host."""
    workflow = Workflow(project, settings.read(project.workspace.root))
    return workflow, [*project.settings[1], *workflow.problems]


def with_resources(system: Sequence[str | None], prompt: str, block: str) -> Mapping[int, str]:
    """Return the part of the system prompt that holds the agent's own, by its index, with the block put after it."""
    found = ((index, text) for index, text in enumerate(system) if prompt and block and text and prompt in text)
    return next(({index: text.replace(prompt, f"{prompt}\n\n{block}", 1)} for index, text in found), {})
