import json
import os
import re
import shlex
import signal
import subprocess
import sys

import pytest

from ocbb import registry
from tests.support.opencode import wait_for
from tests.support.tools import OCBB, anchors


def test_exit_codes_and_streams(box):
    box.write("src/a.py", "# TODO \x1b[31mé\n")
    done = box.cli("tool", "grep", "-i", "todo", "src", "--output-mode", "content", env=os.environ | {"LC_ALL": "C"})
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(r"src/a.py\n1#[a-z]{4}\|# TODO \x1b\[31mé\n", done.stdout)
    for arguments, code, words in ((["absent"], 1, "No matches"), (["("], 2, "Invalid pattern"), (["--no"], 2, "--no")):
        done = box.cli("tool", "grep", *arguments)
        assert (done.returncode, done.stdout, words in done.stderr) == (code, "", True)


def test_natural_arguments(box):
    box.fill({"a.py": "f(-1)\nx\ny\n", "b.py": "f(-2)\n", "c.txt": "f(-3)\n"})

    def out(*arguments):
        done = box.cli("tool", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert out("grep", "-F", "f(", "a.py", "c.txt") == "a.py\nc.txt\n"
    assert out("grep", "-e", "-2", ".") == out("grep", "--", "-2") == "b.py\n"
    assert out("glob", "*.txt") == "c.txt\n"
    assert out("ast_grep", "f($A)", "--lang", "py", "b.py") == out(
        "ast_grep_search", "-p", "f($A)", "-l", "py", "-g", "b*"
    )
    assert out("ast_grep_replace", "f($A)", "g($A)", "-l", "py").startswith("Dry run")
    assert out("ast_grep_replace", "f($A)", "g($A)", "-l", "py", "--apply").startswith("Made 2")
    at = anchors(out("read", "a.py", "--offset", "2"))
    out("hashline_edit", "a.py", "--pos", at[2], "--lines", "x1", "--lines", "x2")
    out("hashline_edit", "a.py", "--pos", at[3], "--remove")
    out("hashline_edit", "a.py", "--edits", '[{"op": "append", "lines": "z"}]', "--rename", "d.py")
    assert box.bytes("d.py") == b"g(-1)\nx1\nx2\nz\n"
    assert "Quote patterns" in box.cli("tool", "glob", "a", "b", "c").stderr


def test_json_in_and_out(box):
    box.write("a", "é\n")
    request = json.dumps({"pattern": "é", "output_mode": "content", "include": None}, ensure_ascii=False)
    result = json.loads(box.cli("tool", "grep", "--json", "--input", request).stdout)
    row = {"line": 1, "anchor": box.read("a")[1], "text": "é", "match": True}
    assert (result["ok"], result["files"], result["total"]) == (True, [{"path": "a", "lines": [row]}], 1)
    assert json.loads(box.cli("tool", "grep", "--json", "--input", "-", input="\ufeff" + request).stdout) == result
    for given, cause in (("{", "not valid JSON"), ("[]", "one JSON object"), ("{}", "field `pattern`")):
        done = box.cli("tool", "grep", "--json", "--input", given)
        assert (done.returncode, json.loads(done.stdout)["ok"], cause in done.stderr) == (2, False, True)


def test_a_shell_may_read_what_it_names_but_writes_outside_take_a_flag(box, tmp_path):
    (tmp_path / "out.py").write_text("f(1)\n")
    box.write(".env", "KEY=1\n")
    assert box.cli("tool", "grep", "KEY").returncode == 1
    assert box.cli("tool", "grep", "KEY", ".env").stdout == ".env\n"
    assert box.cli("tool", "grep", "f", "..").stdout == f"{tmp_path}/out.py\n"
    for write in (
        ["hashline_edit", "../out.py", "--op", "append", "--lines", "x"],
        ["ast_grep_replace", "f($A)", "g($A)", "../out.py", "-l", "py", "--apply"],
    ):
        assert "--allow-outside" in box.cli("tool", *write).stderr
        assert box.cli("tool", *write, "--allow-outside").returncode == 0
    assert (tmp_path / "out.py").read_text() == "g(1)\nx\n"


@pytest.mark.parametrize("name", registry.CORE)
def test_help_lists_examples_that_parse(box, name):
    assert name in box.cli("tool", "list").stdout
    examples = re.findall(r"^ +ocbb (tool .*)", box.cli("tool", name, "--help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        assert not re.search("Usage:|Invalid|Unexpected|Internal", box.cli(*shlex.split(example)).stderr)


def test_completion(box):
    assert "_OCBB_COMPLETE" in box.cli("completion", "bash").stdout
    for words, offer in (("ocbb tool gr", "grep"), ("ocbb tool grep --output-mode con", "content")):
        asking = {"_OCBB_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert box.cli(env=os.environ | asking).stdout == f"plain,{offer}\n"


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(box, variables, coloured):
    box.write("a", "x\n")
    reader, writer = os.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    subprocess.run([*OCBB, "tool", "read", "a"], cwd=box.root, stdout=writer, env=env, check=True)
    assert (b"\x1b[" in os.read(reader, 1000)) == coloured


def test_a_closed_pipe_is_quiet(box):
    box.write("a", "x\n")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*OCBB, "tool", "read", "a"], cwd=box.root, stdout=writer, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupt_is_quiet_and_stops_the_search(box, slow_search, name):
    number = signal.Signals[name]
    child = subprocess.Popen([*OCBB, "tool", "grep", "x"], cwd=box.root, stderr=subprocess.PIPE)
    search = slow_search(child.pid)
    child.send_signal(number)
    assert (child.communicate()[1], child.returncode) == (b"", 128 + number)
    wait_for(lambda: not search.is_running())


def test_a_cold_search_imports_nothing_that_it_does_not_use(box):
    box.write("a", "x\n")
    command = [sys.executable, "-X", "importtime", *OCBB[1:], "tool", "grep", "x"]
    report = subprocess.run(command, cwd=box.root, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    heavy = {"numpy", "httpx", "tenacity", "loguru", "json5", "mcp", "filelock", "sqlite3", "wcmatch", "psutil"}
    assert not imported & {*heavy, "ocbb.hashline", "ocbb.search.index", "ocbb.hosts.opencode"}


def test_grep_takes_several_patterns_and_globs_and_keeps_its_footer_out_of_a_pipe(box):
    box.fill({"a.py": "one(\n", "b.js": "two\n", "c.md": "two\n", "d.py": "three\n"})
    search = ["tool", "grep", "-F", "-e", "one(", "-e", "two", "-g", "*.py", "-g", "*.js"]
    assert box.cli(*search).stdout == "a.py\nb.js\n"
    done = box.cli(*search, "--head-limit", "1")
    assert (done.stdout, done.stderr) == ("a.py\n", "[1-1 of 2 files; continue with --offset 1]\n")
