"""The archives that a program can be downloaded from."""

import base64
from collections.abc import Mapping
from typing import NamedTuple

from ocbb import dirs, invocation
from ocbb.binaries import npm
from ocbb.binaries.catalog import Program, executable, this_platform
from ocbb.errors import OcbbError

SOURCES = ("github", "npm")


class Archive(NamedTuple):
    """One download: its address, its checksum, and the `member` of it that is the program."""

    url: str
    headers: dict[str, str]
    algorithm: str
    digest: bytes
    member: str
    version: str
    proxies: Mapping[str, str] = {}
    cafile: str | None = None


def remedy(program: Program) -> str:
    return f"Install {program.identity} yourself, or set {program.variable} to its path."


def chosen(program: Program) -> tuple[str, ...]:
    """List the sources to try, in order."""
    if dirs.offline():
        raise OcbbError(f"{program.name} is needed, and OCBB_OFFLINE forbids a download. {remedy(program)}")
    if this_platform() not in program.builds:
        raise OcbbError(f"There is no {program.name} download for {this_platform()}. {remedy(program)}")
    source = invocation.environ().get("OCBB_BINARY_SOURCE")
    if source and source not in SOURCES:
        raise OcbbError(f"OCBB_BINARY_SOURCE is {source!r}. Set it to github or npm, or unset it.")
    if not program.release_path:
        return ("npm",)
    return (source,) if source else SOURCES


def archive(program: Program, source: str, platform: str) -> Archive:
    """Describe a program's archive for one platform at one source."""
    build = program.builds[platform]
    if source == "github":
        names = {
            "version": program.release_version,
            "target": build.target,
            "archive": "zip" if platform.startswith("win32") else "tar.gz",
        }
        site = invocation.environ().get("OCBB_GITHUB_URL", "https://github.com").rstrip("/")
        url = f"{site}/{program.release_path.format(**names)}"
        member = executable(program.release_member.format(**names), platform)
        return Archive(url, {}, "sha256", bytes.fromhex(build.release_sha256), member, program.release_version)
    url, headers = npm.tarball(build.package, program.package_version)
    member = executable(program.package_member.format(target=build.target), platform)
    digest = base64.b64decode(build.package_sha512)
    return Archive(url, headers, "sha512", digest, member, program.package_holds, npm.proxies(), npm.cafile())
