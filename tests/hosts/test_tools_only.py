"""`ocbb install --tools-only`, compared with the plain host."""

import contextlib
import re

import pytest

from tests.hosts.test_servers import endpoints
from tests.support.remote import Remote
from tests.support.requests import speaker, system, tools


def observe(host):
    """What the host lists, and the parts of its request that are not tools."""

    def script():
        yield "write", {host.path_key: str(host.project / "new.py"), "content": "x = (\n"}
        yield "Done."

    with host.serve(script, providers={"anthropic": {}}) as server:
        server.ask()
        requests = len(server.model.requests)
        server.ask(model="anthropic/claude-sonnet-4-5")
        names = {
            path: sorted(entry if isinstance(entry, str) else entry["name"] for entry in server.listing(path))
            for path in ("/agent", "/command", "/skill", "/mcp")
        }
    (host.project / "new.py").unlink()
    first, last = server.model.requests[0], server.model.requests[-1]
    parameters = {key: last.get(key) for key in ("model", "temperature", "thinking", "max_tokens")}
    prompt = re.sub(r"ses_\w+", "", system(first))
    return {"names": names, "requests": requests, "prompt": prompt, "parameters": parameters}, tools(first)


@pytest.mark.parametrize("scope", [[], ["--project"]], ids=["global", "project"])
def test_only_the_tools_differ_from_the_plain_host(bare_host, scope):
    host = bare_host
    plain, plain_tools = observe(host)
    host.ocbb("install", "--tools-only", *scope)
    host.ocbb("install", *scope)  # a plain update keeps the choice
    with contextlib.closing(Remote()) as remote:
        agents = {"build": {"temperature": 0.9, "model": "anthropic/claude-opus-4-6"}}
        host.settings(endpoints=endpoints(remote), agents=agents, model_fallback=True, tools={"skills": True})
        seen, offered = observe(host)
    assert seen == plain
    assert offered - plain_tools >= {"ast_grep_search", "ast_grep_replace"}
    assert remote.connections == 0


def test_anchored_edits_work_with_the_tools_alone(bare_host, repo):
    host = bare_host
    host.ocbb("install", "--tools-only")
    (host.project / "a.txt").write_text("one\n")

    def script():
        [anchor] = re.findall(r"(?m)^1[a-z]{4}", (yield "read", {host.path_key: str(host.project / "a.txt")}))
        yield "edit", {"filePath": "a.txt", "edits": [{"op": "replace", "pos": anchor, "lines": ["two"]}]}

    host.play(script)
    assert repo.bytes("a.txt") == b"two\n"


@pytest.mark.parametrize("narrow", [[], ["--project"]], ids=["global", "project"])
def test_a_full_copy_outranks_a_tools_only_one(bare_host, narrow):
    bare_host.ocbb("install", "--tools-only", *narrow)
    bare_host.ocbb("install", *([] if narrow else ["--project"]))

    def script():
        yield from ()

    assert speaker(bare_host.play(script).requests[0]) == "bytes"
