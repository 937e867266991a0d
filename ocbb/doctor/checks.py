"""The checks that hold for any host: the search programs, the language servers and the optional features."""

from collections.abc import Iterator

from ocbb import config
from ocbb.binaries import catalog, locate
from ocbb.config.types import Config
from ocbb.doctor import findings, optional
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError
from ocbb.features.lsp import table


def binaries() -> Iterator[Finding]:
    for program in catalog.PROGRAMS.values():
        try:
            binary = locate.find(program)
        except OcbbError as error:
            yield Finding("fail", str(error), f"unset {program.variable}; ocbb bin install {program.name}")
            continue
        if binary:
            yield Finding("ok", f"{program.name} {binary.version} at {binary.path}")
        else:
            yield Finding("fail", f"{program.name} is not installed.", f"ocbb bin install {program.name}")


def language_servers(directory: str, settings: Config) -> Iterator[Finding]:
    found = table.survey(directory)
    if present := [it.name for it in found if it.program]:
        yield Finding("ok", f"Found {', '.join(present)}")
    for it in found:
        if not it.program:
            # One that the user configured is meant to be there.
            level: findings.Level = "warn" if it.name in settings.lsp else "info"
            fix = it.install or findings.edit(config.files.target(None))
            yield Finding(level, f"{it.name} is not installed, for {' '.join(it.extensions[:3])} files.", fix)


def optional_parts(directory: str) -> Iterator[Finding]:
    for it in optional.survey(directory):
        if it.available:
            yield Finding("ok", f"{it.name}: {it.detail}" if it.detail else it.name)
        else:
            use = f"the {it.family} tools" + ("" if it.wanted else ", which are off")
            message = f"{it.name}, for {use}: {it.detail}"
            yield Finding("warn" if it.wanted else "info", message, findings.bare(it.remedy))
