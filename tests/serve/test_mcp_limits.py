"""Where `ocbb mcp` works, and what it leaves alone."""

import os

import pytest
from mcp import Client, StdioServerParameters, types

from tests.support.servers import configure
from tests.support.tools import OCBB

pytestmark = pytest.mark.anyio
SECRETS = [".env", ".env~", ".env.d/db", ".dev.vars", ".npmrc", "keys/id_rsa", "tls.pem"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


def client(directory, *arguments, roots=None, mode="legacy"):
    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=root.as_uri()) for root in roots])

    server = StdioServerParameters(
        command=OCBB[0], args=[*OCBB[1:], "mcp", *arguments], cwd=directory, env=dict(os.environ)
    )
    return Client(server, mode=mode, list_roots_callback=None if roots is None else list_roots)


async def text(session, tool, **arguments):
    return (await session.call_tool(tool, arguments)).content[0].text


def create(path):
    return {"filePath": path, "edits": [{"op": "create", "lines": ["x"]}]}


async def test_secret_files_and_gits_data_are_neither_shown_nor_changed(repo):
    repo.fill(dict.fromkeys(SECRETS, "key = hunter2\n") | {"config/prod.env.ts": "key\n", ".env.example": "key\n"})
    (repo.root / "link").symlink_to(".env")
    (repo.root / "hooks").symlink_to(".git")
    before = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()}
    async with client(repo.root) as session:
        found = await text(session, "grep", pattern="key", output_mode="content", no_ignore=True)
        assert "hunter2" not in found
        assert found.count("|key") == 2
        calls = [{"filePath": name, "delete": True} for name in (*SECRETS, ".git/HEAD")]
        calls += [create(name) for name in ("new/.env", ".netrc", ".git/hooks/pre-commit", "hooks/x", "sub/.git")]
        calls += [{"filePath": ".env.example", "rename": name} for name in (".env.local", ".git/x")]
        calls += [{"filePath": name, "edits": [{"op": "append", "lines": ["x"]}]} for name in ("link", ".git/config")]
        for arguments in calls:
            reply = await text(session, "hashline_edit", **arguments)
            assert "may hold secrets" in reply or "git's own data" in reply, (arguments, reply)
        for name in (".claude/settings.json", "app/.opencode/plugins/x.ts", ".mcp.json", "opencode.jsonc"):
            assert "sets what an agent may do" in await text(session, "hashline_edit", **create(name))
        assert {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file()} == before
        assert not (await session.call_tool("hashline_edit", create(".github/.env.sample"))).is_error


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_clients_roots_are_used_as_they_change(tmp_path, home, mode):
    first, second = tmp_path / "first café", tmp_path / "second"
    for folder in (first, second):
        folder.mkdir()
        (folder / "a").write_text(f"in {folder.name}")
    roots = [first, second]
    async with client(home, roots=roots, mode=mode) as session:
        assert "in first café" in await text(session, "read", filePath="a")
        assert "in second" in await text(session, "read", filePath=str(second / "a"))
        roots[:] = [second]
        assert "in second" in await text(session, "read", filePath="a")
        assert "outside the workspace" in await text(session, "read", filePath=str(first / "a"))
        roots[:] = [home]
        assert "--directory" in await text(session, "read", filePath="a")


async def test_a_home_or_the_file_systems_root_takes_the_directory_option(box, home):
    box.write("a", "in the project")
    for directory in (home, "/"):
        async with client(directory) as session:
            assert "--directory PROJECT" in await text(session, "read", filePath=str(box.root / "a"))
    async with client(home, "--directory", str(box.root), roots=[home]) as session:
        assert "in the project" in await text(session, "read", filePath="a")


async def test_the_firecrawl_tools_are_marked_as_reading_the_web(box, home, monkeypatch):
    monkeypatch.setenv("FIRECRAWL_API_KEY", "none")
    configure(home, team="full")
    async with client(box.root) as session:
        tools = [tool for tool in (await session.list_tools()).tools if tool.annotations.open_world_hint]
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"web_browser"}
    assert sum(tool.annotations.read_only_hint for tool in tools) == 3
