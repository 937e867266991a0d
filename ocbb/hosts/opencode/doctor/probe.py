"""A real handshake with each MCP server, side by side."""

import logging
import os
import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import anyio
import httpx2
from mcp import Client
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from ocbb import invocation, network
from ocbb.errors import OcbbError, explain, plural
from ocbb.hosts.opencode.doctor.mcp_servers import ConfiguredServer, Remote


class Answer(NamedTuple):
    """How a handshake went."""

    state: str  # "connected", "needs-auth" or "failed"
    detail: str


def probe(servers: Sequence[ConfiguredServer], directory: str, seconds: float) -> dict[str, Answer]:
    """Connect to each server and list its tools, all at once, within `seconds` for each."""
    answers = {}

    async def probe_one(server: ConfiguredServer) -> None:
        answer = await _ask(server, directory, seconds)
        answers[server.name] = answer._replace(detail=server.hide(answer.detail))

    async def probe_all() -> None:
        async with anyio.create_task_group() as group:
            for server in servers:
                group.start_soon(probe_one, server)

    # The library logs each failure with a traceback, which can quote a URL's key.
    logging.disable()
    try:
        anyio.run(probe_all)
    finally:
        logging.disable(logging.NOTSET)
    return answers


async def _ask(server: ConfiguredServer, directory: str, seconds: float) -> Answer:
    settings = server.settings
    assert settings
    refusals: list[int] = []
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as stderr_file:
        try:
            with anyio.fail_after(seconds):
                if isinstance(settings, Remote):
                    return await _remote(server.fill(settings.url), _filled(server, settings.headers), refusals)
                program, *arguments = map(server.fill, settings.command)
                env, cwd = (
                    dict(invocation.environ()) | _filled(server, settings.environment),
                    os.path.join(directory, settings.cwd),
                )
                parameters = StdioServerParameters(command=program, args=arguments, env=env, cwd=cwd)
                return await _handshake(stdio_client(parameters, stderr_file))
        except Exception as error:
            stderr_file.seek(0)
            last = stderr_file.read().strip().rpartition("\n")[2]
            cause = f"HTTP {refusals[0]}" if refusals else _cause(error, seconds)
    if refusals[:1] == [401] and isinstance(settings, Remote) and settings.oauth is not False and not settings.headers:
        return Answer("needs-auth", f"{cause}. If OpenCode has not signed in, run `opencode mcp auth {server.name}`")
    return Answer("failed", f"{cause}; it said: {last}" if last else cause)


def _filled(server: ConfiguredServer, values: dict[str, str]) -> dict[str, str]:
    return {name: server.fill(value) for name, value in values.items()}


async def _remote(url: str, headers: dict[str, str], refusals: list[int]) -> Answer:
    """Shake hands over HTTP, or over SSE with an older server. Each HTTP error status is added to `refusals`."""

    async def watch(response: httpx2.Response) -> None:
        if response.is_error:
            refusals.append(response.status_code)

    def client(headers: dict[str, str] | None = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
        transport = httpx2.AsyncHTTPTransport(proxy=network.proxy_for(url))
        hooks = {"response": [watch]}
        return httpx2.AsyncClient(headers=headers, timeout=timeout, auth=auth, transport=transport, event_hooks=hooks)

    try:
        async with client(headers) as http:
            return await _handshake(streamable_http_client(url, http_client=http))
    except Exception:
        # The specification's sign of a server that has only the older transport.
        if not {400, 404, 405} & set(refusals[:1]):
            raise
    return await _handshake(sse_client(url, headers, httpx_client_factory=client))


async def _handshake(transport: Any) -> Answer:
    async with Client(transport, mode="legacy") as client:
        count, cursor = 0, None
        while client.server_capabilities.tools:
            page = await client.list_tools(cursor=cursor)
            count += len(page.tools)
            if not (cursor := page.next_cursor):
                break
        return Answer("connected", plural(count, "tool"))


def _cause(error: BaseException, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {seconds:g} s"
    return explain(error) if isinstance(error, OcbbError | OSError) else str(error) or type(error).__name__
