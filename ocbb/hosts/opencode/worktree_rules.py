"""The permission rules for ocbb's worktrees.

Agents work there without a question about an outside folder. A worktree holds copies of the project's files, so the
user's limits on reading and editing those files are extended to the copies.
"""

import os
from collections.abc import Sequence

from ocbb.hosts.opencode import inheritance
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.permissions import deciding, wildcard
from ocbb.hosts.opencode.workflow import Workflow

# This matches a worktree in `PROJECT.ocbb-worktrees` or `.ocbb/worktrees`, by a relative path or an absolute one.
_ANY_WORKTREE = "*.ocbb*worktrees/*/"


def for_agents(workflow: Workflow, version: str) -> dict[str, list[Rule]]:
    """Return the rules to put last, for each agent that needs any."""
    if not workflow.config.tool_on("worktree_create"):
        return {}
    added = {agent: _entry_rules(workflow, agent) for agent in workflow.working_agents()}
    if "explore" not in workflow.removed and not workflow.user.agent("explore").off:
        added.setdefault("explore", [])  # the host's own reads files too
    for agent, own in added.items():
        denials = workflow.denials(agent) if agent in workflow.agents else []
        rules = [*inheritance.HOST_DEFAULTS[version], *workflow.rules(agent), *denials]
        own += [*_limits_on_copies(rules, "read"), *_limits_on_copies(rules, "edit")]
    return {agent: rules for agent, rules in added.items() if rules}


def _entry_rules(workflow: Workflow, agent: str) -> list[Rule]:
    """Return the rule that lets an agent into the folder next to the project, unless one of the user's decides that."""
    folder = workflow.worktree_folder
    if not folder or "*" in folder or "?" in folder:  # the hosts would read these as wildcards
        return []
    rule, rules = Rule("external_directory", f"{folder}/*", "allow"), workflow.rules(agent)
    named = any(own.permission == rule.permission and folder in own.pattern for own in rules)
    return [] if named or deciding(rules, rule.permission, rule.pattern).effect != "allow" else [rule]


def _limits_on_copies(rules: Sequence[Rule], permission: str) -> list[Rule]:
    """Return rules that deny or ask in a worktree wherever `rules` do so for a path of the project.

    A wildcard also matches slashes, so these rules match a path at any depth of the worktree. For that reason the
    allowances are not copied, and the denials come last: either could otherwise lift a limit on a deeper path.
    """
    relevant = [
        rule._replace(permission=permission) for rule in rules if wildcard(rule.permission).fullmatch(permission)
    ]
    last_general = max(index for index, rule in enumerate(relevant) if rule.pattern == "*")
    in_force = relevant[last_general:]
    copies = [rule._replace(pattern=_ANY_WORKTREE + rule.pattern) for rule in in_force if _from_root(rule.pattern)]
    matching = [rule for rule in in_force if not _from_root(rule.pattern) or rule.pattern.startswith(".ocbb")]
    questions = [rule for rule in copies if rule.effect == "ask"]
    return inheritance.restrictions(matching, [*questions, *(rule for rule in copies if rule.effect == "deny")])


def _from_root(pattern: str) -> bool:
    """Return whether a pattern names files by their path from the project's root, and so misses their copies."""
    return not pattern.startswith(("*", "../")) and not os.path.isabs(pattern)
