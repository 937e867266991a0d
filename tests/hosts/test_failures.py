"""When ocbb itself fails in a running host, the user is told, nothing runs unchecked, and the turn fails."""

import shutil
import sys
from pathlib import Path

import pytest

import ocbb
from tests.support.opencode import wait_for
from tests.support.terminal import terminal

# With the guard, this is refused. Without it, the option makes rm fail after `touch` has left its mark.
DANGEROUS = "touch ran; rm -r .git --no-such-option"


@pytest.fixture
def package(host, home):
    """A copy of ocbb that the installed plugin runs, for a test to break."""
    copy = shutil.copytree(Path(ocbb.__file__).parent, home / "environment/ocbb")
    python = copy.parent / "python"
    # The first argument is -E, which would have Python ignore PYTHONPATH.
    python.write_text(f'#!/bin/sh\nshift\nPYTHONPATH="{copy.parent}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    plugin = host.config_dir / "plugins/ocbb.ts"
    plugin.write_text(plugin.read_text().replace(sys.executable, str(python)))
    return copy


def said(host):
    return (host.done.stdout + host.done.stderr).decode()


def logged(home):
    return next(home.rglob("ocbb.log")).read_text()


def test_a_guard_that_cannot_load_refuses_the_command_and_fails_the_run(host, repo, package):
    def script():
        (package / "policy/guard/dangers.py").write_text("import a_module_that_was_moved\n")
        assert "could not be checked" in (yield host.sh(DANGEROUS))

    host.play(script)
    assert not (repo.root / "ran").exists()
    assert host.done.returncode == 1
    assert "NOT verified" in said(host) and "restart OpenCode" in said(host)


def test_the_terminal_shows_a_subagents_failed_listener_before_the_turn_ends(host, package, tmp_path):
    with (package / "hosts/opencode/hints.py").open("a") as file:
        file.write("Hints.after_tool = lambda *arguments: {}['broken']\n")

    def script():
        yield host.delegate("explore")
        yield "glob", {"pattern": "*"}
        yield "Nothing."
        screen.shows("This turn is not verified")

    with terminal(host, script, tmp_path) as screen:
        screen.say("proceed")
        screen.shows("All done.", "NOT verified")


def test_no_tool_runs_while_no_worker_can_start(host, repo, package):
    def script():
        package.parent.rename(package.parent.with_name("moved"))
        [worker] = host.workers()
        worker.kill()
        wait_for(lambda: not worker.is_running())
        yield [host.sh(DANGEROUS), ("write", {host.path_key: str(repo.root / "written"), "content": "x"})]

    host.run(script)
    assert not (repo.root / "ran").exists() and not (repo.root / "written").exists()
    assert host.done.returncode == 1
    assert "This turn is not verified. ocbb is not answering" in said(host)


def test_a_hook_that_raises_at_the_stop_fails_the_run(host, package):
    with (package / "core/dispatcher.py").open("a") as file:
        file.write("Dispatcher.stopping = lambda *arguments: {}['broken']\n")

    def script():
        yield "Finished."

    host.run(script)
    assert host.done.returncode == 1
    assert "This turn is not verified" in said(host) and "KeyError" in said(host)


def test_refusals_and_decisions_are_logged_without_secrets(host, repo, home):
    host.env["DEPLOY_TOKEN"] = secret = "made-up-token-0123456789"

    def script():
        yield host.sh(f"vi --no-such-option {secret}")

    host.play(script)
    assert host.done.returncode == 0
    log = logged(home)
    assert f"refused {host.shell}: " in log and "vi is an editor" in log and ": stop. Open: none" in log
    assert secret not in log
