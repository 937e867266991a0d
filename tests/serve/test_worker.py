"""The worker's protocol, with this test in the plugin's place."""

import contextlib
import os
from pathlib import Path

import pytest

from ocbb import log
from tests.support.opencode import wait_for
from tests.support.worker import WorkerClient

ALLOW = {"permission": "*", "pattern": "*", "action": "allow"}


def read_rule(pattern, action):
    return {"permission": "read", "pattern": pattern, "action": action}


@pytest.fixture
def worker(box):
    with contextlib.closing(WorkerClient(box.root, worktree=box.root.parent)) as client:
        yield client


def test_malformed_lines_and_unknown_methods_do_not_stop_it(worker, box):
    box.write("a", "x\n")
    worker.process.stdin.write(b'\xff\n[]\n{"cancel": 99}\n{"method": "hello"}\n')
    assert "ocbb install" in worker.request("nonesuch")["error"]
    assert worker.call("grep", pattern="x", output_mode="files_with_matches") == "a"


def test_a_call_waiting_for_permission_blocks_no_other_and_can_be_cancelled(worker, box):
    box.write("a", "x\n")
    edit = {"filePath": "a", "edits": [{"op": "append", "lines": "first"}]}
    worker.send({"id": 100, "method": "call", "params": {"tool": "hashline_edit", "args": edit, "formatter": None}})
    while ((asked := worker.receive())["params"] or {}).get("permission") != "edit":
        worker.send({"answer": 100, "result": [ALLOW]})
    assert asked["params"]["patterns"] == ["project/a"]
    worker.call("hashline_edit", filePath="a", edits=[{"op": "append", "lines": "second"}])
    worker.send({"cancel": 100})
    assert "cancelled" in worker.receive()["error"]
    assert box.bytes("a") == b"x\nsecond\n"


def test_only_the_very_question_that_was_granted_ahead_is_not_asked(worker, box):
    box.write("a", "hit\n")
    granted = {"permission": "grep", "patterns": ["hit"], "always": ["*"], "metadata": {"pattern": "hit"}}
    for tool, pattern in (("grep", "hit"), ("grep", "h.t"), ("glob", "hit")):
        assert "result" in worker.request("call", tool=tool, args={"pattern": pattern}, granted=granted)
    asked = [(question["permission"], *question["patterns"]) for question in worker.questions]
    assert asked == [("grep", "h.t"), ("glob", "hit")]


def test_a_search_by_rule_is_asked_about_by_its_rule(worker):
    for rule in ("{pattern: f($A)}", {"pattern": "f($A)"}):
        worker.call("ast_grep_search", rule=rule, lang="python")
    assert [question["patterns"] for question in worker.questions] == [["{pattern: f($A)}"], ['{"pattern": "f($A)"}']]


def test_half_of_a_surrogate_pair_is_an_invalid_pattern(worker):
    assert worker.call("grep", pattern="a\ud800").startswith("Invalid pattern")


def test_the_end_of_its_input_stops_it_and_its_searches(slow_search, worker):
    worker.send({"id": 1, "method": "call", "params": {"tool": "glob", "args": {"pattern": "*"}}})
    while worker.receive()["ask"] != "permission":
        worker.send({"answer": 1, "result": [ALLOW]})
    worker.send({"answer": 1, "result": None})
    search = slow_search(worker.process.pid)
    worker.close()
    assert worker.process.returncode == 0
    wait_for(lambda: not search.is_running())


@pytest.mark.parametrize(
    ("rules", "found"),
    [
        ([read_rule("project/b/*", "ask")], "a/x"),
        ([read_rule("*/x", "deny"), read_rule("project/?/x", "allow"), read_rule("*/a/*", "deny")], "b/x"),
        ([read_rule("*", "deny"), read_rule("project/b/*", "allow")], "b/x"),
        ([read_rule("*/a/*", "deny"), ALLOW], "a/x\nb/x"),
    ],
)
def test_the_last_read_rule_that_matches_decides_by_the_path_from_the_worktree(worker, box, rules, found):
    box.fill({"a/x": "hit", "b/x": "hit"})
    worker.rules = [ALLOW, *rules]
    withheld = {"a/x", "b/x"} - set(found.split())
    warning = "".join(f"\nWarning: not searched: {name} (protected)" for name in withheld)
    assert worker.call("grep", pattern="hit", output_mode="files_with_matches") == found + warning
    assert worker.call("grep", pattern=["hit", "absent"], output_mode="files_with_matches") == found + warning


def test_a_rule_about_all_reading_is_never_passed_off_as_no_matches(worker, box):
    box.write("a", "hit")
    worker.rules = [ALLOW, read_rule("*", "deny")]
    assert "read permission is denied" in worker.call("grep", pattern="hit")
    worker.rules = [ALLOW, read_rule("*", "ask")]
    assert worker.call("grep", pattern="hit", output_mode="files_with_matches") == "a"
    assert worker.questions[-1]["permission"] == "read"


def test_a_failing_formatter_costs_a_warning_and_file_names_stay_text(worker, box):
    name = "$(touch x); a.txt"
    worker.formatter = {
        "bad": {"command": ["false"], "extensions": [".txt"]},
        "gone": {"command": ["no-such-formatter"], "extensions": [".txt"]},
        "upper": {"command": ["perl", "-pi", "-e", "$_ = uc", "$FILE"], "extensions": [".txt"]},
    }
    reply = worker.call("hashline_edit", filePath=name, edits=[{"op": "create", "lines": "new"}])
    assert "|NEW" in reply
    assert "formatter bad failed" in reply
    assert "Could not run no-such-formatter" in reply
    assert [path.name for path in box.root.iterdir()] == [name]


def test_it_names_itself_in_the_log_only_once_it_has_something_to_say(worker, box):
    box.write("a", "x\n")
    worker.call("grep", pattern="x")
    assert not os.path.exists(log.path())
    worker.call("grep", pattern="x(")
    first, second = Path(log.path()).read_text("utf-8").splitlines()
    assert first.endswith(f"this is the worker for OpenCode v1 in {box.root}") and "grep refused or failed" in second


def test_a_bad_config_is_told_once(box):
    box.fill({"a": "x", ".opencode/ocbb.json": '{"index": 3}'})
    with contextlib.closing(WorkerClient(box.root)) as worker:
        assert "`index`" in worker.call("grep", pattern="^x")
        assert worker.call("grep", pattern="^x", output_mode="files_with_matches") == "a"
