"""The read-only git tool, on real repositories and with the real `gh`."""

import os
import subprocess

import pytest

from tests.support.github import github
from tests.support.tools import Box, git


@pytest.fixture
def history(repo):
    repo.fill({"a.txt": "one\n", "sub/b.txt": "two\n"})
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-qm", "First")
    repo.write("a.txt", "one\nthree\n")
    git(repo.root, "commit", "-qam", "Second")
    return repo


def test_each_action(history):
    assert history.text("git", action="diff").startswith("No changes.")
    history.fill({"a.txt": "four\n", "néw/c.txt": ""})
    assert history.text("git", action="status") == "## main\n M a.txt\n?? néw/c.txt"
    assert history.text("git", action="diff").endswith("-one\n-three\n+four")
    assert not history.call("git", action="diff", staged=True).found
    assert "a.txt | 1 +" in history.text("git", action="diff", revision="HEAD~1..", stat=True)
    assert history.text("git", action="log", search="three").endswith(" test: Second")
    assert history.text("git", action="log", paths=["sub"]).endswith(" test: First")
    assert history.text("git", action="show").endswith(" one\n+three")
    assert history.text("git", action="show", revision="HEAD~1:a.txt") == "one"
    assert "2) three" in history.text("git", action="blame", paths=["a.txt"], revision="HEAD")


def test_long_output_comes_in_pages_that_say_so(history):
    history.write("a.txt", "".join(f"{n}\n" for n in range(3000)))
    first = history.call("git", action="diff")
    assert first.text.endswith("of 3007 lines; continue with offset=1900]")
    assert "+2999" in history.text("git", action="diff", offset=first.data["next_offset"])
    assert history.text("git", action="log", head_limit=1).endswith("of at least 2 lines; continue with offset=1]")


def test_nothing_is_written_and_no_configured_program_runs(history, tmp_path):
    history.fill({".gitattributes": "* diff=own\n", "a.txt": "four\n"})
    for key in ("diff.external", "diff.own.textconv", "diff.own.command", "core.pager", "core.fsmonitor"):
        git(history.root, "config", key, f"touch {tmp_path}/ran;:")
    os.utime(history.root / "sub/b.txt", (1, 1))

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = files()
    for action in ("status", "diff", "log", "show", "blame"):
        assert history.text("git", action=action, paths=["a.txt"] * (action == "blame"), search="o" * (action == "log"))
    assert "b.txt" not in history.text("git", action="diff") + history.text("git", action="diff", stat=True)
    for action in ("diff", "log", "show"):
        assert "names no commit" in history.refused("git", action=action, revision=f"--output={tmp_path}/made")
        assert history.text("git", action=action, paths=["--output=made", "a.txt"])
    assert "outside" in history.refused("git", action="diff", paths=["../x", "a.txt"])
    assert files() == before


def test_protected_files_stay_out(history):
    history.fill({".env": "hunter2\n", 'a "b"/é\t.env': "hunter2\n", "c d/.env": "hunter2\n", "a.txt": "shown\n"})
    git(history.root, "add", "-f", ".")
    git(history.root, "commit", "-qm", "Third")
    git(history.root, "config", "diff.noprefix", "true")
    shown = history.text("git", action="show")
    assert (shown.count("[protected file"), "hunter2" in shown, "+shown" in shown) == (3, False, True)
    blob = subprocess.check_output(["git", "rev-parse", "HEAD:.env"], cwd=history.root, text=True).strip()
    for arguments in ({"revision": "HEAD:.env"}, {"revision": ":.env"}, {"revision": blob}, {"paths": [".env"]}):
        assert "hunter2" not in history.refused("git", action="show", **arguments)
    assert "secrets" in history.refused("git", action="blame", paths=[".env"])


def test_a_caller_confined_to_a_subdirectory_sees_only_that(history):
    history.fill({"a.txt": "outside\n", "sub/b.txt": "inside\n"})
    below = Box(history.root / "sub")
    assert "+inside" in (shown := below.text("git", action="diff"))
    assert "outside" not in shown
    assert "outside the workspace" in below.refused("git", action="show", revision="HEAD:a.txt")


def test_failures_name_their_cause(history, tmp_path):
    (tmp_path / "plain").mkdir()
    assert "not a git repository" in Box(tmp_path / "plain").refused("git", action="status")
    assert "names no commit" in history.refused("git", action="diff", revision="a.txt")
    assert "no file" in history.refused("git", action="diff", paths=["a.text"])
    assert "number" in history.refused("git", action="pr", revision="--web")


def test_a_pull_request_comes_through_gh(history, home, monkeypatch):
    with github(home) as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        shown = history.text("git", action="pr", revision="#7")
    assert shown.startswith("#7 Add a (OPEN)\nmain <- x\n\nWhy.\n\ndiff --git a/a b/a")
    assert "+in a" in shown
    assert "+in .env" not in shown


def test_a_search_of_the_log_tells_nothing_of_a_protected_files_text(history):
    history.write(".npmrc", "three hunter2\n")
    git(history.root, "add", "--force", ".npmrc")
    git(history.root, "commit", "-qm", "Third")
    assert not history.call("git", action="log", search="hunter").found
    [commit] = history.text("git", action="log", search="three").split("\n")
    assert commit.endswith("Second")
    assert "may hold secrets" in history.refused("git", action="log", search="hunter", paths=[".npmrc"])
