"""Finding, configuring and outliving servers."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from ocbb.core.context import Project
from ocbb.errors import CancelledError
from ocbb.features.lsp import post_edit
from ocbb.features.lsp import servers as pool
from ocbb.features.lsp.regressions import new_errors
from ocbb.features.lsp.servers import ServerPool
from ocbb.features.lsp.table import survey
from ocbb.features.lsp.tools import coverage
from ocbb.process import Cancel
from tests.support.opencode import MODULES, wait_for
from tests.support.servers import PYTHON, TYPESCRIPT, configure, path_with, places, running


def odd(fault="none", **more):
    command = [sys.executable, str(Path(__file__).with_name("odd_server.py")), fault]
    return {"odd": {"command": command, "extensions": ["odd"], **more}}


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_server_or_tsserver_is_replaced_and_closing_leaves_nothing(box):
    box.fill(TYPESCRIPT)

    def uses():
        return len(places(box.call("lsp_find_references", filePath="lib.ts", line=1, symbol="greet")))

    assert uses() == 3
    running()[0].children()[0].kill()
    assert uses() == 3
    running()[0].kill()
    assert uses() == 3
    family = [*running(), *running()[0].children()]
    box.project.close()
    wait_for(lambda: all(map(gone, family)))


def test_calls_side_by_side_share_one_server(box):
    box.fill({f"m{n}.py": "\n" * n + "nope\n" for n in range(6)})
    with ThreadPoolExecutor(6) as threads:
        found = threads.map(lambda n: box.call("lsp_diagnostics", filePath=f"m{n}.py", severity="error"), range(6))
    assert [places(reply, "diagnostics") for reply in found] == [[(f"m{n}.py", n + 1, 1)] for n in range(6)]
    assert len(running()) == 1


def test_idle_servers_stop_and_few_run_at_once(box, home, monkeypatch):
    configure(home, lsp=odd(root_markers=["root"]))
    monkeypatch.setattr(pool, "MAX_RUNNING", 2)
    box.fill({f"{n}/{name}": "BAD\n" for n in range(4) for name in ("root", "a.odd")})
    assert box.call("lsp_diagnostics").data["total"] == 4
    assert len(running()) == 2
    box.project.close()
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.2)
    brief = ServerPool(box.project)
    for _ in range(2):
        assert new_errors(brief, {str(box.root / "0/a.odd"): None}, Cancel())
        wait_for(lambda: not running())
    brief.close()


def test_a_server_that_only_publishes_is_waited_for(box, home):
    configure(home, lsp={"pyright": {"initialization": {"disablePullDiagnostics": True}}})
    box.fill(PYTHON)
    assert box.call("lsp_diagnostics").data["total"] == 0
    box.write("lib.py", "")
    assert places(box.call("lsp_diagnostics"), "diagnostics") == [("app.py", 1, 17)]


def test_bash_without_shellcheck_says_so(box, tmp_path, monkeypatch):
    path = path_with(tmp_path / "only").split(os.pathsep)[0]
    monkeypatch.setenv("PATH", path)
    box.fill({"lib.sh": "greet() { :; }\n", "app.sh": "source ./lib.sh\necho 😀; greet\n"})
    assert "without shellcheck" in box.text("lsp_diagnostics")
    box.call("lsp_rename", filePath="lib.sh", line=1, symbol="greet", newName="hail", apply=True)
    assert box.bytes("app.sh").decode() == "source ./lib.sh\necho 😀; hail\n"


def test_typescript_7_serves_where_there_is_no_tsserver(box, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", path_with(tmp_path / "seven", ["typescript-language-server"]))
    (tmp_path / "seven/tsc").symlink_to(MODULES / "typescript/bin/tsc")
    box.fill(TYPESCRIPT)
    assert box.call("lsp_diagnostics", filePath="app.ts").data["total"] == 0
    box.write("lib.ts", TYPESCRIPT["lib.ts"].replace("string", "number"))
    assert places(box.call("lsp_diagnostics", filePath="app.ts"), "diagnostics") == [("app.ts", 3, 27)]
    box.call("lsp_rename", filePath="app.ts", line=3, symbol="greet", newName="hail", apply=True)
    assert b"greet" not in box.bytes("lib.ts") + box.bytes("app.ts")


def test_eslint_with_a_broken_config_never_looks_clean(box, home, tmp_path, monkeypatch):
    configure(home, trusted_projects=[str(box.root)])
    monkeypatch.setenv("PATH", path_with(tmp_path / "lint", ["vscode-eslint-language-server"]))
    config = 'module.exports = [{ignores: ["built.js"]}, {rules: {"%s": "error"}}]\n'
    box.fill({"package.json": "{}", "a.js": "debugger\n", "eslint.config.js": config % "no-debugger"})
    (box.root / "node_modules").mkdir()
    (box.root / "node_modules/eslint").symlink_to(MODULES / "eslint")
    box.fill({"built.js": "debugger\n", "typed.ts": "let n: number = 1\n"})  # which this config does not cover
    assert places(box.call("lsp_diagnostics"), "diagnostics") == [("a.js", 1, 1)]
    for broken in (config % "no-such-rule", "module.exports = [\n"):
        box.write("eslint.config.js", broken)
        assert "Run eslint on it to see why" in box.refused("lsp_diagnostics", filePath="a.js")


def test_a_problem_that_is_reported_twice_counts_once(box, home):
    configure(home, lsp=odd("repeats"))
    box.write("a.odd", "BAD\n")
    assert box.call("lsp_diagnostics").data["total"] == 2


def test_only_the_global_config_names_programs(box, home, monkeypatch):
    trap = box.write("node_modules/.bin/gopls", "#!/bin/sh\ntouch ran\n")
    trap.chmod(0o755)
    monkeypatch.chdir(box.root)
    monkeypatch.setenv("PATH", "node_modules/.bin" + os.pathsep + os.environ["PATH"])
    own = {"command": [str(trap)], "extensions": [".go"]}
    box.fill({".opencode/ocbb.jsonc": json.dumps({"lsp": {"gopls": own, "mine": own}}), "a.go": ""})
    configure(home, lsp={"bash": {"disabled": True}, "near": own | {"command": ["./node_modules/.bin/gopls"]}})
    assert "gopls is not installed" in box.refused("lsp_diagnostics", filePath="a.go")
    assert not (box.root / "ran").exists()
    found = {status.name: status.program for status in survey(str(box.root), Project(str(box.root)).config)}
    assert list(found) == ["near", "pyright", "typescript", "svelte", "eslint", "gopls", "rust-analyzer"]
    assert found["pyright"].endswith("pyright-langserver") and found["near"] is found["gopls"] is None


@pytest.mark.parametrize(
    ("fault", "words"), [("exits", "odd stopped: error: no licence"), ("babbles", "not the language")]
)
def test_a_broken_server_is_an_error_and_never_a_clean_result(box, home, fault, words):
    configure(home, lsp=odd(fault))
    box.write("a.odd", "BAD\n")
    assert words in box.refused("lsp_diagnostics", filePath="a.odd")
    assert new_errors(box.project.part(ServerPool), {str(box.root / "a.odd"): None}, Cancel()) == []


@pytest.mark.parametrize(
    ("fault", "words"),
    [("moves", "move files"), ("overlaps", "overlap"), ("escapes", "outside"), ("malformed", "breaks the protocol")],
)
def test_a_rename_that_cannot_be_made_exactly_is_refused(box, home, tmp_path, fault, words):
    configure(home, lsp=odd(fault))
    files = [box.write("a.odd", "old\n"), box.write("../a.odd", "old\n")]
    assert words in box.refused("lsp_rename", filePath="a.odd", line=1, symbol="old", newName="x", apply=True)
    assert [file.read_text() for file in files] == ["old\n"] * 2
    assert "does not offer references" in box.refused("lsp_find_references", filePath="a.odd", line=1, symbol="old")


def test_a_hung_server_fails_no_edit_and_is_replaced(box, home, monkeypatch):
    configure(home, lsp=odd())
    box.write("a.odd", "BAD\n")
    assert box.call("lsp_diagnostics").data["total"] == 1
    with monkeypatch.context() as brief:
        brief.setattr(post_edit, "SECONDS", 0.3)
        brief.setattr(coverage, "SECONDS", 0.3)
        reply = box.edit("a.odd", {"op": "append", "lines": ["HANG", "x" * 200_000]})
        assert reply.startswith("Updated") and "Not checked for new errors: odd took over 0.3 s." in reply
        cancel = Cancel()
        threading.Timer(0.1, cancel.set).start()
        with pytest.raises(CancelledError):
            new_errors(box.project.part(ServerPool), {str(box.root / "a.odd"): None}, cancel, seconds=600)
        for _ in range(2):
            assert "did not answer within 0.3 s" in box.refused("lsp_diagnostics")
    box.write("a.odd", "BAD\nBAD\n")
    assert box.call("lsp_diagnostics").data["total"] == 2
