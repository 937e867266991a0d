"""The OpenCode programs on PATH, and their versions."""

import os
import re
import shlex
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ocbb import process
from ocbb.errors import OcbbError

OLDEST = (2, 2, 5)
INSTALL = "npm install -g @opencode/cli"


class UnusableError(OcbbError):
    """Why threads cannot run, with the state that `ocbb doctor` reports and the fix."""

    def __init__(self, state: str, problem: str, fix: str) -> None:
        super().__init__(f"{problem} {fix}")
        self.state, self.problem, self.fix = state, problem, fix


class HostProgram(NamedTuple):
    """An OpenCode executable."""

    path: str
    version: str  # empty if it did not report one

    @property
    def host(self) -> Literal["v1", "v2"] | None:
        return "v1" if self.version.startswith("1.") else "v2" if self.version.startswith("2.") else None


def numbers(version: str) -> tuple[int, ...]:
    """Return a version's first three numbers, for comparing."""
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


def supported(version: str) -> bool:
    """Whether threads can run on this version."""
    return OLDEST <= numbers(version) < (3,)


def installed() -> Iterator[HostProgram]:
    """Yield every `opencode2` on PATH, then every `opencode`. Each is run for its version only when it is reached."""
    seen = set()
    for name in ("opencode2", "opencode"):
        for path in process.installed(name):
            if (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                yield HostProgram(path, _version(path))


def for_threads() -> HostProgram:
    """Return the first program on which threads can run, or raise an error that names the fix."""
    unsuitable = []
    for program in installed():
        if supported(program.version):
            return program
        unsuitable.append(program)
    if not unsuitable:
        raise UnusableError("not-installed", "Neither opencode2 nor opencode is on PATH.", f"Run `{INSTALL}`.")
    best = next((program for program in unsuitable if program.host == "v2"), unsuitable[0])
    raise unsupported(best.path, best.version, shlex.join([best.path, "upgrade"]) if best.host == "v2" else INSTALL)


def unsupported(what: str, version: str, command: str) -> UnusableError:
    found = f"is OpenCode {version}" if version else "reports no version"
    oldest = ".".join(map(str, OLDEST))
    return UnusableError("unsupported", f"{what} {found}; threads need {oldest} or a later 2.x.", f"Run `{command}`.")


def choose(host: str | None) -> HostProgram:
    """Return the first program of that major version. With none named, v2 comes before v1."""
    fallback = None
    for program in installed():
        if program.host == (host or "v2"):
            return program
        if not host and program.host:
            fallback = fallback or program
    if not fallback:
        command = "npm install -g opencode-ai" if host == "v1" else INSTALL
        raise OcbbError(f"OpenCode {host or 'v1 or v2'} is not on PATH as opencode2 or opencode. Run `{command}`.")
    return fallback


def _version(path: str) -> str:
    try:
        done = process.run([path, "--version"], seconds=60)
    except OcbbError:
        return ""
    found = re.search(rb"\d+\.\d+\.\d+[\w.+-]*", done.out)
    return found[0].decode() if found and not done.code else ""
