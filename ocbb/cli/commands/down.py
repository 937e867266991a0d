"""`ocbb down`."""

import click


@click.command("down")
def command() -> None:
    """Stop the server that `ocbb up` started, and no other."""
    from ocbb.hosts.opencode.server import managed

    click.echo("Stopped the server and its web UI." if managed.down() else "No server of `ocbb up` is running.")
