"""A failed check's added rows, and work in a worktree, in both real hosts."""

import re

from tests.support.tools import git

NOISY_CHECK = "#!/bin/sh\necho 'app.txt:1: error: not good'\necho '1 failed'\nseq 5000\ngrep -q good app.txt\n"


def test_a_failure_survives_the_cut_and_is_fixed_without_a_read(host, repo):
    repo.write("app.txt", "bad\n")
    repo.write("run_tests.sh", NOISY_CHECK).chmod(0o755)

    def script():
        result = yield host.sh("./run_tests.sh")
        assert "From the output that was cut:\napp.txt:1: error: not good\n1 failed\n" in result
        assert result.count("not good") == 1
        anchor = re.search(r"(1[a-z]{4})\|bad", result)[1]
        yield "edit", {"filePath": "app.txt", "edits": [{"op": "replace", "pos": anchor, "lines": ["good"]}]}
        assert "ready to edit" not in (yield host.sh("./run_tests.sh"))

    host.play(script)
    assert (repo.root / "app.txt").read_text() == "good\n"


def test_an_agent_works_in_a_worktree_without_a_question(host, repo):
    host.settings(tools={"worktrees": True})
    repo.write("notes.md", "first\n")
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-qm", "First")
    tree = repo.root.with_name(f"{repo.root.name}.ocbb-worktrees") / "x"

    def script():
        assert f"Created {tree}" in (yield "worktree_create", {"name": "x"})
        assert "first" in (yield "read", {host.path_key: f"{tree}/notes.md"})
        yield "write", {host.path_key: f"{tree}/more.md", "content": "second\n"}
        assert "second" in (yield "grep", {"pattern": "sec", "path": str(tree)})
        assert "ocbb/x" in (yield host.sh(f"cd {tree} && git branch --show-current"))

    # An unattended run rejects every question, so the script ends only if none is asked.
    host.play(script)
    assert (tree / "more.md").read_text() == "second\n"
