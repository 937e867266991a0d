"""The gates, the circuit breaker, the guard and the hints in both real hosts."""

import json
import os
import shutil

import pytest

from tests.support.gates import furnish, verdict
from tests.support.opencode import wait_for
from tests.support.requests import speaker
from tests.support.servers import path_with
from tests.support.terminal import terminal

BREAK, MEND, TEST = "echo bad > app.txt", "echo still good > app.txt", "./run_tests.sh"


@pytest.fixture(autouse=True)
def project(repo):
    furnish(repo)


def printed(host):
    return (host.done.stdout + host.done.stderr).decode()


def test_run_a_broken_test_a_new_error_and_an_open_todo_send_the_agent_back(host, repo, tmp_path):
    host.env["PATH"] = path_with(tmp_path / "servers") + os.pathsep + host.env["PATH"]
    host.settings(gates={"review_agents": ["picky"]})
    repo.write("old.py", "old_error\n")

    def todo(status):
        return "todowrite", {"todos": [{"content": "tidy up", "status": status, "priority": "low"}]}

    def script():
        yield "edit", {host.path_key: "app.txt", "oldString": "good", "newString": "bad"}
        yield host.sh(f"cd . && timeout 60 {TEST} 2>&1 | tail -1")
        yield ["Words before a call are no stop.", todo("pending")]
        sent_back = yield "All tests pass."
        assert "run_tests.sh` failed with exit code 1" in sent_back
        assert "tidy up" in sent_back
        yield [host.sh(f"{MEND}; echo new_error >> old.py"), todo("completed")]
        yield host.sh(f"{TEST} | cat")
        sent_back = yield "Fixed."
        assert 'old.py:2:1 error: "new_error" is not defined' in sent_back
        assert not any(phrase in sent_back for phrase in ("old_error", "run_tests", "tidy up"))
        yield host.sh(f"sed -i /new_error/d old.py && {TEST}")
        assert "has not reviewed" in (yield "Fixed, really.")
        yield host.delegate("critic")
        yield verdict("accept")

    variants = {"deep": {"reasoningEffort": "high"}}
    other = {"npm": "@ai-sdk/openai-compatible", "models": {"other": {"variants": variants}}}
    chosen = ["-m", "second/other", "--variant", "deep"] if host.version == "v1" else ["-m", "second/other#deep"]
    settings = {"agent": {"picky": {"mode": "primary", "prompt": "You are picky."}}, "experimental": {"todo": True}}
    model = host.play(script, arguments=["--agent=picky", *chosen], providers={"second": other}, **settings)
    own = [request for request in model.requests if speaker(request) == "picky"]
    assert (len(own), len(model.requests)) == (11, 12)
    assert {(request["model"], request["reasoning_effort"]) for request in own} == {("other", "high")}
    assert json.dumps(own[-1]).count("this work is not finished") == 3
    assert host.done.returncode == 0
    assert "not verified" not in printed(host)


def test_run_an_edit_after_approval_is_reviewed_again_and_a_subagent_in_a_cycle_is_stopped(host):
    host.settings(team="full", disabled_mcps=["sequential-thinking"], circuit_breaker={"identical_calls": 6})

    def script():
        yield host.delegate("general")
        yield host.sh(f"{MEND}; {TEST}")
        yield "I changed it."
        assert "has not reviewed" in (yield "Done.")
        yield host.delegate("critic")
        assert "no <CLOSURE> block" in (yield "Looks fine.")
        yield verdict("accept")
        yield host.delegate("general")
        yield host.sh(f"echo one more thing >> app.txt; {TEST}")
        yield "I changed it again."
        assert "changed after the critic's verdict" in (yield "Done, and approved.")
        yield host.delegate("critic")
        for pattern in "abababa":
            yield "glob", {"pattern": pattern}
        yield host.delegate("critic")
        yield verdict("accept")

    model = host.play(script, arguments=["--agent", "bob"])
    assert len(model.requests) == 22
    assert "stopped the `critic` subagent: it repeated the same 2 calls 3 times" in json.dumps(model.requests[-1])
    assert host.done.returncode == 0
    assert "not verified" not in printed(host)


def test_run_a_loop_is_warned_and_stopped(host):
    def script():
        while True:
            yield "glob", {"pattern": "*.txt"}

    model = host.run(script)
    assert len(model.requests) == 20
    assert [at for at, output in enumerate(model.outputs, 1) if "At 20 times the session is stopped" in output] == [10]
    assert "made the same call 20 times in a row" in printed(host)
    assert host.done.returncode == 1


def test_run_refusals_hints_and_a_failure_that_stays_end_in_an_honest_notice(host, repo):
    host.env["SHELL"] = shutil.which("zsh")
    host.settings(replace_edit=False)  # the edit hints are for the host's own tool

    def script():
        assert "vi is an editor" in (yield host.sh("touch ran; vi --no-such-option"))
        assert "git history" in (yield host.sh("touch ran; rm -r .git --no-such-option"))
        assert "rm -rf / vim" in (yield host.sh("echo 'rm -rf /' vim"))
        edit = {host.path_key: "app.txt", "oldString": "1#bkqz|good", "newString": "bad"}
        assert "Hint: Your text holds `LINE#ID|` anchors" in (yield "edit", edit)
        edit = {host.path_key: "run_tests.sh", "oldString": "echo", "newString": "printf"}
        assert "oldString starts at lines 2, 2" in (yield "edit", edit)
        assert f"takes the file as `{host.path_key}`" in (yield "read", {"file_path": "app.txt"})
        # v2 answers this itself, before any hook.
        advice = "Hint: Nothing ran" if host.version == "v1" else "valid JSON arguments"
        assert advice in (yield "write", '{"content": "a "quote"')
        assert "in zsh" in (yield host.sh(f"{BREAK}; {TEST} || echo in ${{ZSH_NAME}}"))
        assert "failed with exit code 1" in (yield "It works.")
        yield host.sh(TEST)
        yield "It works, really."

    assert len(host.run(script).requests) == 11
    assert not (repo.root / "ran").exists()
    assert "This work is not verified" in printed(host)
    assert "`./run_tests.sh` failed with exit code 1" in printed(host)
    assert host.done.returncode == 1


@pytest.mark.parametrize("bare_host", ["v1"], indirect=True)
def test_run_a_stop_without_a_word_is_not_passed_over(host):
    def script():
        yield host.sh(f"{BREAK}; {TEST}")
        yield ""

    host.run(script)
    assert "`./run_tests.sh` failed with exit code 1" in printed(host)
    assert host.done.returncode == 1


def test_serve_the_gates_outlast_the_worker_and_a_compaction_but_not_an_interrupt(host, repo, tmp_path):
    # A language server that keeps the gates waiting until it is told to leave.
    stall = f"cd {tmp_path}; touch asked; until [ -e leave ]; do sleep 0.05; done"
    slow = {"command": ["sh", "-c", stall], "extensions": [".slow"]}
    host.settings(circuit_breaker={"identical_calls": 4}, lsp={"slow": slow})

    def script():
        yield host.sh(f"{BREAK}; {TEST} | cat")
        yield host.sh("touch waiting; until [ -e go ]; do sleep 0.05; done")
        if host.version == "v2":  # it compacts at once, and offers the summariser the tools
            yield "## Objective\nMend the app.\n## Next Move\nRun the tests."
        assert "failed with exit code 1" in (yield "Done.")
        yield "Should I change the test instead?"
        # The user answers.
        yield host.sh(f"{BREAK}2")
        assert "failed with exit code 1" in (yield "Done.")
        yield host.sh(f"{MEND}; {TEST}")
        yield "Fixed."
        # A new request, which the user interrupts.
        yield host.sh(f"{BREAK}; {TEST}")
        yield host.sh("touch sleeping; sleep 100")
        # Another, which the user interrupts while the gates decide.
        yield host.sh(f"{BREAK}; {TEST}; touch a.slow")
        yield "Done."
        # A new request, which starts clean.
        yield "It is a shop."
        # One that cannot be met.
        yield host.sh(f"{BREAK}3; {TEST}")
        yield "Done."
        yield "Done, I say."
        for _ in range(30):
            yield "write", '{"content": "a "quote"'

    with host.serve(script) as server:

        def rests_after(requests):
            requests += host.version == "v2"
            wait_for(lambda: len(server.model.requests) >= requests or server.model.error, 90)
            server.wait_until_idle()
            assert len(server.model.requests) == requests

        def unmet():
            metadata = server.request("GET", f"/session/{server.session}").get("metadata") or {}
            return metadata.get("ocbb", {}).get("unmet", [])

        server.prompt()
        wait_for((repo.root / "waiting").exists, 90)
        [worker] = host.workers()
        worker.kill()
        worker.wait(30)
        if host.version == "v2":
            server.compact()
        repo.write("go")
        rests_after(4)
        wait_for(lambda: "The agent stopped to ask" in server.transcript())
        if host.version == "v1":
            server.compact()
        assert "Keep these points in the summary" in json.dumps(server.model.bodies)

        server.prompt("No, fix the code.")
        rests_after(8)
        assert unmet() == []

        server.prompt()
        wait_for((repo.root / "sleeping").exists, 90)
        server.interrupt()
        rests_after(10)
        server.prompt()
        wait_for((tmp_path / "asked").exists, 90)
        server.interrupt()
        rests_after(12)
        (tmp_path / "leave").touch()
        server.prompt("What is this?")
        rests_after(13)

        server.prompt()
        rests_after(16)
        assert len(unmet()) == (host.version == "v2")
        wait_for(lambda: "nothing moved" in server.transcript())

        if host.version == "v2":  # it tells no hook of a call that it cannot read
            server.prompt()
            rests_after(21)
            assert "At 4 times the session is stopped" in json.dumps(server.model.requests[-3])
            assert "made the same call 4 times in a row" in unmet()[0]


def test_terminal_the_user_sees_each_return_to_work_and_each_ending(host, tmp_path):
    host.settings(circuit_breaker={"identical_calls": 4})

    def script():
        yield host.sh(f"{BREAK}; {TEST}")
        yield "It works."
        yield host.sh(f"{MEND}; {TEST}")
        yield "Now it is mended."
        yield "It is a shop."
        yield host.sh(f"{BREAK}; {TEST}")
        yield "It works again."
        yield "It works, really."
        for _ in range(30):
            yield "glob", {"pattern": "*.txt"}

    with terminal(host, script, tmp_path) as screen:
        for prompt, shown, requests in [
            ("proceed", ["this work is not finished", "Now it is mended."], 4),
            ("explain", ["It is a shop."], 5),
            ("break it", ["This work is not verified", "failed with exit code 1"], 8),
            ("circle", ["circuit breaker stopped"], 12),
        ]:
            screen.say(prompt)
            screen.shows(*shown)
            assert len(screen.model.requests) == requests
