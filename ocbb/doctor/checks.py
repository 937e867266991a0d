"""The checks that hold for any host: the search programs, the language servers and the optional features."""

from collections.abc import Iterator

from ocbb import config
from ocbb.binaries import catalog, locate, sources
from ocbb.config.types import Config
from ocbb.doctor import findings, optional
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError
from ocbb.features.lsp import table


def binaries() -> Iterator[Finding]:
    """Check that ripgrep and ast-grep are installed, or will be downloaded when they are first needed."""
    for program in catalog.PROGRAMS.values():
        try:
            binary = locate.find(program)
        except OcbbError as error:
            yield Finding("fail", str(error), f"unset {program.variable}; ocbb bin install {program.name}")
            continue
        if binary:
            yield Finding("ok", f"{program.name} {binary.version} at {binary.path}")
        else:
            yield _missing(program)


def _missing(program: catalog.Program) -> Finding:
    """Report a program that is not here. That is a failure only if its first use could not download it."""
    fix = f"ocbb bin install {program.name}"
    try:
        sources.chosen(program)
    except OcbbError as error:
        return Finding("fail", str(error), fix)
    return Finding("info", f"{program.name} is not downloaded yet; the first use does that.", fix)


def language_servers(directory: str, settings: Config) -> Iterator[Finding]:
    """Report which language servers for the project's files are installed."""
    found = table.survey(directory, settings)
    if present := [server.name for server in found if server.program]:
        yield Finding("ok", f"Found {', '.join(present)}")
    for server in found:
        if not server.program:
            # One that the user configured is meant to be there.
            level: findings.Level = "warn" if server.name in settings.lsp else "info"
            fix = server.install or findings.edit(config.files.target(None))
            yield Finding(level, f"{server.name} is not installed, for {' '.join(server.extensions[:3])} files.", fix)


def optional_parts(directory: str, settings: Config) -> Iterator[Finding]:
    """Report whether what the optional tools need is present."""
    for part in optional.survey(directory, settings):
        if part.available:
            yield Finding("ok", f"{part.name}: {part.detail}" if part.detail else part.name)
        else:
            use = f"the {part.family} tools" + ("" if part.wanted else ", which are off")
            message = f"{part.name}, for {use}: {part.detail}"
            yield Finding("warn" if part.wanted else "info", message, findings.bare(part.remedy))
