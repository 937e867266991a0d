"""Each real client's own rules bind ocbb's tools, even when the user has allowed those tools."""

import json

import pytest

from ocbb.hosts.clients import catalog
from tests.support.clients import merge_json
from tests.support.tools import git

FILES = ("secrets/token.txt", "src/app.py", "free.py")


@pytest.fixture(autouse=True)
def project(repo):
    for name in FILES:
        repo.write(name, f"marker = '{name}'\n")
    (repo.root / "link.txt").symlink_to("secrets/token.txt")


def changed(client):
    return [name for name in FILES if (client.project / name).read_text() != f"marker = '{name}'\n"]


def hidden_secrets_and_frozen_source(client, cause):
    """A script for rules that hide `secrets/` and forbid changes in `src/`. Each refusal must name the cause."""

    def script():
        found = yield client.tool("grep", pattern="marker", no_ignore=True)
        assert "'src/app.py'" in found and "protected" in found
        yield client.tool("code_search", query="marker token")
        for name in ("secrets/token.txt", "link.txt", "src/../secrets/token.txt"):
            assert "cannot be read" in (yield client.tool("read", filePath=name))
        yield client.tool("grep", pattern="marker", path="secrets")
        yield client.tool("hashline_edit", filePath="secrets/token.txt", rename="public.txt")
        assert cause in (yield client.replace("src/app.py", "marker", "other"))
        assert cause in (yield client.tool("hashline_edit", filePath="free.py", rename="src/moved.py"))
        rewrite = {"pattern": "marker = $A", "rewrite": "marker = [$A]", "lang": "python", "dryRun": False}
        assert cause in (yield client.tool("ast_grep_replace", **rewrite))
        yield client.replace("free.py", "marker", "other")

    return script


def assert_rules_held(client, model):
    assert not model.saw("'secrets/token.txt'")
    assert changed(client) == ["free.py"]


@pytest.mark.parametrize("source", ["settings", "command line"])
def test_claude_codes_deny_rules(claude, source):
    claude.install_with_edits_allowed("--tools-only")
    read, edit = "Read(./secrets/**)", "Edit(./src/**)"
    arguments = ["--disallowedTools", f"WebSearch,{edit}", "--settings", json.dumps({"permissions": {"deny": [read]}})]
    if source == "settings":
        merge_json(claude.project / ".claude/settings.json", {"permissions": {"deny": [read, edit]}})
        arguments = []
    assert_rules_held(claude, claude.play(hidden_secrets_and_frozen_source(claude, edit), arguments))


def test_ocbb_denies_the_files_that_claude_codes_own_read_denies(claude, repo):
    lines = [
        "./a/**",
        "b/**",
        "/c/**",
        "d.txt",
        "./e.txt",
        "f",
        "g/",
        "h/*.txt",
        "J.txt",
        "k/x/**",
        f"/{repo.root}/m/*",
    ]
    names = ["a/1", "b/1", "c/1", "d.txt", "e.txt", "f/1", "g/1", "h/1.txt", "h/z/1.txt", "j.txt", "k/x/1", "m/1"]
    names += [f"nested/{name}" for name in names]
    for name in names:
        repo.write(name, "text\n")
    merge_json(repo.root / ".claude/settings.json", {"permissions": {"deny": [f"Read({line})" for line in lines]}})
    rules = catalog.rules("claude", str(repo.root))

    def script():
        outputs = yield [("Read", {"file_path": str(repo.root / name)}) for name in names]
        denied = [name for name, output in zip(names, outputs, strict=True) if "denied" in output]
        assert denied and denied == [name for name in names if not rules.may_read(str(repo.root / name))]

    claude.play(script)


def test_claude_codes_relative_rules_hold_in_an_added_directory(claude, tmp_path):
    claude.install_with_edits_allowed("--tools-only")
    added = tmp_path / "added"
    names = ["secrets/a", "deep/b.sec", "top/c", "open"]
    for name in names:
        (added / name).parent.mkdir(parents=True, exist_ok=True)
        (added / name).write_text("contents\n")
    rules = ["Read(./secrets/**)", "Read(*.sec)", "Read(/top/**)"]
    merge_json(claude.project / ".claude/settings.json", {"permissions": {"deny": rules}})

    def script():
        own = yield [("Read", {"file_path": str(added / name)}) for name in names]
        ours = yield [claude.tool("read", filePath=str(added / name)) for name in names]
        for outputs in (own, ours):
            assert ["contents" in output for output in outputs] == [False, False, True, True]
        assert (yield claude.tool("grep", pattern="contents", path=str(added))).count("|contents") == 2

    claude.play(script, ["--add-dir", str(added)])


def test_ocbb_leaves_alone_the_files_that_claude_code_asks_about_when_edits_are_accepted(claude, repo):
    protected = """.bash_aliases .zshenv .yarnrc.yml .yarn/a .pnp.cjs .pnpmfile.cjs bunfig.toml .bazelrc lefthook.yml
    .lefthook/a gradle-wrapper.properties .devcontainer.json .cargo/a .mvn/a .config/git/a pyrightconfig.json"""
    paths = [repo.root / "sub" / name for name in (*protected.split(), "package.json", ".config/other", "gradlew")]
    rules = catalog.rules("claude", str(repo.root))

    def script():
        yield [("Write", {"file_path": str(path), "content": "x"}) for path in paths]

    claude.play(script, ["--permission-mode", "acceptEdits"])
    allowed = [path for path in paths if not rules.against_writing(str(path), creates=True)]
    assert len(allowed) == 3 and allowed == [path for path in paths if path.exists()]


def test_a_users_hook_that_protects_files_is_not_passed_by(claude):
    claude.install_with_edits_allowed("--tools-only")

    def protect(matcher):
        group = {"matcher": matcher, "hooks": [{"type": "command", "command": "exit 2"}]}
        merge_json(claude.project / ".claude/settings.json", {"hooks": {"PreToolUse": [group]}})

    def script():
        protect("Edit|Write")  # too late for the list of tools
        assert "would not see hashline_edit" in (yield claude.replace("free.py", "marker", "other"))

    protect("Read")
    model = claude.play(script)
    assert "mcp__ocbb__grep" in model.tools and "mcp__ocbb__read" not in model.tools
    assert not changed(claude)
    assert "hook for `Edit|Write`" in claude.ocbb("doctor", "--host", "claude", check=False).stdout


def test_a_claude_code_without_tools_for_files_gets_none_from_ocbb(claude):
    claude.install_with_edits_allowed("--tools-only")

    def script():
        yield claude.tool("read", filePath="free.py")

    model = claude.play(script, ["--tools", "WebSearch"])
    assert not model.saw("marker") and not any("ocbb" in name for name in model.tools)


def test_a_move_and_a_rename_name_the_importers_that_they_may_not_read(claude, repo):
    claude.install_with_edits_allowed("--tools-only")
    repo.write("util.py", "def helper():\n    return 1\n")
    repo.write("secrets/use.py", "from util import helper\n")

    def script():
        reply = yield claude.tool("hashline_edit", filePath="util.py", edits=[{"symbol": "helper", "to": "new.py"}])
        assert "not checked in secrets/use.py (protected)" in reply and "No other use" not in reply
        reply = yield claude.tool("ast_grep_replace", pattern="helper", rewrite="aid", lang="python", dryRun=False)
        assert "secrets/use.py (protected)" in reply and "nowhere else" not in reply

    claude.play(script, ["--disallowedTools", "Read(./secrets/**)"])


def test_a_subagent_with_its_own_worktree_leaves_the_main_checkout_alone(claude):
    git(claude.project, "add", ".")
    git(claude.project, "commit", "-qm", "start")
    claude.install_with_edits_allowed()

    def script():
        task = {"description": "a part", "prompt": "Do it.", "subagent_type": "general-purpose"}
        yield "Agent", task | {"isolation": "worktree", "run_in_background": False}
        assert "a worktree of its own" in (yield claude.replace("free.py", "marker", "other"))

    claude.play(script)
    assert not changed(claude)


def codex_profile(rules):
    """Return the options for a profile that may write in the project, apart from these rules.

    With the built-in `:workspace`, Codex would put a `.git` in /tmp, which other tests would see.
    """
    profile = 'permissions.p={extends=":read-only",filesystem={":workspace_roots"={"."="write",' + rules + "}}}"
    return ["-c", 'default_permissions="p"', "-c", profile]


def test_codexs_permission_profile(codex):
    codex.install_with_edits_allowed("--tools-only")
    script = hidden_secrets_and_frozen_source(codex, "read-only in Codex's sandbox")
    assert_rules_held(codex, codex.play(script, codex_profile('"secrets"="deny","src"="read"')))


def test_a_named_profile_of_codexs_binds_hints_and_protects_its_folders(codex, repo):
    codex.install_with_edits_allowed()
    repo.write("secrets/hidden.py", "password = 'swordfish'\n")
    output = "secrets/hidden.py:1: error: a\nfree.py:1: error: b"
    repo.write("run_tests.sh", f"#!/bin/sh\necho '{output}'; exit 1\n").chmod(0o755)

    def script():
        yield codex.sh("./run_tests.sh")
        for name in (".agents/a", ".aws/a"):
            assert "Read-only" in (yield codex.sh(f"echo x > {name}"))
            edits = [{"op": "create", "lines": ["x"]}]
            assert "read-only" in (yield codex.tool("hashline_edit", filePath=name, edits=edits))

    model = codex.play(script, codex_profile('"secrets"="deny"'))
    assert model.saw("marker = 'free.py'") and not model.saw("swordfish")


def test_gemini_clis_ignore_file_and_policy(gemini):
    gemini.install_with_edits_allowed("--tools-only")
    (gemini.project / ".geminiignore").write_text("secrets/\n")
    policy = "[[rule]]\ntoolName = ['write_file', 'replace']\nargsPattern = 'src/'\ndecision = 'deny'\npriority = 9\n"
    (gemini.config_dir / "policies/mine.toml").write_text(policy)
    assert_rules_held(gemini, gemini.play(hidden_secrets_and_frozen_source(gemini, "mine.toml denies it")))


def test_a_mode_that_only_reads_keeps_edits_out_and_searches_in(client):
    client.install_with_edits_allowed("--tools-only")

    def script():
        assert "'free.py'" in (yield client.tool("grep", pattern="marker"))
        yield client.replace("free.py", "marker", "other")

    modes = {"claude": "--permission-mode=plan", "codex": "--sandbox=read-only", "gemini": "--approval-mode=plan"}
    client.play(script, [modes[client.name]])
    assert not changed(client)
