"""A repository's config may tighten the user's settings, and loosen them only if the user trusts it."""

import json
import random

import pytest

from ocbb import config
from ocbb.config import Config, repository
from ocbb.hosts.opencode.team import roster

LOOSENING = [
    {"disabled_hooks": ["destructive-guard"]},
    {"disabled_hooks": ["circuit-breaker"]},
    {"disabled_hooks": ["quality"]},
    {"disabled_agents": ["critic"]},
    {"disabled_agents": ["plan"]},
    {"disabled_agents": ["bob"]},
    {"team": "full"},
    {"replace_edit": False},
    {"tools": {"browser": True}},
    {"tools": {"firecrawl": "true"}},
    {"tools": {"git": True}},
    {"model_fallback": True},
    {"fallback_models": ["other/model"]},
    {"websearch": {"provider": "tavily"}},
    {"gates": {"checks": ["true"]}},
    {"gates": {"max_continuations": 1}},
    {"circuit_breaker": {"identical_calls": "1000"}},
    {"circuit_breaker": {"total_calls": 10**9}},
]


@pytest.fixture
def load(home, repo):
    def load(own, local):
        (home / ".config/opencode").mkdir(parents=True, exist_ok=True)
        (home / ".config/opencode/ocbb.json").write_text(json.dumps(own))
        repo.write(".opencode/ocbb.json", json.dumps(local))
        return config.load(str(repo.root))

    return load


@pytest.mark.parametrize("local", LOOSENING, ids=json.dumps)
def test_a_looser_value_is_ignored_and_reported_unless_the_project_is_trusted(load, repo, local):
    settings, [problem] = load({}, local)
    assert settings == Config()
    assert next(iter(local)) in problem
    trust = {"trusted_projects": [str(repo.root.parent)]}
    assert load(trust, local) == load(trust | local, {})


def test_no_mixture_of_values_undoes_the_users(load):
    own = {
        "hashline_edit": False,
        "index": False,
        "disabled_tools": ["bash"],
        "tools": {"browser": False},
        "agents": {"explore": {"model": "mine/model"}},
        "gates": {"review_agents": ["bytes"]},
    }
    undoing = [
        {"hashline_edit": True, "index": True, "disabled_tools": [], "gates": {"review_agents": []}},
        {"agents": {"explore": {"model": "other/model", "fallback_models": "other/model"}}},
        {"replace_edit": "no", "gates": None, "trusted_projects": ["/"]},
    ]
    expected, chance = load(own, {})[0], random.Random(3)
    for _ in range(50):
        local = {key: value for part in chance.sample([*LOOSENING, *undoing], 5) for key, value in part.items()}
        assert load(own, local)[0] == expected, local


def test_leaving_the_full_team_would_drop_its_review(load):
    assert load({"team": "full"}, {"team": "core"})[0].team == "full"


def test_a_tighter_value_holds(load):
    local = {
        "disabled_agents": ["librarian"],
        "disabled_tools": ["webfetch"],
        "disabled_hooks": ["edit-hints"],
        "tools": {"browser": False},
        "model_fallback": False,
        "gates": {"review_agents": ["bytes"], "max_continuations": 9},
        "circuit_breaker": {"identical_calls": 5},
    }
    assert load({"model_fallback": True}, local) == load(local, {})


@pytest.mark.parametrize("text", ["{env:SHOP}", "{file:~/.ssh/id_rsa}"])
def test_no_placeholder_is_filled_in(load, monkeypatch, text):
    monkeypatch.setenv("SHOP", "hunter2")
    settings, problems = load({}, {"agents": {"oracle": {"reasoningEffort": text}}, "disabled_mcps": [text]})
    assert (settings.agent("oracle").reasoning_effort, settings.disabled_mcps) == (None, ())
    assert len(problems) == 2


def test_a_relative_path_trusts_nothing(load, repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    assert load({"trusted_projects": [".", ""]}, {"team": "full"})[0].team == "core"


def test_the_removable_agents_are_the_subagents_without_the_critic():
    subagents = {name for name, agent in roster.ALL_AGENTS.items() if not agent.primary}
    assert subagents - {"critic", "plan", "build"} == set(repository.REMOVABLE_AGENTS) & roster.ALL_AGENTS.keys()


def test_models_are_not_saved_where_they_would_be_ignored(load, repo):
    command = ("models", "setup", "oracle=a/b", "--project", "--no-check")
    assert "trusted_projects" in repo.cli(*command).stderr
    assert not (repo.root / ".opencode").exists()
    load({"trusted_projects": [str(repo.root)]}, {})
    assert repo.cli(*command).returncode == 0
    assert config.load(str(repo.root))[0].agent("oracle").model == "a/b"
