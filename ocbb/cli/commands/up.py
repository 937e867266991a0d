"""`ocbb up`."""

import click

from ocbb.cli import serving


@click.command("up")
@serving.opencode
@serving.port
@serving.web_port
def command(host: str | None, port: int | None, web_port: int | None) -> None:
    """Start a local OpenCode server and its web UI.

    Both listen on 127.0.0.1 only, behind a password kept in a private file.
    """
    from ocbb.hosts.opencode.server import managed

    serving.announce("is up" if managed.up(host, port, web_port) else "was up already")
