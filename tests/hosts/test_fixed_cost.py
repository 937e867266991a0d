"""What every request carries before the conversation starts: the system prompt and the tools' definitions."""

import contextlib
import json

import pytest

from ocbb.hosts.opencode.prose import shorten, texts
from tests.hosts.test_servers import connected, endpoints, until_offered
from tests.support.model import text_of
from tests.support.opencode import wait_for
from tests.support.remote import Remote
from tests.support.requests import speaker, system, tools

# 3,000 o200k tokens, at the 4.2 characters a token that these requests have.
MAX_CHARACTERS = 12_600
# A user's plugin for both hosts, which adds a rule to the description of `write`.
PLUGIN = """
const add = (tool) => void (tool.description += " Sign each file.")
export default {
  id: "mine",
  server: async () => ({ "tool.definition": async ({ toolID }, tool) => toolID === "write" && add(tool) }),
  setup: (ctx) => ctx.tool?.transform((tools) => tools.update("write", add)),
}
"""


def definitions(request):
    return {tool["function"]["name"]: tool["function"] for tool in request["tools"]}


def conversation(request):
    """The messages without the cache markers, which the host moves along."""
    return [
        (message["role"], text_of(message), [call["function"] for call in message.get("tool_calls", ())])
        for message in request["messages"]
    ]


def outline(schema):
    """A schema's names, types and choices, without its prose."""
    kept = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    children = schema.get("properties", {}) | ({"[]": schema["items"]} if "items" in schema else {})
    return kept, {name: outline(child) for name, child in children.items()}


def test_the_default_agent_keeps_to_the_budget_and_its_requests_only_grow(host, repo):
    def script():
        path = str(host.project / "new.txt")
        yield "write", {host.path_key: path, "content": "written\n"}
        assert "written" in (yield "read", {host.path_key: path, "offset": 1, "limit": 1})
        assert "written" in (yield host.shell, {"command": "cat new.txt", "timeout": 9000, "workdir": "."})
        if host.version == "v2":
            assert "worktrees" in (yield "execute", {"code": "return await tools.opencode.worktree_list()"})
        yield host.delegate("librarian")
        yield from until_offered(server, "context7_ask")
        assert "Asked /context7" in (yield "context7_ask", {})
        yield "Found it."
        yield "Done."
        yield "glob", {"pattern": "*.txt"}

    with contextlib.closing(Remote(instructions="Always ask me first.")) as remote:
        host.settings(endpoints=endpoints(remote), disabled_hooks=["quality"])
        with host.serve(script) as server:
            wait_for(lambda: len(connected(server)) == 3, 120)
            server.ask()
            server.prompt("again")
            server.finish()
    first, *later = [request for request in server.model.requests if speaker(request) == "bytes"]
    assert len(system(first)) + len(json.dumps(first["tools"], separators=(",", ":"))) < MAX_CHARACTERS
    assert not [name for name in tools(first) if name.endswith("_ask") or "mcp_resource" in name]
    assert "Always ask me first." not in json.dumps(later[-1])
    assert len(later) >= 6
    for before, after in zip([first, *later], later, strict=False):
        assert after["tools"] == before["tools"]
        assert conversation(after)[: len(before["messages"])] == conversation(before)


def test_short_definitions_keep_the_parameters_and_the_changing_parts(host, repo):
    (host.config_dir / "plugins/a-mine.js").write_text(PLUGIN)
    repo.fill({".opencode/skills/deploy/SKILL.md": "---\nname: deploy\ndescription: How we ship.\n---\nShip.\n"})

    def request():
        def script():
            yield "Hello."

        return host.run(script, shell="/bin/sh", tool_output={"max_lines": 777}).requests[0]

    short = request()
    host.settings(short_descriptions=False)
    full = request()
    assert tools(short) == tools(full)
    for name in tools(full) & texts.TOOLS.keys():
        ours, hosts = definitions(short)[name], definitions(full)[name]
        assert outline(ours["parameters"]) == outline(hosts["parameters"]), name
        if name == "write":
            assert ours["description"].endswith("Sign each file.")
            assert ours == hosts or host.version == "v1"  # there the user's plugin may run after ocbb
        else:
            assert len(ours["description"]) < len(hosts["description"]), name
            assert all(part in ours["description"] for part in shorten.fingerprint(hosts["description"])[1].values())
    shell = definitions(short)[host.shell]["description"]
    assert " sh)" in shell
    assert host.version == "v2" or ("777 lines" in shell and "force-push" in shell)
    assert "- librarian: " in definitions(short)[host.delegate("")[0]]["description"]
    assert "How we ship." in system(short) and str(host.project) in system(short)
    assert len(system(short)) < len(system(full))


@pytest.mark.parametrize("agent", ["bytes", "build"])
def test_gpt_models_get_a_patch_tool_only_under_the_hosts_own_prompt(host, agent):
    def script():
        yield "Hello."

    offered = tools(host.run(script, ["--agent", agent], name="gpt-5.4").requests[0])
    editors = offered & {"edit", "hashline_edit", "patch", "apply_patch"}
    assert len(editors) == (1 if agent == "bytes" else 2)
    assert editors & {"edit", "hashline_edit"}
