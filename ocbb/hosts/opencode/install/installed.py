"""What is installed in one of OpenCode's scopes, and whether its plugin is the one that this ocbb writes."""

import contextlib
import os

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.install import plugin
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.install import ledger, operations, places
from ocbb.install.operations import Installed
from ocbb.install.plan import Item, Plan
from ocbb.install.scope import InstallScope, Where
from ocbb.install.slots import CONTENT


def plugin_item(scope: InstallScope, *, tools_only: bool) -> Item:
    """Build the plugin that this ocbb would install."""
    source = plugin.source(project=scope.project, tools_only=tools_only)
    return Item("plugin", "ocbb", {CONTENT: source.encode()}, runs_ocbb=True)


def is_tools_only(scope: InstallScope) -> bool:
    """Tell whether the plugin was installed with --tools-only. If the file is lost, the ledger's hash tells."""
    if os.path.exists(path := plugin.path_in(scope)):
        return plugin.is_tools_only(path)
    entry = Plan(scope).ledger.get("plugin", "ocbb")
    return entry is not None and _is_current(entry, scope, tools_only=True)


def listing(scope: InstallScope, kind: ledger.Kind | None = None) -> list[Installed]:
    """List the items in a scope, with a plugin that another ocbb wrote marked as outdated."""
    return operations.listing(scope, kind, lambda entry: _is_current(entry, scope, tools_only=is_tools_only(scope)))


def outdated_elsewhere(scope: InstallScope) -> list[str]:
    """Return a note for each other copy of the plugin that an upgrade has left behind.

    A list of projects or a ledger that cannot be read is passed over, since it must not stop this install.
    """
    others: list[Where] = [False]  # the global copy
    with contextlib.suppress(OSError, OcbbError):
        others += places.listed("project")
    notes = []
    for project in others:
        with contextlib.suppress(OSError, OcbbError):
            other = OpenCodeScope.of(project)
            if other.ledger != scope.ledger and any(item.state == "outdated" for item in listing(other, "plugin")):
                fix = f"`ocbb install --project` in {project}" if project else "`ocbb install`"
                notes.append(f"{plugin.path_in(other)} is outdated. Run {fix} too.")
    return notes


def _is_current(entry: ledger.LedgerEntry, scope: InstallScope, *, tools_only: bool) -> bool:
    content = plugin_item(scope, tools_only=tools_only).parts[CONTENT]
    return entry.hashes.get(CONTENT) == ledger.digest(content)
