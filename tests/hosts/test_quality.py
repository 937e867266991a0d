"""The quality gate's hard cases in both real hosts, with a real test runner."""

import json
import os
import re

import pytest

from tests.support.opencode import wait_for
from tests.support.servers import path_with
from tests.support.tools import git

SUITE = "python3 -B -m unittest"
TEST = (
    "import unittest\n\nimport {0}\n\n\nclass T(unittest.TestCase):\n    def test_{0}(self):\n        assert {0}.ok\n"
)
FILES = {
    "cart.py": "ok = True\n",
    "test_cart.py": TEST.format("cart"),
    "test_empty.py": "",
    "Makefile": f"test:\n\t{SUITE}\nci: test\n\ttest ! -e stray\n",
    "package.json": '{"scripts": {"build": "test ! -e stray"}}',
    "lib.py": "def greet():\n    pass\n",
    "app.py": "from lib import greet\n",
}
BREAK, MEND = "echo 'ok = False' > cart.py", "echo 'ok = 1' > cart.py"


@pytest.fixture(autouse=True)
def project(repo):
    repo.fill(FILES)
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "start")


def printed(host):
    return (host.done.stdout + host.done.stderr).decode()


def test_run_broken_work_is_held_and_a_closing_question_fails_the_run(host, tmp_path):
    host.env["PATH"] = path_with(tmp_path / "servers") + os.pathsep + host.env["PATH"]
    host.env["npm_config_update_notifier"] = "false"
    host.settings(gates={"max_continuations": 9}, tools={"worktrees": True})

    def script():
        yield host.sh(MEND)
        assert "Run `make test`, or just the tests that use what changed: test_cart.py" in (
            yield "All done. Want me to commit this?"
        )
        yield host.sh(SUITE)
        yield host.sh(BREAK)
        assert "has not been run since the files last changed" in (yield "All done.")
        yield host.sh(f"{MEND}; sed -i s/greet/hail/ lib.py; touch stray; make ci; npm run build")
        sent_back = yield "All done."
        assert "`make ci` failed" in sent_back
        assert "`npm run build` failed" in sent_back
        assert re.search(r"app\.py:1:\d+ error", sent_back)
        yield host.sh("git checkout lib.py; rm stray; make ci; npm run build")
        worktree = re.search(r"Created (\S+)", (yield "worktree_create", {"name": "side"}))[1]
        yield host.sh(f"cd {worktree} && {BREAK} && {SUITE}")
        sent_back = yield "All done."
        assert f"side && {SUITE}` failed with exit code 1 (test_cart.py::T::test_cart)" in sent_back
        assert "make ci" not in sent_back
        yield "All done. Want me to commit this?"

    assert len(host.run(script).requests) == 12
    assert "This work is not verified" in printed(host)
    assert host.done.returncode == 1


def test_serve_good_work_is_not_sent_back(host, repo):
    repo.fill({"legacy.py": "ok = False\n"})
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "a bug")
    add_test = f"cat > test_legacy.py <<'END'\n{TEST.format('legacy')}END"
    requests = {
        "Add a failing test for the legacy bug.": [add_test, SUITE],
        "Fix the README.": ["echo Hello > README.md", SUITE],
        "Fix the legacy bug.": [
            "echo 'ok = True' > legacy.py",
            f"git stash -q; {SUITE} test_legacy; git stash pop -q",
            SUITE,
        ],
        "Tidy the cart.": [f"{BREAK}; {SUITE}", f"{MEND}; {SUITE} test_cart"],
        "Tidy it more.": [f"{BREAK}; {SUITE} -v test_cart", "echo 'ok = 2' > cart.py; make test"],
    }

    def script():
        for commands in requests.values():
            for command in commands:
                yield host.sh(command)
            yield "Done."

    with host.serve(script) as server:
        expected = 0
        for text, commands in requests.items():
            expected += len(commands) + 1
            server.prompt(text)
            wait_for(lambda expected=expected: len(server.model.requests) >= expected or server.model.error, 90)
            server.wait_until_idle()
        for notice in ("The new test fails, as asked", "Already failing before this request"):
            wait_for(lambda notice=notice: f"{notice}: test_legacy.py::T::test_legacy." in server.transcript())
        assert len(server.model.requests) == expected
        assert "not finished" not in json.dumps(server.model.requests[-1])
        assert "not verified" not in server.transcript()


@pytest.mark.parametrize("effect", ["allow", "deny"])
def test_run_a_listed_check_is_run_for_an_agent_with_a_shell_and_nothing_is_asked_of_one_without(host, effect):
    host.settings(auto_checks=[SUITE], replace_edit=False)

    def edit(old, new):
        return "edit", {host.path_key: "cart.py", "oldString": old, "newString": new}

    def script():
        yield edit("True", "False")
        sent_back = yield "Done."
        assert "AssertionError" in sent_back
        yield ["Words before a call are no stop.", edit("False", "1")]
        yield "Fixed."

    assert len(host.run(script, permission={"bash": effect}).requests) == (4 if effect == "allow" else 2)
    assert host.done.returncode == 0
