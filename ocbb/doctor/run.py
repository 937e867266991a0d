"""Running every check. One that breaks is a failure of its own, and does not stop the rest."""

import contextlib
from collections.abc import Callable, Collection, Iterator

from ocbb import log, redaction
from ocbb.doctor import clashes, findings, local_checks
from ocbb.doctor.findings import Finding
from ocbb.doctor.host_checks import Hosts
from ocbb.doctor.installation import Patient
from ocbb.errors import OcbbError, explain

Check = Callable[[Patient], Iterator[Finding]]


def examine(patient: Patient, skipped: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    with contextlib.ExitStack() as stack:
        hosts = Hosts(patient, stack)
        checks: dict[str, Check] = {
            "binaries": local_checks.binaries,
            "config": local_checks.settings,
            "plugin": local_checks.installation,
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
        if any(layer.problem for layer in patient.layers):
            checks |= dict.fromkeys(("load", "models", "threads"), _postponed)
        for name in findings.CHECKS:
            if name not in skipped:
                for finding in _guarded(checks[name], patient):
                    yield name, finding._replace(message=redaction.scrub(finding.message))


def _postponed(_: Patient) -> Iterator[Finding]:
    yield Finding("warn", "Not checked until OpenCode's config is mended.")


def _guarded(check: Check, patient: Patient) -> Iterator[Finding]:
    try:
        yield from check(patient)
    except (OcbbError, OSError) as error:
        yield Finding("fail", f"The check could not finish: {explain(error)}", "ocbb diagnose")
    except Exception as error:
        yield Finding("fail", log.bug(error), "ocbb logs")
