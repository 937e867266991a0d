"""The MCP server, over standard input and output."""

import contextlib
import math
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from ocbb import __version__, config, invocation, registry
from ocbb.config.check import suggestion
from ocbb.core import schema
from ocbb.core.access import Unattended
from ocbb.core.context import Context, Project, Result
from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError
from ocbb.hashline import style
from ocbb.hosts.clients import catalog, stand_ins
from ocbb.hosts.clients.access import ClientAccess
from ocbb.hosts.clients.diffs import DIFF_ARGUMENT
from ocbb.hosts.codex import rules as codex
from ocbb.hosts.opencode import mcp_client
from ocbb.policy.call_queue import CallQueue
from ocbb.process import Cancel
from ocbb.serve import roots
from ocbb.serve.service import CallFailure, Service

Request = ServerRequestContext[object]
_ROOTS = "roots"  # the key of the question for them, in the protocol's newer form
_ROOTS_SECONDS = 10
_NEAR_MISS = 0.8  # how alike an unknown tool's name must be to one of ocbb's to count as a slip


def serve(directory: str | None = None, host: str | None = None) -> None:
    """Serve until the client closes standard input, or a signal arrives. `host` names the client that is expected.

    The event loop cannot end while it waits for a line of input. So it runs on a thread that a signal leaves behind.
    """
    ended: Future[None] = Future()

    def run(handlers: _Handlers) -> None:
        try:
            ended.set_result(anyio.run(_serve, handlers))
        except BaseException as error:
            ended.set_exception(error)

    with invocation.acting_for(invocation.current()), contextlib.closing(_Handlers(directory, host)) as handlers:
        invocation.Thread(target=run, args=(handlers,), daemon=True).start()
        # Python handles a signal on this thread alone, and only when it wakes, whichever thread received it.
        while not wait([ended], timeout=0.5).done:
            pass
        ended.result()


class _Server(Server[object]):
    def get_capabilities(self, *arguments: Any, **keywords: Any) -> types.ServerCapabilities:
        """Also ask Codex to describe its sandbox with each call."""
        capabilities = super().get_capabilities(*arguments, **keywords)
        return capabilities.model_copy(update={"experimental": {codex.SANDBOX_STATE: {}}})


async def _serve(handlers: "_Handlers") -> None:
    server = _Server(
        "ocbb",
        version=__version__,
        instructions=catalog.instructions(handlers.tools, handlers.expected),
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


class _Handlers:
    """Answers a client's requests, in the workspace that it has open at the time."""

    def __init__(self, directory: str | None, host: str | None) -> None:
        self.expected = catalog.CLIENTS[host] if host else None
        self._given = roots.Directories(os.path.realpath(directory)) if directory else None
        self._service: Service | None = None
        self._switching = threading.Lock()
        self._queue = CallQueue()
        try:
            settings = self._service_for(self._directories([]).workspace).project.config
        except OcbbError as error:  # the client may yet name its roots
            print(error, file=sys.stderr)
            settings = config.load(invocation.cwd())[0]
        left_out = catalog.LEFT_OUT if self.expected else ()
        offered = registry.offered(settings, in_host=False)
        self.tools = {name: tool for name, tool in offered.items() if name not in left_out}
        if host:
            with contextlib.suppress(OcbbError):  # each call reports settings that cannot be read
                here = os.path.realpath(invocation.cwd())
                self.tools = {
                    name: tool for name, tool in self.tools.items() if not stand_ins.objection(host, here, name)
                }

    def close(self) -> None:
        if self._service:
            self._service.close()

    async def list_tools(self, request: Request, _params: object) -> types.ListToolsResult:
        in_opencode = _opencode_version(request) is not None
        tools = [tool for tool in self.tools.values() if not in_opencode or mcp_client.may_offer(tool)]
        return types.ListToolsResult(tools=list(map(_listing, tools)))

    async def call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """Answer a call. Concurrent calls run in the order of their arrival wherever one of them may write."""
        tool, key, cancel = self.tools.get(params.name), object(), Cancel()
        self._queue.add(key, "read_only" if tool and tool.is_read_only else "other")
        try:
            # Waiting calls must not use up the threads that the calls before them need.
            unlimited = anyio.CapacityLimiter(math.inf)
            reason = await anyio.to_thread.run_sync(
                self._queue.wait, key, cancel, abandon_on_cancel=True, limiter=unlimited
            )
            return _reply(CallFailure(reason)) if reason else await self._run(request, params, cancel)
        finally:
            cancel.set()  # stops the waiting or the work if the client cancelled
            self._queue.remove(key)

    async def _run(
        self, request: Request, params: types.CallToolRequestParams, cancel: Cancel
    ) -> types.CallToolResult | types.InputRequiredResult:
        meta = dict(params.meta or {})
        try:
            uris = [] if self._given else await _root_uris(request, params)
            if uris is None:
                return types.InputRequiredResult(input_requests={_ROOTS: types.ListRootsRequest()})
            directories = self._directories(uris, codex.directories(meta))
        except OcbbError as error:
            return _reply(CallFailure(str(error)))
        opencode_version = _opencode_version(request)
        client = catalog.by_mcp_name(_client_name(request)) or self.expected

        # A client's rules are those of the directory that it started in, even if the server was given another.
        started_in = os.path.realpath(invocation.cwd()) if self._given else directories.workspace

        def work(service: Service) -> Result:
            project = service.project
            tool = registry.named(params.name, registry.offered(project.config, in_host=False))
            arguments = dict(params.arguments or {})
            access = Unattended(project.workspace, directories.reachable)
            if opencode_version is not None:
                access = mcp_client.OpenCodeAccess(
                    project.workspace, directories.reachable, opencode_version, tool, tool.parse(arguments)
                )
            elif client:
                if objection := stand_ins.objection(client.name, started_in, tool.name):
                    raise OcbbError(f"{objection} Use your own tools.")
                rules = catalog.rules(client.name, started_in, meta, directories.reachable)
                access = ClientAccess(
                    project.workspace, directories.reachable, rules, arguments.pop(DIFF_ARGUMENT, None)
                )
            with style.using("compact"):
                return tool.call(arguments, Context(project, access, cancel, for_model=True))

        def attempt() -> Result | CallFailure:
            service = self._service_for(directories.workspace)
            return service.attempt(params.name, cancel, lambda: work(service))

        return _reply(await anyio.to_thread.run_sync(attempt, abandon_on_cancel=True))

    def _directories(self, root_uris: list[str], sandbox_directories: Sequence[str] = ()) -> roots.Directories:
        if self._given:
            return self._given
        return (
            roots.of_sandbox(sandbox_directories) if sandbox_directories else roots.choose(invocation.cwd(), root_uris)
        )

    def _service_for(self, workspace: str) -> Service:
        """Return the service for that directory. The one for a workspace that the client has left is closed."""
        with self._switching:
            if self._service is None or self._service.project.workspace.root != workspace:
                self.close()
                self._service = Service(workspace, "MCP server")
                for problem in _problems(self._service.project):
                    print(problem, file=sys.stderr)
            return self._service


def _problems(project: Project) -> list[str]:
    """List the mistakes in the config, with each misspelt tool in `disabled_tools`, which would stay on offer."""
    settings, problems = project.settings
    known = list(registry.everything()) if settings.disabled_tools else []
    misspelt = []
    for name in settings.disabled_tools:
        if name.lower() not in known and (advice := suggestion(name, known, _NEAR_MISS)):
            misspelt.append(f"ocbb's config: `disabled_tools` has `{name}`, which ocbb does not know.{advice}")
    return [*problems, *misspelt]


async def _root_uris(request: Request, params: types.CallToolRequestParams) -> list[str] | None:
    """Return the client's roots, or None if it must be asked to repeat the call with them.

    They are asked for on every call, because not every client announces a change.
    """
    capabilities = request.session.client_capabilities
    if capabilities is None or capabilities.roots is None:
        return []
    if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
        answer = (params.input_responses or {}).get(_ROOTS)
        return [str(root.uri) for root in answer.roots] if isinstance(answer, types.ListRootsResult) else None
    try:
        listed = await request.session.send_request(types.ListRootsRequest(), types.ListRootsResult, _ROOTS_SECONDS)
    except (MCPError, ValueError) as error:
        raise OcbbError("The client did not list its roots. Start `ocbb mcp` with --directory PROJECT.") from error
    return [str(root.uri) for root in listed.roots]


def _client_name(request: Request) -> str | None:
    client = request.session.client_params
    return client.client_info.name if client else None


def _opencode_version(request: Request) -> str | None:
    """Return OpenCode's version, if it is the client."""
    client = request.session.client_params
    return client.client_info.version if client and client.client_info.name == mcp_client.CLIENT_NAME else None


def _listing(tool: AnyTool) -> types.Tool:
    reads = tool.is_read_only
    hints = types.ToolAnnotations(
        read_only_hint=reads,
        destructive_hint=not reads,
        idempotent_hint=reads,
        open_world_hint=tool.effect == "network",
    )
    # Without this flag, Claude Code shows its model only the tool's name.
    meta = {"anthropic/alwaysLoad": True} if tool.name in registry.CORE else None
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=schema.of(tool), annotations=hints, _meta=meta
    )


def _reply(outcome: Result | CallFailure) -> types.CallToolResult:
    if isinstance(outcome, CallFailure):
        return types.CallToolResult(content=[types.TextContent(type="text", text=outcome.message)], is_error=True)
    content: list[types.ContentBlock] = [types.TextContent(type="text", text=outcome.full_text)]
    content += [types.ImageContent(type="image", data=image.base64, mime_type=image.mime) for image in outcome.images]
    return types.CallToolResult(content=content, is_error=False)
