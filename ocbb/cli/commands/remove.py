"""`ocbb remove`."""

from typing import Any

import click

from ocbb.cli import options


@click.command("remove")
@click.argument("kind", type=click.Choice(options.ADDED))
@click.argument("name")
@options.host
@options.changing
@options.owner
def command(kind: Any, name: str, as_json: bool, **common_options: Any) -> None:
    """Remove something that `ocbb add` added."""
    from ocbb.cli import outcomes
    from ocbb.install import api

    outcomes.report(
        lambda: outcomes.or_elsewhere(api.remove(kind, name, **common_options), kind, name, common_options["host"]),
        as_json=as_json,
        dry_run=common_options["dry_run"],
        idle=f"There is no {kind} {name} in {'this project' if common_options['project'] else 'the global config'}.",
        done=f"Removed {name}.",
    )
