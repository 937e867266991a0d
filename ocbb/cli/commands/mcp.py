"""`ocbb mcp`."""

import click


@click.command("mcp")
@click.option(
    "--directory",
    type=click.Path(exists=True, file_okay=False),
    help="The workspace, whatever roots the client names.",
)
def command(directory: str | None) -> None:
    """Serve the tools to an MCP client over stdio.

    The server works in the client's roots, or else in its working directory, unless that is / or a home directory.
    It stays away from secret files such as .env, and writes nothing inside .git.
    """
    from ocbb.serve.mcp import serve

    serve(directory)
