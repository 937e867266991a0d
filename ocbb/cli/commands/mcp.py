"""`ocbb mcp`."""

import click

from ocbb.hosts.clients.catalog import CLIENTS


@click.command("mcp")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False),
    help="The workspace, whatever roots the client names.",
)
@click.option("--host", type=click.Choice(list(CLIENTS)), help="Offer only the tools that save tokens in this client.")
def command(directory: str | None, host: str | None) -> None:
    """Serve the tools to an MCP client over stdio.

    The server works in the client's roots, or else in its working directory, unless that is / or a home directory.
    It stays away from secret files such as .env, and writes nothing inside .git.
    """
    from ocbb.serve.mcp import serve

    serve(directory, host)
