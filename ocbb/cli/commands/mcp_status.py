"""`ocbb mcp-status`."""

import sys

import click

from ocbb.cli import options


@click.command("mcp-status")
@click.argument("names", nargs=-1)
@click.option("--probe", is_flag=True, help="Start or contact each server, and list its tools.")
@click.option("--timeout", type=click.FloatRange(0, 3600, min_open=True), default=20, help="Seconds for a probe.")
@options.as_json
def command(names: tuple[str, ...], probe: bool, timeout: float, as_json: bool) -> None:
    """Show the MCP servers that OpenCode gets here, or those named. Exits 1 if one has failed."""
    from ocbb.cli import outcomes, output
    from ocbb.hosts.opencode.doctor import mcp_servers
    from ocbb.hosts.opencode.doctor.installation import Installation

    installation = Installation(".")
    found = mcp_servers.statuses(installation.chosen_servers(names), installation.directory, timeout if probe else None)
    if as_json:
        output.json({"servers": [it._asdict() for it in found]})
    else:
        outcomes.table([(it.name, it.state, it.target, it.source, it.detail) for it in found])
    sys.exit(1 if any(it.state == "failed" for it in found) else 0)
