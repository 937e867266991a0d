"""`ocbb doctor`."""

import sys

import click

from ocbb.cli import options
from ocbb.doctor.findings import CHECKS
from ocbb.errors import plural
from ocbb.hosts.clients.catalog import HOSTS

_COLOURS = {"ok": "green", "info": "blue", "warn": "yellow", "fail": "red"}


@click.command("doctor")
@click.option("--host", type=click.Choice(list(HOSTS)), help="Check this coding agent alone.")
@click.option("--online", is_flag=True, help="Let OpenCode use the network, and contact each MCP server.")
@click.option("--skip", multiple=True, type=click.Choice(CHECKS), help="Leave out a check. Repeatable.")
@options.as_json
def command(host: str | None, online: bool, skip: tuple[str, ...], as_json: bool) -> None:
    """Check the installation, and say how to fix what is wrong.

    It starts the installed OpenCode, cut off from the network, to see the plugin load. For Claude Code, Codex and
    Gemini CLI it runs the installed MCP server and hook. Exits 1 if a check fails.
    """
    from ocbb.cli import output
    from ocbb.doctor.run import examine
    from ocbb.hosts.opencode.doctor.installation import Installation

    found = []
    for check, finding in examine(Installation(".", online=online), skip, host):
        found.append({"check": check, **finding._asdict()})
        if not as_json:
            click.echo(f"{click.style(finding.level.ljust(5), fg=_COLOURS[finding.level])} {check:9}{finding.message}")
            if finding.fix:
                click.echo(f"{'':15}fix: {finding.fix}")
    levels = [entry["level"] for entry in found]
    failures, warnings = levels.count("fail"), levels.count("warn")
    if as_json:
        output.json({"ok": not failures, "checks": found})
    else:
        click.echo(f"\n{plural(failures, 'failure')}, {plural(warnings, 'warning')}.")
    sys.exit(1 if failures else 0)
