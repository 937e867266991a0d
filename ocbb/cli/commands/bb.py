"""`ocbb bb`."""

import json
from typing import BinaryIO

import click

from ocbb.cli import serving


@click.command("bb")
@click.option("--merge", is_flag=True, help="Add the entry to BB's list, keeping the other agents.")
@click.option("--remove", is_flag=True, help="Take the entry out of BB's list.")
@click.option(
    "--list",
    "source",
    type=click.File("rb"),
    help="Take the list from this file (- for standard input) and print the result; BB is left alone.",
)
@serving.opencode
def command(merge: bool, remove: bool, source: BinaryIO | None, host: str | None) -> None:
    """Print the entry that lets BB run `ocbb acp`, or merge it in.

    \b
    Examples:
      ocbb bb            # to paste into Settings > Plugins > ACP providers
      ocbb bb --merge    # through BB's own `bb` command
    """
    from ocbb.hosts.opencode.server import bb
    from ocbb.install import files, places

    if merge and remove:
        raise click.UsageError("Give --merge or --remove, not both.")
    if source:
        agents = bb.parse(files.decode(source.read(), source.name), source.name)
        click.echo(json.dumps(bb.without(agents) if remove else bb.merged(agents, host), indent=2))
    elif remove:
        click.echo("Removed ocbb from BB's agents." if bb.remove() else "ocbb is not among BB's agents.")
        places.note("customAgents", "bb", lambda: False)
    elif merge:
        agents = bb.current()
        changed = bb.store(agents, bb.merged(agents, host))
        places.note("customAgents", "bb")  # for `ocbb uninstall --everywhere`
        click.echo(f"BB {'now has' if changed else 'already had'} the provider acp-{bb.ID}.")
    else:
        click.echo(json.dumps(bb.entry(host), indent=2))
