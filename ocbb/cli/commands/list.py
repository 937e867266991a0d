"""`ocbb list`."""

from typing import Any

import click

from ocbb.cli import options


@click.command("list")
@click.argument("kind", type=click.Choice(options.ADDED), required=False)
@options.host
@options.project
@options.as_json
def command(kind: Any, host: str, project: bool, as_json: bool) -> None:
    """List hooks, instructions, MCP servers and skills, with their state and owner."""
    from ocbb.cli import outcomes, output
    from ocbb.install import api

    found = api.listing(kind, project=project, host=host)
    if as_json:
        output.json({"entries": [entry._asdict() for entry in found]})
    elif found:
        outcomes.entries(found)
    else:
        click.echo(f"Nothing is in {'this project' if project else 'the global config'}.", err=True)
