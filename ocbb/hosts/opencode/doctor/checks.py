"""The table of OpenCode's checks, by the names that `ocbb doctor` shows."""

import contextlib
from collections.abc import Iterator

from ocbb.doctor.findings import Check, Finding
from ocbb.hosts.opencode.doctor import clashes, local_checks
from ocbb.hosts.opencode.doctor.host_checks import HostChecks
from ocbb.hosts.opencode.doctor.installation import Installation


def table(installation: Installation, stack: contextlib.ExitStack) -> dict[str, Check]:
    """Return the checks. The servers that they start run until `stack` is closed."""
    hosts = HostChecks(installation, stack)
    # v1 would print a malformed file, keys and all, and the MCP servers in it could not be switched off.
    malformed = any(layer.problem for layer in installation.layers)
    return {
        "config": lambda: local_checks.settings(installation),
        "plugin": lambda: local_checks.plugin_files(installation),
        "worker": lambda: local_checks.workers(installation),
        "clashes": lambda: clashes.check(installation),
        "host": hosts.versions,
        "load": _postponed if malformed else hosts.loading,
        "models": _postponed if malformed else hosts.models,
        "threads": _postponed if malformed else hosts.threads,
        "mcp": lambda: local_checks.servers(installation),
    }


def _postponed() -> Iterator[Finding]:
    yield Finding("warn", "Not checked until OpenCode's config is mended.")
