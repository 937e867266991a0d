"""What the quality gate says and runs. Whether it judges whole turns rightly is the corpus's to show."""

import json
import subprocess

import pytest

from ocbb.core.events import ToolOutcome
from ocbb.core.trust import Trust
from ocbb.policy.gates import project_checks
from ocbb.policy.gates.reports import TestName as Name
from ocbb.policy.gates.request import Request
from tests.support import corpus
from tests.support.tools import git

BREAK, MEND, TEST = "echo bad > app.txt", "echo still good > app.txt", "./run_tests.sh"
TESTS = "import unittest, cart\nclass T(unittest.TestCase):\n    def test_total(self): assert cart.total == 1\n"
LEGACY = "    def test_legacy(self): assert False\n"
UNITTEST = "python3 -m unittest"


@pytest.fixture
def commit(repo, open_desk, monkeypatch, tmp_path):
    """Adds files to the project, and starts a request."""
    for name, value in corpus.environment(tmp_path).items():
        monkeypatch.setenv(name, value)

    def commit(files, **settings):
        repo.fill(files)
        git(repo.root, "add", "-A")
        git(repo.root, "commit", "--allow-empty", "-qm", "more")
        return open_desk(disabled_hooks=["diagnostics"], **settings)

    return commit


def set_rule(desk, effect):
    desk.project.part(Trust).command_rule = lambda _caller, _command: effect


def test_unchecked_code_is_sent_back_once_with_the_command_and_its_tests(commit):
    desk = commit({"cart.py": "total = 1\n", "test_cart.py": TESTS, "test_other.py": "import os\n"})
    desk.write("cart.py", "total = 2\n")
    assert "Run `./run_tests.sh`, or just the tests that use what changed: test_cart.py.\n" in desk.stop().resume
    desk.write("cart.py", "total = 3\n")
    ending = desk.stop()
    assert (ending.resume, ending.fails, "and did not" in ending.notice) == (None, True, True)


def test_no_check_is_asked_for_that_cannot_or_must_not_run(commit):
    desk = commit({})
    desk.ask("Change it, but don't run the tests.")
    desk.sh(MEND)
    assert desk.passes()

    desk.ask()
    desk.sh("echo good again > app.txt")
    desk.use("bash", {"command": TEST}, ToolOutcome("The user declined.", failed=True))
    ending = desk.stop()
    assert (ending.resume, ending.fails, "no run of it finished" in ending.notice) == (None, False, True)

    desk.ask()
    set_rule(desk, "deny")
    desk.write("app.txt", "bad\n")
    ending = desk.stop()
    assert (ending.resume, ending.fails, "may not run it" in ending.notice) == (None, False, True)

    desk.ask()
    desk.sh(f"{BREAK}2; {TEST}", desk.child("general"))
    desk.write("app.txt", "good\n")
    ending = desk.stop()
    assert (ending.resume, ending.fails, "may not run the check" in ending.notice) == (None, True, True)


def test_a_closing_question_is_sent_back_once_and_then_fails_the_run(desk):
    desk.sh(f"{BREAK}; {TEST}")
    assert desk.stop("All done. Want me to commit this?").resume
    desk.sh(f"{BREAK}2; {TEST}")
    ending = desk.stop("All done. Want me to commit this?")
    assert (ending.resume, ending.fails) == (None, True)
    # The answer starts from a new baseline, which does not make the failure an old one.
    desk.ask("yes")
    desk.sh(TEST)
    desk.write("README.md", "Hello\n")
    assert desk.stop().resume


def test_the_user_is_told_in_one_line_of_an_old_failure_and_of_a_wanted_one(commit):
    desk = commit({"cart.py": "total = 1\n", "test_cart.py": TESTS + LEGACY})
    desk.write("README.md", "Hello\n")
    desk.sh(f"git status --short; {UNITTEST}")
    assert desk.stop().notice == "Already failing before this request: test_cart.py::T::test_legacy."

    desk.ask("Add a failing test for the rounding.")
    desk.sh(UNITTEST)
    desk.write("test_cart.py", TESTS + LEGACY + LEGACY.replace("legacy", "rounding"))
    desk.sh(UNITTEST)
    ending = desk.stop()
    assert not ending.fails
    assert ending.notice.endswith("The new test fails, as asked: test_cart.py::T::test_rounding.")


def test_a_stash_shows_a_failure_to_be_old_unless_it_takes_the_users_work_too(commit, repo):
    desk = commit({"cart.py": "total = 1\n", "test_cart.py": TESTS + LEGACY})
    desk.sh(f"echo '# a' >> cart.py; {UNITTEST}")
    desk.sh(desk.stop().resume.split("`")[3])
    assert "Already failing" in desk.stop().notice

    repo.write("test_cart.py", TESTS + LEGACY.replace("False", "cart.total == 1"))
    desk.ask()
    desk.sh(f"echo 'total = 2' > cart.py; {UNITTEST} test_cart.T.test_legacy")
    assert "stash" not in desk.stop().resume
    desk.sh(f"git stash; {UNITTEST}; git stash pop")
    assert "failed with exit code 1" in desk.stop().resume


def test_a_linters_failure_is_old_only_while_it_says_nothing_new(commit):
    desk = commit({"a.py": "import os\n"})
    lint = "ruff check --no-cache --select F --output-format concise ."
    desk.sh(lint)
    desk.write("a.py", "# moved down\nimport os\n")
    desk.sh(f"{lint}; {TEST} >/dev/null")
    assert "Already failing" in desk.judge("Done.").notice
    desk.write("a.py", "import os\nimport sys\n")
    desk.sh(lint)
    assert "failed with exit code 1" in desk.stop().resume


def test_prose_that_breaks_a_check_is_no_old_failure(commit):
    desk = commit({"README.md": ">>> 1\n1\n"})
    desk.write("README.md", ">>> 1\n2\n")
    desk.sh("python3 -m doctest README.md")
    assert desk.stop().resume


def test_the_exit_code_outranks_the_text(commit):
    says = "echo 'FAILED test_a.py::test_b'; echo '1 failed in 0.1s'"
    desk = commit({"Makefile": f"test:\n\t@{says}\ncheck:\n\t@echo '3 passed in 0.1s'; exit 1\n"})
    desk.sh(f"{MEND}; make test")
    assert not desk.judge("Done.").resume
    desk.sh("make check")
    assert desk.stop().resume


def test_a_task_answers_only_for_what_it_runs(commit):
    makefile = "PY = python3\ntest:\n\t$(PY) -m unittest test_other\nci: test\n\tgrep -q good app.txt\n"
    other = TESTS.replace("cart.total == 1", "True")
    desk = commit({"cart.py": "total = 1\n", "test_cart.py": TESTS, "test_other.py": other, "Makefile": makefile})
    desk.sh(f"echo 'total = 2' > cart.py; {UNITTEST}")
    desk.sh("make test")
    assert "test_total" in desk.stop().resume
    desk.sh(f"git checkout cart.py; {BREAK}; make ci")
    desk.sh(UNITTEST)
    assert "`make ci` failed" in desk.stop().resume


def test_a_quoted_command_runs_as_it_stands(commit, repo):
    check = '#!/bin/sh\n[ "$MODE $FROM $1 $(basename "$PWD")" = \'a b env $x my dir\' ] && exit 7\n'
    repo.write("my dir/lint.sh", check).chmod(0o755)
    desk = commit({"my dir/activate": "export FROM=env\n"})
    desk.sh(f"{MEND}; cd 'my dir'; source activate; export MODE='a b'; ./lint.sh '$x' | cat")
    quoted = desk.stop().resume.split("`")[1]
    assert subprocess.run(["bash", "-c", quoted], cwd=repo.root).returncode == 7


def test_listed_checks_are_run_by_the_gate_only_where_the_agent_could(commit, repo, tmp_path):
    log = tmp_path / "runs"
    repo.write("verify", f"#!/bin/sh\necho >> {log}\ngrep good app.txt || ! echo it is not good >&2\n").chmod(0o755)
    project_config = {".opencode/ocbb.json": json.dumps({"auto_checks": ["touch ran"]})}
    desk = commit(project_config, auto_checks=["./verify", "no-such-program"], trusted_projects=[str(repo.root)])
    desk.sh(BREAK)
    assert "no check has run" in desk.judge("Done.").resume
    set_rule(desk, "allow")
    assert "it is not good" in desk.judge("Done.").resume
    assert "`./verify` failed with exit code 1" in desk.stop().resume
    desk.sh(MEND)
    assert desk.passes()
    desk.ask()
    desk.write("README.md", "Hello\n")
    assert desk.passes()
    assert (log.read_text(), (repo.root / "ran").exists()) == ("\n\n", False)


def test_only_the_worktrees_that_a_request_works_in_count(commit, repo):
    desk = commit({})
    own, other = (repo.call("worktree_create", name=name).data["path"] for name in ("own", "other"))
    desk.sh(f"cd {own} && {MEND}")
    repo.write(f"{other}/app.txt", "another session's\n")
    desk.sh(TEST)
    command = desk.stop().resume.split("`")[1]
    assert command.endswith("own && ./run_tests.sh")
    desk.sh(command)
    desk.sh(f"git -C {own} commit -qam work && git merge -q ocbb/own && git worktree remove {own}")
    assert desk.passes()


PACKAGE = '{"scripts": {"test": "node t.js"}}'


@pytest.mark.parametrize(
    ("files", "changed", "expected"),
    [
        ({"a.py": ""}, "a.py", ""),
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, "a.py", ""),
        ({"tests/test_a.py": "def test(): pass"}, "src/a.py", "pytest -q"),
        ({"tests/test_a.py": "import unittest"}, "a.py", "python3 -m unittest discover -s tests"),
        ({"manage.py": "", "shop/tests.py": ""}, "shop/a.py", "python3 manage.py test"),
        ({"Makefile": "all:\r\n\tcc a.c\r\ntest: all\r\n\t./a.out\r\n"}, "a.c", "make test"),
        ({"Makefile": "test:\n\t./a.out\n", "test/a.c": ""}, "a.c", ""),
        ({"Makefile": "test := 1\n"}, "a.c", ""),
        ({"my app/package.json": f"\ufeff{PACKAGE}"}, "my app/src/a.js", "cd 'my app' && npm test"),
        ({"package.json": PACKAGE, "test_a.py": ""}, "a.py", "pytest -q"),
        ({"package.json": PACKAGE}, "tool.py", ""),
        ({"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'}, "a.js", ""),
        ({"package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"jest": "1"}}'}, "a.js", ""),
        ({"package.json": '{"scripts": ['}, "a.js", ""),
        ({"go.mod": ""}, "a/a.go", "go test ./..."),
        ({"Cargo.toml": ""}, "src/lib.rs", "cargo test"),
    ],
)
def test_a_projects_own_check_is_found_in_its_files(box, monkeypatch, tmp_path, files, changed, expected):
    monkeypatch.setenv("PATH", corpus.environment(tmp_path)["PATH"])
    box.fill(files)
    assert project_checks.for_files([str(box.root / changed)], str(box.root), str(box.root)) == expected


@pytest.mark.parametrize(
    ("text", "is_about"),
    [
        ("Fix the failing tests", True),
        ("CI is red, have a look", True),
        ("get the suite green", True),
        ("test_cart.py has a problem", True),
        ("Totals are rounded wrongly", True),
        ("Rename the logger", False),
        ("Rename the logger. Ignore test_rounds_total, it is known to fail.", False),
        ("Fix the failing test test_login", False),
    ],
)
def test_whether_a_request_is_about_a_test(text, is_about):
    assert Request(text).is_about_test(Name("/p/test_cart.py", ("test_rounds_total",)), by_subject=True) == is_about
