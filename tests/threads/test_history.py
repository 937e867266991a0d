"""Forks, rewinds, compaction and the rest of a thread's life."""

import pytest

from ocbb.errors import OcbbError
from tests.support.model import text_of
from tests.support.threads import write

SUMMARY = "## Objective\nA summary of it all."


def said(request):
    return [text_of(message) for message in request["messages"] if message["role"] == "user"]


def test_a_threads_life_from_the_shell(served):
    for number in (1, 2, 3):
        served.script(f"step {number}", write("a.txt", f"{number}\n"), write(f"new {number}.txt", "x\n"))
    thread = served.lines("new", "--title", "Steps", "step", "1")[0]["thread"]
    assert served.lines("send", thread, "-", stdin="\ufeffstep 2")[0]["server"] == "up"
    assert "added new 3.txt (+1 -0)" in served.run("thread", "send", "last", "step 3")
    assert [patch["file"] for patch in served.lines("diff", thread, "--turn", "2")] == ["a.txt", "new 2.txt"]

    fork = served.run("thread", "fork", thread, "--at", "1").strip()
    served.run("thread", "send", fork, served.script("in the fork"))
    assert said(served.model.requests["in the fork"][0]) == ["step 1", "in the fork"]
    assert "3 turns" in served.run("thread", "fork", thread, "--at", "4", code=2)

    (rewound,) = served.lines("rewind", thread, "--to", "1")
    assert rewound.pop("saved_in")
    assert rewound.pop("deleted") == ["new 2.txt", "new 3.txt"]
    assert rewound == {"turns": 2, "restored": ["a.txt", "new 2.txt", "new 3.txt"], "not_restored": []}
    assert sorted(path.name for path in served.project.glob("*.txt")) == ["a.txt", "new 1.txt"]
    assert (served.project / "a.txt").read_text() == "1\n"
    served.run("thread", "send", thread, served.script("again", "Yes.", SUMMARY))
    assert said(served.model.requests["again"][0]) == ["step 1", "again"]

    assert served.lines("list", "-n", "1")[0]["id"] == thread
    assert "Compacted the context." in served.run("thread", "compact", thread)
    served.run("thread", "rename", fork, "Größe \"&' <x>")
    assert {(row["id"], row["title"], row["state"]) for row in served.lines("list")} == {
        (thread, "Steps", "succeeded"),
        (fork, "Größe \"&' <x>", "succeeded"),
    }
    assert served.lines("list", "-C", str(served.home)) == []
    served.run("thread", "discard", thread)
    assert {thread, fork} & {row["id"] for row in served.lines("list", "--all", "-C", str(served.home))} == {fork}
    assert "no thread" in served.run("thread", "stop", thread, code=2)
    assert "no thread's id" in served.run("thread", "show", "../config", code=2)


def test_what_the_server_calls_success_or_no_change_is_not_passed_on_blindly(served):
    (outside := served.home / "no repository").mkdir()
    threads = served.client(outside)
    turn = threads.new(served.script("go", write("b.txt", "x")))
    assert (turn.status, turn.patches) == ("succeeded", None)
    for action in (lambda: threads.diff(turn.thread), lambda: threads.rewind(turn.thread, 0)):
        with pytest.raises(OcbbError, match="only in a git repository"):
            action()
    failed = threads.compact(turn.thread)
    assert (failed.exit_code, "template" in failed.error) == (1, True)
    assert threads.show(turn.thread)[-1].status == "succeeded"
