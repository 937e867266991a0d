"""ocbb's own item in a client's ledger: its MCP server, its hooks, and permission for the tools that only read."""

import json
import os
from collections.abc import Sequence

from ocbb import git, process, registry
from ocbb.hosts.clients import catalog
from ocbb.hosts.clients.scope import HOOKS, SERVER, ClientScope
from ocbb.hosts.hooks.entries import entries
from ocbb.install import files, invocations, ledger, operations
from ocbb.install.ledger import Kind, LedgerEntry
from ocbb.install.operations import Installed
from ocbb.install.plan import Item, Plan
from ocbb.install.slots import CONTENT, encode_server


def launcher(scope: ClientScope) -> list[str]:
    """Return the words that start ocbb. A project's files get committed, so they name no path if they can help it."""
    return invocations.portable() if scope.project else list(invocations.COMMAND)


def item(scope: ClientScope, *, tools_only: bool, argv: Sequence[str] = ()) -> Item:
    """Build the item that this ocbb would install. `argv` replaces the words that start ocbb."""
    program, *arguments = argv = argv or launcher(scope)
    server = {"command": program, "args": [*arguments, "mcp", "--host", scope.name]} | scope.own_server_settings()
    parts = {CONTENT: encode_server(server)}
    if not tools_only:
        parts[HOOKS] = encode_server(entries(scope.name, argv))
    entry = recorded(scope)
    reading = [
        name for name, tool in registry.core_tools().items() if tool.is_read_only and name not in catalog.LEFT_OUT
    ]
    for part, content in scope.reading_permissions(reading).items():
        slot = scope.locate("plugin", SERVER, part)
        # A permission that the user has already given is theirs, and must outlast an uninstall.
        if (entry and part in entry.hashes) or slot.read(files.read(slot.path)) != content:
            parts[part] = content
    # The client will keep its sign-in beside the global servers.
    modes = {} if scope.project else {CONTENT: "private"}
    return Item("plugin", SERVER, parts, modes, runs_ocbb=True)


def translated(scope: ClientScope, server: Item) -> Item:
    """Put an MCP server that `ocbb add` was given into the client's form."""
    entry = scope.server_entry(json.loads(server.parts[CONTENT]))
    modes = server.modes if scope.project else {CONTENT: "private"}
    return server._replace(parts={CONTENT: encode_server(entry)}, modes=modes)


def recorded(scope: ClientScope) -> LedgerEntry | None:
    return Plan(scope).ledger.get("plugin", SERVER)


def is_tools_only(scope: ClientScope) -> bool:
    entry = recorded(scope)
    return entry is not None and HOOKS not in entry.hashes


def installed_launcher(scope: ClientScope) -> list[str] | None:
    """Return the words by which the recorded item starts ocbb, or None if this ocbb would not have written it."""
    entry = recorded(scope)
    for argv in (list(invocations.COMMAND), ["ocbb"]):
        parts = item(scope, tools_only=is_tools_only(scope), argv=argv).parts
        if entry and entry.hashes == {part: ledger.digest(content) for part, content in parts.items()}:
            return argv
    return None


def listing(scope: ClientScope, kind: Kind | None = None) -> list[Installed]:
    """List the items in a scope, with an install by another ocbb marked as outdated."""
    return operations.listing(scope, kind, lambda _entry: installed_launcher(scope) is not None)


def scopes(name: str, directory: str) -> list[ClientScope]:
    """Return a client's global scope, then each project from the repository's root down to this directory."""
    scope_type = catalog.scope_type(name)
    user = scope_type.of(False)
    projects = [scope_type(folder, project=True) for folder in git.folders_down_to(directory)]
    return [user, *(scope for scope in projects if os.path.realpath(scope.config) != os.path.realpath(user.config))]


def in_use(name: str, directory: str) -> list[ClientScope]:
    """Return those of the scopes that ocbb has put something in."""
    return [scope for scope in scopes(name, directory) if os.path.exists(scope.ledger)]


def found_without_ocbb(directory: str) -> list[str]:
    """Name the clients that are on PATH and that ocbb has not been installed in."""
    return [name for name in catalog.CLIENTS if next(process.installed(name), None) and not in_use(name, directory)]
