"""`ocbb add`: hooks, instructions, MCP servers and skills."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from ocbb.cli import options
from ocbb.errors import OcbbError
from ocbb.hosts.clients.catalog import HOSTS

if TYPE_CHECKING:
    from ocbb.install.api import Outcome

_file = click.Path(exists=True, dir_okay=False, allow_dash=True)


@click.group("add")
def command() -> None:
    """Add a hook, instructions, an MCP server or a skill to a coding agent.

    Adding a name again updates it. `ocbb list` shows what is there, and `ocbb remove` takes it out.
    """


@command.command()
@click.argument("name")
@click.option("--on", metavar="WHEN", help="before (a tool), after (a tool), or an event such as session.idle.")
@click.option("--command", "run", metavar="TEXT", help="The shell command. It gets a JSON payload on stdin.")
@click.option("--tool", "tools", multiple=True, metavar="NAME", help="Only this tool, such as bash. Repeatable.")
@click.option("--regex", help="Only tools whose name holds a match.")
@click.option("--timeout", type=float, default=60, show_default=True, help="Seconds that the command may take.")
@click.option("--script", type=_file, help="Install this TypeScript file as it is, instead.")
@click.option("--rules", metavar="TEXT", help="Text for the model, kept in AGENTS.md while the hook is installed.")
@click.option("--rules-file", type=_file, help="Read that text from this file; - is stdin.")
@options.changing
@options.owner
def hook(
    name: str,
    on: str | None,
    run: str | None,
    tools: Sequence[str],
    regex: str | None,
    timeout: float,
    script: str | None,
    rules: str | None,
    rules_file: str | None,
    **common_options: Any,
) -> None:
    """Run a command around tool calls or on an event.

    A `before` command that fails blocks the call, and what it printed goes to the model.

    \b
    Examples:
      ocbb add hook guard --on before --tool bash --command './scripts/guard.sh'
      ocbb add hook ping --on session.idle --command 'notify-send done'
    """
    from ocbb.install import api

    if rules is not None and rules_file:
        raise click.UsageError("Give either --rules or --rules-file.")
    common_options["rules"] = _text(rules, rules_file, "--rules", "--rules-file")
    if script and not (on or run or tools or regex):
        _add(api.add_script, name, _bytes(script), **common_options)
    elif on is not None and run is not None and not script:
        _add(api.add_hook, name, run, on=on, tools=tools, regex=regex, timeout=timeout, **common_options)
    else:
        raise click.UsageError("Give --on and --command, or --script alone.")


@command.command()
@click.argument("name")
@click.argument("text", required=False)
@click.option("--file", type=_file, help="Read the text from this file; - is stdin.")
@options.host
@options.changing
@options.owner
def instructions(name: str, text: str | None, file: str | None, **common_options: Any) -> None:
    """Keep a tagged block of text in AGENTS.md, CLAUDE.md or GEMINI.md."""
    from ocbb.install import api

    if (text is None) == (file is None):
        raise click.UsageError("Give either TEXT or --file.")
    _add(api.add_instructions, name, _text(text, file, "TEXT", "--file"), **common_options)


def _text(text: str | None, file: str | None, text_option: str, file_option: str) -> str | None:
    """Return a text that was given either as itself or as a file."""
    from ocbb.install import files

    if text and os.path.isfile(text):
        raise click.UsageError(f"{text_option} is the name of a file. To add what is in it, use {file_option} {text}.")
    return files.decode(_bytes(file), file) if file else text


def _pairs(_: click.Context, __: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    """Parse the NAME=VALUE values of a repeated option."""
    if not all("=" in value for value in values):
        raise click.BadParameter("write it as NAME=VALUE.")
    return {name: value for name, _, value in (pair.partition("=") for pair in values)}


@command.command()
@click.argument("name")
@click.argument("argv", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--env", multiple=True, callback=_pairs, metavar="NAME=VALUE", help="A variable for a local server.")
@click.option("--url", help="The address of a remote server.")
@click.option("--header", multiple=True, callback=_pairs, metavar="NAME=VALUE", help="A header for a remote server.")
@options.host
@options.changing
@options.owner
def mcp(
    name: str, argv: Sequence[str], env: dict[str, str], url: str | None, header: dict[str, str], **common_options: Any
) -> None:
    """Add an MCP server to the host's config.

    Write a secret as {env:NAME}, which the host fills in.

    \b
    Examples:
      ocbb add mcp db --env 'DB_PASSWORD={env:DB_PASSWORD}' -- db-server --read-only
      ocbb add mcp docs --url https://example.com/mcp --header 'Authorization=Bearer {env:DOCS_KEY}'
    """
    from ocbb.install import api

    _add(api.add_mcp, name, command=argv, environment=env, url=url, headers=header, **common_options)


@command.command()
@click.argument("name")
@click.argument("path", required=False, type=click.Path(exists=True))
@click.option("--description", help="Without PATH: when the model should use the skill.")
@click.option("--text", help="Without PATH: the skill's text.")
@options.host
@options.changing
@options.owner
def skill(name: str, path: str | None, description: str | None, text: str | None, **common_options: Any) -> None:
    """Copy a skill's directory or SKILL.md, or write a new skill."""
    from ocbb.install import api

    _add(api.add_skill, name, path, description=description, text=text, **common_options)


def _bytes(path: str) -> bytes:
    """Read a file, or standard input for `-`, up to the size limit."""
    from ocbb.install import files

    with click.open_file(path, "rb") as file:
        data: bytes = file.read(files.MAX_BYTES + 1)
    if len(data) > files.MAX_BYTES:
        raise OcbbError(f"{path} is over the limit of {files.MAX_BYTES >> 20} MiB.")
    return data


def _add(operation: "Callable[..., Outcome]", name: str, *arguments: object, as_json: bool, **keywords: Any) -> None:
    """Call one of the `add_` functions of `ocbb.install.api`, and print its outcome."""
    from ocbb.cli import outcomes

    outcomes.report(
        lambda: operation(name, *arguments, **keywords),
        as_json=as_json,
        dry_run=keywords["dry_run"],
        idle=f"{name} is up to date.",
        done=f"Added {name}. Restart {HOSTS[keywords.get('host', 'opencode')]} to load it.",
    )
