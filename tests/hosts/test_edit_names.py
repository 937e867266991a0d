"""The anchored edit tool under the name `edit`, and what users have set for either of its names."""

import pytest

APPEND = [{"op": "append", "lines": ["two"]}]
# A user's own plugin for both hosts, which blocks calls of one tool on a file named locked.txt.
PLUGIN = """
const check = (tool, path) => { if (tool === "NAME" && path === "locked.txt") throw new Error("blocked by my plugin") }
export default {
  id: "mine",
  server: async () => ({ "tool.execute.before": async ({ tool }, { args }) => check(tool, args.filePath) }),
  setup: (ctx) => void ctx.tool?.hook("execute.before", ({ tool, input }) => check(tool, input.path)),
}
"""


@pytest.fixture(autouse=True)
def files(repo):
    repo.fill({"a.txt": "one\n", "locked.txt": "one\n"})


def append(path, key="filePath"):
    return {key: path, "edits": APPEND}


@pytest.mark.parametrize("model", ["claude-test", "gpt-5.4"])
def test_a_model_gets_one_name_and_may_use_other_spellings_of_the_arguments(host, repo, model):
    name = "hashline_edit" if (host.version, model) == ("v1", "gpt-5.4") else "edit"

    def script():
        yield name, append("a.txt")
        yield name, {"path": "a.txt", "oldString": "o", "newString": "0", "replaceAll": True}
        yield name, {"file_path": "a.txt", "old_string": "0ne", "new_string": "1", "rename": None}

    played = host.play(script, name=model)
    assert repo.bytes("a.txt") == b"1\ntw0\n"
    assert played.tools.keys() & {"edit", "hashline_edit"} == {name}
    assert "edits" in played.tools[name]["parameters"]["properties"]
    assert name == "hashline_edit" or "hashline_edit" not in str(played.requests[0])


def test_generated_hooks_and_rules_on_the_old_name_bind_edit(host, repo):
    host.ocbb(
        "add", "hook", "lock", "--on", "before", "--tool", "hashline_edit", "--command", '! grep -q \'"path":"locked\''
    )

    def script():
        assert "blocked" in (yield "edit", {"files": [append("a.txt"), append("locked.txt")]})
        yield "edit", append("a.txt")

    host.run(script, permission={"hashline_edit": "ask"})
    assert repo.bytes("a.txt") == repo.bytes("locked.txt") == b"one\n"


def test_a_name_that_is_turned_off_stays_off(host):
    def script():
        yield "Hello."

    tools = host.run(script, permission={"hashline_edit": "deny"}).tools
    assert "hashline_edit" not in tools and "edits" not in tools["edit"]["parameters"]["properties"]
    host.settings(disabled_tools=["edit"])
    assert "edit" not in host.run(script).tools


@pytest.mark.parametrize("name", ["edit", "hashline_edit"])
def test_a_users_plugin_on_either_name_still_sees_each_edit(host, repo, name):
    (host.config_dir / "plugins/mine.js").write_text(PLUGIN.replace("NAME", name))
    repo.fill({"locked.py": "f(1)\n"})

    def script():
        assert "blocked by my plugin" in (yield name, append("locked.txt", host.path_key))
        if name == "edit":
            assert "one file in each call" in (yield name, {"files": [append("locked.txt")]})
            rewrite = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python"}
            assert "g(1)" in (yield "ast_grep_replace", rewrite)
            assert "does not know ast_grep_replace" in (yield "ast_grep_replace", rewrite | {"dryRun": False})
        yield name, append("a.txt", host.path_key)

    host.play(script)
    assert (repo.bytes("a.txt"), repo.bytes("locked.txt")) == (b"one\ntwo\n", b"one\n")
    assert repo.bytes("locked.py") == b"f(1)\n"


def test_gpt_keeps_the_patch_tool_that_a_users_plugin_checks(host):
    patch = "apply_patch" if host.version == "v1" else "patch"
    (host.config_dir / "plugins/mine.js").write_text(PLUGIN.replace("NAME", patch))

    def script():
        yield "Hello."

    tools = host.run(script, name="gpt-5.4").tools
    assert patch in tools and "hashline_edit" not in tools
