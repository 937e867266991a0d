"""Running every check. One that breaks is a failure of its own, and does not stop the rest."""

import contextlib
import functools
import os
from collections.abc import Collection, Iterator

from ocbb import log, redaction
from ocbb.doctor import checks, findings
from ocbb.doctor.findings import Check, Finding
from ocbb.errors import OcbbError, explain
from ocbb.hosts.clients import setup
from ocbb.hosts.clients.catalog import CLIENTS
from ocbb.hosts.opencode.doctor import checks as opencode_checks
from ocbb.hosts.opencode.doctor.installation import Installation


def examine(
    installation: Installation, skipped: Collection[str] = (), host: str | None = None
) -> Iterator[tuple[str, Finding]]:
    """Run the checks in order, and yield each finding with its check's name.

    Without a `host`, the checks cover each one that ocbb is installed in, or else OpenCode.
    """
    directory = installation.directory
    hosts = [host] if host else [name for name in CLIENTS if setup.in_use(name, directory)]
    has_opencode = installation.plugins or any(os.path.exists(scope.ledger) for scope in installation.scopes)
    if not host and (has_opencode or not hosts):
        hosts.append("opencode")
    with contextlib.ExitStack() as stack:
        table: dict[str, Check] = {
            "binaries": checks.binaries,
            "lsp": lambda: checks.language_servers(directory, installation.settings),
            "optional": lambda: checks.optional_parts(directory, installation.settings),
            **(opencode_checks.table(installation, stack) if "opencode" in hosts else {}),
            **{name: functools.partial(_client, name, directory) for name in CLIENTS if name in hosts},
        }
        for name in findings.CHECKS:
            if name in table and name not in skipped:
                for finding in _guarded(table[name]):
                    yield name, finding._replace(message=redaction.scrub(finding.message))


def _client(name: str, directory: str) -> Iterator[Finding]:
    from ocbb.hosts.clients import doctor  # it loads the MCP library, which is slow

    return doctor.check(name, directory)


def _guarded(check: Check) -> Iterator[Finding]:
    """Run a check, and turn an exception into a failed finding."""
    try:
        yield from check()
    except (OcbbError, OSError) as error:
        yield Finding("fail", f"The check could not finish: {explain(error)}", "ocbb diagnose")
    except Exception as error:
        yield Finding("fail", log.bug(error), "ocbb logs")
