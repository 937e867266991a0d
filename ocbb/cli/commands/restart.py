"""`ocbb restart`."""

import click

from ocbb.cli import serving


@click.command("restart")
@serving.opencode
@serving.port
@serving.web_port
def command(host: str | None, port: int | None, web_port: int | None) -> None:
    """Restart the server of `ocbb up`.

    Its ports, its directory and its choice of v1 or v2 stay as they were, unless given.
    """
    from ocbb.hosts.opencode.server import managed

    managed.restart(host, port, web_port)
    serving.announce("is up")
