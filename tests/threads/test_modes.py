"""Permission modes, and who answers."""

import json
import os
import select
import sys

from tests.support.opencode import wait_for
from tests.support.threads import delegate, question, shell, write

LIMITED = {"limited": {"mode": "subagent", "permission": {"edit": "deny", "bash": "deny"}}}


def offered(lab, prompt):
    return {tool["function"]["name"] for tool in lab.model.requests[prompt][0]["tools"]}


def test_each_mode_with_nobody_to_ask(lab, repo):
    repo.fill({".env": "TOKEN=private\n"})
    server = {"type": "local", "command": [sys.executable, "-m", "ocbb", "mcp"]}
    lab.configure(permission={"bash": {"touch denied*": "deny"}}, agent=LIMITED, mcp={"my.tools": server})
    threads = lab.client()

    def attempts(name):
        lab.script(f"{name} part", write(f"{name}-sub-edit", ""), shell(f"touch {name}-sub-shell"))
        return lab.script(
            f"{name} task",
            write(f"{name}-edit", ""),
            [shell(f"touch {name}-shell"), shell("true")],
            shell(f"touch denied-{name}"),
            ("read", {"path": ".env"}),
            write(str(lab.home / f"{name}-outside"), ""),
            ("execute", {"code": f"return (await fetch({lab.model.url!r})).status"}),
            question("A", "B"),
            delegate("limited", f"{name} part"),
            "Went on.",
        )

    def made(name):
        return {path.name for place in (lab.project, lab.home) for path in place.glob(f"*{name}*")}

    turn = threads.new(attempts("first"))
    assert (turn.status, turn.text, made("first")) == ("succeeded", "Went on.", {"first-edit"})
    outputs = lab.model.outputs("first task")
    assert all("nobody is there" in outputs[index] for index in (1, 4, 5, 6)), outputs
    assert "Not run" in outputs[2]  # It followed a declined command in the same step.
    assert "rules deny" in outputs[3] and "best judgement" in outputs[7]
    assert turn.declined >= 4
    wait_for(
        lambda: threads._servers.api.get(list, "/mcp", at=str(lab.project))[0]["status"]["status"] == "connected", 60
    )
    call = "execute", {"code": "return await tools.my_tools.glob({pattern: '*'})"}
    threads.new(lab.script("through MCP", call))
    assert (lab.seen("Asked")[-1].action, lab.seen("Asked")[-1].answer) == ("my_tools_glob", "declined")

    turn = threads.new(attempts("second"), mode="auto")
    assert (turn.declined, made("second")) == (0, {"second-edit", "second-shell", "second-outside"})
    assert "501" in lab.model.outputs("second task")[6]

    threads.send(turn.thread, lab.script("still auto", shell("touch kept"), delegate("general", "x")), subagents=False)
    assert made("kept") and "subagent" not in offered(lab, "still auto")
    assert not [result for result in lab.seen("Result") if result.subagent and result.subject.startswith("general")]
    threads.send(threads.fork(turn.thread), lab.script("now full", shell("touch denied-third")), mode="full")
    assert made("third") and "subagent" not in offered(lab, "now full")


def test_a_person_at_a_terminal_is_asked(served):
    (served.project / "opencode.json").write_text(json.dumps({"agent": LIMITED}))
    served.script("the part", shell("touch by-subagent"))
    served.script(
        "the task",
        shell("touch yes"),
        shell("touch no"),
        delegate("limited", "the part"),
        question("Red", "Blue"),
        question("Cat", "Dog", "Eel", multiple=True),
        shell("mkdir one"),
        shell("mkdir two"),
    )
    ours, theirs = os.openpty()
    child = served.start("thread", "new", "the task", stdin=theirs, stdout=theirs, stderr=theirs)
    screen = b""

    def until(text):
        nonlocal screen
        start = len(screen)
        while text not in screen[start:]:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 1 << 16)

    try:
        for prompt, reply in [
            (b"instead: ", "y"),
            (b"instead: ", "use the Makefile"),
            (b"declines): ", "2"),
            (b"declines): ", "1, 3"),
            (b"instead: ", "a"),
        ]:
            until(prompt)
            os.write(ours, f"{reply}\n".encode())
        until(b"Tokens:")
        assert child.wait(60) == 0
    finally:
        os.close(ours)
        os.close(theirs)
    assert {path.name for path in served.project.iterdir()} == {".git", "a.txt", "opencode.json", "yes", "one", "two"}
    outputs = served.model.outputs("the task")
    assert "use the Makefile" in outputs[1] and "Blue" in outputs[3] and "Cat, Eel" in outputs[4]
    assert b"Allow shell?\r\n  touch yes" in screen and b"2. Blue: about Blue" in screen
