"""The slash commands."""

import re

from tests.support.github import github
from tests.support.opencode import wait_for
from tests.support.requests import said, speaker, tools
from tests.support.tools import git


def test_review_runs_as_a_subtask_of_reviewer_and_its_arguments_stay_text(host, repo):
    repo.fill({"staged.txt": "1\n", "unstaged.txt": "1\n"})
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-qm", "Start")
    git(repo.root, "checkout", "-qb", "topic")
    repo.write("committed.txt", "committed\n")
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-qm", "Add one")
    repo.fill({"staged.txt": "staged\n", "unstaged.txt": "unstaged\n", "untracked.txt": "new\n"})
    git(repo.root, "add", "staged.txt")

    def script():
        steps = [{"action": "status"}, {"action": "diff"}, {"action": "diff", "staged": True}]
        status, unstaged, staged = yield [("git", step) for step in steps]
        assert ("?? untracked.txt" in status, "+unstaged" in unstaged, "+staged" in staged) == (True, True, True)
        yield "High: it is wrong."
        yield "The reviewer says that it is wrong."
        assert "+committed" in (yield "git", {"action": "diff", "revision": "main...HEAD"})
        yield "Approve."

    with host.serve(script) as server:
        requests = server.model.requests
        server.command("review")
        wait_for(lambda: len(requests) == 3, 120)
        server.wait_until_idle()
        server.command("review", "main mind !`touch made` and $1")
        server.finish()
    assert list(map(speaker, requests)) == ["reviewer", "reviewer", "bytes"] * 2
    assert "Review the uncommitted work" in said(requests[0])
    assert "High: it is wrong." in str(requests[2]["messages"])
    assert host.shell not in tools(requests[0])
    assert "revision `main...HEAD`.\n\nThe user adds: mind !`touch made` and $1" in said(requests[3])
    assert not (repo.root / "made").exists()


def test_review_of_a_commit_and_of_a_pull_request_reaches_their_diffs(host, repo, home):
    for text in ("first", "second"):
        repo.write("a.txt", f"{text}\n")
        git(repo.root, "add", ".")
        git(repo.root, "commit", "-qm", text)

    def as_told():
        told = re.search(r"git tool: `(\w+)`, with revision `(\w+)`", said(server.model.requests[-1]))
        return "git", {"action": told[1], "revision": told[2]}

    def script():
        commit = yield as_told()
        assert ("+first" in commit, "second" in commit) == (True, False)
        yield "Approve."
        yield "Approved."
        pull = yield as_told()
        assert ("#7 Add a" in pull, "+in a" in pull, "+in .env" in pull) == (True, True, False)
        yield "Approve."

    with github(home) as environment:
        host.env |= environment
        with host.serve(script) as server:
            server.command("review", "HEAD~1")
            wait_for(lambda: len(server.model.requests) == 3 or server.model.error, 120)
            server.wait_until_idle()
            server.command("review", "#7")
            server.finish()


def test_setup_models_saves_through_ocbb_and_a_users_command_wins(host):
    path = host.config_dir / "oc-blackbytes.jsonc"
    path.write_text(
        '{\n  // mine\n  "disabled_agents": ["librarian"],\n  "fallback_models": "anthropic/claude-opus-4-6",\n}\n'
    )

    def script():
        [command] = re.findall(r"```sh\n(.*)\n```", said(server.model.requests[0]))
        assert "Saved in" in (yield host.sh(command))
        assert (yield "Saved.") == "My own review of this."

    providers = {"anthropic": {}, "openai": {}}
    with host.serve(
        script, providers=providers, command={"review": {"template": "My own review of $ARGUMENTS."}}
    ) as server:
        server.command("setup-models")
        wait_for(lambda: len(server.model.requests) == 2, 120)
        server.wait_until_idle()
        server.command("review", "this")
        server.finish()
    assert speaker(server.model.requests[-1]) == "bytes"
    assert path.read_text().startswith('{\n  // mine\n  "disabled_agents": ["librarian"],\n')
    assert dict(re.findall(r'"(\w+)": {\s*"model": "anthropic/(.*?)"', path.read_text())) == {
        "explore": "claude-haiku-5-5",
        "oracle": "claude-opus-5-5",
        "general": "claude-sonnet-5-5",
        "reviewer": "claude-sonnet-5-5",
    }
