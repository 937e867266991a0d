"""What only Windows does differently: paths, starting programs, and files that are open."""

import ctypes
import json
import os
import stat
import sys
from types import SimpleNamespace

import pytest

from ocbb import process
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import formatters
from tests.support.tools import anchors

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs these")


def npm_command(directory, name, code):
    """Install a command as npm does: a `.cmd` file, beside a shell script of the bare name."""
    directory.mkdir(parents=True, exist_ok=True)
    (directory / name).write_text("#!/bin/sh\n")
    (directory / f"{name}.py").write_text(f"import json, pathlib, sys\n{code}\n")
    (directory / f"{name}.cmd").write_text(f'@"{sys.executable}" "%~dp0{name}.py" %*\n')


@pytest.fixture
def echo(tmp_path, monkeypatch):
    npm_command(tmp_path / "my bin", "show-arguments", "print(json.dumps(sys.argv[1:]))")
    monkeypatch.setenv("PATH", str(tmp_path / "my bin"), prepend=os.pathsep)
    return lambda *arguments: json.loads(process.run(["show-arguments", *arguments], seconds=60).out)


def test_a_rewrite_is_written_below_the_top_directory(box):
    box.write("src/deep/a.py", "old(1)\n")
    box.call("ast_grep_replace", pattern="old($A)", rewrite="new($A)", lang="python", dryRun=False)
    assert box.bytes("src/deep/a.py") == b"new(1)\n"


def test_a_search_anchor_follows_its_line_below_the_top_directory(box):
    box.write("src/a.py", "one = 1\ntwo = 2\n")
    anchor = anchors(box.text("grep", pattern="two", output_mode="content"))[2]
    box.write("src/a.py", "zero = 0\none = 1\ntwo = 2\n")
    box.edit("src\\a.py", {"pos": anchor, "lines": "two = 22"})
    assert box.bytes("src/a.py") == b"zero = 0\none = 1\ntwo = 22\n"


def test_a_path_as_git_bash_prints_it(box):
    path = box.write("src/a.py", "needle\n").as_posix()
    assert "needle" in box.text("read", filePath=f"/{path[0].lower()}{path[2:]}")


def test_other_names_for_a_secret_file_do_not_open_it(box):
    box.write(".env", "KEY=made-up\n")
    for name in (".ENV", ".env.", ".env "):
        assert "may hold secrets" in box.refused("read", filePath=name)


def test_an_npm_command_gets_its_arguments_as_text(echo, tmp_path):
    assert list(process.installed("show-arguments")) == [str(tmp_path / "my bin/show-arguments.cmd")]
    arguments = ["--write", "two words", "a&b.js", "(c)^d|e", "", "C:\\my dir\\"]
    assert echo(*arguments) == arguments
    for unsafe in ("%PATH%", 'a"b', "a\nb"):
        with pytest.raises(OcbbError, match="cannot be given"):
            echo(unsafe)


def test_a_bare_name_is_not_looked_for_in_the_project(box, monkeypatch):
    npm_command(box.root, "local-only", "pass")
    monkeypatch.chdir(box.root)
    with pytest.raises(OcbbError, match="Could not run local-only"):
        process.run(["local-only.cmd"], seconds=60)


def test_a_projects_prettier_is_run(box):
    npm_command(box.root / "node_modules/.bin", "prettier", "pathlib.Path(sys.argv[-1]).write_bytes(b'formatted')")
    box.fill({"package.json": '{"devDependencies": {"prettier": "3"}}', "R&D.js": "x"})
    host = SimpleNamespace(directory=str(box.root), worktree=str(box.root), runs_every_formatter=False)
    assert formatters.run(host, True, str(box.root / "R&D.js"), trusted=True) == []
    assert box.bytes("R&D.js") == b"formatted"


def test_a_file_that_another_program_reads_is_edited_but_not_deleted(box):
    path = box.write("a.txt", "old\n")
    with path.open("rb"):
        box.edit("a.txt", {"pos": box.read("a.txt")[1], "lines": "newer"})
        assert "another program has it open" in box.refused_edit("a.txt", delete=True)
    assert box.snapshot() == {path: b"newer\n"}


def test_an_edit_keeps_a_file_hidden(box):
    path = box.write("a.txt", "old\n")
    assert ctypes.windll.kernel32.SetFileAttributesW(str(path), stat.FILE_ATTRIBUTE_HIDDEN)
    before = path.stat()
    box.edit("a.txt", {"pos": box.read("a.txt")[1], "lines": "new"})
    assert path.stat().st_ino != before.st_ino
    assert path.stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN


def test_a_client_is_installed_and_its_hook_guards_powershell(box, home):
    assert box.cli("install", "--host", "claude").returncode == 0
    assert "PowerShell" in (home / ".claude/settings.json").read_text()
    event = {"hook_event_name": "PreToolUse", "session_id": "one", "cwd": str(box.root), "tool_use_id": "1"}
    event |= {"tool_name": "PowerShell", "tool_input": {"command": "Remove-Item -Recurse -Force ."}}
    answer = json.loads(box.cli("hook", "--host", "claude", input=json.dumps(event)).stdout)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    assert "whole project" in answer["permissionDecisionReason"]
