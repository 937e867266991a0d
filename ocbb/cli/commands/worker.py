"""`ocbb worker`, which the plugin starts."""

import click


@click.command("worker", hidden=True)
@click.option("--host", type=click.Choice(["v1", "v2"]), required=True)
@click.option("--worktree", default=".")
@click.option("--tools-only", is_flag=True)
def command(host: str, worktree: str, tools_only: bool) -> None:
    """Serve the OpenCode plugin over stdio."""
    from ocbb.serve.worker import serve

    if tools_only:
        from ocbb.hosts.opencode.install import plugin

        tools_only = not plugin.full_copies(".")
    serve(host, worktree, tools_only=tools_only)
