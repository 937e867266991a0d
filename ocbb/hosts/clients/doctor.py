"""The doctor's checks of ocbb in a client. They run the installed server and hook as the client would."""

import json
import os
import re
import shlex
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from ocbb import git, invocation, process, registry
from ocbb.core.context import Project
from ocbb.doctor.findings import Finding
from ocbb.errors import plural
from ocbb.hosts.clients import catalog, setup, stand_ins
from ocbb.hosts.clients.scope import ClientScope
from ocbb.hosts.hooks.entries import entries

_SECONDS = 60
_SHELL_EVENTS = {"gemini": ("BeforeTool", "run_shell_command")}
_SAMPLE = "ocbb_was_here"


def check(name: str, directory: str) -> Iterator[Finding]:
    """Check a client's program, its rules, and each install that applies in this directory."""
    title = catalog.HOSTS[name]
    if program := git.outside_program(directory, name):
        done = process.run([program, "--version"], seconds=_SECONDS, cwd=tempfile.gettempdir())
        version = done.out.decode(errors="replace").strip()
        yield Finding("fail", f"{program}: {done.complaint}") if done.code else Finding("ok", f"{version} at {program}")
    else:
        yield Finding("warn", f"{title}'s program, {name}, is not on PATH.")
    catalog.rules(name, directory)  # raises if they cannot be read, as each of the server's calls would
    for tool in registry.CORE:
        if tool not in catalog.LEFT_OUT and (objection := stand_ins.objection(name, directory, tool)):
            advice = "Once that hook checks the tool's arguments too, add `|mcp_+ocbb_.*` to its matcher."
            yield Finding("warn", f"{objection} {advice}")
    scopes = [scope for scope in setup.in_use(name, directory) if setup.recorded(scope)]
    if not scopes:
        yield Finding("fail", f"ocbb is not installed in {title}.", f"ocbb install --host {name}")
    for scope in scopes:
        yield from _installation(scope, directory)


def _installation(scope: ClientScope, directory: str) -> Iterator[Finding]:
    state = setup.listing(scope, "plugin")[0].state
    fix = f"ocbb install --host {scope.name}" + (" --force" if state == "edited" else "")
    if scope.project:
        fix = f"{fix} --project" if scope.root == directory else f"(cd {shlex.quote(scope.root)} && {fix} --project)"
    # A project's files may have come with the repository, so only a command that this ocbb would write is run.
    argv = setup.installed_launcher(scope)
    if state != "installed" or argv is None:
        problem = "incomplete" if state == "missing" else state
        yield Finding("warn" if state == "edited" else "fail", f"The install in {scope.config} is {problem}.", fix)
        return
    program = argv[0] if os.path.isabs(argv[0]) else next(process.installed(argv[0]), None)
    if not program:
        yield Finding("fail", f"The install in {scope.config} runs `ocbb`, which is not on PATH.", fix)
        return
    has_hooks = not setup.is_tools_only(scope)
    with tempfile.TemporaryDirectory() as scratch:
        yield _server([program, *argv[1:], "mcp", "--host", scope.name], scratch, scope.servers_file)
        if has_hooks and Project(scratch).config.hook_on("hang-guard"):
            yield _hook(argv, scratch, scope)
    yield from scope.obstacles(directory, has_hooks=has_hooks)


def _server(argv: Sequence[str], scratch: str, source: str) -> Finding:
    """Start the server in an empty project, and have it find a line."""
    with open(os.path.join(scratch, "sample.txt"), "w", encoding="utf-8") as file:
        file.write(f"{_SAMPLE}\n")
    environment = dict(invocation.environ())
    parameters = StdioServerParameters(command=argv[0], args=list(argv[1:]), env=environment, cwd=scratch)

    async def converse() -> Finding:
        with anyio.fail_after(_SECONDS):
            async with Client(stdio_client(parameters, errors)) as client:
                names = [tool.name for tool in (await client.list_tools()).tools]
                if "grep" in names:
                    reply = await client.call_tool("grep", {"pattern": _SAMPLE})
                    text = "".join(block.text for block in reply.content if isinstance(block, types.TextContent))
                    if reply.is_error or "sample.txt" not in text:
                        return Finding("fail", f"The server's search failed: {text}", "ocbb logs")
                return Finding("ok", f"The server in {source} answers, with {plural(len(names), 'tool')}.")

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            return anyio.run(converse)
        except (ExceptionGroup, OSError):
            errors.seek(0)
            last_line = errors.read().strip().rpartition("\n")[2]
            return Finding("fail", f"The server in {source} does not answer. {last_line}".strip(), "ocbb logs")


def _hook(argv: Sequence[str], scratch: str, scope: ClientScope) -> Finding:
    """Ask the hook about a command that would wait for a person, which the guard refuses."""
    event, tool = _SHELL_EVENTS.get(scope.name, ("PreToolUse", "Bash"))
    payload = {
        "hook_event_name": event,
        "session_id": f"doctor-{uuid.uuid4()}",
        "cwd": scratch,
        "tool_name": tool,
        "tool_input": {"command": "vim sample.txt"},
    }
    groups = entries(scope.name, argv)[event]
    line = next(group for group in groups if re.search(group.get("matcher", ""), tool))["hooks"][0]["command"]
    # On Windows the line is for whichever shell the client uses, so the program is run directly.
    command = [*argv, "hook", "--host", scope.name] if sys.platform == "win32" else ["/bin/sh", "-c", line]
    done = process.run(command, seconds=_SECONDS, cwd=scratch, input=json.dumps(payload).encode())
    if done.code == 0 and b'"deny"' in done.out:
        return Finding("ok", f"The hook in {scope.hooks_file} refuses a command that would hang.")
    return Finding("fail", f"The hook in {scope.hooks_file} does not guard commands: {done.complaint}", "ocbb logs")
