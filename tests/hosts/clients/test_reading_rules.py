"""Reading each client's rules, in the cases that need no running client."""

import pytest

from ocbb import registry
from ocbb.core import schema
from ocbb.errors import OcbbError
from ocbb.hosts.clients import catalog, stand_ins
from ocbb.hosts.codex.rules import SANDBOX_STATE
from ocbb.hosts.hooks.entries import entries
from tests.support.clients import merge_json
from tests.support.tools import git


def deny(directory, *rules, effect="deny", name="settings.json"):
    merge_json(directory / ".claude" / name, {"permissions": {effect: list(rules)}})


def test_claude_codes_rules_from_every_file_apply_in_a_subdirectory(home, repo):
    deny(home, "Read(~/notes/**)", "Read(*.sec)", "Read(/private)")
    deny(repo.root, "Read(/top/**)")
    deny(repo.root, "Read(asked.txt)", effect="ask", name="settings.local.json")
    (repo.root / "sub").mkdir()
    rules = catalog.rules("claude", str(repo.root / "sub"))
    for path in (home / "notes/a", home / ".claude/private", repo.root / "sub/a.SEC", repo.root / "top/a"):
        assert "denies it" in rules.against_reading(str(path))
    assert "Use your own Read tool" in rules.against_reading(str(repo.root / "sub/asked.txt"))
    assert rules.may_read(str(repo.root / "private"))
    assert rules == catalog.rules("claude", str(repo.root / "sub"))


def test_claude_codes_rules_follow_a_link_and_reach_a_worktree(repo, tmp_path):
    repo.write("vault/a", "x")
    (repo.root / "secrets").symlink_to("vault")
    git(repo.root, "commit", "-qm", "start", "--allow-empty")
    git(repo.root, "worktree", "add", "-q", str(tmp_path / "tree"))
    deny(repo.root, "Read(./secrets/**)", name="settings.local.json")
    assert not catalog.rules("claude", str(repo.root)).may_read(str(repo.root / "vault/a"))
    assert not catalog.rules("claude", str(tmp_path / "tree")).may_read(str(tmp_path / "tree/secrets/a"))


def test_claude_codes_rules_about_whole_tools_and_the_web(repo):
    deny(repo.root, "Write", "WebFetch(domain:*.example.com)", "Bash(rm *)")
    rules, path = catalog.rules("claude", str(repo.root)), str(repo.root / "a.py")
    assert rules.against_writing(path, creates=True) and not rules.against_writing(path, creates=False)
    assert rules.against_writing(str(repo.root / ".vscode/tasks.json"), creates=False)
    assert rules.against_web("webfetch", "https://Docs.example.com/a")
    assert not rules.against_web("webfetch", "https://example.org") and not rules.against_web("websearch", "a")


def test_rules_that_cannot_be_read_are_an_error(home, repo):
    repo.write(".claude/settings.json", '{"permissions": ')
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/mine.toml").write_text("[[rule")
    for name, source in (("claude", "settings.json"), ("gemini", "mine.toml")):
        with pytest.raises(OcbbError, match=source):
            catalog.rules(name, str(repo.root))


def test_codex_may_write_only_if_it_describes_its_sandbox(repo):
    def load(profile):
        return catalog.rules("codex", str(repo.root), {SANDBOX_STATE: {"permissionProfile": profile}})

    path = str(repo.root / "deep/a.sec")
    assert "does not say" in load(None).against_writing(path, creates=False)
    assert not load({"type": "disabled"}).against_writing(path, creates=False)
    entries = [
        {"path": {"type": "path", "path": str(repo.root)}, "access": "write"},
        {"path": {"type": "glob_pattern", "pattern": f"{repo.root}/**/*.sec"}, "access": "deny"},
    ]
    rules = load({"type": "managed", "file_system": {"type": "restricted", "entries": entries}})
    assert [rules.may_read(each) for each in (path, str(repo.root / "a.py"), "/etc/hosts")] == [False, True, False]


def test_gemini_clis_ignore_file_as_people_save_it_and_its_strongest_policy(home, repo):
    (repo.root / ".geminiignore").write_bytes(
        "\ufeffsecrets/\r\n# note\r\n*.log\r\n!keep.log\r\n!\r\nrésumé\r\n".encode()
    )
    rule = "[[rule]]\ntoolName = '{}'\nargsPattern = '{}'\ndecision = '{}'\npriority = {}\n"
    policies = [("*", "private/", "deny", 5), ("read_file", "private/open", "allow", 6)]
    (home / ".gemini/policies").mkdir(parents=True)
    (home / ".gemini/policies/mine.toml").write_text("".join(rule.format(*policy) for policy in policies))
    rules = catalog.rules("gemini", str(repo.root))
    names = ["secrets/a", "secrets/keep.log", "a.log", "keep.log", "résumé", "private/a", "private/open", "a.py"]
    assert [name for name in names if rules.may_read(str(repo.root / name))] == ["keep.log", "private/open", "a.py"]
    assert rules.against_writing(str(repo.root / "private/open"), creates=False)


def test_gemini_cli_reads_no_file_that_git_ignores_but_may_search_it(repo):
    repo.write(".gitignore", "*.json\r\nout/\r\n")
    repo.write("[a]/.gitignore", "# note\n!keep.json\n/top.py\nlocal.py\n")
    repo.write("out/.gitignore", "!a.py\n")
    repo.write(".git/info/exclude", "mine.py\n")
    shown = ["a.py", "local.py", "[a]/keep.json", "[a]/b/top.py"]
    refused = ["keep.json", "mine.py", "out/a.py", "[a]/top.py", "[a]/b/local.py", "[a]/b.json"]
    paths = {name: str(repo.write(name, "x")) for name in shown + refused}
    rules = catalog.rules("gemini", str(repo.root))
    assert [name for name, path in paths.items() if rules.against_reading(path)] == refused
    assert all(map(rules.may_read, paths.values()))
    assert not catalog.rules("gemini", str(repo.root / "out")).against_reading(paths["out/a.py"])
    merge_json(repo.root / ".gemini/settings.json", {"context": {"fileFiltering": {"respectGitIgnore": False}}})
    assert not catalog.rules("gemini", str(repo.root)).against_reading(paths["mine.py"])


@pytest.mark.parametrize(
    ("client", "matcher", "unused"),
    [
        ("claude", "Edit|Write|MultiEdit", ["ast_grep_replace", "hashline_edit"]),
        ("claude", "Read", ["read"]),
        ("claude", "^(Read|Bash)$", ["grep", "read"]),
        ("claude", "Read|Edit|mcp_+ocbb_.*", []),
        ("claude", "Bash", []),
        ("claude", "NotebookEdit", []),
        ("claude", "*", []),
        ("claude", "", []),
        ("codex", "apply_patch", ["ast_grep_replace", "hashline_edit"]),
        ("gemini", "write_file|replace", ["ast_grep_replace", "hashline_edit"]),
        ("gemini", "read_.*", ["read"]),
    ],
)
def test_a_users_hook_on_a_built_in_tool_keeps_ocbbs_tool_for_that_job_out(repo, client, matcher, unused):
    hooks = entries(client, ["ocbb"])
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "protect"}]}
    hooks["BeforeTool" if client == "gemini" else "PreToolUse"].append(group)
    merge_json(repo.root / f".{client}" / ("hooks.json" if client == "codex" else "settings.json"), {"hooks": hooks})
    tools = ("ast_grep_replace", "grep", "hashline_edit", "read")
    assert [tool for tool in tools if stand_ins.objection(client, str(repo.root), tool)] == unused


def test_no_tool_names_one_that_the_clients_are_not_offered():
    for name in registry.CORE.keys() - catalog.LEFT_OUT:
        tool = registry.named(name)
        assert "ast_grep_search" not in f"{tool.description} {schema.of(tool)}"
