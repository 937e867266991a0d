"""The checks of OpenCode's setup that do not start it: the config, the plugin's files, the worker and MCP servers."""

import os
import shlex
from collections.abc import Iterator

from ocbb import config
from ocbb.binaries import catalog, locate
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError, explain, plural
from ocbb.hosts.opencode.doctor import mcp_servers, worker
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.hosts.opencode.install import installed, plugin
from ocbb.install import files, invocations
from ocbb.install.scope import InstallScope

_PROBE_SECONDS = 20
_PLUGIN_FAULTS = {
    "outdated": ("is not the one that this ocbb writes", ""),
    "missing": ("was deleted", ""),
    "edited": ("was edited", " --force"),
    "unowned": ("is not in the ledger", " --force"),
}


def settings(installation: Installation) -> Iterator[Finding]:
    """Check that ocbb's and OpenCode's config files can be read and are valid."""
    paths = [source.path for source in config.files.sources(installation.directory)]
    for problem in installation.problems:
        path = max((path for path in paths if path in problem), key=len, default=None)
        yield Finding("fail", problem, findings.edit(path) if path else "ocbb config check")
    for layer in installation.layers:
        if layer.problem:
            fix = findings.edit(layer.source) if os.path.isabs(layer.source) else f"unset {layer.source}"
            yield Finding("fail", layer.problem, fix)
    if not installation.problems and not any(layer.problem for layer in installation.layers):
        read = [*paths, *(layer.source for layer in installation.layers)]
        yield Finding("ok", f"Read {', '.join(read)}" if read else "There is no config file, so the defaults apply.")


def plugin_files(installation: Installation) -> Iterator[Finding]:
    """Check that each copy of the plugin is current, and that nothing in a ledger has gone missing."""
    for scope in installation.scopes:
        try:
            for entry in installed.listing(scope, "plugin"):
                if fault := _PLUGIN_FAULTS.get(entry.state):
                    yield Finding(
                        "fail", f"{entry.path} {fault[0]}.", installation.command(scope, f"install{fault[1]}")
                    )
                elif not plugin.is_tools_only(entry.path):
                    yield Finding("ok", f"{entry.path} is current.")
                elif full := plugin.full_copies(installation.directory):
                    yield Finding("info", f"{entry.path} is tools-only, but {full[0]} turns everything on here.")
                else:
                    yield Finding("ok", f"{entry.path} is current, and adds the tools only.")
        except OcbbError as error:
            yield Finding("fail", str(error), _set_aside(installation, scope))
            continue
        try:
            for entry in installed.listing(scope):
                if entry.kind != "plugin" and entry.state == "missing":
                    fix = installation.command(
                        scope, shlex.join(["remove", entry.kind, entry.name, f"--owner={entry.owner}"])
                    )
                    yield Finding("warn", f"The {entry.kind} {entry.name} is gone from {entry.path}.", fix)
        except OcbbError as error:
            if str(error) not in (layer.problem for layer in installation.layers):
                yield Finding("warn", str(error))
    if not installation.plugins:
        yield Finding("fail", "The plugin is not installed.", "ocbb install")


def _set_aside(installation: Installation, scope: InstallScope) -> str:
    """Return the command that moves an unreadable plugin file or ledger away, and installs again."""
    try:
        files.read(plugin.path_in(scope))
    except OcbbError:
        return f"{findings.switch_off(plugin.path_in(scope))} && {installation.command(scope, 'install')}"
    return f"{findings.switch_off(scope.ledger)} && {installation.command(scope, 'install --force')}"


def workers(installation: Installation) -> Iterator[Finding]:
    """Check that a worker starts, by the commands in the first copy of the plugin, which is the one that acts."""
    commands, fix = [list(invocations.COMMAND)], "ocbb logs"
    if installation.plugins:
        path, scope = next(iter(installation.plugins.items()))
        commands, fix = (
            plugin.commands(files.decode(files.read(path), path)),
            installation.command(scope, "install --force"),
        )
    try:
        search = bool(locate.find(catalog.RG))
    except OcbbError:
        search = False
    reasons = []
    for command in commands:
        try:
            searched = worker.round_trip(command, search=search)
        except OcbbError as error:
            reasons.append(explain(error))
            continue
        yield Finding("ok", f"{command[0]} started a worker, which {'ran a search' if searched else 'answered'}.")
        return
    yield Finding("fail", f"No worker answered ({'; '.join(reasons) or 'the plugin names no command'}).", fix)


def servers(installation: Installation) -> Iterator[Finding]:
    """Check the MCP servers' settings, and when online that each one answers."""
    found = mcp_servers.statuses(
        installation.servers, installation.directory, _PROBE_SECONDS if installation.online else None
    )
    for status in found:
        if status.state == "failed":
            fix = "ocbb mcp-status --probe" if status.source == mcp_servers.BUILT_IN else findings.edit(status.source)
            yield Finding("warn", f"{status.name} ({status.target or status.source}): {status.detail}", fix)
    working = [status.name for status in found if status.state not in ("failed", "off")]
    state = "answered" if installation.online else "configured"
    summary = f"{plural(len(working), 'server')} {state}"
    yield Finding("ok", f"{summary}: {', '.join(working)}" if working else summary)
