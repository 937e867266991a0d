"""`ocbb uninstall`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from ocbb.cli import options
from ocbb.errors import OcbbError, plural
from ocbb.hosts.clients.catalog import HOSTS

if TYPE_CHECKING:
    from ocbb.install.api import Outcome


@click.command("uninstall")
@click.option("--all", "everything", is_flag=True, help="Also remove all that `ocbb add` added.")
@click.option(
    "--everywhere", is_flag=True, help="In each host, project, .mcp.json and app; stops servers; clears caches."
)
@options.host
@options.changing
def command(as_json: bool, everywhere: bool, host: str, project: bool, **common_options: Any) -> None:
    """Remove the plugin, and the hooks and MCP servers that run ocbb."""
    from ocbb.cli import outcomes
    from ocbb.hosts.opencode.install.scope import OpenCodeScope
    from ocbb.install import api, leftovers

    if everywhere and host != "opencode":
        raise click.UsageError("--everywhere covers every host. Leave out --host or --everywhere.")
    if everywhere and project:
        raise click.UsageError("--everywhere covers the global config and every project. Leave out one of the two.")

    def operation() -> "Outcome":
        if not everywhere:
            removal = api.uninstall(host=host, project=project, **common_options)
            return outcomes.or_elsewhere(removal, "plugin", "ocbb", host)
        outcome = api.uninstall_everywhere(**common_options)
        dry_run = common_options["dry_run"]
        notes = [*outcome.notes, *_leave_bb(dry_run), *_stop_server(dry_run), *_stop_services(dry_run)]
        notes += leftovers.clear(OpenCodeScope.of(False), dry_run=dry_run)
        return outcome._replace(notes=notes)

    outcomes.report(
        operation,
        as_json=as_json,
        dry_run=common_options["dry_run"],
        idle="There is no file to change.",
        done="Removed. Restart your coding agents." if everywhere else f"Removed. Restart {HOSTS[host]}.",
    )


def _leave_bb(dry_run: bool) -> Iterator[str]:
    """Take ocbb out of BB's agents. That works only while BB runs, so a failure is a note and not an error."""
    from ocbb.hosts.opencode.server import bb
    from ocbb.install import places

    for place in places.listed("bb"):
        try:
            if dry_run or bb.remove():
                yield f"ocbb {'would be' if dry_run else 'was'} taken out of BB's agents."
        except OcbbError as error:
            yield f"ocbb is still among BB's agents; remove it in BB's settings. {error}"
        else:
            places.note(place, "bb", lambda: dry_run)


def _stop_server(dry_run: bool) -> Iterator[str]:
    """Stop the server of `ocbb up`, since there will be no `ocbb down` to do it."""
    from ocbb.hosts.opencode.server import managed, records

    try:
        if (record := records.load(records.MANAGED)) and record.process() and (dry_run or managed.down()):
            yield f"The server of `ocbb up` {'would be' if dry_run else 'was'} stopped."
    except OcbbError as error:
        yield str(error)


def _stop_services(dry_run: bool) -> Iterator[str]:
    """Stop the shared services and their language servers, which would otherwise go on writing to the caches."""
    from ocbb.serve.shared import control

    if services := control.running() if dry_run else control.stop(None):
        yield f"{'Would stop' if dry_run else 'Stopped'} {plural(len(services), 'shared service')}."
