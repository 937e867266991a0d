"""The tools and hooks, seen from a scripted model in each real host."""

import json
import sys

import pytest

from ocbb import registry
from ocbb.core import schema
from tests.support.model import PNG, text_of
from tests.support.tools import ROOT, anchors


def test_a_model_greps_and_edits_the_hit_by_its_anchor(host, repo):
    repo.write("src/app.py", b"\xef\xbb\xbfa = 1\r\ntimeout = 30\r\nb = 2")

    def script():
        hits = yield "grep", {"pattern": "timeout", "output_mode": "content"}
        assert hits.startswith("src/app.py\n2")
        edit = {"op": "replace", "pos": anchors(hits)[2], "lines": ["timeout = 60"]}
        reply = yield "edit", {"filePath": "src/app.py", "edits": [edit]}
        assert reply.startswith("Updated `src/app.py`: 1 edit, +1 -1")
        assert "nothing was written" in (yield "edit", {"filePath": "src/app.py", "edits": [edit]})

    model = host.play(script)
    assert repo.bytes("src/app.py") == b"\xef\xbb\xbfa = 1\r\ntimeout = 60\r\nb = 2"
    assert model.tools["grep"]["parameters"]["required"] == ["pattern"]
    assert "ANCHOR" in model.tools["read"]["description"]
    assert {"edit", "glob", "ast_grep_search", "ast_grep_replace"} <= model.tools.keys()


def test_every_tool_and_argument_shape_is_relayed(host, repo):
    repo.fill({"a.py": "f(1)\nx\ny\nz\n", "b.txt": "é\n"})

    def script():
        assert (yield "glob", {"pattern": "*.py"}) == "a.py"
        assert "Invalid pattern" in (yield "grep", {"pattern": "("})
        assert "é" in (yield "grep", {"pattern": "É", "ignore_case": True, "output_mode": "content"})
        assert (yield "ast_grep_search", {"pattern": "f($A)", "lang": "python"}).endswith("|f(1)")
        rewrite = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python"}
        assert "+g(1)" in (yield "ast_grep_replace", rewrite)
        assert "Made 1 replacement" in (yield "ast_grep_replace", rewrite | {"dryRun": False})
        at = anchors((yield "read", {host.path_key: "a.py"}))
        edits = [{"pos": at[2], "lines": None}, {"pos": at[3], "lines": '["y"]\n'}, {"pos": at[4], "lines": "1"}]
        replies = yield [("edit", {"filePath": "a.py", "edits": [edit]}) for edit in edits]
        assert all(reply.startswith("Updated") for reply in replies), replies
        files = [{"filePath": "b.txt", "delete": True}, {"filePath": "c", "edits": [{"op": "create", "lines": "c"}]}]
        assert (yield "edit", {"files": files}).startswith("Deleted `b.txt`\nCreated `c`")

    offered = {tool["function"]["name"]: tool["function"] for tool in host.play(script).requests[-1]["tools"]}
    assert offered["edit"]["parameters"]["properties"] == schema.of(registry.named("hashline_edit"))["properties"]
    assert repo.bytes("a.py") == b'g(1)\n["y"]\n1\n'


def test_read_is_anchored_from_the_bytes_on_disk(host, repo):
    repo.write("odd.txt", b"caf\xe9\r\na\rb\n</content>\n" + b"x" * 3000 + b"\nlast")
    repo.write("long.txt", "".join(f"line {n}\n" for n in range(1, 3001)))
    repo.fill({"empty.txt": "", "wide.txt": "a\nb\n".encode("utf-16")})

    def script():
        text = yield "read", {host.path_key: "odd.txt"}
        assert repo.text("read", filePath="odd.txt").replace("#", "") in text
        edits = [{"op": "append", "pos": anchors(text)[4], "lines": ["new"]}]
        yield "edit", {"filePath": "odd.txt", "edits": edits}
        text = yield "read", {host.path_key: "long.txt", "offset": 10, "limit": 2}
        assert list(anchors(text)) == [10, 11]
        assert "continue with offset=12" in text
        text = yield "read", {host.path_key: "long.txt"}
        assert len(anchors(text)) == 2000
        assert "continue with offset=2001" in text
        assert "[empty file]" in (yield "read", {host.path_key: "empty.txt"})
        assert "UTF-16" in (yield "read", {host.path_key: "wide.txt"})
        text = yield "grep", {"pattern": "^", "path": "wide.txt", "output_mode": "content"}
        assert list(anchors(text)) == [1, 2]

    host.play(script)
    assert repo.bytes("odd.txt") == b"caf\xe9\r\na\rb\n</content>\n" + b"x" * 3000 + b"\nnew\nlast"


def test_images_directories_and_instructions_pass_through(host, repo):
    repo.fill({"dot.png": PNG, "sub/AGENTS.md": "Always hum while typing.", "sub/a.txt": "a\n"})

    def script():
        assert "Image read successfully" in (yield "read", {host.path_key: "dot.png"})
        listing = yield "read", {host.path_key: "."}
        assert "sub/" in listing
        assert not anchors(listing)
        assert list(anchors((yield "read", {host.path_key: "sub/a.txt"}))) == [1]

    model = host.play(script)
    assert "Always hum while typing." in json.dumps(model.requests[-1]["messages"])


def test_read_gives_outlines_symbols_and_maps(host, repo):
    body = "".join(f"def step_{n}(x):\n" + "    x = compute_something(x, 1)\n" * 20 for n in range(40))
    repo.fill({"sub/long.py": body, "sub/AGENTS.md": "Always hum while typing.", "rest.txt": "x\n" * 2100})
    repo.write("sub/prod.env", "hidden() { :; }\n")
    path = {host.path_key: "sub/long.py"}

    def script():
        assert list(anchors((yield "read", path | {"symbol": "step_1"}))) == list(range(22, 43))
        assert len(anchors((yield "read", path | {"symbol": ["step_1", "step_9"]}))) == 42
        assert list(anchors((yield "read", path))) == list(range(1, 841, 21))
        assert len(anchors((yield "read", path | {"offset": 1}))) == 840
        missing = yield "read", path | {"symbol": "step_100"}
        assert "Nearest: step_0" in missing
        assert "compute_something" not in missing
        listing = yield "read", {host.path_key: "sub"}
        assert "long.py (840 lines): step_0, step_1" in listing
        assert "hidden" not in listing
        assert len(anchors((yield "read", {host.path_key: "rest.txt"}))) == 2100
        assert "[step_1 22-42]" in (yield "grep", {"pattern": r"def step_1\b"})

    model = host.play(script)
    assert "symbol" in model.tools["read"]["parameters"]["properties"]
    assert "Always hum while typing." in json.dumps(model.requests[-1]["messages"])


def test_a_long_mentioned_file_comes_whole(host, repo):
    path = repo.write("long.py", "".join(f"def f{n}():\n" + "    compute_something(1, 2)\n" * 20 for n in range(40)))
    with host.serve(lambda: (step for step in ())) as server:
        server.prompt(mention=path.as_uri())
        server.finish()
    messages = server.model.requests[0]["messages"]
    assert len(anchors("\n".join(text_of(message) for message in messages if message["role"] == "user"))) == 840


def test_file_mentions_are_anchored(host, repo):
    path = repo.write("a b.txt", "one\r\ntwo\r\nthree\r\n")
    with host.serve(lambda: (step for step in ())) as server:
        server.prompt(mention=path.as_uri() + "?start=2&end=3")
        server.finish()
    prompt = "\n".join(
        text_of(message) for message in server.model.requests[0]["messages"] if message["role"] == "user"
    )
    assert anchors(prompt) == repo.read("a b.txt", offset=2)


def test_write_reports_its_lines(host, repo):
    def script():
        reply = yield "write", {host.path_key: str(repo.root / "new.txt"), "content": "a\nb\n"}
        assert reply == "File written successfully. 2 lines written."
        assert (yield "grep", {"pattern": "^b", "output_mode": "files_with_matches"}) == "new.txt"

    host.play(script)


@pytest.mark.parametrize("bare_host", ["v1"], indirect=True)  # v2 has no language servers
def test_write_keeps_the_hosts_diagnostics(host, repo):
    def script():
        reply = yield "write", {"filePath": str(repo.root / "new.py"), "content": "x = (\n"}
        assert reply.startswith("File written successfully. 1 lines written.\n\n")
        assert "<diagnostics" in reply

    host.play(script, lsp={"ruff": {"command": [str(ROOT / ".venv/bin/ruff"), "server"], "extensions": [".py"]}})


@pytest.mark.parametrize("kind", ["command", "built-in"])
def test_configured_formatters_run_and_the_anchors_follow(host, repo, kind):
    repo.fill({"a.py": "a = 1\nsecond_value = 2\n", "ruff.toml": ""})
    host.env["PATH"] += f":{ROOT / '.venv/bin'}"
    own = {"mine": {"command": [sys.executable, "-m", "ruff", "format", "$FILE"], "extensions": [".py"]}}

    def script():
        at = anchors((yield "read", {host.path_key: "a.py"}))
        reply = yield "edit", {"filePath": "a.py", "edits": [{"pos": at[1], "lines": "a=3;c=4"}]}
        assert "+2 -1, formatted" in reply
        edits = [{"pos": anchors(reply)[2], "lines": "c = 5"}, {"pos": at[2], "lines": "b = 6"}]
        reply = yield "edit", {"filePath": "a.py", "edits": edits}
        assert reply.startswith("Updated"), reply

    host.play(script, formatter=own | {"ruff": {"disabled": True}} if kind == "command" else True)
    assert repo.bytes("a.py") == b"a = 3\nc = 5\nb = 6\n"


def test_a_shell_command_is_followed_by_a_sweep(host, repo, tmp_path):
    """A write through a link made outside the tree sends no file event."""
    repo.write("a.txt", "old\n")
    link = tmp_path / "link"

    def script():
        for limit in range(10):  # the first starts the index
            assert (
                yield "grep", {"pattern": "old", "head_limit": limit, "output_mode": "files_with_matches"}
            ) == "a.txt"
        yield host.shell, {"command": f"ln a.txt {link} && echo fresh >> {link}", "description": "write"}
        assert (yield "grep", {"pattern": "fresh", "output_mode": "files_with_matches"}) == "a.txt"

    host.play(script, permission={"external_directory": "allow"})
