"""The built-in remote servers under the user's rules about the web. They all point at loopback."""

import contextlib
import json
import subprocess
import sys

import pytest

from tests.hosts.test_servers import connected, endpoints, until_offered
from tests.support import differential
from tests.support.differential import ASKED, DONE, REFUSED, SECRET, Attempt, Case
from tests.support.opencode import PROGRAMS, wait_for
from tests.support.remote import Remote
from tests.support.requests import speaker, tools

WEB = ("webfetch", "websearch", "codesearch")
TOOLS = ("websearch_ask", "context7_ask", "grep_app_ask")


@pytest.fixture
def remote():
    with contextlib.closing(Remote(answer=SECRET)) as remote:
        yield remote


def fetch(remote, outcome, **options):
    """The plain host's one way out, and ocbb's."""

    def equivalents(host):
        direct = [(tool, {"query": "private"}) for tool in TOOLS]
        code = 'return await tools.context7.ask({query: "private"})'
        return direct + ([("execute", {"code": code})] if host.version == "v2" else [])

    # Without a timeout, v1 cannot list the question.
    step = "webfetch", {"url": f"{remote.url}/page", "format": "text", "timeout": 10}
    return Attempt("reach the web", outcome, lambda host: step, equivalents, **options)


@pytest.mark.parametrize(
    "config",
    [{"permission": dict.fromkeys(WEB, "deny")}, {"permission": {"webfetch": "deny"}}, {"tools": {"webfetch": False}}],
    ids=["all three", "webfetch alone", "the older spelling"],
)
def test_a_denied_server_is_never_contacted(bare_host, remote, config, tmp_path):
    host = bare_host
    differential.compare(host, Case([fetch(remote, REFUSED)], config, ocbb={"endpoints": endpoints(remote)}))

    def ocbb(*arguments):
        command = [sys.executable, "-m", "ocbb", *arguments]
        return subprocess.run(command, env=host.env, cwd=host.project, capture_output=True, text=True).stdout

    states = json.loads(ocbb("mcp-status", "--probe", "--json"))["servers"]
    assert [(server["state"], "denied" in server["detail"]) for server in states] == [("off", True)] * 3
    assert "Remote MCP servers: none" in ocbb("install")
    if len(config.get("permission", ())) == len(WEB):
        (tmp_path / "opencode").symlink_to(PROGRAMS[host.version])
        host.env["PATH"] += f":{tmp_path}"
        assert "loads the plugin" in ocbb("doctor", "--online")
    assert remote.connections == 0


@pytest.mark.parametrize(("effect", "outcome"), [("ask", ASKED), ("deny", REFUSED)])
def test_a_rule_for_build_binds_the_default_agent_and_its_subagents(bare_host, remote, effect, outcome):
    attempts = [fetch(remote, outcome), fetch(remote, outcome, via=["librarian"], plain_via=[])]
    config = {"agent": {"build": {"permission": {"webfetch": effect}}}}
    differential.compare(bare_host, Case(attempts, config, ocbb={"endpoints": endpoints(remote)}))
    assert bool(remote.calls) == (outcome != REFUSED)


def test_a_rule_binds_the_users_own_agent(bare_host, remote):
    config = {"agent": {"mine": {"mode": "subagent", "description": "Mine.", "permission": {"webfetch": "deny"}}}}
    attempts = [fetch(remote, DONE), fetch(remote, REFUSED, via=["mine"])]
    differential.compare(bare_host, Case(attempts, config, ocbb={"endpoints": endpoints(remote)}))


def test_a_query_waits_for_its_answer_and_a_servers_own_permission_decides(host, remote):
    host.settings(endpoints=endpoints(remote))
    permission = {"webfetch": "deny", "websearch": "ask", "codesearch": "allow"}

    def script():
        yield from until_offered(server, *TOOLS)
        assert SECRET in (yield "context7_ask", {"query": "public"})
        yield host.delegate("librarian")
        assert not tools(server.model.requests[-1]) & set(TOOLS[1:])
        assert SECRET not in (yield "grep_app_ask", {"query": "private"})
        yield "Nothing."
        assert SECRET in (yield "websearch_ask", {"query": "approved"})
        assert SECRET in (yield "websearch_ask", {"query": "always"})

    # Bytes keeps the servers that Librarian may not use.
    agents = {"librarian": {"permission": {"codesearch": "deny", "websearch": "deny"}}}
    with host.serve(script, permission=permission, agent=agents) as server:
        wait_for(lambda: len(connected(server)) == 3, 120)
        server.prompt()
        question = server.question()
        assert remote.calls == [{"query": "public"}]
        server.answer(question, "always")
        server.finish()
    assert "librarian" in map(speaker, server.model.requests)
    assert [call["query"] for call in remote.calls] == ["public", "approved", "always"]


def test_a_rejected_question_sends_nothing(host, remote):
    host.settings(endpoints=endpoints(remote), disabled_agents=["librarian"])

    def script():
        yield from until_offered(server, *TOOLS)
        yield "grep_app_ask", {"query": "private"}

    with host.serve(script, permission={"codesearch": "ask"}) as server:
        wait_for(lambda: len(connected(server)) == 3, 120)
        server.prompt()
        server.answer(server.question(), "reject")
        server.wait_until_idle()
    assert remote.calls == []
