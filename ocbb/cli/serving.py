"""The options and the message that the commands which start OpenCode share."""

import click

opencode = click.option(
    "--opencode",
    "host",
    type=click.Choice(["v1", "v2"]),
    envvar="OCBB_OPENCODE",
    show_envvar=True,
    help="Which OpenCode to run. By default v2, if it is on PATH.",
)
port = click.option(
    "--port",
    type=click.IntRange(1, 65535),
    envvar="OCBB_PORT",
    show_envvar=True,
    help="The server's port; 4096 at first.",
)
web_port = click.option(
    "--web-port",
    type=click.IntRange(1, 65535),
    envvar="OCBB_WEB_PORT",
    show_envvar=True,
    help="The web UI's port; 4097 at first.",
)


def announce(heading: str) -> None:
    """Print the running server's addresses, and how to log in."""
    from ocbb.hosts.opencode.server import managed, records

    server, web = managed.status()
    click.echo(f"OpenCode {server.version} {heading}.\n  Server    {server.url}\n  Web UI    {web.url}")
    click.echo(f"  User      {records.USER}\n  Password  in {managed.password_file()}")
