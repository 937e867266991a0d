"""`ocbb memory`: searching and clearing what is remembered of this project."""

import os

import click

from ocbb import registry
from ocbb.cli.commands import tool
from ocbb.errors import plural


@click.group("memory")
def command() -> None:
    """Search or forget this project's notes and past sessions."""


command.add_command(tool.command_for(registry.feature_tools("memory")["memory_search"], "memory search"), "search")


@command.command()
@click.argument("text", required=False)
@click.option("--session", metavar="ID", help="Forget this session.")
@click.option("--all", "everything", is_flag=True, help="Forget every session so far.")
def forget(text: str | None, session: str | None, everything: bool) -> None:
    """Erase from the index each past message that holds TEXT, and keep it out.

    Neither OpenCode's own history nor your notes are changed.
    """
    from ocbb.features.memory import deletion, store

    if [text is not None, session is not None, everything].count(True) != 1:
        raise click.UsageError("Give one of TEXT, --session and --all.")
    with store.opened(os.getcwd()) as memory:
        if text is not None:
            gone = deletion.matching(memory, text)
        else:
            gone = deletion.everything(memory) if session is None else deletion.session(memory, session)
    click.echo(f"Forgot {plural(gone.entries, 'passage')} of past sessions.")
    for path in gone.files:
        click.echo(f"{path} holds the text. Edit that file to remove it.")
