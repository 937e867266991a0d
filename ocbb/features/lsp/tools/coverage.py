"""Which server answers for which files, and the words for files that none does."""

import os
from collections.abc import Sequence

from ocbb.core import trust
from ocbb.core.context import Context
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import programs
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.servers import Servers, Share
from ocbb.features.lsp.table import Server
from ocbb.search.scope import Scope
from ocbb.tools import searching

SECONDS = 120
_NAMES = 5


def patience(context: Context) -> Patience:
    return Patience.of(context.cancel, SECONDS)


def servers(context: Context) -> Servers:
    found = context.project.part(Servers)
    if not found.table:
        raise OcbbError("Language servers are switched off in ocbb's config. See tools.lsp there.")
    return found


def scope(context: Context, path: str) -> Scope:
    """The file at the path, or the readable files of any known language below it."""
    extensions = {extension for server in servers(context).table for extension in server.extensions}
    found = searching.scope(context, [path], [], contents=True)
    return found._replace(suffixes=tuple(sorted(extensions)), reports_omissions=False)


def shares(context: Context, paths: Sequence[str], *, optional: bool) -> tuple[list[Share], list[str]]:
    """The shares of the installed servers, of which there is at least one, and warnings about the others."""
    trusted = trust.for_call(context)
    every = servers(context).share_out(paths, trusted=trusted)
    found = [share for share in every if optional or not share.server.optional]
    served = {path for share in found if share.launch and not share.server.optional for path in share.paths}
    missing: dict[str, tuple[Server, list[str]]] = {}
    for share in found:
        if not share.launch and (left := [it for it in share.paths if share.server.optional or it not in served]):
            missing.setdefault(share.server.name, (share.server, []))[1].extend(left)
    warnings = [f"{_absence(context, server)} Left out: {named(context, left)}." for server, left in missing.values()]
    if installed := [it for it in found if it.launch]:
        return installed, warnings
    kind = os.path.splitext(paths[0])[1] or os.path.basename(paths[0])
    raise OcbbError(
        " ".join(_absence(context, server) for server, _ in missing.values())
        or f"No language server is set up for {kind} files. Add one under lsp in the global ocbb.jsonc, or use grep."
    )


def named(context: Context, paths: Sequence[str]) -> str:
    rest = f" and {plural(len(paths) - _NAMES, 'more file')}" if paths[_NAMES:] else ""
    return ", ".join(map(context.workspace.label, paths[:_NAMES])) + rest


def _absence(context: Context, server: Server) -> str:
    if programs.command(server.commands, context.workspace.root, trusted=True):
        return (
            f"The language server {server.name} was not started, because it would run this project's code. "
            "The user can allow that with trusted_projects in the global ocbb.jsonc."
        )
    if not server.commands:
        return f"The language server {server.name} has no command in the global ocbb.jsonc."
    remedy = f"Get it with `{server.install}`." if server.install else "Check its command in the global ocbb.jsonc."
    return f"The language server {server.name} is not installed: found no {server.commands[0][0]}. {remedy}"
