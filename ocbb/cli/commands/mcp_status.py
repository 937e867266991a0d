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
        output.json({"servers": [server._asdict() for server in found]})
    else:
        outcomes.table([(server.name, server.state, server.target, server.source, server.detail) for server in found])
    sys.exit(1 if any(server.state == "failed" for server in found) else 0)
