"""`ocbb install`."""

import os
from typing import Any

import click

from ocbb.cli import options
from ocbb.hosts.clients.catalog import HOSTS


@click.command("install")
@click.option(
    "--tools-only/--full",
    default=None,
    help="Add the tools alone, or also agents, commands, gates and MCP servers. An update keeps the earlier choice.",
)
@options.host
@options.changing
def command(as_json: bool, tools_only: bool | None, **common_options: Any) -> None:
    """Install or update ocbb in OpenCode, or in another coding agent.

    OpenCode v1 and v2 get a plugin. Claude Code, Codex and Gemini CLI get an MCP server and hooks.
    """
    from ocbb.cli import outcomes, output
    from ocbb.hosts.clients import setup
    from ocbb.hosts.opencode.install import summary
    from ocbb.install import api

    host = common_options["host"]
    subject = "the plugin" if host == "opencode" else "ocbb"
    outcomes.report(
        lambda: api.install(tools_only=tools_only, **common_options),
        as_json=as_json,
        dry_run=common_options["dry_run"],
        idle="The plugin is up to date." if host == "opencode" else f"ocbb is up to date in {HOSTS[host]}.",
        done=f"Installed {subject}. Restart {HOSTS[host]} to load it; `ocbb doctor` checks that it does.",
    )
    if not as_json and host == "opencode":
        if tools_only is None:
            tools_only = api.is_tools_only(project=common_options["project"])
        # A global install is described without the settings of the project that the user happens to be in.
        directory = os.getcwd() if common_options["project"] else os.path.abspath(os.sep)
        output.text("\n".join(summary.lines(directory, tools_only=tools_only)))
        for name in setup.found_without_ocbb(os.getcwd()):
            output.text(f"{HOSTS[name]} is here too. `ocbb install --host {name}` sets it up.")
