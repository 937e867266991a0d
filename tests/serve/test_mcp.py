"""`ocbb mcp`, through the official client."""

import contextlib
import json
import os
import signal
import subprocess

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from ocbb import registry
from tests.support.opencode import wait_for
from tests.support.tools import OCBB, anchors

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@contextlib.asynccontextmanager
async def connected(box):
    server = StdioServerParameters(command=OCBB[0], args=[*OCBB[1:], "mcp"], cwd=box.root, env=dict(os.environ))
    with open(os.devnull, "w") as errors:
        async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
            await session.initialize()
            yield session


async def test_the_tools_are_listed_with_their_hints(box):
    async with connected(box) as session:
        tools = (await session.list_tools()).tools
    assert [tool.name for tool in tools] == list(registry.CORE)
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"ast_grep_replace", "hashline_edit"}
    assert all(tool.annotations.read_only_hint != tool.annotations.destructive_hint for tool in tools)


async def test_grep_then_edit_then_grep(box):
    box.write("a", "old\n")
    async with connected(box) as session:
        hits = await session.call_tool("grep", {"pattern": "old", "output_mode": "content"})
        edits = [{"pos": anchors(hits.content[0].text)[1], "lines": "new"}]
        assert not (await session.call_tool("hashline_edit", {"filePath": "a", "edits": edits})).is_error
        assert (await session.call_tool("hashline_edit", {"filePath": "a", "edits": edits})).is_error
        assert (await session.call_tool("grep", {"pattern": "new", "output_mode": "files_with_matches"})).content[
            0
        ].text == "a"
    assert box.bytes("a") == b"new\n"


async def test_it_stays_in_its_workspace_and_away_from_secrets(box, tmp_path, home):
    (tmp_path / "outside").write_text("hunter2\n")
    box.write(".env", "hunter2\n")
    async with connected(box) as session:
        for tool, arguments in (
            ("read", {"filePath": "../outside"}),
            ("read", {"filePath": ".env"}),
            ("grep", {"pattern": "hunter", "path": "..", "output_mode": "content"}),
            ("grep", {"pattern": "hunter2("}),
            ("hashline_edit", {"filePath": ".env", "rename": "open"}),
            ("hashline_edit", {"filePath": "../outside", "delete": True}),
            ("nonesuch", {}),
        ):
            assert (await session.call_tool(tool, arguments)).is_error
        assert (await session.call_tool("grep", {"pattern": "hunter"})).content[0].text.startswith("No matches")
    assert "hunter" not in (home / "logs/ocbb.log").read_text()


async def test_calls_run_side_by_side_and_a_cancelled_one_stops(box, slow_search):
    box.fill({"a": "a\n", ".opencode/ocbb.json": '{"index": false}'})
    async with connected(box) as session:
        async with anyio.create_task_group() as group:
            group.start_soon(session.call_tool, "grep", {"pattern": "a"})
            search = await anyio.to_thread.run_sync(slow_search, os.getpid())
            assert not (await session.call_tool("read", {"filePath": "a"})).is_error
            group.cancel_scope.cancel()
        await anyio.to_thread.run_sync(wait_for, lambda: not search.is_running())


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_ends_the_server_and_its_search_while_its_input_is_open(box, slow_search, name):
    number = signal.Signals[name]
    greeting = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": greeting},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "grep", "arguments": {"pattern": "x"}}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*OCBB, "mcp"], cwd=box.root, text=True, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
        search = slow_search(server.pid)
        server.send_signal(number)
        assert (server.wait(30), server.stderr.read()) == (128 + number, "")
    wait_for(lambda: not search.is_running())


def test_the_server_reports_a_misspelt_tool_and_loads_neither_the_team_nor_the_models(box, home):
    (home / ".config/ocbb").mkdir(parents=True)
    (home / ".config/ocbb/ocbb.jsonc").write_text('{"disabled_tools": ["hashline_edt", "bash", "edit"]}')
    command = [OCBB[0], "-X", "importtime", *OCBB[1:], "mcp"]
    report = subprocess.run(command, cwd=box.root, input="", capture_output=True, text=True, check=True).stderr
    assert report.count("Did you mean") == 1 and "Did you mean `hashline_edit`?" in report
    assert "ocbb.serve.mcp" in report
    assert "ocbb.hosts.opencode.team" not in report and "ocbb.hosts.opencode.models" not in report


async def test_concurrent_calls_run_in_the_order_of_their_arrival(box):
    box.write("a", "start\n")
    line_counts = {}

    async def read(session, number):
        line_counts[number] = len(anchors((await session.call_tool("read", {"filePath": "a"})).content[0].text))

    async with connected(box) as session, anyio.create_task_group() as tasks:
        for number in range(25):  # more calls than the server has threads for its work
            edit = {"filePath": "a", "edits": [{"op": "append", "lines": f"line {number}"}]}
            tasks.start_soon(session.call_tool, "hashline_edit", edit)
            tasks.start_soon(read, session, number)
    assert line_counts == {number: number + 2 for number in range(25)}
    assert box.bytes("a").decode().splitlines()[1:] == [f"line {number}" for number in range(25)]
