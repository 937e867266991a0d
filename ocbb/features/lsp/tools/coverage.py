"""Chooses the servers for a tool call's files, and explains why some files have none."""

import os
from collections.abc import Sequence

from ocbb.core import trust
from ocbb.core.context import Context
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import programs
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.servers import Assignment, ServerPool
from ocbb.features.lsp.table import Server
from ocbb.search.scope import Scope
from ocbb.tools import searching

SECONDS = 120
_NAMES = 5


def deadline(context: Context) -> Deadline:
    return Deadline.start(context.cancel, SECONDS)


def servers(context: Context) -> ServerPool:
    found = context.project.part(ServerPool)
    if not found.table:
        raise OcbbError("Language servers are switched off in ocbb's config. See tools.lsp there.")
    return found


def scope(context: Context, path: str) -> Scope:
    """Return the file at the path, or the readable files of any known language below it."""
    extensions = {extension for server in servers(context).table for extension in server.extensions}
    found = searching.scope(context, [path], [], contents=True)
    return found._replace(suffixes=tuple(sorted(extensions)), reports_omissions=False)


def assignments(context: Context, paths: Sequence[str], *, optional: bool) -> tuple[list[Assignment], list[str]]:
    """Return the installed servers' assignments, and warnings about the others. Raises if there are none."""
    trusted = trust.for_call(context)
    every = servers(context).assign(paths, trusted=trusted)
    found = [assignment for assignment in every if optional or not assignment.server.optional]
    served = {
        path
        for assignment in found
        if assignment.launch and not assignment.server.optional
        for path in assignment.paths
    }
    missing: dict[str, tuple[Server, list[str]]] = {}
    for assignment in found:
        if not assignment.launch and (
            left := [path for path in assignment.paths if assignment.server.optional or path not in served]
        ):
            missing.setdefault(assignment.server.name, (assignment.server, []))[1].extend(left)
    warnings = [
        f"{_why_unavailable(context, server)} Left out: {named(context, left)}." for server, left in missing.values()
    ]
    if installed := [assignment for assignment in found if assignment.launch]:
        return installed, warnings
    kind = os.path.splitext(paths[0])[1] or os.path.basename(paths[0])
    raise OcbbError(
        " ".join(_why_unavailable(context, server) for server, _ in missing.values())
        or f"No language server is set up for {kind} files. Add one under lsp in the global ocbb.jsonc, or use grep."
    )


def named(context: Context, paths: Sequence[str]) -> str:
    """Return the first few paths as text for a message."""
    rest = f" and {plural(len(paths) - _NAMES, 'more file')}" if paths[_NAMES:] else ""
    return ", ".join(map(context.workspace.label, paths[:_NAMES])) + rest


def _why_unavailable(context: Context, server: Server) -> str:
    if programs.command(server.commands, context.workspace.root, trusted=True):
        return (
            f"The language server {server.name} was not started, because it would run this project's code. "
            "The user can allow that with trusted_projects in the global ocbb.jsonc."
        )
    if not server.commands:
        return f"The language server {server.name} has no command in the global ocbb.jsonc."
    remedy = f"Get it with `{server.install}`." if server.install else "Check its command in the global ocbb.jsonc."
    return f"The language server {server.name} is not installed: found no {server.commands[0][0]}. {remedy}"
