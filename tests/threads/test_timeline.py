"""What a turn shows, live and from the record."""

import json
import random
import subprocess

from ocbb.hosts.opencode.server import records
from ocbb.hosts.opencode.threads.follow import Timing
from ocbb.threads import entries
from tests.support.conversations import Hold
from tests.support.opencode import wait_for
from tests.support.threads import delegate, shell, write


def test_one_command_runs_a_turn_on_a_private_server_and_shows_everything(lab):
    (lab.bin / "opencode2").rename(lab.bin / "opencode")
    lab.script("the part", shell("echo inner; exit 3"), "Inner answer.")
    lab.script(
        "the task",
        429,
        ["Looking\u2028now \x1b]0;x\x07", ("read", {"path": "a.txt"}), ("grep", {"pattern": "one"})],
        ("edit", {"filePath": "a.txt", "edits": [{"op": "append", "lines": "two"}]}),
        delegate("general", "the part"),
        write("big.txt", "first\n" + "é" * 100_000 + "\nlast\n"),
        [{"reasoning_content": "Hm."}, "Finished."],
    )
    lines = lab.lines("new", "the task", "--mode", "auto")
    kinds = {}
    for line in lines:
        kinds.setdefault(line["type"], []).append(line)

    assert (lines[0]["type"], lines[0]["server"], lines[0]["model"]) == ("start", "private", "mock/claude-test")
    assert [line["type"] for line in lines[-3:]] == ["diff", "usage", "end"]
    assert (lines[-1]["status"], lines[-1]["text"]) == ("succeeded", "Finished.")
    assert [(entry["attempt"], entry["error"]) for entry in kinds["retry"]] == [(2, "scripted 429")]
    assert [(entry["depth"], entry["text"]) for entry in kinds["text"]] == [
        (0, "Looking\u2028now \x1b]0;x\x07"),
        (1, "Inner answer."),
        (0, "Finished."),
    ]
    assert [entry["text"] for entry in kinds["reasoning"]] == ["Hm."]
    results = {entry["tool"]: entry for entry in kinds["result"]}
    assert [entry["kind"] for entry in kinds["call"]] == ["read", "search", "edit", "subagent", "command", "edit"]
    assert (results["shell"]["depth"], results["shell"]["exit_code"]) == (1, 3)
    assert results["subagent"]["subagent"] == results["shell"]["thread"]
    assert lines.index(results["shell"]) < lines.index(results["subagent"])
    assert "+two" in results["edit"]["patches"][0]["patch"]
    assert [patch["file"] for patch in lines[-3]["patches"]] == ["a.txt", "big.txt"]
    for text in (lines[-3]["patches"][1]["patch"], kinds["call"][-1]["input"]["content"]):
        assert len(text.encode()) <= 65536
        assert "first\n" in text[:200] and text.endswith("last\n")
    usage = lines[-2]
    assert (usage["input"], usage["output"], usage["context"], usage["context_limit"]) == (700, 70, 110, 10**7)
    assert not list(records.private_servers())
    assert not lab.host.workers()

    lab.up()
    shown = lab.lines("show", "last")
    same = ("prompt", "text", "call", "result", "diff", "end")
    assert sorted(json.dumps(entry) for entry in shown if entry["type"] in same) == sorted(
        json.dumps(entry) for entry in lines if entry["type"] in same
    )
    readable = lab.run("thread", "show", "last")
    for expected in ("> the task", "* read a.txt", "  +two", "  | $ echo inner; exit 3", "  |   exit 3", "Done."):
        assert f"\n{expected}\n" in readable
    assert "\x1b" not in readable
    patch = lab.run("thread", "diff", "last")
    subprocess.run(["git", "apply", "-R"], input=patch.encode(), cwd=lab.project, check=True)
    assert (lab.project / "a.txt").read_text() == "one\n"


def test_the_timeline_is_live_and_a_closed_pipe_keeps_the_exit_code(served):
    served.script("go", ["Early words.", ("read", {"path": "a.txt"})], hold := Hold(400))
    child = served.start("thread", "new", "go")
    assert [child.stdout.readline() for _ in range(4)][1:] == ["> go\n", "Early words.\n", "* read a.txt\n"]
    child.stdout.close()
    hold.release()
    assert child.wait(60) == 1


def test_a_background_subagent_is_part_of_the_turn(served):
    served.script("the part", hold := Hold(write("b.txt", "by the subagent\n")), "Reported.")
    served.script(
        "the task", delegate("general", "the part", background=True), "Waiting.", write("c.txt", "c\n"), "All in."
    )

    def note(entry):
        served.entries.append(entry)
        if isinstance(entry, entries.Text) and entry.text == "Waiting.":
            wait_for(lambda: entry.thread not in threads._servers.api.active())
            hold.release()

    threads = served.client(on_entry=note)
    turn = threads.new("the task")
    assert (turn.status, turn.text) == ("succeeded", "All in.")
    assert [entry.text for entry in served.seen("Text")] == ["Waiting.", "Reported.", "All in."]
    assert [patch.file for patch in turn.patches] == ["b.txt", "c.txt"]
    assert threads.rewind(turn.thread, 0)[:3] == (1, ["b.txt", "c.txt"], [])


def test_a_failed_subagent_is_not_waited_for(served):
    threads = served.client(timing=Timing(poll=600))
    turn = threads.new(served.script("the task", delegate("general", served.script("the part", 400))), timeout=120)
    assert (turn.status, "scripted 400" in served.seen("Result")[0].error) == ("succeeded", True)
    later = delegate("general", served.script("the late part", 400), background=True)
    assert threads.new(served.script("the second job", later), timeout=120).status == "succeeded"


def test_an_automatic_compaction_is_shown(served):
    provider = {"npm": "@ai-sdk/openai-compatible", "models": {"small": {"limit": {"context": 60_000, "output": 1000}}}}
    provider["options"] = {"baseURL": served.model.url, "apiKey": "none"}
    (served.project / "opencode.json").write_text(json.dumps({"provider": {"mock": provider}}))
    served.model.prompt_tokens = 59_500
    threads = served.client()
    thread = threads.new(served.script("fill it", "Full.", "## Objective\nA summary."), model="small").thread
    assert (served.seen("Usage")[0].context, served.seen("Usage")[0].context_limit) == (59_510, 60_000)
    served.model.prompt_tokens = 100
    turn = threads.send(thread, served.script("go on", "Went on."))
    assert [(entry.reason, entry.error) for entry in served.seen("Compaction")] == [("auto", None)]
    assert (turn.text, turn.usage.context) == ("Went on.", 110)


def test_cutting_keeps_both_ends_within_the_limit():
    rng = random.Random(9)
    for _ in range(100):
        text = "".join(rng.choices("aé€😀\n", k=50)) * rng.choice([1, 500, 600, 700, 3000]) + "end"
        cut = entries.bounded({"key": [text]})["key"][0]
        if len(text.encode()) <= entries.LIMIT:
            assert cut == text
            continue
        head, _, rest = cut.partition("\n[... ")
        count, _, tail = rest.partition(" bytes left out ...]\n")
        assert entries.LIMIT - 100 < len(cut.encode()) <= entries.LIMIT
        assert text.startswith(head) and text.endswith(tail)
        assert len(head.encode()) + int(count) + len(tail.encode()) == len(text.encode())
