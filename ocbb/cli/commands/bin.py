"""`ocbb bin`: managing ripgrep and ast-grep."""

import os

import click

from ocbb.binaries import cache, locate
from ocbb.binaries.catalog import OPTIONAL, PROGRAMS, Program
from ocbb.errors import OcbbError

_KNOWN = PROGRAMS | OPTIONAL
_ALIASES = {"ripgrep": "rg", "ast_grep": "ast-grep"}


class _Name(click.Choice[str]):
    """A program's name, which may also be one of its aliases."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(_ALIASES.get(value, value), param, ctx)


_names = click.argument("names", nargs=-1, type=_Name(_KNOWN))


def _programs(names: tuple[str, ...]) -> list[Program]:
    return [_KNOWN[name] for name in names or PROGRAMS]


def _describe(program: Program, binary: locate.Binary | None) -> None:
    about = f"{binary.version:9}{binary.origin:15}{binary.path}" if binary else "missing; fetched on first use"
    click.echo(f"{program.name:15}{about}")


@click.group("bin")
def command() -> None:
    """Manage ripgrep and ast-grep, and agent-browser when it is named.

    ocbb uses the first of: OCBB_RG or OCBB_AST_GREP, its cache, a copy on PATH, a download.
    """


@command.command()
@_names
@click.option("--download", is_flag=True, help="Put the pinned build in the cache even if a copy is installed.")
def install(names: tuple[str, ...], download: bool) -> None:
    """Fetch whatever is missing or damaged."""
    for program in _programs(names):
        _describe(program, locate.install(program) if download else locate.require(program))


@command.command("list")
def list_binaries() -> None:
    """Show which copy of each program is in use."""
    for name, program in _KNOWN.items():
        if (binary := locate.find(program)) or name in PROGRAMS:
            _describe(program, binary)


@command.command()
@_names
def path(names: tuple[str, ...]) -> None:
    """Print a program's path, fetching it if need be."""
    for program in _programs(names):
        click.echo(locate.require(program).path)


@command.command()
@_names
def verify(names: tuple[str, ...]) -> None:
    """Hash the cached copies, and run the ones in use."""
    faults = []
    for program in _programs(names):
        paths = [cache.location(program, version) for version in cache.versions(program)]
        damaged = [path for path in paths if os.path.exists(path) and not cache.intact(path, thorough=True)]
        faults += [f"{path} is damaged." for path in damaged]
        if binary := locate.find(program):
            click.echo(f"{program.name} {locate.identify(program, binary.path)} is ok: {binary.path}")
        elif not damaged:
            faults.append(f"{program.name} is missing.")
    if faults:
        raise OcbbError(f"{' '.join(faults)} Run `ocbb bin prune`, then `ocbb bin install`.")


@command.command()
@click.option("--all", "everything", is_flag=True, help="Remove the current versions too.")
def prune(everything: bool) -> None:
    """Remove old versions, damaged copies and unfinished downloads from the cache."""
    removed = [path for program in _KNOWN.values() for path in cache.prune(program, everything=everything)]
    click.echo("\n".join(f"Removed {path}" for path in removed) or "Nothing to remove.")
