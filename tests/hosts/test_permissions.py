"""The host's permissions hold for ocbb's tools."""

import json

import pytest

from tests.support.opencode import wait_for
from tests.support.tools import anchors

APPEND = {"op": "append", "lines": ["new"]}
REWRITE = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python", "dryRun": False}


def test_edit_deny_stops_every_way_to_write(host, repo):
    repo.write("a.py", "f(1)\n")

    def script():
        assert "\n1|f(1)" in (yield "grep", {"pattern": "f"})  # An agent that cannot edit is shown no anchors.
        yield "edit", {"filePath": "a.py", "edits": [{"pos": repo.read("a.py")[1], "lines": ["x"]}]}
        yield "edit", {"filePath": "a.py", "delete": True}
        yield "edit", {"filePath": "a.py", "rename": "b.py"}
        yield "edit", {"filePath": "c.py", "edits": [APPEND]}
        yield "ast_grep_replace", REWRITE

    host.play(script, permission={"edit": "deny"})
    assert {path.name: path.read_text() for path in repo.root.glob("*.py")} == {"a.py": "f(1)\n"}


def test_rules_by_path_hold_through_symlinks_renames_and_batches(host, repo):
    repo.fill({"locked/a.py": "f(1)\n", "free.py": "f(2)\n"})
    (repo.root / "door").symlink_to("locked")

    def script():
        yield "edit", {"filePath": "door/a.py", "edits": [APPEND]}
        yield "edit", {"filePath": "free.py", "rename": "locked/b.py"}
        yield "ast_grep_replace", REWRITE
        assert (yield "edit", {"filePath": "free.py", "edits": [APPEND]}).startswith("Updated")

    host.play(script, permission={"edit": {"*": "allow", "locked/*": "deny"}})
    assert (repo.bytes("locked/a.py"), repo.bytes("free.py")) == (b"f(1)\n", b"f(2)\nnew\n")


@pytest.mark.parametrize(
    ("permission", "call"),
    [
        ({"edit": "ask"}, ("edit", {"filePath": "a.txt", "edits": [APPEND]})),
        ({"grep": "ask"}, ("grep", {"pattern": "old"})),
        ({}, ("grep", {"pattern": "KEY", "path": ".env", "output_mode": "content"})),
    ],
    ids=["edit", "grep", "named-secret"],
)
def test_a_rejection_ends_the_turn(host, repo, permission, call):
    repo.fill({"a.txt": "old\n", ".env": "KEY=hunter2\n"})

    def script():
        yield call

    with host.serve(script, permission=permission) as server:
        server.prompt()
        server.answer(server.question(), "reject")
        server.wait_until_idle()
    assert len(server.model.requests) == 1
    assert repo.bytes("a.txt") == b"old\n"


def test_a_search_asks_once_about_its_pattern_however_that_is_sent(host, repo):
    repo.write("a.txt", "old\n")

    def script():
        assert "|old" in (yield "grep", {"pattern": "o[l]d"})
        assert "|old" in (yield "grep", {"regex": "ol+d"})
        assert "|old" in (yield "grep", {"pattern": ["old", "new"]})
        for invalid in ({"path": 7}, {"output_mode": "all"}, {"colour": "red"}):
            assert "Invalid arguments" in (yield "grep", {"pattern": "old", **invalid})
        assert "|old" not in (yield "grep", {"pattern": ["old", "secret"]})

    with host.serve(script, permission={"grep": {"*": "ask", "secret": "deny"}}) as server:
        server.prompt()
        for subjects in (["o[l]d"], ["ol+d"], ["old", "new"]):
            question = server.question()
            assert question["patterns" if host.version == "v1" else "resources"] == subjects
            assert question["metadata"] == {"pattern": "|".join(subjects)}
            server.answer(question, "once")
        server.finish()


@pytest.mark.parametrize("bare_host", ["v2"], indirect=True)  # v1 leaves the questions of its own tools open too
@pytest.mark.parametrize("call", [("grep", {"pattern": "old"}), ("edit", {"filePath": "a.txt", "edits": [APPEND]})])
def test_an_interrupt_withdraws_the_open_question(host, repo, call):
    repo.write("a.txt", "old\n")

    def script():
        yield call
        assert "|old" in (yield "grep", {"pattern": "ol"})

    with host.serve(script, permission={"grep": "ask", "edit": "ask"}) as server:
        server.prompt()
        server.question()
        server.interrupt()
        server.wait_until_idle()
        wait_for(lambda: not server.request("GET", f"/session/{server.session}/permission"))
        server.prompt()
        question = server.question()
        assert question["resources"] == ["ol"]
        server.answer(question, "once")
        server.finish()
    assert repo.bytes("a.txt") == b"old\n"


def test_the_question_shows_the_diff_and_a_change_meanwhile_is_checked(host, repo):
    repo.write("a.txt", "one\ntwo\nthree\nfour\n")

    def script():
        at = anchors((yield "read", {host.path_key: "a.txt"}))
        assert "Updated" in (yield "edit", {"filePath": "a.txt", "edits": [{"pos": at[2], "lines": "2"}]})
        reply = yield "edit", {"filePath": "a.txt", "edits": [{"pos": at[4], "lines": "4"}]}
        assert "nothing was written" in reply

    with host.serve(script, permission={"edit": "ask"}) as server:
        server.prompt()
        question = server.question()
        assert r"-two\n+2\n" in json.dumps(question["metadata"])
        repo.write("a.txt", "zero\none\ntwo\nthree\nfour\n")
        server.answer(question, "once")
        question = server.question()
        repo.write("a.txt", "zero\none\n2\nthree\nFOUR\n")
        server.answer(question, "once")
        server.finish()
    assert repo.bytes("a.txt") == b"zero\none\n2\nthree\nFOUR\n"


def test_protected_lines_never_reach_the_model_unasked(host, repo):
    secret = "key = f('hunter2')\n"
    repo.fill({".env": secret, "a/prod.env.local": secret, "vault/a.py": secret, ".env.example": "key = x\n"})
    (repo.root / "alias.py").symlink_to("vault/a.py")

    def script():
        found, *warnings = (yield "grep", {"pattern": "key", "output_mode": "files_with_matches"}).split("\n")
        assert found == ".env.example"
        assert "Warning: not searched: .env, a/prod.env.local, vault/a.py (protected)" in warnings
        assert (yield "grep", {"pattern": "hunt"}) == (yield "grep", {"pattern": "absent"})
        yield "grep", {"pattern": "key", "output_mode": "content", "no_ignore": True}
        yield "grep", {"pattern": "key", "output_mode": "content", "path": "alias.py"}
        yield "grep", {"pattern": "key", "output_mode": "content", "include": "vault/a.py"}
        yield "ast_grep_search", {"pattern": "f($A)", "lang": "python"}
        yield "ast_grep_replace", REWRITE
        yield "edit", {"filePath": "vault/a.py", "edits": [APPEND]}
        yield "edit", {"filePath": "vault/a.py", "rename": "open.py"}

    model = host.play(script, permission={"read": {"vault/*": "deny"}})
    assert "hunter2" not in json.dumps(model.requests)
    assert repo.bytes("vault/a.py") == secret.encode()


def test_outside_directories_are_asked_about_with_symlinks_resolved(host, repo, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "a.txt").write_text("private\n")
    (repo.root / "door").symlink_to(outside)

    def script():
        yield "grep", {"pattern": "priv", "path": "door", "output_mode": "content"}
        yield "glob", {"pattern": "door/*"}
        yield "edit", {"filePath": "door/a.txt", "edits": [APPEND]}

    model = host.play(script, permission={"external_directory": "deny"})
    assert not any("private" in output or "outside/a.txt" in output for output in model.outputs)
    assert (outside / "a.txt").read_text() == "private\n"
    model = host.play(script, permission={"external_directory": "allow"})
    assert "|private" in model.outputs[0]
    assert (outside / "a.txt").read_text() == "private\nnew\n"
