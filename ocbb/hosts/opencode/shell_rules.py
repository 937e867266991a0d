"""Whether an agent may run any command unasked, which is what allows ocbb to run a project's code for it."""

from ocbb.core.host import Caller
from ocbb.hosts.opencode.api import Api
from ocbb.hosts.opencode.permissions import wildcard
from ocbb.hosts.opencode.workflow import Workflow


def runs_commands_unasked(api: Api, workflow: Workflow, caller: Caller) -> bool:
    """Return whether the last shell rule that matches every command allows it.

    Narrower denials do not count, as they leave the agent many ways to run code.
    """
    shell = "bash" if api.version == "v1" else "shell"

    def by_host_rules() -> bool:
        rules = map(api.host.rule, api.rules(caller))
        effects = [rule.effect for rule in rules if rule.pattern == "*" and wildcard(rule.permission).fullmatch(shell)]
        return effects[-1:] == ["allow"]

    return workflow.allows(caller.agent, shell) and api.cached(f"shell {caller.agent}", by_host_rules, caller.session)
