"""A gated task in CI, with ocbb's own agents."""

from tests.support.gates import verdict
from tests.support.threads import delegate, shell, write

CHECK = shell("make test")


def test_the_exit_code_tells_met_gates_from_unmet_ones(served, repo):
    repo.fill({"Makefile": "test:\n\tgrep -q good a.txt\n"})
    repo.fill({".opencode/ocbb.json": '{"circuit_breaker": {"identical_calls": 3}}'})

    served.script("mend it", write("a.txt", "bad\n"), CHECK, "Done!", write("a.txt", "good\n"), CHECK, "Really done.")
    lines = served.lines("new", "mend it", "--mode", "auto")
    assert (lines[0]["agent"], lines[-1]["status"], lines[-1]["text"]) == ("bytes", "succeeded", "Really done.")
    assert [line["source"] for line in lines if line["type"] == "notice"] == ["ocbb"]
    assert [line["exit_code"] for line in lines if line["type"] == "result" and line["kind"] == "command"] == [2, 0]

    end = served.lines("send", "last", served.script("break it", write("a.txt", "bad\n"), CHECK), code=3)[-1]
    assert end["status"] == "unmet" and "make test" in end["unmet"][0]
    threads = served.client()
    assert (threads.info("last").state, threads.show("last")[-1].exit_code) == ("unmet", 3)
    assert threads.info(threads.fork("last", at=1)).state == "succeeded"
    assert threads.send(end["thread"], served.script("a plain question", "An answer.")).status == "succeeded"

    said = served.run("thread", "new", served.script("loop", *[("read", {"path": "a.txt"})] * 12), code=3)
    assert "Gates not met: " in said


def test_read_only_agents_stay_so_in_every_mode(served):
    threads = served.client()
    for mode in ("accept-edits", "auto", "full"):
        served.script(f"look {mode}", write("made", ""), shell("touch made"))
        turn = threads.new(served.script(f"task {mode}", delegate("explore", f"look {mode}")), mode=mode)
        offered = {tool["function"]["name"] for tool in served.model.requests[f"look {mode}"][0]["tools"]}
        assert (turn.status, offered & {"shell", "write", "edit", "hashline_edit"}) == ("succeeded", set())
        assert not (served.project / "made").exists()


def test_the_full_team_needs_its_critic_and_keeps_to_the_mode(served, repo):
    repo.fill({"Makefile": "test:\n\tgrep -q good a.txt\n"})
    repo.fill({".opencode/ocbb.json": '{"team": "full", "disabled_mcps": ["sequential-thinking"]}'})
    threads = served.client()
    served.script("the work", write("a.txt", "good\n"), CHECK, "Built.")
    turn = threads.new(served.script("mend it", delegate("builder", "the work")), mode="auto")
    assert (served.seen("Start")[0].agent, turn.exit_code, "critic" in turn.unmet[0]) == ("bob", 3, True)
    served.script("judge", verdict("accept"))
    assert threads.send(turn.thread, served.script("have it reviewed", delegate("critic", "judge"))).exit_code == 0

    # ocbb itself starts the manager's subagents, and they too inherit the mode.
    served.script("the inner job", shell("touch made"))
    served.script("hand it on", delegate("builder", "the inner job"))
    turn = threads.new(served.script("organise", delegate("manager", "hand it on")))
    assert (turn.declined, served.seen("Asked")[-1].depth, (repo.root / "made").exists()) == (1, 2, False)
