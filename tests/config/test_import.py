"""`ocbb config import`, which takes over hiai-opencode's settings."""

import json

import pytest

from ocbb import config

BOB = {
    "$schema": "x",
    "//": "a remark",
    "agent_overrides": {"critic": {"model": "c/override", "prompt_append": "Be brief."}},
    "models": {
        "build": {"model": "a/büilder", "recommended": "high"},
        "critic": {"model": "c/first"},
        "writer": {"model": ""},
        "poet": {"model": "p/q"},
    },
    "mcp": {"grep_app": {"enabled": False}, "sequential-thinking": {"enabled": True}, "mine": {"enabled": True}},
    "lsp": {
        "eslint": {"enabled": False},
        "go": {"enabled": True, "command": "gopls", "args": ["serve"], "initializationOptions": {"a": {"b": 1}}},
        "ruff": {"enabled": True},
    },
    "hooks": {"disabled": ["quality-gate", "legal-gate"]},
    "tools": {"disabled": ["hiai_memory_search", "agent_browser_eval", "agent_browser_click"]},
    "disabled_agents": ["plan"],
    "completion": {"enabled": True, "require_critic": False, "max_auto_continues": 100},
    "background_manager": {"concurrency_limit": 5, "circuit_breaker": {"consecutive_threshold": 7}},
    "dream": {"auto": True},
    "agent_restrictions": {"general": {"bash": False}},
    "auth": {"firecrawl": "made-up-key"},
}


@pytest.mark.parametrize("form", ["{}", "\ufeff// mine\r\n{}\r\n"])
def test_each_setting_is_carried_over_or_listed(repo, form):
    repo.write(".opencode/bob.json", form.replace("{}", json.dumps(BOB, ensure_ascii=False)))
    done = repo.cli("config", "import")
    settings, problems = config.written(str(repo.root))
    assert (done.returncode, problems) == (0, [])
    assert settings == {
        "team": "full",
        "agents": {"builder": {"model": "a/büilder"}, "critic": {"model": "c/override"}},
        "disabled_mcps": ["grep_app"],
        "disabled_hooks": ["quality", "review"],
        "disabled_tools": ["memory_search", "web_browser"],
        "disabled_agents": ["planner"],
        "lsp": {
            "eslint": {"disabled": True},
            "gopls": {"command": ["gopls", "serve"], "initialization": {"a": {"b": 1}}},
        },
        "circuit_breaker": {"identical_calls": 7},
        "memory": {"auto_dream": True},
    }
    *left_out, too_large = done.stdout.partition("Not imported:\n")[2].splitlines()
    assert [line.partition(" (")[0].strip() for line in left_out] == [
        "models.poet.model",
        "mcp.mine.enabled",
        "lsp.ruff.enabled",
        "hooks.disabled: legal-gate",
        "background_manager.concurrency_limit",
        "agent_restrictions",
        "auth",
        "agent_overrides.critic.prompt_append",
    ]
    assert "`gates.max_continuations` is not valid" in too_large
    assert "made-up-key" not in done.stdout
    assert repo.cli("config", "check").returncode == 0


def test_your_own_settings_stay_and_a_second_import_changes_nothing(repo, home):
    (home / ".config/hiai-opencode").mkdir(parents=True)
    (home / ".config/hiai-opencode/bob.jsonc").write_text(json.dumps(BOB))
    (home / ".config/opencode").mkdir()
    own = home / ".config/opencode/ocbb.jsonc"
    own.write_text(before := '{\n  // mine\n  "agents": {"critic": {"model": "my/own"}}, "disabled_mcps": ["x"],\n}\n')
    assert '+  "team": "full"' in repo.cli("config", "import", "--dry-run").stdout
    assert own.read_text() == before
    assert "agents.critic.model (you have set it" in repo.cli("config", "import").stdout
    settings = config.read_jsonc(str(own))
    assert (settings["agents"]["critic"], settings["disabled_mcps"]) == ({"model": "my/own"}, ["x", "grep_app"])
    assert "// mine" in (after := own.read_text())
    repo.cli("config", "import")
    assert own.read_text() == after


def test_a_projects_file_gets_no_global_keys_and_says_that_it_needs_trust(repo):
    done = repo.cli("config", "import", str(repo.write("team.json", json.dumps(BOB))), "--project")
    assert "memory.auto_dream (only the global config" in done.stdout
    assert "trusted_projects" in done.stderr
    assert "lsp" not in config.read_jsonc(str(repo.root / ".opencode/ocbb.jsonc"))


@pytest.mark.parametrize(("text", "words"), [(None, "no bob.json"), ("{", "not valid JSONC"), ("[]", "one object")])
def test_a_missing_or_broken_file_writes_nothing(repo, home, text, words):
    if text:
        repo.write("bob.json", text)
    done = repo.cli("config", "import")
    assert done.returncode == 2 and words in done.stderr
    assert not list(home.rglob("ocbb.jsonc"))
