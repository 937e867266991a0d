import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ocbb.core.access import Shell
from ocbb.errors import OcbbError
from tests.support.tools import Box, git


def out(directory, *arguments):
    return subprocess.run(["git", *arguments], cwd=directory, capture_output=True, text=True, check=True).stdout


def commit(directory, name):
    (directory / name).write_text(name)
    git(directory, "add", name)
    git(directory, "commit", "-qm", f"Add {name}")


@pytest.fixture
def tree(repo):
    repo.write(".gitignore", "*.log\n")
    git(repo.root, "add", ".")
    commit(repo.root, "a.txt")
    repo.call("worktree_create", name="café")
    return repo.root.with_name(f"{repo.root.name}.ocbb-worktrees") / "café"


def test_a_worktree_from_creation_to_removal(repo, tree):
    assert out(repo.root, "status", "--porcelain") == ""
    assert repo.names("grep", pattern="a.txt") == ["a.txt"]
    assert repo.names("grep", pattern="a.txt", path=str(tree)) == [f"{tree}/a.txt"]
    repo.edit(f"{tree}/b.txt", {"op": "create", "lines": ["b"]})
    assert "1 uncommitted change:\n  ?? b.txt" in repo.text("worktree_status", name="café")
    assert repo.refused("worktree_remove", name="café").endswith("First commit or delete the changes.")
    commit(tree, "b.txt")
    assert repo.refused("worktree_remove", name="café").endswith("First merge the commits.")
    assert "Nothing is uncommitted or unmerged." in repo.text("worktree_status", name="main")
    assert "Add b.txt" in repo.text("worktree_status", name="ocbb/café")
    assert "(made by ocbb as café)" in repo.cli("tool", "worktree_list").stdout
    git(repo.root, "merge", "-q", "ocbb/café")
    assert json.loads(repo.cli("tool", "worktree_remove", "café", "--json").stdout)["branch_kept"] is False
    assert not tree.exists() and out(repo.root, "branch") == "* main\n"


def hidden_by_config(tree):
    git(tree, "config", "status.showUntrackedFiles", "no")
    (tree / "new").write_text("x")


def hidden_by_flag(tree):
    git(tree, "update-index", "--assume-unchanged", "a.txt")
    (tree / "a.txt").write_text("x")


def detached_commit(tree):
    git(tree, "checkout", "-q", "--detach")
    commit(tree, "b.txt")


def left_behind(tree):
    commit(tree, "b.txt")
    git(tree, "checkout", "-q", "--detach", "main")


def only_pushed(tree):
    commit(tree, "b.txt")
    git(tree, "update-ref", "refs/remotes/origin/ocbb/café", "HEAD")


def directory_gone(tree):
    commit(tree, "b.txt")
    shutil.rmtree(tree)


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (lambda tree: (tree / "a.txt").write_text("x"), " M a.txt"),
        (hidden_by_config, "?? new"),
        (hidden_by_flag, "hidden from git"),
        (lambda tree: (tree / "notes.log").write_text("x"), "notes.log"),
        (lambda tree: git(tree, "bisect", "start"), "bisection"),
        (lambda tree: git(tree, "worktree", "lock", "."), "locked"),
        (lambda tree: git(tree, "worktree", "add", "-q", "inner"), "another worktree"),
        *((work, "1 unmerged commit") for work in (detached_commit, left_behind, only_pushed, directory_gone)),
    ],
)
def test_work_is_never_dropped(repo, tree, work, words):
    work(tree)
    before = repo.snapshot()
    assert words in repo.refused("worktree_remove", name="café")
    if words != "notes.log":
        assert words in repo.refused("worktree_remove", name="café", discard_ignored=True)
    kept = repo.snapshot()
    assert {path: kept.get(path) for path in before if path.name != "index"}.items() <= before.items()


def test_only_what_ocbb_made_is_removed(repo, tree):
    git(repo.root, "worktree", "add", "-q", "-b", "ocbb/theirs", ".ocbb/worktrees/theirs")
    repo.write("src/file")
    before = repo.snapshot()
    for name in (".", "main", ".ocbb/worktrees/theirs", "ocbb/theirs"):
        assert "did not make" in repo.refused("worktree_remove", name=name, discard_ignored=True)
    for name in ("src", "..", "", "--force", ".ocbb/worktrees"):
        assert "There is no worktree" in repo.refused("worktree_remove", name=name, discard_ignored=True)
    assert "holds this workspace" in Box(tree).refused("worktree_remove", name="café")
    assert repo.snapshot() == before


def test_a_squashed_branch_is_kept_and_ignored_files_go_on_request(repo, tree):
    commit(tree, "b.txt")
    git(repo.root, "merge", "-q", "--squash", "ocbb/café")
    commit(repo.root, "c.txt")
    (tree / "build.log").write_text("x")
    assert "the branch ocbb/café is kept" in repo.text("worktree_remove", name="café", discard_ignored=True)
    assert not tree.exists() and "ocbb/café" in out(repo.root, "branch")


def test_a_deleted_directory_leaves_no_record(repo, tree):
    shutil.rmtree(tree)
    assert "missing" in repo.text("worktree_list")
    repo.call("worktree_remove", name="café")
    assert repo.call("worktree_list").data["total"] == 1


def test_bad_requests_create_nothing(repo, tree, tmp_path):
    for name in ("", "../x", "-b", "a b", "a..b", "x.lock", "x.", "a/b", "x" * 65, "x\n"):
        assert "cannot name a worktree" in repo.refused("worktree_create", name=name)
    assert "exists already" in repo.refused("worktree_create", name="café")
    for base in ("nope", "--orphan", "HEAD:a.txt"):
        assert "There is no commit" in repo.refused("worktree_create", name="x", base=base)
    assert repo.call("worktree_list").data["total"] == 2
    (other := tmp_path / "other").mkdir()
    assert "not a git repository" in Box(other).refused("worktree_list")
    git(other, "init", "-q")
    assert "first commit" in Box(other).refused("worktree_create", name="x")
    commit(other, "a")
    (tmp_path / "other.ocbb-worktrees").symlink_to(tmp_path)
    assert "symbolic link" in Box(other).refused("worktree_create", name="x")


def test_a_failing_hook_is_reported_and_the_worktree_is_still_ours(repo, tree):
    repo.access = Shell(repo.project.workspace, write_outside=False)  # hooks run only for a caller with a shell
    repo.write(".git/hooks/post-checkout", "#!/bin/sh\necho broken >&2; exit 1\n").chmod(0o755)
    assert "broken" in repo.text("worktree_create", name="x")
    assert repo.text("worktree_remove", name="x").startswith("Removed")


def test_one_of_several_simultaneous_calls_gets_the_name(repo, tree):
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(repo.call, "worktree_create", name="x") for _ in range(4)]
    assert sorted(isinstance(call.exception(), OcbbError) for call in calls) == [False, True, True, True]
    assert "Nothing is uncommitted" in repo.text("worktree_status", name="x")


def test_where_no_folder_fits_beside_the_checkout_a_worktree_goes_inside_and_is_found_later(repo, monkeypatch):
    commit(repo.root, "package.json")
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: True)
        created = repo.call("worktree_create", name="old").full_text
    assert "Created .ocbb/worktrees/old" in created
    assert "jest and vitest collect" in created
    assert out(repo.root, "status", "--porcelain") == ""
    assert "Removed .ocbb/worktrees/old" in repo.text("worktree_remove", name="old")


@pytest.mark.parametrize("command", [["jest", "--listTests"], ["vitest", "list", "--filesOnly"]])
def test_runners_collect_only_the_tests_of_the_checkout_that_they_run_in(repo, command):
    repo.write("package.json", "{}")
    git(repo.root, "add", ".")
    commit(repo.root, "a.test.js")
    tree = repo.call("worktree_create", name="x").data["path"]
    program = Path(__file__).parents[1] / "hosts/node_modules/.bin" / command[0]
    for directory in (repo.root, tree):
        listing = subprocess.run([program, *command[1:]], cwd=directory, capture_output=True, text=True, check=True)
        assert listing.stdout.count("a.test.js") == 1
