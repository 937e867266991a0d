"""The dispatcher, and the policy in a host whose tools have other names than OpenCode's."""

import pytest

from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import Listener, ListenerSpec, ToolCall, ToolOutcome, Verdict
from ocbb.hosts.opencode import tool_calls


def command(desk, line, **fields):
    return ToolCall(desk.user, "1", "command", "run_shell_command", {"cmd": line}, command=line, **fields)


def test_the_guard_goes_by_the_kind_of_tool_and_its_directory(desk):
    assert "vim is an editor" in desk.dispatcher.before_tool(command(desk, "vim app.txt"))
    assert "git history" in desk.dispatcher.before_tool(command(desk, "rm -r ../.git", directory="sub"))
    assert not desk.dispatcher.before_tool(command(desk, "rm -r .git", directory="sub"))


def test_the_gates_follow_a_host_that_sets_no_environment(desk):
    edit = ToolCall(desk.user, "0", "edit", "replace", {}, paths=("app.txt",))
    desk.dispatcher.before_tool(edit)
    desk.box.write("app.txt", "bad\n")
    desk.dispatcher.after_tool(edit, ToolOutcome(""))
    check = command(desk, "./run_tests.sh")
    desk.dispatcher.before_tool(check)
    desk.dispatcher.after_tool(check, ToolOutcome("", exit_code=1))
    assert "`./run_tests.sh` failed with exit code 1" in desk.stop().resume
    assert desk.stop().fails and desk.unverified["top"]
    desk.ask()
    assert not desk.unverified["top"]


def test_a_guard_that_fails_refuses_commands_and_fails_the_turn_once(desk):
    class Resumes(Listener):
        def stopping(self, caller, text, cancel):
            return Verdict(resume="Go on.") if text == "early" else None

    def broken(project, host):
        raise ImportError("moved")

    alerts = []
    desk.alert = lambda session, text: alerts.append(session)
    specs = [ListenerSpec("guard", broken, guards_commands=True), ListenerSpec("other", Resumes)]
    dispatcher = Dispatcher(desk.project, desk, lambda: specs)

    assert not dispatcher.before_tool(ToolCall(desk.child("explore"), "0", "read_file", "Read", {}))
    assert "could not be checked" in dispatcher.before_tool(command(desk, "ls"))
    assert dispatcher.stopping(desk.user, "early") == [Verdict(resume="Go on.")]
    [verdict] = dispatcher.stopping(desk.user, "done")
    assert verdict.fails and "guard hook failed" in verdict.notice
    assert alerts == ["top"]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("bash", {"command": "ls", "description": "List"}, {"kind": "command", "arguments": {"command": "ls"}}),
        ("shell", {"command": "ls", "workdir": "a", "background": True}, {"directory": "a", "background": True}),
        ("shell", "not an object", {"kind": "command", "command": ""}),
        ("task", {"subagent_type": "explore"}, {"kind": "delegate", "delegate": "explore"}),
        ("subagent", {"agent": "explore"}, {"kind": "delegate", "delegate": "explore"}),
        ("read", {"filePath": "a"}, {"kind": "read_file", "paths": ("a",)}),
        ("write", {"path": "a"}, {"kind": "write_file", "paths": ("a",)}),
        ("patch", {"patchText": "*** Update File: a\n*** Move to: b"}, {"kind": "edit", "paths": ("a", "b")}),
        ("todowrite", {"todos": [{"content": "a", "status": "pending"}, "b", {}]}, {"open_todos": ("a",)}),
        ("grep", {}, {"kind": "read_only"}),
        ("hashline_edit", {}, {"kind": "edit"}),
        ("some_plugins_tool", {}, {"kind": "other"}),
    ],
)
def test_opencodes_calls_are_translated(tool, arguments, expected):
    call = tool_calls.translate(None, "1", tool, arguments, "")._asdict()
    assert {name: call[name] for name in expected} == expected
