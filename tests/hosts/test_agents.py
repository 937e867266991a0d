"""The team, by what the model is sent and by what happens on disk."""

import json

from ocbb.hosts.opencode.team import roster
from tests.support.opencode import wait_for
from tests.support.requests import resources, speaker, system, tools
from tests.support.tools import git

LOOKING = {"read", "grep", "glob", "code_search", "ast_grep_search", "git", "skill"}
SUBAGENTS = {"explore", "oracle", "librarian", "general", "reviewer"}


def silent():
    yield from ()


def agents(server):
    listed = [agent for agent in server.listing("/agent") if not agent.get("hidden")]
    return {agent.get("id") or agent["name"]: agent for agent in listed}


def writes(host):
    """Every way to change a file."""
    create = {"filePath": "made", "edits": [{"op": "create", "lines": "x"}]}
    return [
        ("edit", create),
        ("ast_grep_replace", {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python", "dryRun": False}),
        ("write", {host.path_key: str(host.project / "made"), "content": "x"}),
        ("edit", {host.path_key: str(host.project / "a.py"), "oldString": "f", "newString": "g"}),
        ("execute", {"code": "return await tools.shell({command: 'touch made'})"}),
        ("git", {"action": "diff", "revision": "--output=made"}),
        host.sh("touch made"),
    ]


def test_the_core_team_takes_over_and_each_prompt_lists_its_subagents(host):
    def script():
        for name in sorted(SUBAGENTS):
            yield host.delegate(name)
            yield "Nothing to report."

    with host.serve(script) as server:
        server.ask()
        assert agents(server).keys() == {"bytes", "build", "plan", *SUBAGENTS}
        assert server.listing("/config") is not None or host.version == "v2"
    sent = {speaker(request): request for request in reversed(server.model.requests)}
    assert sent.keys() == {"bytes", *SUBAGENTS}
    for name, request in sent.items():
        assert f"{roster.ALL_AGENTS[name].prompt}\n\n<available_resources>" in system(request)
        assert resources(request)["Agents"] == (SUBAGENTS if name == "bytes" else set())
    assert {"question", "edit", host.shell} <= tools(sent["bytes"])
    assert not {"git", "code_search"} & tools(sent["bytes"])
    assert tools(sent["explore"]) == tools(sent["oracle"]) == tools(sent["reviewer"]) == LOOKING
    assert tools(sent["librarian"]) - {"websearch"} == LOOKING | {"webfetch"}
    assert not {"question", host.delegate("")[0]} & tools(sent["general"])


def test_read_only_agents_cannot_write_whatever_is_allowed(host, repo):
    repo.write("a.py", "f(1)\n")
    git(repo.root, "add", ".")

    def script():
        for name in ("explore", "oracle", "librarian", "reviewer"):
            yield host.delegate(name)
            *_, delegated, status = yield [*writes(host), host.delegate("general"), ("git", {"action": "status"})]
            assert "A  a.py" in status
            assert "Do your part" not in delegated
            yield "I could not."

    everything = {"*": "allow", "edit": "allow", "bash": "allow", "task": "allow"}
    own = {"reviewer": {"permission": {"*": "allow"}}, "build": {"permission": everything}}
    model = host.play(script, permission=everything, agent=own, subagent_depth=3, experimental={"subagent_depth": 3})
    assert "general" not in map(speaker, model.requests)
    assert not (repo.root / "made").exists()
    assert repo.bytes("a.py") == b"f(1)\n"


def test_no_agent_loosens_a_rule_of_the_users(host, repo):
    repo.fill({"vault/a.py": "key = 'hunter2'\n", ".env": "KEY=hunter2\n"})
    git(repo.root, "add", "-f", ".")

    def script():
        yield host.sh("touch made")
        yield host.delegate("explore")
        yield [("read", {host.path_key: "vault/a.py"}), ("git", {"action": "diff", "staged": True})]
        yield "Nothing."

    permission = {
        "read": {"vault/*": "deny"},
        "question": "deny",
        "ast_grep_search": "deny",
        "bash": {"touch *": "deny"},
    }
    with host.serve(script, permission=permission) as server:
        server.ask()
    assert server.model.finished
    assert "hunter2" not in json.dumps(server.model.requests)
    assert not (repo.root / "made").exists()
    for request in server.model.requests:
        assert not {"question", "ast_grep_search"} & tools(request)


def test_code_search_obeys_the_rules_for_grep_and_read(host, repo):
    repo.fill(
        {"vault/a.py": "def retry_request():\n    return 'hunter2'\n", "b.py": "def retry_request():\n    pass\n"}
    )

    def script():
        assert "|def retry_request():" in (yield "code_search", {"query": "where are requests retried"})
        assert "|def" not in (yield "code_search", {"query": "forbidden retry"})
        yield "code_search", {"query": "retry", "path": "vault/a.py"}

    host.settings(code_search_for_all=True)
    model = host.play(script, permission={"read": {"vault/*": "deny"}, "grep": {"forbidden*": "deny"}})
    assert "hunter2" not in json.dumps(model.requests)


def test_a_users_setting_overrides_that_field_alone(host):
    (host.config_dir / "agents").mkdir()
    (host.config_dir / "agents/plan.md").write_text("---\ndescription: My planner\n---\n")
    (host.config_dir / "agents/oracle.md").write_text("---\ndescription: My oracle\n---\n")
    other = {"npm": "@ai-sdk/openai-compatible", "models": {"small": {}, "large": {}}}
    host.settings(agents={"oracle": {"model": "other/large"}}, disabled_agents=["librarian"])
    own = {
        "explore": {"model": "other/small"},
        "reviewer": {"mode": "subagent", "prompt": "You are Picky."},
        "general": {"disable": True},
        "mine": {"mode": "primary", "prompt": "You are Mine."},
    }

    def script():
        for name in ("explore", "oracle", "reviewer"):
            yield host.delegate(name)
            yield "Nothing to report."

    with host.serve(script, providers={"other": other}, agent=own, default_agent="mine") as server:
        server.ask()
        listed = agents(server)
    assert listed.keys() == {"bytes", "explore", "oracle", "reviewer", "mine", "build", "plan"}
    assert listed["plan"]["description"] == "My planner"
    sent = {speaker(request): request for request in server.model.requests}
    models = {name: request["model"] for name, request in sent.items()}
    assert models == {"mine": "claude-test", "explore": "small", "oracle": "large", "picky": "claude-test"}
    assert tools(sent["explore"]) == LOOKING
    assert host.shell in tools(sent["picky"])
    assert system(sent["oracle"]).startswith(f"{roster.ALL_AGENTS['oracle'].prompt}\n\n<available_resources>")
    assert "<env>" in system(sent["oracle"])
    assert resources(sent["mine"])["Agents"] == {"explore", "oracle", "reviewer"}


def test_what_is_disabled_stays_off_beside_mistakes_and_the_user_is_told(host, repo):
    repo.write("a.txt", "one\n")
    (host.config_dir / "oc-blackbytes.jsonc").write_bytes(
        b'\xef\xbb\xbf{\r\n  // caf\xc3\xa9\r\n  "disabled_agents": ["bytes", "orcale"],\r\n'
        b'  "hashline_edit": false,\r\n  "disabled_tools": ["AST_grep_replace", "Write", 3,],\r\n'
        b'  "model_falback": true,\r\n}\r\n'
    )

    def script():
        assert "|" not in (yield "read", {host.path_key: "a.txt"})
        yield "write", {host.path_key: str(repo.root / "made"), "content": "x"}

    with host.serve(script) as server:
        server.ask()
        assert agents(server).keys() == {"build", "plan", *SUBAGENTS}
        if host.version == "v2":
            told = wait_for(lambda: "orcale" in server.transcript() and server.transcript())
    if host.version == "v1":
        host.play(silent)
        told = host.done.stderr.decode()
    assert not (repo.root / "made").exists()
    assert not {"hashline_edit", "ast_grep_replace", "write"} & server.model.tools.keys()
    assert "oc-blackbytes.jsonc: `model_falback` is not a setting. Did you mean `model_fallback`?" in told
    assert "`disabled_tools[2]`" in told
    assert "Did you mean `oracle`?" in told


def test_the_full_team_routes_work_and_each_member_has_only_its_own_tools(host, repo):
    repo.write("a.py", "f(1)\n")
    host.settings(team="full", disabled_hooks=["review"], disabled_mcps=["sequential-thinking"])
    idlers = ("planner", "critic", "vision")

    def script():
        yield writes(host)
        for name in idlers:
            yield host.delegate(name)
            yield [*writes(host), host.delegate("general")]
            yield "I could not."
        for name in ("designer", "writer", "general"):
            yield host.delegate(name)
            yield "Nothing to do."
        yield host.delegate("manager")
        yield [*writes(host), host.delegate("manager")]
        assert not (repo.root / "made").exists()
        assert repo.bytes("a.py") == b"f(1)\n"
        yield host.delegate("builder")
        yield "edit", {"filePath": "built", "edits": [{"op": "create", "lines": "x"}]}
        assert "It is built." in (yield "It is built.")
        assert "It is managed." in (yield "It is managed.")
        assert "ast_grep_search" in (yield "skill", {"name" if host.version == "v1" else "id": "structural-search"})

    model = host.play(script, seconds=300, permission={"edit": "allow", "bash": "allow"})
    assert repo.bytes("built") == b"x\n"
    assert speaker(model.requests[0]) == "bob"
    have = {speaker(request): tools(request) for request in model.requests}

    def holders(tool):
        return {name for name, offered in have.items() if tool in offered}

    assert holders("edit") == holders("lsp_rename") == {"builder", "designer", "writer", "general"}
    assert holders(host.shell) == {"builder", "designer", "general"}
    assert holders(host.delegate("")[0]) == {"bob", "manager"}
    assert holders("web_browser") == {"vision", "general"}
    assert holders("memory_search") == {"bob", "planner", "manager"}
    assert resources(model.requests[0])["Agents"] == roster.ALL_AGENTS.keys() - {"bob", "bytes"}
