"""The built-in MCP servers, pointed at loopback."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

from ocbb.hosts.opencode.team.servers import THINKING_PACKAGE
from tests.support.opencode import MODULES, wait_for
from tests.support.remote import Remote
from tests.support.requests import resources, speaker, tools


@pytest.fixture
def remote():
    with contextlib.closing(Remote()) as remote:
        yield remote


def endpoints(remote):
    return {name: f"{remote.url}/{name}" for name in ("websearch", "context7", "grep_app")}


def connected(server):
    """v2 connects after it has started, and does not wait."""
    listed = server.listing("/mcp")
    states = listed if isinstance(listed, dict) else {entry["name"]: entry["status"] for entry in listed}
    return {name for name, state in states.items() if state["status"] == "connected"}


def until_offered(server, *names):
    """Steps that pass the time: v2 offers a server's tools a moment after it has connected."""
    for step in range(300):
        if tools(server.model.requests[-1]) >= set(names):
            return
        yield "glob", {"pattern": f"*.{step}"}


def test_servers_get_their_keys_and_only_the_agents_that_need_them(host, remote, home):
    host.env |= {"EXA_API_KEY": "hunter2e", "CONTEXT7_API_KEY": "hunter2c"}
    host.settings(endpoints=endpoints(remote), disabled_tools=["grep_app_ask"])
    own = {"context7_admin": {"type": "remote", "url": f"{remote.url}/own", "oauth": False, "codemode": False}}

    def script():
        yield from until_offered(server, "context7_ask", "context7_admin_ask")
        assert "Asked" not in (yield "websearch_ask", {})
        yield host.delegate("librarian")
        yield from until_offered(server, "websearch_ask")
        assert "Asked /websearch" in (yield "websearch_ask", {})
        assert "Asked /context7" in (yield "context7_ask", {})
        assert "Asked" not in (yield "context7_admin_ask", {})
        yield "Found it."
        yield host.delegate("explore")
        assert "Asked" not in (yield "websearch_ask", {})
        yield "Nothing."

    with host.serve(script, mcp=own if host.version == "v1" else {"servers": own}) as server:
        wait_for(lambda: len(connected(server)) == 4, 120)
        server.ask()
        shown = json.dumps(server.listing("/config"))
    assert server.model.finished
    assert remote.visits == {
        ("/websearch?tools=web_search_exa", "Bearer hunter2e"),
        ("/context7", "Bearer hunter2c"),
        ("/grep_app", None),
        ("/own", None),
    }
    sent = {speaker(request): request for request in server.model.requests}
    # Bytes keeps context7, because a rule against it would hit the user's own server too.
    assert {name for name in tools(sent["bytes"]) if name.endswith("_ask")} == {"context7_ask", "context7_admin_ask"}
    assert {tool for tool in tools(sent["librarian"]) if tool.endswith("_ask")} == {"websearch_ask", "context7_ask"}
    assert resources(sent["librarian"])["MCP servers"] - {"grep_app"} == {"websearch", "context7"}
    assert resources(sent["explore"])["MCP servers"] == set()
    logs = "".join(path.read_text() for path in home.rglob("ocbb.log"))
    assert "hunter2" not in json.dumps(server.model.bodies) + logs
    assert "hunter2" not in shown


def test_the_users_entries_win_and_disabled_ones_go(host, remote):
    host.env["TAVILY_API_KEY"] = "hunter2t"
    host.settings(endpoints=endpoints(remote), websearch={"provider": "tavily"}, disabled_mcps=["grep_app", "mine"])
    own = {name: {"type": "remote", "url": f"{remote.url}/own-{name}", "oauth": False} for name in ("context7", "mine")}

    def script():
        yield "Hello."

    with host.serve(script, mcp=own) as server:
        wait_for(lambda: len(connected(server)) >= 2, 120)
        server.ask()
        assert connected(server) == {"websearch", "context7"}
        assert resources(server.model.requests[-1])["MCP servers"] == {"context7"}
    assert remote.visits == {("/websearch", "Bearer hunter2t"), ("/own-context7", None)}


def test_the_full_team_thinks_with_the_pinned_server(host, home):
    assert (MODULES / THINKING_PACKAGE.rpartition("@")[0]).exists(), "run `make dev`"
    # With the pinned version in its prefix, npx fetches nothing, and finds the program on PATH.
    (home / "cache/npx").mkdir(parents=True)
    (home / "cache/npx/node_modules").symlink_to(MODULES.resolve())
    host.env["OCBB_CACHE_DIR"] = str(home / "cache")
    host.env["PATH"] += f":{Path(shutil.which('npx')).parent}:{home}/cache/npx/node_modules/.bin"
    host.settings(team="full")

    def script():
        yield from until_offered(server, "sequential-thinking_sequentialthinking")
        thought = {"thought": "First.", "nextThoughtNeeded": False, "thoughtNumber": 1, "totalThoughts": 1}
        assert "thoughtHistoryLength" in (yield "sequential-thinking_sequentialthinking", thought)

    with host.serve(script) as server:
        wait_for(lambda: connected(server), 120)
        server.ask()
    assert server.model.finished
    assert resources(server.model.requests[-1])["MCP servers"] == {"sequential-thinking"}
