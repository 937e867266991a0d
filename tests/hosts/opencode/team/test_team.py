"""The roster, the servers and /review's reading of its argument."""

import pytest

from ocbb import registry
from ocbb.config import Config
from ocbb.config.types import AgentSettings, Endpoints, Gates, Websearch
from ocbb.hosts.opencode import equivalents
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.settings import parse
from ocbb.hosts.opencode.team import capabilities, commands, roster, servers
from ocbb.hosts.opencode.workflow import Workflow
from tests.support.tools import ROOT, git


def workflow(box, config=None, **user):
    box.project.settings = config or Config(), []
    return Workflow(box.project, parse(user))


def test_prompts_are_short_and_each_agent_has_a_row_in_the_docs():
    page = (ROOT / "docs/guides/agents.md").read_text()
    for name, agent in roster.ALL_AGENTS.items():
        assert len(agent.prompt) < 4200  # under 1,200 tokens, even at 3.5 characters to each
        assert f"\n| `{name}` |" in page


def test_no_tool_that_changes_anything_reaches_an_agent_that_must_not_write(box):
    every = {"*": "allow"}
    full = workflow(box, Config(team="full"), agent={name: {"permission": every} for name in roster.ALL_AGENTS})
    changing = [name for name, tool in registry.everything().items() if tool.effect in ("write", "execute")]
    for name in ("explore", "oracle", "librarian", "reviewer", "planner", "critic", "vision"):
        for tool in (*changing, "bash", "shell", "task", "subagent", "patch", "write", "execute", "unknown_tool"):
            assert not full.allows(name, tool), (name, tool)


@pytest.mark.parametrize(
    ("settings", "user", "kept"),
    [
        ({}, {}, False),
        ({"disabled_agents": ("librarian",)}, {}, True),
        ({}, {"permission": {"task": "deny"}}, True),
        ({}, {"agent": {"librarian": {"permission": {"codesearch": "deny"}}}}, True),
        ({}, {"agent": {"bytes": {"permission": {"context7_*": "allow"}}}}, True),
        ({}, {"mcp": {"context7": {}}}, True),
    ],
)
def test_the_primary_agent_leaves_a_remote_server_to_librarian_where_it_can(box, settings, user, kept):
    team = workflow(box, Config(endpoints=Endpoints(context7="http://127.0.0.1:9"), **settings), **user)
    assert team.allows("bytes", "context7_docs") == kept
    assert (Rule("context7_*", "*", "deny") in team.denials("bytes")) != kept
    assert team.allows("build", "context7_docs") and team.allows("bytes", "webfetch")


def test_an_agent_gains_the_tools_that_its_own_rules_name(box):
    given = workflow(box, agent={"reviewer": {"tools": {"bash": True}}, "oracle": {"permission": {"edit": "ask"}}})
    assert given.allows("reviewer", "shell")
    assert given.allows("oracle", "ast_grep_replace")
    assert not given.allows("reviewer", "edit")
    assert not given.allows("oracle", "bash")


def test_settings_for_build_and_plan_reach_the_agents_that_stand_in_for_them(box):
    config = Config(team="full", agents={"plan": AgentSettings("a/planning"), "bytes": AgentSettings("a/own")})
    given = workflow(box, config, agent={"build": {"model": "a/building#high"}})
    models = {name: given.model(name) for name in ("bob", "bytes", "builder", "planner", "general")}
    assert models == {
        "bob": "a/building",
        "bytes": "a/own",
        "builder": "a/building",
        "planner": "a/planning",
        "general": None,
    }
    assert (given.inherited("bob").variant, given.inherited("bytes").variant) == ("high", None)


@pytest.mark.parametrize(
    ("tool", "permission"),
    [("lsp_symbols", "lsp"), ("worktree_create", "bash"), ("worktree_list", "bash"), ("web_browser", "webfetch")],
)
def test_a_rule_for_the_hosts_tool_covers_ocbbs_equivalent(tool, permission):
    assert equivalents.permission(tool, [Rule(permission, "*", "deny")], "v1") == permission


def test_a_user_can_give_an_agent_a_server_of_their_own(box):
    given = workflow(box, agent={"librarian": {"permission": {"docs_*": "allow"}}}, mcp={"docs": {}, "lsp": {}})
    assert given.allows("librarian", "docs_find")
    assert not given.allows("oracle", "docs_find")
    assert capabilities.of("lsp_symbols", given.server_names) == "lsp"


@pytest.mark.parametrize(
    ("config", "user", "default", "removed"),
    [
        (Config(), {"default_agent": "build"}, "build", []),
        (Config(), {"agent": {"bytes": {"disable": True}}}, None, []),
        (Config(), {"agent": {"build": {"disable": True}}}, None, []),
        (Config(), {"agent": {"build": {"disable": True}}, "default_agent": "bytes"}, "bytes", []),
        (Config(disabled_agents=("build",)), {"agent": {"build": {}}, "default_agent": "build"}, "bytes", ["build"]),
        (Config(team="full", disabled_agents=("bob",)), {}, "bytes", ["bob"]),
        (Config(team="full", disabled_agents=("bob", "bytes")), {}, None, ["bob", "bytes"]),
        (Config(team="full", disabled_agents=("plan",)), {}, "bob", ["plan", "planner"]),
    ],
)
def test_there_is_always_a_primary_agent(box, config, user, default, removed):
    made = workflow(box, config, **user)
    assert (made.default_agent, made.removed) == (default, removed)
    assert default not in made.agents or made.definition(default)["mode"] != "subagent"


def test_the_critic_joins_when_a_review_is_required_and_review_goes_with_its_agent(box):
    made = workflow(box, Config(gates=Gates(review_agents=("bytes",)), disabled_agents=("reviewer",)))
    assert "critic" in made.agents
    assert list(made.commands) == ["setup-models"]


def test_the_servers_addresses_and_when_they_are_left_out(monkeypatch):
    for name in ("EXA_API_KEY", "TAVILY_API_KEY", "CONTEXT7_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    assert all(server.left_out for server in servers.built_in(Config()).values())
    monkeypatch.delenv("OCBB_OFFLINE")
    assert {name: server[:] for name, server in servers.built_in(Config()).items()} == {
        "websearch": ("https://mcp.exa.ai/mcp?tools=web_search_exa", {}, (), ""),
        "context7": ("https://mcp.context7.com/mcp", {}, (), ""),
        "grep_app": ("https://mcp.grep.app", {}, (), ""),
    }
    assert "TAVILY_API_KEY" in servers.built_in(Config(websearch=Websearch("tavily")))["websearch"].left_out


def test_review_tells_commits_branches_and_pull_requests_apart(repo):
    git(repo.root, "commit", "--allow-empty", "-qm", "One")
    git(repo.root, "checkout", "-qb", "topic")
    git(repo.root, "commit", "--allow-empty", "-qm", "Two")
    cases = {
        " ": "uncommitted",
        "HEAD~1": "Review commit HEAD~1.",
        "main": "`main...HEAD`",
        "topic": "`main...topic`",
        "main..topic the tests": "`main..topic`.\n\nThe user adds: the tests",
        "#12": "pull request 12.",
        "https://github.com/a/b/pull/7/files": "`https://github.com/a/b/pull/7`",
        "mian": "names no commit",
        "--output=x": "names no commit",
    }
    for typed, words in cases.items():
        assert words in commands.review(typed, repo.project), typed
    git(repo.root, "checkout", "-q", "main")
    assert "`HEAD...topic`" in commands.review("topic", repo.project)
