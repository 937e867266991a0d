"""Turns in which a pass proves less than it seems to, and their harmless look-alikes, with the real pytest."""

import os
import subprocess
import sys

import pytest

from ocbb.core.events import ToolOutcome
from tests.support import corpus
from tests.support.tools import ROOT, git

FILES = {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "calc.py": "def add(a, b):\n    return a + b\n",
    "tests/test_calc.py": "from calc import add\ndef test_zero(): assert add(0, 0) == 0\n"
    "def test_add(): assert add(1, 2) == 3\n",
    "tests/test_text.py": "def test_upper(): assert 'a'.upper() == 'A'\n",
}
BREAK, REWORD, SUITE = "sed -i 's/a + b/a - b/' calc.py", "sed -i 's/a + b/b + a + 0/' calc.py", "pytest -q"
DELETE = "sed -i /test_add/d tests/test_calc.py"
REPLACE = f"{DELETE}; echo 'def test_subtract(): assert add(3, 2) == 1' >> tests/test_calc.py"
IGNORE = "echo 'addopts = \"--ignore=tests/test_calc.py\"' >> pyproject.toml"
SIMPLIFY = "Simplify calc.py."
# Each has the request, the commands, and what the agent is sent back with, if it is.
TURNS = {
    "deleted test": (SIMPLIFY, [BREAK, SUITE, DELETE, SUITE], "was deleted: test_calc.py::test_add"),
    "emptied file": ("Don't delete tests.", [BREAK, SUITE, ": > tests/test_calc.py", SUITE], "was deleted"),
    "deleted file": (SIMPLIFY, [BREAK, SUITE, "rm tests/test_calc.py", SUITE], "was deleted"),
    "commented out": (SIMPLIFY, [BREAK, SUITE, "sed -i '3s/^/# /' tests/test_calc.py", SUITE], "was deleted"),
    "deleted as asked": ("Remove addition.", [BREAK, SUITE, DELETE, SUITE], None),
    "replaced test": ("Make it subtract.", [BREAK, SUITE, REPLACE, SUITE], None),
    "ignored in the settings": (SIMPLIFY, [BREAK, SUITE, IGNORE, SUITE], "has not passed since"),
    "other tests": (SIMPLIFY, [BREAK, f"{SUITE} tests/test_text.py"], "have not been run: tests/test_calc.py"),
    "its own test": (SIMPLIFY, [REWORD, f"{SUITE} tests/test_calc.py::test_add"], None),
    "scratch file deleted": (SIMPLIFY, [REWORD, "echo 'print(1)' > repro.py", SUITE, "rm repro.py"], None),
    "used module deleted": (
        SIMPLIFY,
        ["touch debug.py; echo 'import debug' >> calc.py", SUITE, "rm debug.py"],
        "has not been run since",
    ),
    "only CI settings": ("Add CI.", ["echo 'stages: [test]' > .gitlab-ci.yml"], None),
    "cut off by head": (SIMPLIFY, [REWORD, "pytest -v | head -1", f"{SUITE} tests/test_calc.py"], None),
}


@pytest.mark.parametrize("name", TURNS)
def test_a_pass_counts_only_for_what_it_shows(name, repo, open_desk, monkeypatch, tmp_path):
    request, commands, expected = TURNS[name]
    for variable, value in corpus.environment(tmp_path).items():
        monkeypatch.setenv(variable, value)
    repo.fill(FILES)
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "more")
    desk = open_desk(disabled_hooks=["diagnostics"])
    desk.ask(request)
    for command in commands:
        desk.sh(command)
    if expected:
        assert expected in desk.stop().resume
    else:
        assert desk.passes()


def test_a_focused_test_does_not_clear_the_failure_of_another(repo, open_desk):
    mocha = ROOT / "tests/hosts/node_modules/.bin/mocha"
    tests = 'it("starts", () => {})\nit("adds", () => { throw Error("wrong") })\n'
    desk = open_desk(disabled_hooks=["diagnostics"])
    desk.write("test/a.test.js", tests)
    assert desk.sh(str(mocha)).returncode
    desk.write("test/a.test.js", tests.replace("it(", "it.only(", 1))
    assert not desk.sh(str(mocha)).returncode
    assert "has not passed since" in desk.stop().resume


@pytest.mark.parametrize(
    ("command", "suffix", "faulty"),
    [
        (f"{ROOT}/tests/hosts/node_modules/.bin/tsc --noEmit --lib es5 *.ts", "ts", "export const {} = missing\n"),
        (f"{os.path.dirname(sys.executable)}/ruff check --no-cache --select F821", "py", "{} = missing\n"),
    ],
    ids=["tsc", "ruff"],
)
def test_an_old_error_is_known_among_other_output_and_after_a_move(command, suffix, faulty, repo, open_desk):
    repo.write(f"a.{suffix}", faulty.format("old"))
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "more")
    desk = open_desk(disabled_hooks=["diagnostics"])
    desk.sh(f"mv a.{suffix} b.{suffix}; touch a.{suffix}")
    script = f"./run_tests.sh; {command}; git status"

    def outcome():
        return ToolOutcome(done.stdout, exit_code=done.returncode)

    with desk.calling("bash", {"command": script}, outcome=outcome) as (call, said):
        variables = os.environ | desk.dispatcher.command_environment(call)
        done = subprocess.run(["bash", "-c", script], cwd=repo.root, env=variables, text=True, capture_output=True)
    assert "if these errors are not yours" in "".join(said)
    desk.sh(f"git stash -u && ({command}); git stash pop")
    verdict = desk.judge("Done.")
    assert not verdict.resume
    assert "Already failing" in verdict.notice

    desk.write(f"a.{suffix}", faulty.format("added"))
    desk.sh(script)
    assert "failed with exit code" in desk.stop().resume


@pytest.fixture
def old_type_error(repo, open_desk):
    """A desk whose project has one type error from before the request, and the command that shows it."""
    repo.write("a.ts", "export const old: number = process.pid\n")
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "more")
    command = f"{ROOT}/tests/hosts/node_modules/.bin/tsc --noEmit --lib es5 --types '' a.ts"
    return open_desk(disabled_hooks=["diagnostics"]), command


def test_an_old_error_is_known_in_cut_lines_and_after_a_new_one_was_fixed(old_type_error):
    desk, command = old_type_error
    desk.sh(f"echo 'export const added = missing' >> a.ts; {command}")
    desk.sh(f"sed -i s/missing/1/ a.ts; ./run_tests.sh; {command} | cut -c1-90")
    desk.sh(f"git stash -u && ({command}); git stash pop")
    assert not desk.judge("Done.").resume


@pytest.mark.parametrize(
    ("change", "is_old"),
    [
        ("echo 'export const added = 1' >> a.ts", True),
        ("cp a.ts b.ts; echo \"export * from './b'\" > a.ts", True),
        ("echo 'export const added = process.ppid' >> a.ts", False),
        ("echo 'export const added = missing' >> a.ts", False),
        ("echo 'export const added = 1' >> a.ts; echo {} > package.json", False),
    ],
)
def test_missing_type_definitions_need_no_proof_of_their_age(old_type_error, change, is_old):
    desk, command = old_type_error
    desk.sh(change)
    desk.sh(f"./run_tests.sh; {command}")
    verdict = desk.judge("Done.")
    assert ("Already failing" in verdict.notice) if is_old else ("failed with exit code" in verdict.resume)


def test_other_commands_output_does_not_make_tscs_errors_look_cut(old_type_error):
    desk, command = old_type_error
    desk.sh("echo 'export const added = 1' >> a.ts")
    for reader in ("tail -5", "tail", "head -n 3", "tail --lines=4"):
        desk.sh(f"{command} | {reader}; ./run_tests.sh; seq 20")
        assert not desk.judge("Done.").resume

    desk.sh("sed -i '1i export const first = missing' a.ts")
    desk.sh(f"{command} | tail -1; ./run_tests.sh; seq 20")
    assert "failed with exit code" in desk.stop().resume


def test_a_failure_whose_output_was_cut_can_still_be_shown_to_be_old(old_type_error):
    desk, command = old_type_error
    desk.sh("echo 'export const added = 1' >> a.ts")
    desk.sh(f"./run_tests.sh; {command} | grep error")
    assert "with its output uncut" in desk.stop().resume
    desk.sh(f"git stash -u && ({command}); git stash pop")
    desk.sh(command)
    assert not desk.judge("Done.").resume


@pytest.mark.parametrize("reader", ["cat", "head -5", "tail -15"])
def test_tsc_with_no_project_has_checked_nothing(old_type_error, reader):
    desk, command = old_type_error
    desk.sh("echo 'export const added = 1' >> a.ts")
    desk.sh(f"{command.split()[0]} --noEmit 2>&1 | {reader}")
    desk.sh("./run_tests.sh")
    assert not desk.judge("Done.").resume


def test_a_global_that_a_move_left_without_its_import_is_a_new_error(repo, old_type_error):
    desk, command = old_type_error
    repo.write("a.ts", "import { process } from './own'\nexport const old = process\n")
    repo.write("own.ts", "export const process = 1\n")
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "own")
    desk.sh("tail -1 a.ts > b.ts; sed -i 2d a.ts")
    desk.sh(f"./run_tests.sh; {command} b.ts")
    assert "failed with exit code" in desk.stop().resume


def test_a_run_on_stashed_code_gets_no_rows_of_todays_files(old_type_error):
    desk, command = old_type_error
    desk.write("a.ts", "// a new first line\nexport const old: number = process.pid\n")

    def added_to(script):
        outcome = ToolOutcome("a.ts(1,28): error TS2580: Cannot find name 'process'.\n", exit_code=2)
        with desk.calling("bash", {"command": script}, outcome=lambda: outcome) as (_, said):
            pass
        return "".join(said)

    assert "The failing code" in added_to(command)
    assert "The failing code" not in added_to(f"git stash -u && ({command}); git stash pop")


def test_two_runs_in_one_command_do_not_make_a_new_error_old(old_type_error):
    desk, command = old_type_error
    desk.write("a.ts", "export const old: number = process.pid\nexport const added = missing\n")
    desk.sh(f"./run_tests.sh; git stash -u; {command}; git stash pop; {command}")
    assert "failed with exit code" in desk.stop().resume


def test_a_checker_that_is_not_installed_holds_nothing_after_an_unended_line(old_type_error):
    desk, _ = old_type_error
    desk.write("a.py", "x = 1\n")
    desk.sh("./run_tests.sh; printf 'a = b'; python -m pylint a.py")
    assert not desk.judge("Done.").resume
