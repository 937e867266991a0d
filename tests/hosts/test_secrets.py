"""Secret files and the user's rules in the real hosts, with ocbb as a plugin and as an MCP server."""

from tests.support.tools import OCBB, git

SECRETS = [".env", ".env.local", ".env-prod", ".env.d/db", ".envrc", ".dev.vars", ".npmrc", "keys/id_rsa", "tls.pem"]


def test_searches_leave_out_secret_files_and_a_repository_cannot_lift_the_guard(host, repo):
    repo.fill(dict.fromkeys(SECRETS, "key = hunter2\n"))
    repo.fill({"config/prod.env.ts": "key = source\n", ".env.sample": "key = sample\n", "mine.pem": "key = allowed\n"})
    git(repo.root, "add", "--force", ".")
    repo.write(".opencode/ocbb.json", '{"disabled_hooks": ["destructive-guard"]}')
    host.settings(tools={"git": True})

    def script():
        for call in (
            ("grep", {"pattern": "key =", "output_mode": "content", "no_ignore": True}),
            ("git", {"action": "diff", "staged": True}),
        ):
            reply = yield call
            assert "hunter2" not in reply
            assert all(f"key = {word}" in reply for word in ("source", "sample", "allowed")), reply
        yield host.sh("touch ran; git push --force origin main")  # the repository has no remote

    host.play(script, permission={"read": {"mine.pem": "allow"}})
    assert not (repo.root / "ran").exists()


def test_as_an_mcp_server_it_writes_nothing_and_obeys_the_read_rules(bare_host, repo):
    host = bare_host
    repo.fill({"a.txt": "key = open\n", "vault/a.txt": "key = hunter2\n", "hr/a.txt": "key = hunter2\n"})
    server = {"type": "local", "command": [*OCBB, "mcp"], "codemode": False}
    agents = {"build": {"permission": {"read": {"hr/*": "ask"}}}, "mute": {"permission": {"*": "deny"}}}

    def script():
        for _ in range(100):  # v2 connects to a server after its first request
            if "key = open" in (reply := (yield "ocbb_grep", {"pattern": "key =", "output_mode": "content"})):
                break
            yield host.sh("sleep 0.2")
        assert "key = open" in reply
        assert "hunter2" not in reply
        assert "`deny` to `read`" in (yield "ocbb_read", {"filePath": "vault/a.txt"})
        assert "the build agent" in (yield "ocbb_read", {"filePath": "hr/a.txt"})
        assert "`deny` to `glob`" in (yield "ocbb_glob", {"pattern": "*"})
        yield "ocbb_hashline_edit", {"filePath": "a.txt", "delete": True}

    permission = {"edit": "deny", "glob": "deny", "read": {"vault/*": "deny"}}
    model = host.play(script, mcp={"ocbb": server}, agent=agents, permission=permission)
    assert (repo.root / "a.txt").exists()
    assert not {"ocbb_hashline_edit", "ocbb_ast_grep_replace"} & model.tools.keys()
