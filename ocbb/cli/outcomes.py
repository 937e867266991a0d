"""Showing what the installing commands did, or would do."""

import contextlib
import os
import sys
from collections.abc import Callable, Sequence

import click

from ocbb import redaction
from ocbb.cli import output
from ocbb.errors import OcbbError, explain
from ocbb.hosts.clients import setup
from ocbb.hosts.clients.catalog import HOSTS
from ocbb.hosts.opencode.install import plugin
from ocbb.install import ledger
from ocbb.install.api import Installed, Outcome, RefusedError
from ocbb.install.plan import Plan
from ocbb.workspace import printable

_DONE = {"create": "Created", "change": "Changed", "delete": "Deleted"}


def report(operation: Callable[[], Outcome], *, as_json: bool, dry_run: bool, idle: str, done: str = "") -> None:
    """Run an operation and print its outcome. `idle` is said if nothing changes, and `done` after a real change."""
    try:
        outcome = operation()
    except (OcbbError, OSError) as error:
        if not as_json:
            raise
        output.json({"status": "refused" if isinstance(error, RefusedError) else "failed", "error": explain(error)})
        sys.exit(2)
    if as_json:
        output.json(_fields(outcome, dry_run))
        return
    for backup in outcome.backups:
        output.text(f"{'Would keep' if dry_run else 'Kept'} a backup at {backup}")
    for write in outcome.writes:
        action = "make executable" if write.before == write.after else write.action
        output.text(f"Would {action} {write.path}" if dry_run else f"{_DONE[write.action]} {write.path}")
        if dry_run and write.before != write.after:
            output.text(redaction.redact(write.diff()))
    if outcome.ledger and dry_run:
        output.text(f"Would {outcome.ledger.action} the ledger {outcome.ledger.path}")
    if not outcome.changed:
        output.text(idle)
    elif done and not dry_run:
        output.text(done)
    notes(outcome.notes)


def or_elsewhere(removal: Outcome, kind: ledger.Kind, name: str, host: str) -> Outcome:
    """Add a note on which scope has the entry, if this one had nothing to remove: an option is easily forgotten."""
    for other in () if removal.changed else HOSTS:
        with contextlib.suppress(OcbbError, OSError):
            for scope in plugin.scopes(os.getcwd()) if other == "opencode" else setup.in_use(other, os.getcwd()):
                if Plan(scope).ledger.get(kind, name):
                    advice = "use --project there" if scope.project else "leave out --project"
                    advice = advice if other == host else f"use --host {other}, and {advice}"
                    removal.notes.append(f"The {kind} {name} is in {scope.root}: {advice}.")
    return removal


def notes(texts: Sequence[str]) -> None:
    for note in texts:
        output.text(f"Note: {note}", sys.stderr)


def _fields(outcome: Outcome, dry_run: bool) -> dict[str, object]:
    """Return the outcome as --json prints it."""
    return {
        "status": "unchanged" if not outcome.changed else "would-change" if dry_run else "changed",
        "entries": [{"kind": kind, "name": name} for kind, name in outcome.subjects],
        "files": [
            {"path": write.path, "action": write.action, "diff": redaction.redact(write.diff())}
            for write in outcome.writes
        ],
        "ledger": outcome.ledger.path if outcome.ledger else None,
        "backups": outcome.backups,
        "notes": outcome.notes,
    }


def entries(found: Sequence[Installed], indent: str = "") -> None:
    """Print installed entries as a table."""
    table(
        [
            (entry.kind, printable(entry.name), entry.state, printable(entry.owner or "-"), entry.path)
            for entry in found
        ],
        indent,
    )


def table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Print rows in aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
