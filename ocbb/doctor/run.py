"""Running every check. One that breaks is a failure of its own, and does not stop the rest."""

import contextlib
from collections.abc import Collection, Iterator

from ocbb import log, redaction
from ocbb.doctor import checks, findings
from ocbb.doctor.findings import Check, Finding
from ocbb.errors import OcbbError, explain
from ocbb.hosts.opencode.doctor import checks as opencode_checks
from ocbb.hosts.opencode.doctor.installation import Installation


def examine(installation: Installation, skipped: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    """Run the checks in order, and yield each finding with its check's name."""
    directory = installation.directory
    with contextlib.ExitStack() as stack:
        table: dict[str, Check] = {
            "binaries": checks.binaries,
            "lsp": lambda: checks.language_servers(directory, installation.settings),
            "optional": lambda: checks.optional_parts(directory, installation.settings),
            **opencode_checks.table(installation, stack),
        }
        for name in findings.CHECKS:
            if name not in skipped:
                for finding in _guarded(table[name]):
                    yield name, finding._replace(message=redaction.scrub(finding.message))


def _guarded(check: Check) -> Iterator[Finding]:
    """Run a check, and turn an exception into a failed finding."""
    try:
        yield from check()
    except (OcbbError, OSError) as error:
        yield Finding("fail", f"The check could not finish: {explain(error)}", "ocbb diagnose")
    except Exception as error:
        yield Finding("fail", log.bug(error), "ocbb logs")
