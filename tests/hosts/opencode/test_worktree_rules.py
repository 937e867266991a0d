"""The user's rules for the project's files also bind their copies in ocbb's worktrees."""

import random

import pytest

from ocbb.config import Config
from ocbb.hosts.opencode import worktree_rules
from ocbb.hosts.opencode.permissions import STRICTNESS, deciding
from ocbb.hosts.opencode.settings import parse
from ocbb.hosts.opencode.workflow import Workflow

WORKTREES = ("../shop.ocbb-worktrees/fix/", "/home/me/shop.ocbb-worktrees/fix/", ".ocbb/worktrees/fix/")
PATTERNS = ("*", "priv/*", "docs/*", "priv/docs/*", "*.key", "priv/a.md", "../*", "*/docs/*", ".ocbb/*")
PATHS = ("a.py", "priv/a.md", "priv/a.key", "priv/docs/a.md", "docs/a.key", "docs/priv/a.md")


def workflow(box, **user):
    box.project.settings = Config(team="full"), []
    return Workflow(box.project, parse(user))


@pytest.mark.parametrize("seed", range(40))
def test_a_copy_is_protected_at_least_as_well_as_the_file_and_nothing_else_changes(box, seed):
    chance = random.Random(seed)
    table = {pattern: chance.choice(list(STRICTNESS)) for pattern in chance.sample(PATTERNS, 4)}
    team = workflow(box, permission={"read": table})
    before = team.rules("build")
    after = [*before, *worktree_rules.for_agents(team, "v1").get("build", [])]

    def strictness(rules, path):
        return STRICTNESS[deciding(rules, "read", path).effect]

    for path in PATHS:
        assert strictness(after, path) == strictness(before, path)
        for worktree in WORKTREES:
            assert strictness(after, worktree + path) >= strictness(before, worktree + path), (table, path)
            if not deciding(before, "read", path).pattern.startswith("*"):
                assert strictness(after, worktree + path) >= strictness(before, path), (table, path)


def test_inherited_rules_count_and_a_read_only_agent_gains_no_edit_rule(box):
    limits = {"read": {"priv/*": "deny"}, "edit": {"docs/*": "ask"}}
    added = worktree_rules.for_agents(workflow(box, agent={"build": {"permission": limits}}), "v2")
    for agent in ("bytes", "general", "explore"):
        assert deciding(added[agent], "read", WORKTREES[1] + "priv/a.md").effect == "deny"
        assert deciding(added[agent], "read", WORKTREES[1] + "a.py").effect == "allow"
    assert deciding(added["general"], "edit", WORKTREES[1] + "docs/a.md").effect == "ask"
    assert all(rule.permission != "edit" for rule in added["explore"])
