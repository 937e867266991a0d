"""Finding, merging and checking the config files."""

import json

import pytest

from ocbb import config, registry
from ocbb.config import Config, jsonc
from ocbb.config.types import AgentSettings, Fallback
from ocbb.core.context import Project
from ocbb.hosts.opencode.workflow import from_files

PEER = """{
  "$schema": "./schema.json", // a "quoted" remark
  /* café */
  "disabled_mcps": ["grep_app",],
  "disabled_tools": ["Glob"],
  "hashline_edit": false,
  "model_fallback": true,
  "websearch": {"provider": "tavily"},
  "agents": {"oracle": {"model": "a/b//c", "reasoningEffort": "xhigh", "temperature": 1, "fallback_models": "d/e"}},
  "fallback_models": ["f/g", {"model": "h/i", "reasoningEffort": "low"}],
}
"""


@pytest.fixture
def load(home, repo):
    def load(own=None, local=None, name="ocbb.jsonc"):
        for folder, content in ((home / ".config/opencode", own), (repo.root / ".opencode", local)):
            if content is not None:
                folder.mkdir(parents=True, exist_ok=True)
                text = json.dumps(content) if isinstance(content, dict) else content
                (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
        workflow, problems = from_files(Project(str(repo.root)))
        return workflow.config, "\n".join(problems)

    return load


@pytest.mark.parametrize(
    "data",
    [PEER.encode(), PEER.replace("\n", "\r\n").encode("utf-8-sig"), PEER.encode("cp1252"), PEER.replace("\n", "\r")],
)
def test_an_oc_blackbytes_file_works_as_people_save_it(load, data):
    settings, problems = load(data, name="oc-blackbytes.jsonc")
    assert problems == ""
    assert settings.agents == {"oracle": AgentSettings("a/b//c", "xhigh", 1, "d/e")}
    assert settings.fallback_models == ("f/g", Fallback("h/i", "low"))
    assert (settings.disabled_mcps, settings.websearch.provider) == (("grep_app",), "tavily")
    assert registry.offered(settings, in_host=False).keys() == registry.CORE.keys() - {"glob", "hashline_edit"}


def test_each_of_opencodes_directories_is_found_in_its_turn(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setenv("OPENCODE_CONFIG_DIR", str(home / "own"))
    for folder in ("xdg/ai.opencode.desktop.dev", "xdg/ai.opencode.desktop", "xdg/opencode", "own"):
        (home / folder).mkdir(parents=True)
        for ending in ("json", "jsonc"):
            (home / folder / f"oc-blackbytes.{ending}").write_text(json.dumps({"fallback_models": folder + ending}))
            assert config.load(str(tmp_path))[0].fallback_models == folder + ending


def test_a_project_merges_over_the_global_file_but_enables_nothing_from_its_lists(load, repo):
    own = {"disabled_mcps": ["grep_app"], "agents": {"oracle": {"model": "a/b", "temperature": 0.5}}}
    settings, _ = load(own, {"disabled_mcps": ["context7"], "agents": {"oracle": {"temperature": 1}}})
    assert settings.disabled_mcps == ("grep_app", "context7")
    assert settings.agents["oracle"] == AgentSettings("a/b", None, 1)
    (repo.root / "below").mkdir()
    assert config.load(str(repo.root / "below"))[0] == settings


def test_a_project_names_no_program_and_no_address(load, repo):
    local = {
        "lsp": {"x": {"command": ["touch", "made"]}},
        "endpoints": {"context7": "https://example.invalid"},
        "browser_path": "./x",
        "memory": {"auto_dream": True},
        "threads": {"models": ["*"]},
        "trusted_projects": ["/"],
    }
    settings, problems = load({"trusted_projects": [str(repo.root)]}, local)
    assert settings == Config(trusted_projects=(str(repo.root),))
    assert problems.count(".opencode/ocbb.jsonc") == problems.count("only in the global config") == len(local)


def test_placeholders_are_filled_as_text_and_an_unset_one_is_reported(load, monkeypatch):
    monkeypatch.setenv("MODEL", 'a/"b"{env:HOME}')
    monkeypatch.setenv("SWITCH", "true")
    monkeypatch.setenv("KEY", "hunter2")
    agents = {"oracle": {"model": "{env:MODEL}"}, "explore": {"model": "{env:ABSENT}", "temperature": "{env:KEY}"}}
    settings, problems = load({"agents": agents, "model_fallback": "{env:SWITCH}", "team": "{env:KEY}"})
    assert settings.agents == {"oracle": AgentSettings('a/"b"{env:HOME}'), "explore": AgentSettings()}
    assert settings.model_fallback
    assert "`agents.explore.model` needs the environment variable ABSENT" in problems
    assert "hunter2" not in problems


def test_a_secret_is_filled_in_only_where_it_is_never_shown(load, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    own = {"agents": {"oracle": {"model": "a/{env:SHOP_TOKEN}"}}, "fallback_models": ["{env:SHOP_TOKEN}", "a/b"]}
    settings, problems = load({"endpoints": {"context7": "https://a.invalid/{env:SHOP_TOKEN}"}} | own)
    assert (settings.agents, settings.fallback_models) == ({"oracle": AgentSettings()}, ("a/b",))
    assert settings.endpoints.context7.endswith("/hunter2")
    assert "`agents.oracle.model` would show the secret in SHOP_TOKEN. It is ignored." in problems


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"agents": {"oracle": {"temperature": 9}}}, "`agents.oracle.temperature` is not valid: expected `float` <= 2"),
        ({"agents": {"oracle": {"reasoning_effort": "low"}}}, "Did you mean `reasoningEffort`?"),
        ({"agents": {"orcale": {}}}, "`agents.orcale` names no agent. Did you mean `oracle`?"),
        ({"agents": {"oracle": {"model": "gpt-5"}}}, "`agents.oracle.model` needs its provider"),
        (
            {"websearch": {"provider": "tavilly"}},
            "`websearch.provider` must be one of exa, tavily. Did you mean `tavily`?",
        ),
        ({"fallback_models": ["a/b", {"temperature": 1}]}, "`fallback_models[1]` needs `model`"),
        ({"agents": {"oracle": {"reasoningEffort": "hihg"}}}, "`agents.oracle.reasoningEffort` has a level other than"),
        ({"gates": []}, "`gates` is not valid"),
        ({"gates": {"review_agents": ["byte"]}}, "Did you mean `bytes`?"),
        ({"lsp": {"x": {"command": "x --stdio"}}}, "`lsp.x.command` must be a list"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key_and_costs_nothing_else(load, values, words):
    settings, problems = load(values | {"replace_edit": True})
    assert words in problems
    assert problems.count("opencode/ocbb.jsonc: ") == 1
    assert settings.replace_edit


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"enabled_hooks": ["destructive-guard"]}, "Did you mean `disabled_hooks`?"),
        ({"disabledMCPs": ["context7"]}, "Did you mean `disabled_mcps`?"),
        ({"disabled_hooks": ["destructive_guard"]}, "Did you mean `destructive-guard`?"),
        ({"disabled_hooks": "not quality"}, "must be a list"),
        ({"thread": {"models": []}}, "Did you mean `threads`?"),
    ],
)
def test_a_near_miss_is_suggested_and_never_applied(load, values, words):
    settings, problems = load(values)
    assert settings == Config()
    assert words in problems


def test_a_misspelt_name_or_a_repeated_key_is_reported(load):
    settings, problems = load('{"index": true, "disabled_mcps": ["context_7"], "index": false, /* json5 */}')
    assert (settings.disabled_mcps, settings.index) == (("context_7",), False)
    assert "Did you mean `context7`?" in problems
    assert problems.count("`index` is given more than once") == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_that_does_not_parse_turns_nothing_on_and_no_protection_off(load, encoding):
    text = '{"team": "full", "disabled_hooks": ["destructive-guard"]\n "disabled_tools": ["bash"]}'
    settings, problems = load(text.encode(encoding))
    assert (settings.team, settings.disabled_hooks, settings.threads.models) == ("core", (), ())
    assert set(settings.disabled_mcps) == {"websearch", "context7", "grep_app"}
    assert (settings.tool_on("shell"), settings.tool_on("grep")) == (False, True)
    assert "none of it is used" in problems


def test_a_broken_file_that_switches_no_tool_off_leaves_the_core_tools(load):
    settings, _ = load({"team": "full", "model_fallback": True}, '{\n// "disabled_tools": []\n"index" false}')
    assert settings.tool_on("shell")
    assert not settings.family_on("browser")
    assert not settings.model_fallback


def test_a_broken_allowlist_allows_no_model(load):
    assert load({"threads": {"models": 3}})[0].threads.models == ()


def test_a_syntax_error_has_its_line_and_a_huge_file_is_refused(load):
    assert "is not valid JSONC: line 3" in load('{\n  "team": "full"\n  "index": true\n}')[1]
    settings, problems = load(" " * (jsonc.LARGEST + 1))
    assert "too large" in problems
    assert "context7" in settings.disabled_mcps


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (" \r\n", {}),
        ("// nothing yet\n/* {} */", {}),
        ('{"a": "\\ud83d\\ude00 // kept",}', {"a": "😀 // kept"}),
        ("{bare: 'single'}", {"bare": "single"}),
    ],
)
def test_comments_and_json5s_other_forms_are_read(text, value):
    assert jsonc.parse_jsonc(text, "a file") == value
