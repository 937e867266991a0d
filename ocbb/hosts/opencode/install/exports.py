"""Merging servers into a `.mcp.json`, the file that other MCP clients read, and taking ocbb's own back out."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from ocbb import invocation
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.install import backups, files, invocations, places
from ocbb.install.jsonc import Jsonc
from ocbb.install.operations import Outcome
from ocbb.install.plan import FORCE, RefusedError

_KEY = "mcpServers"
# Takes the document and its servers. Gives the new document, and the servers whose settings that loses.
_Edit = Callable[[Jsonc, Mapping[str, Any]], tuple[Jsonc, list[str]]]


def own_server() -> dict[str, object]:
    """Return the entry that runs `ocbb mcp`.

    It names the program without a path if it can, as the file is often committed.
    """
    program, *arguments = invocations.portable()
    return {"type": "stdio", "command": program, "args": [*arguments, "mcp"]}


def merge(path: str, servers: Mapping[str, object], *, force: bool = False, dry_run: bool = False) -> Outcome:
    """Add or replace these servers in the file. Replacing one that has other settings needs `force`."""

    def edit(document: Jsonc, present: Mapping[str, Any]) -> tuple[Jsonc, list[str]]:
        for name, server in servers.items():
            document = document.put([_KEY, name], server)
        return document, [name for name, server in servers.items() if present.get(name, server) != server]

    outcome = _apply(path := invocation.abspath(path), edit, force, dry_run)
    if not dry_run:
        places.note(path, "export")
    return outcome._replace(subjects=[("mcp", name) for name in servers])


def withdraw(path: str, *, force: bool = False, dry_run: bool = False) -> Outcome:
    """Remove the entry that runs ocbb. The other servers work without it."""

    def edit(document: Jsonc, present: Mapping[str, Any]) -> tuple[Jsonc, list[str]]:
        match present.get("ocbb"):
            case {"command": str(program), "args": [*rest], **more} if invocations.in_arguments([program, *rest]):
                return document.remove([_KEY, "ocbb"]), ["ocbb"] if more.keys() - {"type"} else []
        return document, []

    outcome = _apply(path, edit, force, dry_run) if os.path.exists(path) else Outcome([], [], None, [], [])
    if not dry_run:
        places.note(path, "export", lambda: False)
    return outcome._replace(subjects=[("mcp", "ocbb")] if outcome.changed else [])


def _apply(path: str, edit: _Edit, force: bool, dry_run: bool) -> Outcome:
    copies: dict[str, bytes] = {}

    def change(text: str) -> str:
        document = Jsonc(text, path)
        document, lost = edit(document, found if isinstance(found := document.value.get(_KEY), dict) else {})
        if lost and not force:
            raise RefusedError(f"{path} has settings of its own for {', '.join(lost)}. {FORCE}")
        if lost:
            scope = OpenCodeScope(os.path.dirname(path), project=True)
            copies[backups.location(scope, path, text.encode())] = text.encode()
        if not dry_run:
            backups.keep(copies)
        return document.text

    write = files.update(path, change, dry_run=dry_run)
    return Outcome([], [write] if write.before != write.after else [], None, list(copies), [])
