"""`ocbb acp`."""

import click

from ocbb import process
from ocbb.cli import serving


@click.command("acp")
@serving.opencode
def command(host: str | None) -> None:
    """Serve OpenCode with ocbb's plugin over ACP.

    For BB and other clients of the Agent Client Protocol. The plugin need not be installed.
    """
    from ocbb.hosts.opencode.server import launch, programs

    process.replace_with([programs.choose(host).path, "acp"], launch.environment())
