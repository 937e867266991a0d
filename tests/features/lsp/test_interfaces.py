"""The tools over MCP and in both real hosts."""

import os

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from ocbb import registry
from tests.support.opencode import Host
from tests.support.servers import PYTHON, TYPESCRIPT, configure
from tests.support.tools import OCBB, anchors

GREET = {"filePath": "lib.py", "line": 1, "symbol": "greet"}


@pytest.fixture(params=["v1", "v2"])
def host(request, home, repo, servers):
    host = Host(request.param, home, repo.root)
    host.env["PATH"] += os.pathsep + servers
    host.ocbb("install")
    configure(home, tools={"lsp": True}, disabled_hooks=["diagnostics"])
    return host


def test_over_mcp(box, home):
    configure(home, tools={"lsp": True})
    box.fill(TYPESCRIPT)

    async def talk():
        server = StdioServerParameters(command=OCBB[0], args=[*OCBB[1:], "mcp"], cwd=box.root, env=dict(os.environ))
        with open(os.devnull, "w") as errors:
            async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
                await session.initialize()
                tools = {tool.name: tool.annotations.read_only_hint for tool in (await session.list_tools()).tools}
                arguments = GREET | {"filePath": "lib.ts", "newName": "hail", "apply": True}
                return tools, await session.call_tool("lsp_rename", arguments)

    tools, reply = anyio.run(talk)
    assert [name for name in registry.feature_tools("lsp") if not tools[name]] == ["lsp_rename"]
    assert reply.content[0].text.startswith("Renamed `greet` to `hail` at 3 places in 2 files.")


def test_the_six_tools_and_every_edits_new_errors_in_a_host(host, repo, home):
    repo.fill(PYTHON | {"private/p.py": "from lib import greet\nhunter2: int = greet('')\n", "unread.py": "a = 1\n"})

    def edit(name, old, new):
        return "edit", {host.path_key: name, "oldString": old, "newString": new}

    def script():
        assert (yield "lsp_diagnostics", {}).startswith("No errors or warnings in 3 files")
        uses, definition, outline, renamable = yield [
            ("lsp_find_references", GREET),
            ("lsp_goto_definition", GREET | {"filePath": "app.py", "line": 3}),
            ("lsp_symbols", {"filePath": "lib.py"}),
            ("lsp_prepare_rename", GREET),
        ]
        assert uses.startswith("3 references") and "left out" in uses and "private" not in uses
        assert "|def greet" in definition and "function greet" in outline and "can be renamed" in renamable
        yield "lsp_diagnostics", {"filePath": "private/p.py"}
        yield "lsp_rename", GREET | {"newName": "hail", "apply": True}
        assert repo.bytes("lib.py").decode() == PYTHON["lib.py"]
        parameter = GREET | {"symbol": "name", "newName": "who"}
        assert (yield "lsp_rename", parameter).startswith("Preview")
        assert (yield "lsp_rename", parameter | {"apply": True}).startswith("Renamed")
        at = anchors((yield "read", {host.path_key: "app.py"}))
        ours = yield "hashline_edit", {"filePath": "app.py", "edits": [{"pos": at[2], "lines": "greet(1)"}]}
        assert "1 new error (pyright)" in ours and "2:7 error" in ours
        theirs = yield edit("app.py", '"é"', "nope")
        assert "1 new error" in theirs and '"nope" is not defined' in theirs
        assert "1:1 error" in (yield "write", {host.path_key: "new.py", "content": "absent\n"})
        unread = yield edit("unread.py", "1", "nope")
        assert "1 new error" in unread and "not defined" not in unread

    configure(home, tools={"lsp": True}, disabled_hooks=["diagnostics"], replace_edit=False)
    model = host.play(script, permission={"read": {"*": "allow", "private/*": "deny"}})
    assert "hunter2" not in str(model.outputs)
    assert repo.bytes("lib.py") == b"def greet(who: str) -> str:\n    return who\n"


def test_a_patch_reports_new_errors_and_a_rename_obeys_edit_rules(host, repo):
    repo.fill(PYTHON)
    patch = "*** Begin Patch\n*** Update File: lib.py\n@@\n-    return name\n+    return 1\n*** End Patch"

    def script():
        yield "lsp_rename", GREET | {"newName": "hail", "apply": True}
        yield "read", {host.path_key: "lib.py"}
        assert "2:12 error" in (yield "apply_patch" if host.version == "v1" else "patch", {"patchText": patch})

    host.play(
        script, arguments=["--agent", "build"], name="gpt-5", permission={"edit": {"*": "allow", "app.py": "deny"}}
    )
    assert b"hail" not in repo.bytes("lib.py") + repo.bytes("app.py")
