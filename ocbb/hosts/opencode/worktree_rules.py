"""Lets agents work in ocbb's worktrees, which lie next to the project, without a question about an outside folder."""

from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.permissions import deciding
from ocbb.hosts.opencode.workflow import Workflow


def for_agents(workflow: Workflow) -> dict[str, Rule]:
    """Return the rule for each agent that needs it. If a rule of the user's denies or asks, that one stands."""
    folder = workflow.worktree_folder
    if not folder or "*" in folder or "?" in folder:  # the hosts would read these as wildcards
        return {}
    rule = Rule("external_directory", f"{folder}/*", "allow")
    return {
        agent: rule
        for agent in workflow.working_agents()
        if deciding(workflow.rules(agent), rule.permission, rule.pattern).effect == "allow"
        and not any(own.permission == rule.permission and folder in own.pattern for own in workflow.rules(agent))
    }
