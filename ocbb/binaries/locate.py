"""Choosing the copy of a program to run: the user's variable, the cache, PATH, then a download."""

import os
import re
import sys
from typing import NamedTuple

from ocbb import git, invocation, process
from ocbb.binaries import cache
from ocbb.binaries.catalog import Program, executable, this_platform
from ocbb.errors import OcbbError

_VERSION = re.compile(r"(?P<name>\S+) (?P<version>(?P<major>\d+)\.(?P<minor>\d+)\S*)")


class Binary(NamedTuple):
    """A usable copy of a program. `origin` is "cache", "PATH", or the variable that named it."""

    path: str
    version: str
    origin: str

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])


def find(program: Program) -> Binary | None:
    """Return the copy that would be used, without downloading one."""
    if chosen := invocation.environ().get(program.variable):
        path = invocation.abspath(chosen) if os.path.dirname(chosen) else next(process.installed(chosen), chosen)
        try:
            return Binary(path, identify(program, path), program.variable)
        except OcbbError as error:
            raise OcbbError(f"{error} Correct or unset {program.variable}.") from error
    if cached := _cached(program):
        return cached
    for path in process.installed(executable(program.name, this_platform())):
        # A program that came with the project is not run, unless it is installed beside ocbb itself.
        if git.in_project(invocation.cwd(), path) and os.path.dirname(path) != os.path.dirname(sys.executable):
            continue
        try:
            return Binary(path, identify(program, path), "PATH")
        except OcbbError:
            continue
    return None


def require(program: Program) -> Binary:
    """Return the copy to use, downloading one if there is none."""
    return find(program) or install(program)


def install(program: Program) -> Binary:
    """Return the cached copy, downloaded first unless it is there and intact."""
    from ocbb.binaries import download, progress, sources

    sources.chosen(program)  # refuse before the lock needs a writable cache
    with progress.reported(program.name) as report, cache.scratch_directory(program) as scratch:
        if cached := _cached(program):
            return cached
        staged, version = download.fetch(program, scratch, report)
        try:
            identify(program, staged)
        except OcbbError as error:
            raise OcbbError(f"The downloaded build does not run here. {error} {sources.remedy(program)}") from error
        path = cache.location(program, version)
        cache.store(staged, path)
        return Binary(path, version, "cache")


def identify(program: Program, path: str) -> str:
    """Return the version of the program at `path`. Raise OcbbError if it is another program or too old."""
    try:
        info = os.stat(path)
    except OSError as error:
        raise OcbbError(f"{path}: {error.strerror}.") from error
    found = _VERSION.match(_version_text(path, info.st_ino, info.st_ctime_ns))
    if not found or found["name"] != program.identity:
        raise OcbbError(f"{path} is not {program.identity}.")
    if (int(found["major"]), int(found["minor"])) < program.minimum:
        needed = ".".join(map(str, program.minimum))
        raise OcbbError(f"{path} is {program.identity} {found['version']}, and ocbb needs {needed} or newer.")
    return found["version"]


@invocation.cached
def _version_text(path: str, *_stamp: int) -> str:
    """Run `--version`. The stamp only keys the cache, so that a replaced program is asked again."""
    return os.fsdecode(process.run([path, "--version"], seconds=20).out)


def _cached(program: Program) -> Binary | None:
    for version in cache.versions(program):
        if cache.intact(path := cache.location(program, version)):
            return Binary(path, version, "cache")
    return None
