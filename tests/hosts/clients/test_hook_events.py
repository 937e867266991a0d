"""`ocbb hook` without a client: the variations of each event, and what happens when ocbb itself fails."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from ocbb.core.context import Project
from ocbb.core.session_store import SessionStore
from ocbb.errors import OcbbError
from ocbb.hosts.hooks import handler
from ocbb.hosts.hooks.entries import entries
from ocbb.policy.breaker import Tally
from ocbb.policy.guard import dangers
from tests.support.gates import furnish, verdict
from tests.support.hooks import PLAYED, added, configure, refusal

OCBB = [sys.executable, "-m", "ocbb"]
SUBAGENT = {"agent_id": "a1", "agent_type": "general-purpose"}
only_claude = pytest.mark.parametrize("played", ["claude"], indirect=True)
only_codex = pytest.mark.parametrize("played", ["codex"], indirect=True)
only_gemini = pytest.mark.parametrize("played", ["gemini"], indirect=True)
with_ids = pytest.mark.parametrize("played", ["claude", "codex"], indirect=True)


@pytest.fixture(params=list(PLAYED))
def played(request, repo, monkeypatch):
    """A session that has been given a request, in a repository whose one check passes."""
    furnish(repo)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    played = PLAYED[request.param](repo.root)
    played.ask()
    return played


def break_the_check(played, **fields):
    played.sh("echo bad > app.txt", **fields)
    played.sh("./run_tests.sh", **fields)


def test_a_warm_project_and_a_new_process_give_the_same_answers(played, repo):
    lines = ["echo bad > app.txt", "echo good > app.txt", "echo good >> app.txt", "./run_tests.sh", "vim a"]
    steps = random.Random(3).choices([*lines, "./run_tests.sh | cat", "stop", "stop", "ask"], k=30)

    def play(session):
        repo.write("app.txt", "good\n")
        played.session = session
        played.ask()
        return [{"stop": played.stop, "ask": played.ask}.get(step, lambda s=step: played.sh(s))() for step in steps]

    cold = play("cold")
    played.project = Project(str(repo.root))
    try:
        assert play("warm") == cold
    finally:
        played.project.close()
    assert any("not finished" in reply.get("reason", "") for reply in cold)


def test_a_failure_is_sent_back_once_and_then_reported(played):
    break_the_check(played)
    assert "`./run_tests.sh` failed with exit code 1" in played.stop()["reason"]
    assert played.status == "unfinished"
    assert "nothing moved" in played.stop()["systemMessage"]
    assert played.status == "unmet"
    assert played.stop() == {} and played.status == "unmet"  # woken with no new request
    played.ask("What does it do?")
    assert played.stop() == {} and played.status == "succeeded"


def test_a_hidden_exit_code_is_never_taken_for_a_pass(played):
    played.sh("echo bad > app.txt")
    played.sh("./run_tests.sh | tail")
    assert "./run_tests.sh" in played.stop()["reason"]


def test_a_message_after_an_interrupt_starts_clean(played):
    break_the_check(played)
    played.ask("What does it do?")
    assert played.stop() == {}


@with_ids
def test_a_message_during_a_turn_joins_it(played):
    break_the_check(played)
    played.ask("Be brief.", joins=True)
    assert "failed" in played.stop()["reason"]


@with_ids
def test_a_subagents_work_counts_for_its_parent_which_alone_is_held(played):
    played.send("SubagentStart", **SUBAGENT)
    played.send("UserPromptSubmit", prompt="your part", **SUBAGENT)
    break_the_check(played, **SUBAGENT)
    assert played.send("SubagentStop", last_assistant_message="Done.", **SUBAGENT) == {}
    assert "failed" in played.stop()["reason"]


@only_claude
def test_a_stop_that_waits_for_a_subagent_is_not_judged(played):
    break_the_check(played, **SUBAGENT)
    assert played.stop(background_tasks=[{"id": "a1", "type": "subagent", "status": "running"}]) == {}
    played.ask("<task-notification>\n<task-id>a1</task-id>")
    assert "failed" in played.stop()["reason"]
    played.ask("Be brief.", joins=True)
    assert "failed" in played.stop(background_tasks=[{"id": "b1", "type": "shell", "status": "running"}])["reason"]


@only_claude
def test_the_critic_reviews_as_a_subagent(played):
    configure(gates={"review_agents": ["claude"]})
    critic = {"agent_id": "c1", "agent_type": "critic"}
    played.sh("echo good >> app.txt; ./run_tests.sh")
    played.sh("./run_tests.sh")
    assert "(review)" in played.stop()["reason"]
    played.send("SubagentStart", **critic)
    assert "no verdict" in played.send("SubagentStop", last_assistant_message="Fine.", **critic)["reason"]
    assert played.send("SubagentStop", last_assistant_message=verdict("accept"), **critic) == {}
    assert played.stop() == {}


@with_ids
def test_a_check_is_judged_in_the_directory_where_it_started(played, repo):
    repo.write("sub/keep", "")
    played.sh("echo bad > app.txt", cwd=str(repo.root / "sub"))
    call = played.command("cd .. && ./run_tests.sh", cwd=str(repo.root / "sub"))
    played.before(call)
    played.after(call | {"cwd": str(repo.root)}, code=1)
    assert "`./run_tests.sh` failed" in played.stop()["reason"]
    assert not refusal(played.before(played.command("rm -rf *", cwd=str(repo.root / "sub"))))
    assert "whole project" in refusal(played.before(played.command("rm -rf ..", cwd=str(repo.root / "sub"))))


def test_a_check_still_counts_if_the_agent_went_on_while_it_ran(played):
    played.sh("echo good >> app.txt")
    check = played.command("./run_tests.sh")
    played.before(check)
    played.sh("ls")
    played.sh("pwd")
    played.after(check)
    assert played.stop() == {}


def test_a_pass_beside_an_edit_does_not_count(played):
    played.sh("echo good >> app.txt")
    check = played.command("./run_tests.sh")
    played.before(check)
    played.sh("echo bad > app.txt")
    played.after(check)
    assert "./run_tests.sh" in played.stop()["reason"]


@only_claude
@pytest.mark.parametrize(
    ("response", "is_held"),
    [({"backgroundTaskId": "b1"}, False), ({"interrupted": True}, False), ({"returnCodeInterpretation": "No"}, True)],
)
def test_claudes_success_event_is_not_always_a_pass(played, response, is_held):
    played.sh("echo bad > app.txt")
    call = played.command("./run_tests.sh && grep ok log")
    played.before(call)
    played.send("PostToolUse", **call, tool_response={"stdout": "", "stderr": "", **response})
    reply = played.stop()
    assert "./run_tests.sh" in reply["reason"] if is_held else "were not checked" in reply["systemMessage"]


@only_codex
def test_a_check_whose_exit_code_codex_did_not_keep_leaves_the_work_unverified(played):
    played.sh("echo bad > app.txt")
    call = played.command("./run_tests.sh")
    played.before(call)
    assert "--ephemeral" in played.send("PostToolUse", **call, tool_response="", transcript_path=None)["systemMessage"]
    assert "NOT verified" in played.stop()["systemMessage"] and played.status == "unmet"


@only_codex
def test_waiting_for_a_subagent_is_not_going_in_circles(played):
    configure(circuit_breaker={"identical_calls": 4})
    assert [played.before(played.call("collaborationwait_agent", {})) for _ in range(6)] == [{}] * 6


@only_gemini
def test_only_geminis_last_words_are_judged(played):
    played.sh("echo bad > app.txt")
    assert "reason" in played.stop("Done. Shall I commit?")
    played.sh("./run_tests.sh")
    assert "stopped to ask" in played.stop("Which value is right?")["systemMessage"]


def test_open_todos_hold_the_turn(played):
    tool, field, text = {
        "claude": ("TodoWrite", "todos", "content"),
        "codex": ("update_plan", "plan", "step"),
        "gemini": ("write_todos", "todos", "description"),
    }[played.name]
    played.sh("echo more > README.md")
    items = [{text: "write the docs", "status": "pending"}, {text: "look", "status": "completed"}]
    played.after(played.call(tool, {field: items}))
    reason = played.stop()["reason"]
    assert "1 open item" in reason and "write the docs" in reason


@only_claude
def test_claudes_tasks_are_followed_one_by_one(played):
    played.sh("echo more > README.md")
    for number in "12":
        task = {"task": {"id": number, "subject": f"part {number}"}}
        played.send("PostToolUse", **played.call("TaskCreate", {}), tool_response=task)
    played.after(played.call("TaskUpdate", {"taskId": "1", "status": "completed"}))
    reason = played.stop()["reason"]
    assert "part 2" in reason and "part 1" not in reason


@only_codex
def test_auto_checks_run_only_in_a_trusted_project(played, repo):
    configure(auto_checks=["./run_tests.sh"])
    played.sh("echo good >> app.txt")
    assert "./run_tests.sh" in played.stop()["reason"]
    configure(auto_checks=["./run_tests.sh"], trusted_projects=[str(repo.root)])
    assert played.stop() == {}


@with_ids
def test_a_subagent_that_goes_in_circles_is_stopped_alone(played):
    configure(circuit_breaker={"identical_calls": 4})
    replies = [played.sh("ls", **SUBAGENT) for _ in range(4)]
    assert "same call 2 times" in added(replies[1]) and "`general-purpose` subagent" in refusal(replies[3])
    assert played.sh("ls") == {} and played.stop() == {} and played.status == "succeeded"


@only_claude
def test_a_hint_quotes_no_file_that_the_client_may_not_read(played, repo):
    repo.write(".claude/settings.json", json.dumps({"permissions": {"deny": ["Read(./closed.py)"]}}))
    repo.write("open.py", "shown = 1\n")
    repo.write("closed.py", "hidden = 1\n")
    hint = added(played.after(played.command("mypy ."), "open.py:1: error: a\nclosed.py:1: error: b", code=1))
    assert "shown = 1" in hint and "hidden" not in hint


@only_codex
@pytest.mark.parametrize("turn", ["turn1", "an earlier one"])
def test_a_hint_follows_the_sandbox_of_codexs_turn_and_quotes_nothing_without_it(played, repo, home, turn):
    repo.write("open.py", "shown = 1\n")
    repo.write("closed.py", "hidden = 1\n")
    access = {repo.root: "write", repo.root / "closed.py": "deny"}
    entries = [{"path": {"type": "path", "path": str(path)}, "access": each} for path, each in access.items()]
    context = {"turn_id": turn, "permission_profile": {"type": "managed", "file_system": {"entries": entries}}}
    (home / "rollout.jsonl").write_text(json.dumps({"type": "turn_context", "payload": context}) + "\n")
    hint = added(played.after(played.command("mypy ."), "open.py:1: error: a\nclosed.py:1: error: b", code=1))
    assert ("shown = 1" in hint) == (turn == "turn1") and "hidden" not in hint


@only_gemini
def test_a_hint_in_gemini_cli_quotes_no_file_that_git_ignores(played, repo):
    repo.write(".gitignore", "closed.py\n")
    repo.write("open.py", "shown = 1\n")
    repo.write("closed.py", "hidden = 1\n")
    hint = added(played.after(played.command("mypy ."), "open.py:1: error: a\nclosed.py:1: error: b", code=1))
    assert "shown = 1" in hint and "hidden" not in hint


@only_claude
def test_a_preview_does_not_use_up_a_refusal_that_the_model_has_to_see(played, repo):
    repo.write("a.py", "value = old(1)\n")
    rewrite = {"pattern": "old($A)", "rewrite": "new($A)", "lang": "python"}
    repo.call("ast_grep_replace", **rewrite)
    repo.write("b.py", "other = old(2)\n")
    rewrite["dryRun"] = False
    assert played.before(played.call("mcp__ocbb__ast_grep_replace", rewrite)) == {}
    with pytest.raises(OcbbError, match="changed since the dry run"):
        repo.call("ast_grep_replace", **rewrite)


@only_claude
def test_ocbbs_edits_obey_plan_mode_and_read_only_subagents(played):
    edit = played.call("mcp__ocbb__hashline_edit", {"filePath": "a", "edits": []})
    rewrite = {"pattern": "a", "rewrite": "b", "lang": "python"}
    assert "Plan mode" in refusal(played.before(edit | {"permission_mode": "plan"}))
    assert "Explore agent" in refusal(played.before(edit | {"agent_id": "e", "agent_type": "Explore"}))
    assert played.before(edit | {"permission_mode": "acceptEdits"}) == {}
    assert played.before(played.call("mcp__ocbb__grep", {"pattern": "a"}, permission_mode="plan")) == {}
    assert played.before(played.call("mcp__ocbb__ast_grep_replace", rewrite, permission_mode="plan")) == {}
    writing = played.call("mcp__ocbb__ast_grep_replace", rewrite | {"dryRun": False}, permission_mode="plan")
    assert refusal(played.before(writing))


def test_the_user_sees_a_diff_before_approving_and_nothing_is_written(played, repo):
    repo.write("a.py", "value = old(1)\n")
    event = "PermissionRequest" if played.name == "codex" else played.before_event
    rewrite = {"pattern": "old($A)", "rewrite": "new($A)", "lang": "python", "dryRun": False}
    reply = played.send(event, **played.call(f"{played.own_prefix}ast_grep_replace", rewrite))
    diff = "a.py:\n@@ -1 +1 @@\n-value = old(1)\n+value = new(1)"
    if played.name == "claude":
        shown = {"hookEventName": event, "updatedInput": {"diff": diff, **rewrite}}
        assert reply == {"hookSpecificOutput": shown}
    else:
        assert reply == {"systemMessage": f"ocbb: this call makes these changes.\n{diff}"}
    assert (repo.root / "a.py").read_text() == "value = old(1)\n"
    assert played.send(event, **played.call(f"{played.own_prefix}hashline_edit", {"nonsense": 1})) == {}


@with_ids
def test_two_installations_act_once(played):
    break_the_check(played)
    replies = [played.send("Stop", installation, last_assistant_message="Done.") for installation in "abba"]
    assert [sorted(reply) for reply in replies] == [["decision", "reason"], [], [], ["systemMessage"]]


@only_claude
def test_hooks_in_parallel_processes_lose_no_call(played, repo):
    events = [played.event("PreToolUse", **played.command(f"echo {number}")) for number in range(6)]
    hooks = [subprocess.Popen([*OCBB, "hook", "--host", "claude"], stdin=subprocess.PIPE) for _ in events]
    for hook, event in zip(hooks, events, strict=True):
        hook.stdin.write(event)
    for hook in hooks:
        hook.stdin.close()
    assert [hook.wait() for hook in hooks] == [0] * 6
    assert SessionStore(Project(str(repo.root)), "tally", Tally).get("session").total == 6


def crash(*_arguments):
    raise RuntimeError("broken")


def test_a_guard_that_crashes_refuses_commands_and_fails_the_run(played, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(dangers, "destruction", crash)
        assert "could not be checked" in refusal(played.sh("ls"))
    assert "NOT verified" in played.stop()["systemMessage"] and played.status == "unmet"
    played.ask()
    assert played.stop() == {}


def test_a_hook_that_crashes_refuses_only_commands_and_names_the_way_out(played, monkeypatch):
    monkeypatch.setattr(handler.Handler, "handle", crash)
    assert f"ocbb uninstall --host {played.name}" in refusal(played.sh("ls"))
    for reply in (played.ask(), played.before(played.call("Read", {})), played.stop()):
        assert list(reply) == ["systemMessage"]
    assert played.status == "unmet"


@only_claude
def test_without_a_cache_the_guard_works_and_the_user_is_told_of_the_gates(played, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OCBB_CACHE_DIR", str(tmp_path / "file/cache"))
    assert "editor" in refusal(played.sh("vim a")) and not refusal(played.sh("ls"))
    assert "OCBB_CACHE_DIR" in played.stop()["systemMessage"]


@pytest.mark.parametrize("host", PLAYED)
def test_if_ocbb_cannot_start_only_the_shells_hook_blocks(host, tmp_path):
    blocking = []
    for event, groups in entries(host, [str(tmp_path / "it's gone")]).items():
        for group in groups:
            done = subprocess.run(["sh", "-c", group["hooks"][0]["command"]], capture_output=True, text=True)
            assert done.returncode in (1, 2)
            if done.returncode == 2:
                assert f"ocbb install --host {host}" in done.stderr
                blocking.append(event)
    assert blocking == [PLAYED[host].before_event]


def test_input_that_is_no_event_is_an_error_that_blocks_nothing():
    done = subprocess.run([*OCBB, "hook", "--host", "codex"], input="[]", capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and "hook_event_name" in done.stderr


def test_odd_fields_crash_nothing(played):
    values = [None, 1, "", "\ud800é", [], [1], {}, {"command": None}, {"command": ["ls"], "todos": 3}]
    names = [
        played.before_event,
        played.after_event,
        played.stop_event,
        played.prompt_event,
        "PermissionRequest",
        "New",
    ]
    generator = random.Random(1)
    for _ in range(60):
        fields = {name: generator.choice(values) for name in ("tool_input", "tool_response", "prompt", "tool_use_id")}
        tool = generator.choice([played.shell, "TodoWrite", "Agent", "x", f"{played.own_prefix}hashline_edit"])
        assert "failed" not in json.dumps(played.send(generator.choice(names), tool_name=tool, **fields))


@only_claude
def test_verified_needs_a_run_that_the_hooks_saw(played, repo):
    def verified(*words):
        return subprocess.run([*OCBB, "verified", *words], cwd=repo.root, capture_output=True, text=True)

    assert verified().returncode == 3  # the turn has not ended
    played.stop()
    assert json.loads(verified("--json").stdout) == {
        "session": "session",
        "status": "succeeded",
        "unmet": [],
        "notice": "",
    }
    unseen = verified("true")
    assert unseen.returncode == 2 and "did not see this run" in unseen.stderr
    assert verified("sh", "-c", "exit 7").returncode == 7
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path(os.environ["OCBB_CACHE_DIR"]).glob("gates/sessions/*"))
