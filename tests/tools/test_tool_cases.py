"""Model-written tool calls, each modelled on the public bug report in its `source`, sent to `ocbb mcp`.

A case writes `files` into an empty project and calls `tool`. In `args`, `@N` stands for the anchor of line N. `expect`
gives the `files` afterwards, what the reply `contains` and `lacks`, or that the call is `refused`. Any entry of
`also_ok` passes too.
"""

import json
import os
import re
from pathlib import Path

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.support.servers import configure, path_with
from tests.support.tools import OCBB, Box, anchors, git

CASES = json.loads(Path(__file__).with_name("tool-cases.json").read_text())


def as_bytes(content):
    return bytes.fromhex(content["hex"]) if isinstance(content, dict) else content.encode()


def write_files(box, case):
    box.root.mkdir()
    for name, content in case["files"].items():
        if isinstance(content, dict) and "symlink" in content:
            (box.root / name).parent.mkdir(parents=True, exist_ok=True)
            (box.root / name).symlink_to(content["symlink"])
        else:
            box.write(name, as_bytes(content))
    if case.get("tracked"):
        git(box.root, "init", "-q")
        git(box.root, "add", "-f", ".")
        git(box.root, "commit", "-qm", "Add the files")


async def call(root, case):
    """Send the case's call to a new server, after reading the file whose anchors it uses."""
    server = StdioServerParameters(command=OCBB[0], args=[*OCBB[1:], "mcp"], cwd=root, env=dict(os.environ))
    with open(os.devnull, "w") as errors:
        async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
            await session.initialize()
            arguments = json.dumps(case["args"])
            if re.search(r"@\d", arguments):
                shown = await session.call_tool("read", {"filePath": next(iter(case["files"]))})
                by_line = anchors(shown.content[0].text)
                arguments = re.sub(r"@(\d+)", lambda found: by_line[int(found[1])], arguments)
            return await session.call_tool(case["tool"], json.loads(arguments))


def shortcomings(expected, reply, box, before):
    """The ways in which the outcome differs from one expectation."""
    text = reply.content[0].text
    found = [f"the reply lacks {words!r}" for words in expected.get("contains", []) if words not in text]
    found += [f"the reply contains {words!r}" for words in expected.get("lacks", []) if words in text]
    if bool(reply.is_error) != expected.get("refused", False):
        found.append("it was refused" if reply.is_error else "it was not refused")
    if reply.is_error and box.snapshot() != before:
        found.append("a refused call changed a file")
    for name, content in expected.get("files", {}).items():
        actual = box.bytes(name) if (box.root / name).exists() else None
        if actual != (None if content is None else as_bytes(content)):
            found.append(f"{name} holds {actual!r}")
    return found


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['name']}")
def test_a_reported_call_gives_the_right_result(case, home, tmp_path, monkeypatch):
    box = Box(home / "project")
    write_files(box, case)
    if case.get("lsp"):
        monkeypatch.setenv("PATH", path_with(tmp_path / "servers"))
        configure(home, tools={"lsp": True})
    before = box.snapshot()
    reply = anyio.run(call, box.root, case)
    verdicts = [shortcomings(expected, reply, box, before) for expected in [case["expect"], *case.get("also_ok", [])]]
    assert [] in verdicts, (verdicts[0], reply.content[0].text)
