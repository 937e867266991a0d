"""The effects of `ocbb hook` in the real Claude Code, Codex and Gemini CLI."""

import json
import re
import shutil
import sys

import pytest

from ocbb.hosts.hooks.entries import entries
from tests.support import services
from tests.support.clients import merge_json
from tests.support.gates import furnish
from tests.support.hooks import configure


@pytest.fixture(autouse=True)
def furnished(repo):
    furnish(repo)


def hook(client, argv=(sys.executable, "-m", "ocbb")):
    settings = client.config_dir / ("hooks.json" if client.name == "codex" else "settings.json")
    merge_json(settings, {"hooks": entries(client.name, argv)})


def verified(client):
    done = client.ocbb("verified", "--json", check=False)
    return done.returncode, json.loads(done.stdout)


def test_the_guard_refuses_and_the_gate_holds_until_the_check_passes(client, repo):
    client.install_with_edits_allowed()

    def script():
        assert "with -m" in (yield client.sh("git commit"))
        yield client.replace("app.txt", "good", "bad")
        assert "./run_tests.sh" in (yield "Done.")
        yield client.sh("./run_tests.sh")
        assert "`./run_tests.sh` failed with exit code 1" in (yield "Done.")
        yield client.sh("echo good again > app.txt")
        yield client.sh("./run_tests.sh")

    model = client.play(script, client.unattended)
    assert len(model.requests) == 8
    code, result = verified(client)
    assert (code, result["status"], result["notice"]) == (0, "succeeded", "")


def test_a_failure_behind_a_pipe_ends_the_run_unverified(client, repo):
    hook(client)
    repo.write("run_tests.sh", "#!/bin/sh\necho 'app.py:1: error: FAILED'; exit 4\n").chmod(0o755)

    def script():
        yield client.sh("echo 'value = 1' > app.py")
        yield client.sh("./run_tests.sh 2>&1 | grep -v 'noise' | tail -5")
        reason = yield "Done."
        if client.name != "claude":  # the others' shells cannot be given a probe
            assert "on its own" in reason
            yield client.sh("./run_tests.sh")
            reason = yield "Done."
        assert "failed with exit code 4" in reason

    model = client.play(script, client.unattended)
    assert model.saw("The failing code, ready to edit")
    code, result = verified(client)
    assert (client.done.returncode, code, result["status"]) == (0, 3, "unmet")
    assert "nothing moved" in result["notice"] and "exit code 4" in result["unmet"][0]


def test_the_breaker_warns_and_then_stops(client, repo):
    hook(client)
    configure(circuit_breaker={"identical_calls": 4})

    def script():
        for _ in range(4):
            refused = yield client.sh("echo again >> notes.md")
        assert client.name == "codex" and "circuit breaker stopped" in refused  # a hook cannot end its turn

    model = client.run(script, client.unattended)
    assert model.saw("same call 2 times") and (repo.root / "notes.md").read_text().count("again") == 3
    code, result = verified(client)
    assert code == 3 and "circuit breaker" in result["notice"]


def test_a_command_is_refused_and_the_run_ends_if_ocbb_cannot_start(client, repo):
    hook(client, [str(repo.root / "gone")])

    def script():
        assert "ocbb could not start" in (yield client.sh("touch ran"))

    assert len(client.play(script, client.unattended).requests) == 2
    assert not (repo.root / "ran").exists() and client.ocbb("verified", check=False).returncode == 2


def test_claudes_permission_rules_see_the_command_as_it_was_written(claude, repo):
    hook(claude)

    def script():
        assert "1 passed" in (yield claude.sh("./run_tests.sh | tail -1"))
        yield claude.sh("./run_tests.sh && touch unasked")

    claude.play(script, ["--permission-mode", "default", "--allowedTools", "Bash(./run_tests.sh)"])
    assert not (repo.root / "unasked").exists()


def test_claudes_edit_with_a_diff_lands_only_where_it_is_allowed(claude, repo):
    def script():
        anchor = re.search(r"(\w+)\|good", (yield claude.tool("grep", pattern="^good")))[1]
        yield claude.tool("hashline_edit", filePath="app.txt", edits=[{"pos": anchor, "lines": ["good too"]}])

    claude.ocbb("install", "--host", "claude")
    claude.play(script, ["--permission-mode", "acceptEdits"])
    assert (repo.root / "app.txt").read_text() == "good\n"
    model = claude.play(script, ["--permission-mode", "default", "--allowedTools", "mcp__ocbb"])
    assert (repo.root / "app.txt").read_text() == "good too\n" and not model.saw("@@ -1 +1 @@\n-good")


def test_claudes_explore_agent_cannot_edit_through_ocbb(claude, repo):
    claude.install_with_edits_allowed()

    def script():
        yield (
            "Agent",
            {"description": "look", "prompt": "Look.", "subagent_type": "Explore", "run_in_background": False},
        )
        assert "Explore agent changes no files" in (yield claude.replace("app.txt", "good", "bad"))

    claude.play(script, claude.unattended)
    assert (repo.root / "app.txt").read_text() == "good\n"


def test_codex_has_the_exit_code_of_a_check_that_the_agent_had_to_poll(codex, repo):
    hook(codex)
    repo.write("run_tests.sh", "#!/bin/sh\nread line; exit 5\n").chmod(0o755)

    def script():
        yield codex.sh("echo bad > app.txt")
        started = yield "exec_command", {"cmd": "./run_tests.sh", "tty": True, "yield_time_ms": 250}
        session = json.loads(started[started.index("{") :])["session_id"]
        yield codex.sh("ls")
        yield "write_stdin", {"session_id": session, "chars": "\n", "yield_time_ms": 30000}
        assert "failed with exit code 5" in (yield "Done.")

    codex.play(script, codex.unattended)


def test_claudes_subagent_is_guarded_stopped_alone_and_answered_for(claude):
    hook(claude)
    configure(circuit_breaker={"identical_calls": 4})

    def script():
        yield "Agent", {"description": "fix", "prompt": "Fix it.", "run_in_background": False}
        assert "with -m" in (yield claude.sh("git commit"))
        yield claude.sh("echo bad > app.txt")
        for _ in range(4):
            yield claude.sh("./run_tests.sh")
        assert "`./run_tests.sh` failed" in (yield "Done.")

    model = claude.play(script, claude.unattended)
    assert model.saw("The circuit breaker stopped the `general-purpose` subagent")


def test_the_shared_service_answers_for_a_client_and_may_end_in_mid_turn(claude, repo, home, shared_service):
    hook(claude)
    del claude.env["OCBB_SERVICE"]
    claude.env["SHELL"] = shutil.which("zsh")  # the other tests cover the probe in bash

    def script():
        assert "with -m" in (yield claude.sh("git commit"))
        assert "zsh 5" in (yield claude.sh('echo bad > app.txt; echo "zsh $ZSH_VERSION"'))
        assert len(services.processes(home)) == 1
        services.stop_all(home)
        yield claude.sh("./run_tests.sh | cat")
        assert "failed with exit code 1" in (yield "Done.")

    claude.play(script, claude.unattended)
    assert verified(claude)[1]["status"] == "unmet"
