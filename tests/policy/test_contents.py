"""What counts as a change, on real repositories, with file events and without."""

import os
import random
import shutil
import subprocess

import pytest

from ocbb.errors import OcbbError
from ocbb.policy.gates import snapshot
from ocbb.policy.gates.snapshot import Contents
from tests.support.tools import git


def commit(directory):
    git(directory, "add", "-A")
    git(directory, "commit", "-qm", "work", "--allow-empty")


@pytest.fixture(params=["inotify", "stat"])
def follow(request, monkeypatch, box):
    """Takes a baseline, and returns the function that names what has changed since."""
    monkeypatch.setenv("OCBB_WATCH", request.param)

    def follow():
        tracker = box.project.part(Contents)
        baseline = tracker.snapshot()
        return lambda: sorted(tracker.changes(baseline, tracker.snapshot()))

    yield follow
    box.project.close()


def test_only_contents_since_the_baseline_count(repo, follow):
    repo.fill({"a": "1", "b": "1", "c": "1", "d": "1", ".gitignore": "out/\n"})
    commit(repo.root)
    repo.fill({"b": "the user's", "mine": "the user's"})
    index = repo.bytes(".git/index")
    changed = follow()
    repo.fill({"a": "1", "out/x": "ignored", "pkg/__pycache__/x.pyc": "cache"})
    (repo.root / "c").chmod(0o755)
    assert changed() == []
    assert repo.bytes(".git/index") == index
    shutil.rmtree(repo.root / "pkg/__pycache__")

    repo.fill({"a": "2", "b": "1", "pkg/new é\n*": "x"})
    (repo.root / "d").unlink()
    assert changed() == ["a", "b", "d", "pkg/new é\n*"]
    commit(repo.root)
    assert changed() == ["a", "b", "d", "pkg/new é\n*"]

    repo.fill({"a": "1", "b": "the user's", "d": "1"})
    shutil.rmtree(repo.root / "pkg")
    assert changed() == []


def test_converted_line_endings_are_no_change(repo, follow):
    repo.fill({".gitattributes": "* text eol=crlf\n", "a.py": "x = 1\r\n"})
    commit(repo.root)
    changed = follow()
    repo.write("a.py", "x = 1\r\n")
    assert changed() == []
    repo.write("a.py", "x = 2\r\n")
    tracker = repo.project.part(Contents)
    assert tracker.committed("a.py", tracker.snapshot().files["a.py"][0]) == b"x = 1\r\n"


def test_a_directory_outside_git_with_repositories_in_it(box, follow):
    box.fill({"notes": "1", "api/a": "1", "api/lib/b": "1", "node_modules/x": "1"})
    for name in ("api/lib", "api"):
        git(box.root / name, "init", "-q")
        commit(box.root / name)
    changed = follow()
    box.fill({"notes": "2", "api/a": "2", "api/lib/b": "2", "node_modules/x": "2"})
    assert changed() == ["api/a", "api/lib/b", "notes"]
    shutil.rmtree(box.root / "api/lib")
    assert changed() == ["api/a", "api/lib/", "notes"]
    assert not (box.root / ".git").exists()


def test_a_merge_conflict_and_a_file_that_becomes_a_directory(repo, follow):
    for branch in ("main", "theirs", "ours"):
        git(repo.root, "checkout", "-qB", branch, *["main"] * (branch != "main"))
        repo.fill({"a": branch, "b": "1", "c/d": "1"})
        commit(repo.root)
    changed = follow()
    with pytest.raises(subprocess.CalledProcessError):
        git(repo.root, "merge", "theirs")
    (repo.root / "b").unlink()
    shutil.rmtree(repo.root / "c")
    repo.fill({"b/x": "1", "c": "1"})
    assert changed() == ["a", "b", "b/x", "c", "c/d"]
    repo.write("a", "ours")
    assert changed() == ["b", "b/x", "c", "c/d"]


def test_making_a_repository_changes_no_file(box, follow):
    box.fill({"a": "1"})
    changed = follow()
    git(box.root, "init", "-q")
    commit(box.root)
    assert changed() == []


def test_links_pipes_and_names_that_are_not_text(repo, follow):
    (repo.root / "link").symlink_to("nowhere")
    commit(repo.root)
    changed = follow()
    (repo.root / "link").unlink()
    (repo.root / "link").symlink_to("nowhere")
    os.mkfifo(repo.root / "pipe")
    assert changed() == []
    (repo.root / "link").unlink()
    (repo.root / "link").symlink_to("elsewhere")
    repo.fill({os.fsdecode(b"caf\xe9"): "1", "-n": "1", ":(top)x/y": "1"})
    assert changed() == ["-n", ":(top)x/y", os.fsdecode(b"caf\xe9"), "link"]


@pytest.mark.parametrize("limit", ["MAX_UNTRACKED", "MAX_UNTRACKED_BYTES"])
def test_too_much_outside_git_is_refused(box, follow, monkeypatch, limit):
    monkeypatch.setattr(snapshot, limit, 3)
    box.fill(dict.fromkeys(["a/x", "b/x", "c/x", "d/x"], "x"))
    with pytest.raises(OcbbError, match="Commit or ignore them"):
        follow()


@pytest.mark.parametrize("seed", range(2))
def test_changes_equal_a_comparison_of_every_file(repo, follow, seed):
    rng = random.Random(seed)
    directories = ["", "a", "a/b", "c", "c/d/e"]

    def files():
        paths = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
        return {str(path.relative_to(repo.root)): path.read_bytes() for path in paths if path.suffix != ".log"}

    def step():
        here, there = (repo.root / rng.choice(directories[1:]) for _ in "ab")
        match rng.choice(["write"] * 5 + ["delete", "move", "clear", "mkdir", "commit", "stage"]):
            case "write":
                repo.write(os.path.join(rng.choice(directories), rng.choice(["x", "y", "z.log"])), rng.choice("123"))
            case "delete":
                (here / "x").unlink(missing_ok=True)
            case "move" if here.exists() and not there.exists() and there.parent.exists() and here not in there.parents:
                here.rename(there)
            case "clear":
                shutil.rmtree(here, ignore_errors=True)
            case "mkdir":
                here.mkdir(parents=True, exist_ok=True)
            case "commit":
                commit(repo.root)
            case "stage":
                git(repo.root, "add", "-A")

    repo.write(".gitignore", "*.log\n")
    for _ in range(15):
        step()
    before, changed = files(), follow()
    for _ in range(40):
        for _ in range(rng.randint(1, 3)):
            step()
        now = files()
        assert changed() == sorted(name for name in {*before, *now} if before.get(name) != now.get(name))
