"""The programs that ocbb runs, and the pinned builds of each."""

import os
import sys
from typing import NamedTuple


class Build(NamedTuple):
    """One platform's downloads. Both digests are of the archive."""

    target: str
    release_sha256: str
    package: str
    package_sha512: str


class Program(NamedTuple):
    """A program, and where its pinned builds are: in a GitHub release (`release_*`) or on npm (`package_*`)."""

    name: str
    variable: str  # the environment variable that names the user's own copy
    identity: str  # the first word that --version prints
    minimum: tuple[int, ...]
    release_version: str
    release_path: str
    release_member: str
    package_version: str
    package_holds: str  # the version of the program in that package
    package_member: str
    builds: dict[str, Build]


RG = Program(
    name="rg",
    variable="OCBB_RG",
    identity="ripgrep",
    minimum=(13, 0),
    release_version="15.2.0",
    release_path="BurntSushi/ripgrep/releases/download/{version}/ripgrep-{version}-{target}.{archive}",
    release_member="ripgrep-{version}-{target}/rg",
    package_version="1.18.0",
    package_holds="15.0.0",
    package_member="package/bin/rg",
    builds={
        "linux-x64": Build(
            "x86_64-unknown-linux-musl",
            "33e15bcf1624b25cdd2a55813a47a2f95dbe126268203e76aa6a585d1e7b149c",
            "@vscode/ripgrep-linux-x64",
            "mQ3bVrUpnD2vs7QT0vX90Lt0cnUq467uFtEktIdsJJmW296RoSULRGqWgzG1AKxyBpNDD6l4ZO4qKf6SgyC23Q==",
        ),
        "linux-arm64": Build(
            "aarch64-unknown-linux-musl",
            "800b1e7206afe799dfb5a6901f23147cfaabe0e52210538100f61e86e1740915",
            "@vscode/ripgrep-linux-arm64",
            "lQ/5zTG++U0E3IhVgS4EPTTn/U4okncaRMM5GOFfOYZywS4nuD31GhkHbNYlDk5CuDC68+hYJ0/eQeyCKJDA+g==",
        ),
        "darwin-x64": Build(
            "x86_64-apple-darwin",
            "af7825fcc69a2afc7a7aea55fc9af90e26421d8f20fe59df32e233c0b8a231c1",
            "@vscode/ripgrep-darwin-x64",
            "25b4gWbL138dGuQU244ebCKKc0q05ULBMoFSz9oAEUHNeqK/lOJViDS7DRvbDazzAzSEdan391Znks/R5mkaTQ==",
        ),
        "darwin-arm64": Build(
            "aarch64-apple-darwin",
            "3750b2e93f37e0c692657da574d7019a101c0084da05a790c83fd335bad973e4",
            "@vscode/ripgrep-darwin-arm64",
            "r3ktHSvbFycQNF6sl7sNDPocpsI7J+mEzh1IaZFkY0spm3k2Z9t8hPAeOK7+p0l6p6/swkQC14XWX01low+94Q==",
        ),
        "win32-x64": Build(
            "x86_64-pc-windows-msvc",
            "71b2fef860abe467217a538ff31de02f5258807c0129f771846f87bd029aafc5",
            "@vscode/ripgrep-win32-x64",
            "KNPvtElldqILHdnAetujPaowkNbpqJy3ssIGGN6F6Kve9Qi+nNLI2DN01O83JjCEVQbCzl8Ov3QZ9Eov3BR8Dg==",
        ),
        "win32-arm64": Build(
            "aarch64-pc-windows-msvc",
            "e4abca10c3a64ebea742667dd7009449d49403db5460dd6873e389fa2945360f",
            "@vscode/ripgrep-win32-arm64",
            "vfTIjq1OHnzUjxZcHVQAMbnggp8dpGf+0QKFOZHwWPqFwXxQC8eCWM+5NUdoJ6yrElCeMzoUTXoK/LdZaniB+Q==",
        ),
    },
)

AST_GREP = Program(
    name="ast-grep",
    variable="OCBB_AST_GREP",
    identity="ast-grep",
    minimum=(0, 51),
    release_version="0.51.3",
    release_path="ast-grep/ast-grep/releases/download/{version}/app-{target}.zip",
    release_member="ast-grep",
    package_version="0.51.3",
    package_holds="0.51.3",
    package_member="package/ast-grep",
    builds={
        "linux-x64": Build(
            "x86_64-unknown-linux-gnu",
            "22803eb0c5bf83164fb7fd76d4721d355ecf0c8466ef47342c1ec7d80897ca47",
            "@ast-grep/cli-linux-x64-gnu",
            "7mKLyI664ntH+/U/a0KVopsSKxUFwz6YT80FW0kMt5reMoBqeEJdkO3p1Ub1p25Usv2EWHz6FbCxipHO2MZerg==",
        ),
        "linux-arm64": Build(
            "aarch64-unknown-linux-gnu",
            "5b44fd68e78744934b359b07badce347d4197ed50b341d50f1f99d056ecedb08",
            "@ast-grep/cli-linux-arm64-gnu",
            "a/nx/DvXUERIV+vEcdfeHLUsYG+/oTWZFdLBsmMhz5IQKwTTvMWNQDj1uDx6ReqJNYpcZhjn8TBq9erTHiiRSw==",
        ),
        "darwin-x64": Build(
            "x86_64-apple-darwin",
            "af04ed50179e51316a0139b8bb39502a3841d6c8e9fd9a4bac40987a8c7c3acd",
            "@ast-grep/cli-darwin-x64",
            "qp9xFUX3g95L/9jHoxP0m7KTFRoHxo0SSLwSyIEqh8/2rxox+iJDLl+iVV4exIpfmlk7G2QtBSFsGx7CQe2fsg==",
        ),
        "darwin-arm64": Build(
            "aarch64-apple-darwin",
            "7954eab1e2803d1485f263377be7f359db6d3915312b5d773cd575eb009330b1",
            "@ast-grep/cli-darwin-arm64",
            "IZW3KCIX2GNGcy/2JAIIfg6q6ubK3B7N1jd/uw7xcAOhE76bquooOYI+V1+r3QdCL3UXb5DK/quv9wNpxWdACg==",
        ),
        "win32-x64": Build(
            "x86_64-pc-windows-msvc",
            "1f27ff60ee033bdfe5d7ea781a869e410b2d882d6c84a6afea8280fc4bbf0716",
            "@ast-grep/cli-win32-x64-msvc",
            "gd1o0An798IaJvsVbv5nSe2mxFsNqetW8owxijOw5KSb70mbLgyZnCV0fdm5cYmVG9QBabn3iyXzcNv8C7B+tw==",
        ),
        "win32-arm64": Build(
            "aarch64-pc-windows-msvc",
            "6a0f389cd8bbf15ff29231fedf728c08e1be414ffc88389d03732415c4110c5e",
            "@ast-grep/cli-win32-arm64-msvc",
            "l5Zm3AX6A23NqmEN90+9YqDvOqR/Nye0BYlGWAPAyBHhsBXKQlkpPP9gfWXUe23NVPfeoBTcqDcrzQEnArJijw==",
        ),
    },
)

# One npm package holds every platform's build. There is no release archive.
_AGENT_BROWSER_SHA512 = "/agCKB5rw1EEK8SKWo4zid7a5kOwlclqALC0P3c69buJvKdhrl/dJkKdfLqGGaiNIbWzRdqqT0PxZVkwVEf2fg=="
AGENT_BROWSER = Program(
    name="agent-browser",
    variable="OCBB_AGENT_BROWSER",
    identity="agent-browser",
    minimum=(0, 41),
    release_version="0.41.2",
    release_path="",
    release_member="",
    package_version="0.41.2",
    package_holds="0.41.2",
    package_member="package/bin/agent-browser-{target}",
    builds={
        platform: Build(platform.replace("linux", "linux-musl"), "", "agent-browser", _AGENT_BROWSER_SHA512)
        for platform in ("linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64")
    },
)

PROGRAMS = {program.name: program for program in (RG, AST_GREP)}
OPTIONAL = {AGENT_BROWSER.name: AGENT_BROWSER}  # fetched only by name, or on first use


def this_platform() -> str:
    """Name this system and processor as npm does, such as `linux-x64`."""
    if sys.platform == "win32":
        import platform

        machine = platform.machine()
    else:
        machine = os.uname().machine
    names = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
    return f"{sys.platform}-{names.get(machine.lower(), machine.lower())}"


def executable(name: str, platform: str) -> str:
    """Return a program's file name on that platform."""
    return f"{name}.exe" if platform.startswith("win32") else name
