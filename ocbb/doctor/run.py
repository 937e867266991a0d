"""Running every check. One that breaks is a failure of its own, and does not stop the rest."""

import contextlib
from collections.abc import Callable, Collection, Iterator

from ocbb import log, redaction
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError, explain
from ocbb.hosts.opencode.doctor import clashes, local_checks
from ocbb.hosts.opencode.doctor.host_checks import Hosts
from ocbb.hosts.opencode.doctor.installation import Installation

Check = Callable[[Installation], Iterator[Finding]]


def examine(installation: Installation, skipped: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    with contextlib.ExitStack() as stack:
        hosts = Hosts(installation, stack)
        checks: dict[str, Check] = {
            "binaries": local_checks.binaries,
            "config": local_checks.settings,
            "plugin": local_checks.plugin_files,
            "worker": local_checks.workers,
            "clashes": clashes.check,
            "host": hosts.versions,
            "load": hosts.loading,
            "models": hosts.models,
            "threads": hosts.threads,
            "mcp": local_checks.servers,
            "lsp": local_checks.language_servers,
            "optional": local_checks.optional_parts,
        }
        # v1 would print a malformed file, keys and all, and the MCP servers in it could not be switched off.
        if any(layer.problem for layer in installation.layers):
            checks |= dict.fromkeys(("load", "models", "threads"), _postponed)
        for name in findings.CHECKS:
            if name not in skipped:
                for finding in _guarded(checks[name], installation):
                    yield name, finding._replace(message=redaction.scrub(finding.message))


def _postponed(_: Installation) -> Iterator[Finding]:
    yield Finding("warn", "Not checked until OpenCode's config is mended.")


def _guarded(check: Check, installation: Installation) -> Iterator[Finding]:
    try:
        yield from check(installation)
    except (OcbbError, OSError) as error:
        yield Finding("fail", f"The check could not finish: {explain(error)}", "ocbb diagnose")
    except Exception as error:
        yield Finding("fail", log.bug(error), "ocbb logs")
