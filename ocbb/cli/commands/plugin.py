"""`ocbb plugin`."""

import click

from ocbb.cli import options
from ocbb.hosts.opencode.install import plugin


@click.group("plugin")
def command() -> None:
    """Inspect the OpenCode plugin."""


@command.command("print")
@options.project
@click.option("--tools-only", is_flag=True, help="The file of `ocbb install --tools-only`.")
def print_plugin(project: bool, tools_only: bool) -> None:
    """Print the file that `ocbb install` writes."""
    click.echo(plugin.source(project=project, tools_only=tools_only), nl=False)
