"""`ocbb hook`."""

import sys

import click

from ocbb.errors import OcbbError


@click.command("hook")
@click.option("--host", type=click.Choice(["claude", "codex", "gemini"]), required=True, help="The client that calls.")
@click.option("--id", "installation", default="", help="Tells this installation's hooks from another's.")
def command(host: str, installation: str) -> None:
    """Run the guard and the gates for another coding agent.

    Claude Code, Codex or Gemini CLI writes one event to standard input, and reads the answer from standard output.
    `ocbb install --host HOST` sets that up.
    """
    from ocbb.cli import caller, output
    from ocbb.hosts.hooks.answer import answer

    try:
        text = answer(host, sys.stdin.buffer.read(), installation, caller.project, caller.cancel())
    except OcbbError as error:
        # The usual exit code 2 would make a client discard the user's prompt, or never let the agent stop.
        output.text(f"Error: {error}", sys.stderr)
        sys.exit(1)
    if text:
        output.text(text)
