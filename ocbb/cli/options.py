"""Options that the installing commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from ocbb.hosts.clients.catalog import HOSTS

_Command = TypeVar("_Command", bound=Callable[..., Any])

ADDED = ("hook", "instructions", "mcp", "skill")  # the kinds of entry that `ocbb add` makes

host = click.option(
    "--host", type=click.Choice(list(HOSTS)), default="opencode", show_default=True, help="The coding agent."
)
project = click.option("--project", is_flag=True, help="This directory's project, not the global config.")
force = click.option("--force", is_flag=True, help="Replace what was edited or is not ocbb's, keeping a backup.")
dry_run = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
owner = click.option("--owner", default="ocbb", metavar="NAME", help="Who owns the entry, if not ocbb.")


def changing(command: _Command) -> _Command:
    """Add --project, --dry-run, --force and --json, which every command that changes an installation takes."""
    return project(dry_run(force(as_json(command))))
