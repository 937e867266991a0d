"""A rewind undoes what the edit tools wrote, and never costs a file."""

import difflib
import pathlib
import random

import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.threads import patches, rewind
from tests.support.threads import delegate, shell, write


def contents(folder):
    files = (path for path in pathlib.Path(folder).rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def replace(pattern, rewrite):
    return "ast_grep_replace", {"pattern": pattern, "rewrite": rewrite, "lang": "python", "dryRun": False}


def edit(path, *edits, **more):
    return "edit", {"filePath": path, "edits": list(edits), **more}


def test_files_that_the_tools_did_not_write_are_left_or_saved(served, repo):
    private = {".env": b"A=1\n", "dev.db": b"\0rows", "notes/plan.md": b"plan\n"}
    repo.fill({".gitignore": ".env\ndev.db\nnotes/\n", **private})
    steps = [
        shell("mv dev.db dev.db.bak"),
        write(".gitignore", "dist/\n"),
        write("a.txt", "agent\n"),
        # To the snapshots, this is the same as the user saving files during the turn.
        shell("echo mine > saved.txt; echo mine >> a.txt"),
    ]
    threads = served.client()
    thread = threads.new(served.script("go", *steps), mode="auto").thread
    fork, after_turn = threads.fork(thread), contents(served.project)

    preview = served.run("thread", "rewind", thread, "--to", "0", "--dry-run")
    assert "Would restore .gitignore" in preview
    assert "Would leave .env as it is" in preview
    forced = served.run("thread", "rewind", thread, "--to", "0", "--dry-run", "--force").splitlines()
    assert contents(served.project) == after_turn

    done = threads.rewind(thread, 0)
    assert done[:3] == (1, [".gitignore"], [".env", "a.txt", "dev.db.bak", "notes/plan.md", "saved.txt"])
    kept = after_turn | {".gitignore": b".env\ndev.db\nnotes/\n"}
    assert contents(served.project) == kept
    assert contents(done.saved_in) == {".gitignore": b"dist/\n"}

    report = served.run("thread", "rewind", fork, "--to", "0", "--force")
    doomed = [".env", "dev.db.bak", "notes/plan.md", "saved.txt"]
    assert forced[1:] == ["Would restore .gitignore", "Would restore a.txt", *(f"Would delete {n}" for n in doomed)]
    assert [line for line in report.splitlines() if line.startswith("Deleted")] == [f"Deleted {n}" for n in doomed]
    saved_in = report.rpartition(" are in ")[2].strip()
    assert (served.project / "a.txt").read_text() == "one\n"
    assert contents(saved_in) == kept
    assert pathlib.Path(saved_in).stat().st_mode & 0o077 == 0


def test_the_edits_of_ocbbs_tools_and_of_subagents_are_undone(served, repo):
    repo.fill(
        {".gitignore": "*.db\n", "x.db": "rows\n", "p.py": "f(1)\r\ng(2)", "sub/q.py": "f(2)\n", "old.txt": "o\n"}
    )
    repo.write("run.sh", "true\n").chmod(0o750)
    (served.project / "old.txt").chmod(0o600)
    before = contents(served.project)
    steps = [
        replace("f($A)", "h($A)"),
        edit("p.py", {"op": "prepend", "lines": ["# é"]}),
        edit("made.txt", {"op": "create", "lines": ["new"]}),
        edit("old.txt", rename="moved.txt"),
        edit("run.sh", delete=True),
        edit("x.db", rename="x.bak"),
        delegate("general", served.script("part", write("a.txt", "by a subagent\n"))),
    ]
    threads = served.client()
    thread = threads.new(served.script("go", *steps), mode="auto").thread
    done = threads.rewind(thread, 0)
    assert done.restored == ["a.txt", "made.txt", "moved.txt", "old.txt", "p.py", "run.sh", "sub/q.py"], served.entries
    assert done.not_restored == ["x.bak", "x.db"]
    before["x.bak"] = before.pop("x.db")
    assert contents(served.project) == before
    assert done.deleted == ("made.txt", "moved.txt")
    assert [(served.project / name).stat().st_mode & 0o777 for name in ("run.sh", "old.txt")] == [0o750, 0o600]


def test_changes_between_and_after_the_turns_are_kept(served, repo, monkeypatch):
    repo.fill({".gitignore": "ignored.txt\n", "sub/keep": ""})
    threads, file = served.client(served.project / "sub"), served.project / "sub/b.txt"
    thread = threads.new(served.script("first", write("b.txt", "agent\n"), write("ignored.txt", "x"))).thread
    file.write_text("mine, between the turns\n")
    threads.send(thread, served.script("second", write("b.txt", "agent again\n")))
    assert threads.rewind(threads.fork(thread), 0) == (2, [], ["sub/b.txt", "sub/ignored.txt"], None, ())
    assert threads.rewind(thread, 1, dry_run=True).restored == ["sub/b.txt"]

    file.write_text("mine, afterwards\n")
    assert threads.rewind(threads.fork(thread), 1) == (1, [], ["sub/b.txt"], None, ())
    assert threads.rewind(threads.fork(thread), 0, files=False) == (2, [], [], None, ())
    with monkeypatch.context() as patched, pytest.raises(OcbbError, match="Nothing was rewound"):
        patched.setattr(rewind, "saved_files", lambda: str(file / "not a directory"))
        threads.rewind(thread, 1, force=True)
    assert file.read_text() == "mine, afterwards\n"

    done = threads.rewind(thread, 1, force=True)
    assert file.read_text() == "mine, between the turns\n"
    assert contents(done.saved_in) == {"sub/b.txt": b"mine, afterwards\n"}


def test_undoing_a_patch_gives_the_old_content():
    rng = random.Random(3)
    for _ in range(300):
        old, new = (rng.choices(["a\n", "b\r\n", "\n", "@@ é\n", "-- c\n"], k=rng.randrange(12)) for _ in range(2))
        patch = "".join(difflib.unified_diff(old, new, n=rng.randrange(4)))
        assert patches.undo(patch, "".join(new).encode()) == "".join(old).encode()
    assert patches.undo("@@ -1 +1 @@\n-a\n+b\n", b"c\n") is None
