"""`ocbb config`: seeing, checking and starting the settings."""

import json
import os
import sys
from importlib import resources

import click
import msgspec

from ocbb import config
from ocbb.cli import output
from ocbb.config import check as checking
from ocbb.config import files
from ocbb.errors import OcbbError, plural

_project = click.option("--project", is_flag=True, help="This project's file, not the global one.")


@click.group("config")
def command() -> None:
    """See, check and start ocbb's settings.

    They come from ocbb.jsonc or oc-blackbytes.jsonc in OpenCode's config directory and in ~/.config/ocbb, then from
    the same names in the project's .opencode and .ocbb directories.
    """


@command.command()
def show() -> None:
    """Print the settings in force here, defaults included. Placeholders are left in, and secrets masked."""
    from ocbb import redaction

    values, problems = config.written(os.getcwd())
    shown = checking.merge(json.loads(msgspec.json.encode(config.Config())), values)
    for server in shown["lsp"].values():
        hidden = (name for name, value in server.get("env", {}).items() if not value.startswith("{env:"))
        server.get("env", {}).update(dict.fromkeys(hidden, redaction.MASK))
    shown["endpoints"] = {name: url and _origin(url, redaction.MASK) for name, url in shown["endpoints"].items()}
    shown["lsp"] = _masked(shown["lsp"], "")
    output.text(json.dumps(shown, indent=2, ensure_ascii=False))
    for problem in problems:
        output.text(f"Warning: {problem}", sys.stderr)


def _origin(url: str, mask: str) -> str:
    """Return an address with all but its scheme and host masked, as a key can stand anywhere else in it."""
    scheme, found, rest = url.partition("://")
    if not found:
        return url
    authority, _, remainder = rest.replace("?", "/").partition("/")
    origin = f"{scheme}://{authority.rpartition('@')[2]}"
    return f"{origin}/{mask}" if remainder else origin


def _masked(value: object, key: str) -> object:
    """Mask the secrets in a setting. A text is judged with its key, and a list's item with the item before it."""
    from ocbb.redaction import MASK, redact

    if isinstance(value, dict):
        return {name: _masked(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, str(before)) for before, item in zip([key, *value], value, strict=False)]
    return MASK if isinstance(value, str) and redact(pair := f"{key}={value}") != pair else value


@command.command()
@_project
@click.option("--all", "every", is_flag=True, help="Every file that is read here, in the order of merging.")
def path(project: bool, every: bool) -> None:
    """Print the path of the file to edit. It may not exist yet."""
    here = os.getcwd()
    for found in (
        [source.path for source in files.sources(here)] if every else [files.target(here if project else None)]
    ):
        output.text(found)


@command.command()
def check() -> None:
    """Report each mistake, with its file and key. Exits with 1 if there is any."""
    from ocbb.core.context import Project
    from ocbb.hosts.opencode.workflow import from_files

    _, problems = from_files(Project(os.getcwd()))
    count = len(files.sources(os.getcwd()))
    verdict = f"No mistakes in {plural(count, 'file')}." if count else "There is no config file, so the defaults apply."
    output.text("\n".join(problems) or verdict)
    sys.exit(1 if problems else 0)


@command.command()
@_project
def init(project: bool) -> None:
    """Write a file of commented examples, if there is no config yet."""
    from ocbb.install.files import update

    target = files.target(os.getcwd() if project else None)

    def start(text: str) -> str:
        if text.strip():
            raise OcbbError(f"{target} exists already. Edit that file.")
        return resources.files("ocbb.config").joinpath("starter.jsonc").read_text("utf-8")

    update(target, start)
    output.text(f"Wrote {target}")


@command.command("import")
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False))
@_project
@click.option("--dry-run", is_flag=True, help="Print the change, and write nothing.")
def import_(file: str | None, project: bool, dry_run: bool) -> None:
    """Copy the settings of hiai-opencode's bob.json, and list those that have no equivalent.

    FILE is by default the one that hiai-opencode reads here. A value that ocbb's file already has is kept.
    """
    from ocbb import redaction
    from ocbb.config import hiai
    from ocbb.config.types import GLOBAL_ONLY
    from ocbb.install.files import update
    from ocbb.install.jsonc import Jsonc
    from ocbb.workspace import printable

    here = os.getcwd()
    source, target = file or hiai.find(here), files.target(here if project else None)
    settings, left_out = hiai.translate(source)
    taken = []

    def change(text: str) -> str:
        document = Jsonc(text, target, json5=True)
        present = dict(hiai.leaves(document.value))
        for key, value in hiai.leaves(settings):
            name, old = ".".join(key), present.get(key)
            if project and key[0] in GLOBAL_ONLY:
                left_out.append(f"{name} (only the global config can set it)")
            elif old is None or old == value or (name in checking.DISABLING and isinstance(old, list)):
                document = document.put(key, checking.merge({name: old}, {name: value})[name])
                taken.append(name)
            else:
                left_out.append(f"{name} (you have set it to something else)")
        return document.text

    write = update(target, change, private=not project, dry_run=dry_run)
    if dry_run:
        output.text(redaction.redact(write.diff()))
    output.text(f"{'Would import' if dry_run else 'Imported'} {source} into {target}:")
    output.text("\n".join(f"  {name}" for name in taken))
    if left_out:
        output.text("\n  ".join(["Not imported:", *map(printable, left_out)]))
    if not dry_run:
        for problem in config.written(here)[1]:
            output.text(f"Warning: {problem}", sys.stderr)


@command.command()
@click.option("--markdown", is_flag=True, help="Print the table of keys instead.")
def schema(markdown: bool) -> None:
    """Print the JSON Schema, for an editor's completion."""
    from ocbb.config import reference

    output.text(reference.table() if markdown else json.dumps(reference.schema(), indent=2, ensure_ascii=False))
