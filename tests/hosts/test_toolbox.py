"""Memory, sessions, worktrees, skills, the browser and Firecrawl in both real hosts."""

import contextlib
import json
import re

from ocbb.features.memory import schedule, store
from tests.support.browser import agent_browser, chromium, processes, site
from tests.support.opencode import wait_for
from tests.support.site import Site
from tests.support.tools import git

__all__ = ["agent_browser", "chromium", "site"]  # fixtures


def switch_on(host, monkeypatch, *families, **settings):
    host.settings(tools=dict.fromkeys(families, True), **settings)
    host.env["OCBB_DATA_DIR"] = str(host.config_dir.parent / "data")
    monkeypatch.setenv("OCBB_DATA_DIR", host.env["OCBB_DATA_DIR"])


def remembered(repo, word):
    return repo.call("memory_search", query=word).data["hits"]


def test_a_later_session_finds_an_earlier_one(host, repo, monkeypatch):
    switch_on(host, monkeypatch, "memory", "sessions", "skills")

    def earlier():
        yield host.sh("echo zeb''ra crossing; echo ghp_''" + "a1B2" * 9)
        yield "We chose the okapi."

    host.run(earlier)
    # No host is running now, so this was indexed when the session came to rest.
    assert [(hit["type"], hit["text"]) for hit in remembered(repo, "okapi")] == [("message", "We chose the okapi.")]

    def later():
        found = yield "memory_search", {"query": "zebra", "type": "tool"}
        session, message = re.search(r"\[(ses_\w+) message (\w+)", found).groups()
        assert "zebra crossing\n[redacted]" in found
        listed, info, outline, whole, hit, unknown, skill = yield [
            ("session_list", {}),
            ("session_info", {"session_id": session}),
            ("session_read", {"session_id": session, "limit": 2}),
            ("session_read", {"session_id": session, "message": message}),
            ("session_search", {"query": "THE OKAPI"}),
            ("session_read", {"session_id": "ses_none"}),
            ("skill", {"name" if host.version == "v1" else "id": "safe-refactor"}),
        ]
        assert re.fullmatch(rf"ses_\w+ .*\(this session\)\n{session} .*", listed)
        assert f"Messages: 3\nTool calls: {host.shell} 1" in info
        assert "[1-2 of 3 messages; continue with offset=2]" in outline and "zebra crossing" in whole
        assert hit.startswith(session) and hit.endswith("We chose the okapi.")
        assert "This project has no session" in unknown and "Get a baseline" in skill

    host.play(later)


def test_compaction_deletion_and_the_scheduled_dream(host, repo, monkeypatch):
    switch_on(host, monkeypatch, "memory", memory={"auto_dream": True})
    with store.opened(str(repo.root)) as memory:
        schedule.done(memory, "dream", -1)

    def due():
        with store.opened(str(repo.root)) as memory:
            return memory.db.execute("SELECT (due - strftime('%s')) / 86400 FROM chores").fetchone()[0]

    def script():
        request = yield "We chose the okapi."
        assert request.startswith("Bring this project's memory file up to date")
        assert "We chose the okapi." in (yield "memory_search", {"query": "okapi", "scope": "sessions"})
        edits = [{"op": "create", "lines": ["- The quagga is ours."]}]
        yield "edit", {"filePath": re.search(r"Read (\S+),", request)[1], "edits": edits}
        request = yield "Folded."
        assert "turn the worthwhile ones into skills" in request and "The user adds: releases" in request
        yield "Only an ibex."
        if host.version == "v2":  # v1 asks for its summary without tools, and is told "A title"
            yield "## Objective\n- A title\n\n## Work State\nDone\n\n## Next Move\nNone"

    with host.serve(script) as server:
        server.prompt()
        wait_for(lambda: server.model.error or due() > 6, 90)
        assert remembered(repo, "quagga")[0]["path"] == "MEMORY.md"
        server.command("distill", "releases")
        wait_for(lambda: server.model.error or remembered(repo, "ibex"), 90)
        server.wait_until_idle()
        with store.opened(str(repo.root)) as memory:
            memory.remove([server.session])  # in v2, only the hook before the compaction can bring it back
        server.compact()
        server.wait_until_idle()
        server.prompt()
        server.finish()
        wait_for(lambda: any(hit["type"] == "checkpoint" for hit in remembered(repo, "title")), 90)
        assert remembered(repo, "okapi")[0]["session"] == server.session
        server.request("DELETE", f"/session/{server.session}")
        wait_for(lambda: not remembered(repo, "okapi"), 60)


def test_the_web_and_worktrees_under_the_hosts_permissions(host, repo, chromium, agent_browser, site, monkeypatch):
    switch_on(host, monkeypatch, "browser", "firecrawl", "worktrees", browser_path=str(chromium))
    git(repo.root, "commit", "-q", "--allow-empty", "-m", "First")
    steps = [{"action": "navigate", "value": site.url}, {"action": "snapshot"}, {"action": "screenshot"}]
    service = Site(lambda *_: '{"success": true, "data": {"markdown": "Scraped"}}')
    host.env |= {"OCBB_AGENT_BROWSER": agent_browser, "FIRECRAWL_API_KEY": "fc-test", "FIRECRAWL_API_URL": service.url}

    def allowed():
        assert "Scraped" in (yield "firecrawl_scrape", {"url": site.url})
        assert f"Created {repo.root}.ocbb-worktrees/x" in (yield "worktree_create", {"name": "x"})
        assert "Removed" in (yield "worktree_remove", {"name": "x"})
        yield "worktree_create", {"name": "y"}
        yield host.delegate("general")
        redirected = yield "web_browser", {"steps": [{"action": "navigate", "value": f"{site.url}/redirect"}]}
        assert "/private Classified" in redirected
        assert 'heading "Sign up"' in (yield "web_browser", {"steps": steps})
        assert processes(chromium)
        yield "It looks right."
        wait_for(lambda: not processes(chromium), 60)  # closed because the subagent is done

    def unasked():
        yield host.delegate("vision")
        yield "web_browser", {"steps": steps}

    with contextlib.closing(service):
        model = host.play(allowed, permission={"edit": {"*": "allow", "*/y": "deny"}})
        assert "web_browser" not in model.tools and "data:image/png;base64,iVBOR" in json.dumps(model.requests)
        site.requests.clear()
        assert not list(repo.root.parent.glob("*.ocbb-worktrees/y"))
        host.settings(team="full", disabled_mcps=["sequential-thinking"], browser_path=str(chromium))
        with host.serve(unasked, permission={"webfetch": "ask"}) as server:
            server.prompt()
            path = "/permission" if host.version == "v1" else f"/permission/request?location[directory]={repo.root}"
            question = wait_for(lambda: server.request("GET", path), 90)[0]
            assert "webfetch" in json.dumps(question) and f"{site.url}/" in json.dumps(question)
            assert not site.requests and not processes(chromium)


def test_rules_for_the_projects_files_bind_their_copies_in_a_worktree(host, repo, monkeypatch):
    switch_on(host, monkeypatch, "worktrees")
    for name, text in {"private/key.txt": "hunter2\n", "docs/a.md": "old\n", "a.txt": "public\n"}.items():
        (repo.root / name).parent.mkdir(exist_ok=True)
        (repo.root / name).write_text(text)
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-q", "-m", "First")
    copy = repo.root.with_name(f"{repo.root.name}.ocbb-worktrees") / "x"
    append = [{"op": "append", "lines": ["new"]}]

    def script():
        yield "worktree_create", {"name": "x"}
        assert "public" in (yield "read", {host.path_key: str(copy / "a.txt")})
        yield "read", {host.path_key: str(copy / "private/key.txt")}
        yield "grep", {"pattern": "hunter.", "path": str(copy)}
        yield "write", {host.path_key: str(copy / "docs/a.md"), "content": "new\n"}
        yield "edit", {"filePath": str(copy / "docs/a.md"), "edits": append}
        yield "edit", {"filePath": str(copy / "a.txt"), "edits": append}

    build = {"permission": {"edit": {"docs/*": "deny"}}}
    model = host.play(script, permission={"read": {"private/*": "deny"}}, agent={"build": build})
    assert "hunter2" not in json.dumps(model.requests)
    assert [(copy / name).read_text() for name in ("docs/a.md", "a.txt")] == ["old\n", "public\nnew\n"]
