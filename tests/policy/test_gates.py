"""Whole requests, with real files, git, bash and language servers."""

import stat

import pytest

from ocbb.core.events import Verdict
from ocbb.policy.gates import snapshot, work
from tests.support.gates import verdict
from tests.support.servers import PYTHON, TYPESCRIPT, servers  # noqa: F401
from tests.support.tools import git

BREAK, MEND, TEST = "echo bad > app.txt", "echo still good > app.txt", "./run_tests.sh"


def test_a_failed_check_holds_until_it_passes_on_the_final_contents(desk):
    desk.sh(f"{BREAK}; {TEST} | tail -1")
    assert "`./run_tests.sh` failed with exit code 1" in desk.stop().resume
    desk.sh(MEND)
    assert "failed with exit code 1" in desk.stop().resume
    desk.sh(TEST)
    desk.sh("echo more >> app.txt")
    assert "has not been run since the files last changed" in desk.stop().resume
    desk.sh(f"{TEST} && git -c user.name=t -c user.email=t@example.invalid commit -qam work")
    assert desk.passes()


def test_a_pass_does_not_speak_for_what_changes_behind_it(desk):
    desk.sh(f"{BREAK}; {TEST}")
    desk.sh(f"{MEND}; {TEST}; {BREAK}2")
    assert desk.stop().resume
    desk.sh(MEND)
    desk.sh(TEST, beside="echo late > other.txt")
    assert "has not passed since" in desk.stop().resume


def test_a_pass_on_stashed_away_work_clears_nothing(desk):
    desk.sh(f"{BREAK}; {TEST}")
    desk.sh(f"git -c user.name=t -c user.email=t@example.invalid stash && {TEST}; git stash pop")
    assert desk.stop().resume
    desk.sh(f"{MEND} && {TEST} && git status --short && git diff")
    assert desk.passes()
    desk.ask()
    desk.sh(f"{BREAK}; {TEST}")
    desk.sh(MEND + " again")
    desk.sh(f"mkdir out && {TEST} && rmdir out")
    assert desk.passes()


def test_a_turn_that_changed_nothing_is_never_held(open_desk, repo):
    repo.write("app.txt", "the user's own work, which fails")
    desk = open_desk(gates={"review_agents": ["bytes"]})
    for _ in "ab":  # the second time, the report is there beforehand
        desk.use("todowrite", {"todos": [{"content": "look", "status": "pending"}]})
        desk.sh("cp app.txt saved; echo x > app.txt; mv saved app.txt")
        desk.sh(f"{TEST} $RANDOM > report.log; echo $?")
        desk.sh(f"{TEST} | tee report.log")
        assert desk.passes()
        repo.write("report.log", "the user's")
        desk.ask()


def test_a_question_never_looks_at_the_files(desk, monkeypatch):
    monkeypatch.setattr(snapshot.Contents, "snapshot", lambda _: pytest.fail("it looked"))
    for tool in ("read", "task", "git", "lsp_symbols"):
        desk.use(tool, {})
    assert desk.passes()


def test_a_check_that_can_never_pass_holds_nothing_but_deleting_a_test_clears_nothing(open_desk, repo):
    repo.write("test_old.py", "raise SystemExit(1)")
    desk = open_desk(gates={"checks": ["python3 -I"]})
    desk.sh(f"{MEND}; echo 'raise SystemExit(1)' > scratch.py; python3 -I scratch.py; rm scratch.py; no-such/pytest")
    desk.sh(TEST)
    assert desk.passes()
    desk.ask()
    desk.sh(f"{MEND} again; python3 -I test_old.py; rm test_old.py")
    assert "test_old.py` failed" in desk.stop().resume


@pytest.mark.parametrize("check", ["python3 test_scratch.py", "python3 -m unittest test_scratch.A.test_b"])
def test_a_scratch_test_holds_only_while_it_is_there(desk, check):
    desk.sh(f"{MEND}; {TEST}")
    desk.sh(f"echo 'import missing' > test_scratch.py; {check}")
    assert "failed with exit code 1" in desk.stop().resume
    desk.sh("rm test_scratch.py")
    assert desk.passes()


def test_a_failure_in_a_container_holds_though_its_paths_are_not_here(desk):
    desk.box.write("bin/docker", "#!/bin/sh\nexit 1\n").chmod(0o755)
    desk.sh(f"{MEND}; bin/docker compose exec web pytest /srv/shop/tests/test_cart.py")
    assert "failed with exit code 1" in desk.stop().resume


def test_it_gives_up_when_nothing_moves_and_at_the_limit(open_desk):
    desk = open_desk(gates={"max_continuations": 2})
    desk.sh(f"{BREAK}; {TEST} --token=hunter2hunter2")
    assert desk.stop().resume
    ending = desk.stop()
    assert (ending.resume, ending.fails) == (None, True)
    assert "nothing moved" in ending.notice
    assert "`./run_tests.sh --token=[redacted]" in ending.notice

    desk.ask()
    for attempt in range(3):
        desk.sh(f"{BREAK}{attempt}; {TEST}")
        ending = desk.stop()
        assert bool(ending.resume) == (attempt < 2)
    assert "sent back 2 times" in ending.notice


def test_an_answer_goes_on_with_the_same_work_and_a_new_request_does_not(desk):
    desk.sh(f"{BREAK}; {TEST}")
    ending = desk.stop("Should I change the test?")
    assert (ending.resume, ending.fails) == (None, True)
    assert "failed with exit code 1" in ending.notice
    desk.ask()
    desk.sh(f"{BREAK}2")
    assert desk.stop().resume
    desk.ask()  # typed while the agent is at work
    assert desk.stop().resume
    assert desk.stop().notice
    desk.ask()
    desk.sh(f"{BREAK}3")
    assert "no check has run" in desk.stop().resume


def test_a_stated_block_ends_the_turn_as_unfinished(desk):
    desk.sh(f"{BREAK}; {TEST}")
    ending = desk.stop("BLOCKED: the database is down.")
    assert (ending.resume, ending.fails) == (None, True)
    assert "failed with exit code 1" in ending.notice


def test_a_session_woken_with_no_request_is_not_held_for_the_users_edits(desk):
    desk.sh(f"{BREAK}; {TEST}")
    desk.sh(f"{MEND}; {TEST}")
    assert desk.passes()
    desk.box.write("app.txt", "the user's")
    desk.sh("ls")
    assert desk.passes()


def test_nothing_is_continued_after_an_interrupt(desk):
    desk.sh(f"{BREAK}; {TEST}")
    desk.dispatcher.idle(desk.user, "interrupted")
    assert desk.passes()


def test_an_interrupt_during_a_decision_voids_it(desk, monkeypatch):
    desk.sh(f"{BREAK}; {TEST}")
    monkeypatch.setattr(work.Work, "errors", lambda *_, **_options: desk.dispatcher.idle(desk.user, "interrupted"))
    assert desk.judge("Done.") == Verdict()


def test_state_survives_a_restart_and_reaches_the_summary(desk, home):
    desk.sh(f"{BREAK}; {TEST}")
    git(desk.box.root, "commit", "-qam", "moves HEAD")
    desk.restart()
    assert "`./run_tests.sh` failed" in desk.dispatcher.compacting(desk.user)[0]
    assert desk.stop().resume
    desk.restart()
    assert "nothing moved" in desk.stop().notice

    saved = list((home / "cache/gates/sessions").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved} == {0o600}
    desk.dispatcher.deleted(desk.user.session)
    assert not any(path.exists() for path in saved)


def test_damaged_state_and_an_unusable_cache_cost_no_later_turn(desk, home, monkeypatch):
    desk.sh(BREAK)
    for path in (home / "cache/gates/sessions").iterdir():
        path.write_text('{"version": 1, "state": [')
    for cache in (home / "cache", desk.box.root / "app.txt"):
        monkeypatch.setenv("OCBB_CACHE_DIR", str(cache))
        desk.restart()
        desk.ask()
        desk.sh("echo more >> app.txt")
        desk.sh(TEST)
        assert desk.stop().resume


def test_the_user_is_told_once_when_changes_cannot_be_followed(desk, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_UNTRACKED", 0)
    desk.box.write("untracked")
    desk.sh(BREAK)
    assert "gates are off" in desk.stop().notice
    desk.ask()
    desk.sh(MEND)
    assert desk.passes()


def test_open_todos_continue_the_work(desk):
    def todos(*statuses):
        desk.use("todowrite", {"todos": [{"content": f"step {status}", "status": status} for status in statuses]})

    desk.sh(f"{MEND}; {TEST}")
    todos("completed", "in_progress", "pending")
    resume = desk.stop().resume
    assert [phrase in resume for phrase in ("step completed", "step in_progress", "step pending")] == [
        False,
        True,
        True,
    ]
    todos("completed", "cancelled")
    assert desk.passes()


def test_subagents_count_for_the_users_session_and_are_not_held(desk):
    worker = desk.child("general", desk.child("manager"))
    desk.sh(f"{BREAK}; {TEST}", worker)
    assert not desk.stop(caller=worker).resume
    assert "failed with exit code 1" in desk.stop().resume


def test_only_the_critics_valid_approval_of_the_present_contents_counts(open_desk):
    desk = open_desk(agent="bob", team="full", gates={"max_continuations": 9})
    desk.sh(f"{MEND}; {TEST}")
    desk.stop(verdict("accept"), desk.child("general"))
    assert "has not reviewed" in desk.stop(verdict("accept")).resume

    critic = desk.child("critic")
    assert "<CLOSURE>" in desk.stop("Fine by me.", critic).resume
    assert not desk.stop(verdict("accept", evidence=[]), critic).resume
    assert "no verdict" in desk.stop().resume

    desk.stop(verdict("reject"), desk.child("critic"))
    assert "app.txt:1 lacks a unit" in desk.stop().resume

    critic = desk.child("critic")
    desk.sh(f"echo during the review >> app.txt; {TEST}")
    desk.stop(verdict("accept"), critic)
    assert "changed after the critic's verdict" in desk.stop().resume

    desk.sh(f"{BREAK}; {TEST}")
    desk.stop(verdict("accept"), desk.child("critic"))
    assert "failed with exit code 1" in desk.stop().resume

    desk.sh(f"{MEND}; {TEST}")
    desk.stop(verdict("accept"), desk.child("critic"))
    assert desk.passes()


@pytest.mark.parametrize(
    ("settings", "held"),
    [
        ({}, False),
        ({"gates": {"review_agents": ["bytes"]}}, True),
        ({"agent": "bob", "team": "full"}, True),
        ({"agent": "bob", "team": "full", "disabled_hooks": ["review"]}, False),
        ({"agent": "bob", "team": "full", "disabled_agents": ["critic"]}, False),
    ],
)
def test_who_needs_a_review(open_desk, settings, held):
    desk = open_desk(**settings)
    desk.sh(f"{MEND}; {TEST}")
    assert desk.passes() != held


def test_gates_are_switched_off_by_name(open_desk):
    desk = open_desk(disabled_hooks=["quality", "compaction-notes"])
    desk.sh(f"{BREAK}; {TEST}")
    desk.use("todowrite", {"todos": [{"content": "the rest", "status": "pending"}]})
    assert not desk.dispatcher.compacting(desk.user)
    assert "run_tests" not in desk.stop().resume


@pytest.mark.usefixtures("servers")
def test_only_new_errors_hold(open_desk, repo):
    repo.fill({"a.py": "committed_error\r\n", "b.py": "x = 1\n"})
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "old")
    repo.fill({"b.py": "users_error\n", "c.py": "untracked_error\n"})
    desk = open_desk()
    desk.sh("sed -i '1i # moved down' a.py b.py; mv c.py d.py; echo new_error >> b.py; echo SECRET > .env.py")
    desk.restart()
    resume = desk.stop().resume
    assert "2 new errors" in resume
    assert 'b.py:3:1 error: "new_error" is not defined' in resume
    assert ".env.py has a new error" in resume
    assert "SECRET" not in resume
    desk.sh(f"sed -i /new_error/d b.py; rm .env.py; {TEST}")
    assert desk.passes()


@pytest.mark.usefixtures("servers")
@pytest.mark.parametrize(("files", "suffix"), [(PYTHON, "py"), (TYPESCRIPT, "ts")])
def test_a_change_that_breaks_an_unchanged_importer_holds(open_desk, repo, files, suffix):
    repo.fill(files | {f"app.{suffix}": files[f"app.{suffix}"] + "old_error\n"})
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "library")
    desk = open_desk(disabled_hooks=["quality"])
    library = f"lib.{suffix}"
    for change in (f"sed -i s/greet/hail/ {library}", f"sed -i 's/(name: str[a-z]*/&, n/' {library}", f"rm {library}"):
        desk.sh(f"git checkout -q .; {change}")
        resume = desk.stop().resume
        assert (f"app.{suffix}:" in resume, "old_error" in resume) == (True, False), change
    desk.sh(f"git checkout -q .; sed -i s/name/who/g {library}")
    assert desk.passes()


@pytest.mark.usefixtures("servers")
def test_errors_in_commits_that_git_brought_in_are_old(desk, repo, monkeypatch):
    git(repo.root, "switch", "-qc", "theirs")
    repo.fill({"a.py": "their_error\n", "b.py": "their_error\n"})
    git(repo.root, "add", "-A")
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        git(repo.root, "commit", "-qm", "theirs")
    git(repo.root, "switch", "-q", "main")
    desk.sh("git merge theirs; echo own_error >> b.py")
    git(repo.root, "commit", "-qam", "own")
    resume = desk.stop().resume
    assert "1 new error." in resume
    assert "own_error" in resume


@pytest.mark.usefixtures("servers")
def test_a_server_that_is_too_slow_holds_nothing_and_the_user_is_told(desk, monkeypatch):
    monkeypatch.setattr(work, "DIAGNOSTICS_SECONDS", 0)
    desk.sh(f"echo new_error > a.py; {TEST}")
    ending = desk.stop()
    assert (ending.resume, ending.fails) == (None, False)
    assert "not checked for new errors" in ending.notice


def test_a_missing_server_holds_nothing(desk, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    desk.sh(f"echo 'fn (' > main.rs; {TEST}")
    assert desk.passes()
