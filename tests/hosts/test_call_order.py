"""The calls of one step run in their order, in each real host."""

import re
import sys

from ocbb.policy import call_queue
from tests.support.opencode import wait_for
from tests.support.tools import ROOT

# Another plugin of the user's, which refuses a call after ocbb has let it start.
REFUSING_PLUGIN = """
const check = (values) => {
  if (JSON.stringify(values).includes("vetoed")) throw new Error("Vetoed by a plugin.")
}
export default {
  id: "veto",
  server: async () => ({ "tool.execute.before": async (_, { args }) => check(args) }),
  setup: async (ctx) => void (await ctx.tool?.hook("execute.before", async (event) => check(event.input))),
}
"""


def write(host, name, text="new\n"):
    return "write", {host.path_key: str(host.project / name), "content": text}


def append(name, line):
    return "edit", {"filePath": name, "edits": [{"op": "append", "lines": line}]}


def test_a_step_runs_in_order_and_no_failure_holds_it_up(host):
    (host.config_dir / "plugins/veto.ts").write_text(REFUSING_PLUGIN)
    (host.project / "a.txt").write_text("one\n")
    read = "read", {host.path_key: "a.txt"}
    stale = "edit", {"filePath": "a.txt", "edits": [{"pos": "1#bbbb", "lines": "x"}]}

    def script():
        first, _, _, shown, found, last = yield [
            read,
            host.sh("sleep 0.5; echo two >> a.txt"),
            append("a.txt", "three"),
            host.sh("cat a.txt"),
            ("grep", {"pattern": "three"}),
            read,
        ]
        assert "two" not in first
        assert shown.split() == ["one", "two", "three"]
        assert "a.txt" in found
        assert "three" in last

        refused, skipped, _, last = yield [stale, host.sh("touch skipped"), append("a.txt", "four"), read]
        assert "Stale" in refused
        assert call_queue.EDIT_FAILED in skipped
        assert "four" in last

        vetoed, skipped = yield [write(host, "vetoed"), host.sh("touch skipped")]
        assert "Vetoed by a plugin." in vetoed
        assert call_queue.EDIT_FAILED in skipped

        # The guard refuses `vim`. Only a failed edit of the same step stops a command.
        failing = [host.sh("vim"), host.sh("echo vetoed"), ("read", {host.path_key: "none"}), host.sh("exit 3")]
        *_, ran = yield [*failing, ("no_such_tool", {}), host.sh("echo ran")]
        assert ran.strip() == "ran"

        yield [write(host, "b.txt"), host.delegate("general"), host.sh("cp c.txt d.txt")]
        yield [host.sh("cp b.txt c.txt"), read]  # the subagent's step, while its parent's command waits
        yield "Copied."

        # An agent that cannot edit is shown no anchors.
        assert re.search(r"(?m)^1[a-z]{4}\|one$", last)
        yield host.delegate("explore")
        for shown in (yield [read, ("grep", {"pattern": "one", "path": "a.txt"})]):
            assert re.search(r"(?m)^1\|one$", shown)
        yield "Found."

        if host.version == "v2":
            waiting = "until [ -e go ]; do sleep 0.1; done"
            background = "shell", {"command": waiting, "background": True}
            code = "return await tools.echo.echo({})"
            _, answer, _ = yield [background, ("execute", {"code": code}), host.sh("touch go")]
            assert "from|a script" in answer

    command = [sys.executable, str(ROOT / "tests/support/echo_server.py"), "from"]
    echo = {"type": "local", "command": command, "environment": {"WORD": "a script"}}
    host.play(script, mcp={"echo": echo})
    assert not (host.project / "skipped").exists()
    assert (host.project / "d.txt").read_text() == "new\n"


def test_waiting_calls_follow_answers_interrupts_and_a_restart(host):
    def script():
        yield [write(host, "allowed"), host.sh("cp allowed copy")]
        yield [write(host, "rejected"), write(host, "second"), host.sh("touch skipped")]
        yield [host.sh("touch started; sleep 60"), host.sh("touch skipped")]
        yield [host.sh("touch again; until [ -e go ]; do sleep 0.1; done"), host.sh("touch skipped")]
        yield [host.sh("sleep 0.3; echo new > last"), host.sh("cp last restarted")]

    with host.serve(script, permission={"edit": "ask"}) as server:
        server.prompt()
        question = server.question()
        assert not (host.project / "copy").exists()
        server.answer(question, "once")
        wait_for((host.project / "copy").exists)
        server.answer(server.question(), "reject")
        server.wait_until_idle()

        server.prompt()
        wait_for((host.project / "started").exists)
        server.interrupt()
        server.wait_until_idle()

        server.prompt()
        wait_for((host.project / "again").exists)
        [worker] = host.workers()
        worker.kill()
        wait_for(lambda: "not answering" in server.transcript())
        (host.project / "go").touch()
        server.wait_until_idle()
        if host.version == "v2":  # it ends the turn when a hook gets no answer
            server.prompt()
        wait_for((host.project / "restarted").exists)
    assert not any((host.project / name).exists() for name in ("rejected", "second", "skipped"))
