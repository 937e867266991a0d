"""Which commands an agent may run, which decides whether ocbb may run a project's code for it."""

from ocbb.core.host import Caller
from ocbb.core.trust import Effect
from ocbb.hosts.opencode.api import PluginApi
from ocbb.hosts.opencode.permissions import deciding, wildcard
from ocbb.hosts.opencode.workflow import Workflow


def command_rule(api: PluginApi, workflow: Workflow, caller: Caller, command: str) -> Effect:
    """Return what the host would do if the agent ran one simple command."""
    shell = _shell_tool(api)
    if not workflow.allows(caller.agent, shell):
        return "deny"
    effect = deciding([api.host.rule(rule) for rule in api.rules(caller)], shell, command).effect
    return "allow" if effect == "allow" else "deny" if effect == "deny" else "ask"


def _shell_tool(api: PluginApi) -> str:
    return "bash" if api.version == "v1" else "shell"


def runs_commands_unasked(api: PluginApi, workflow: Workflow, caller: Caller) -> bool:
    """Return whether the last shell rule that matches every command allows it.

    Narrower denials do not count, as they leave the agent many ways to run code.
    """
    shell = _shell_tool(api)

    def by_host_rules() -> bool:
        rules = map(api.host.rule, api.rules(caller))
        effects = [rule.effect for rule in rules if rule.pattern == "*" and wildcard(rule.permission).fullmatch(shell)]
        return effects[-1:] == ["allow"]

    return workflow.allows(caller.agent, shell) and api.cached(f"shell {caller.agent}", by_host_rules, caller.session)
