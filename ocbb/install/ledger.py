"""The record of what ocbb put in one scope: who owns each thing, and a hash of it. It holds no content."""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from typing import Literal, get_args

import msgspec

from ocbb.errors import OcbbError
from ocbb.install import files
from ocbb.install.jsonc import Jsonc

VERSION = 1
OWNER = "ocbb"
Kind = Literal["plugin", "hook", "instructions", "mcp", "skill"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]{0,63}")
_SKILL = re.compile(r"(?=.{1,64}\Z)[a-z0-9]+(-[a-z0-9]+)*")
Reserved = Mapping[Kind, Collection[str]]  # the names that a host has its own use for


class LedgerEntry(msgspec.Struct, frozen=True, omit_defaults=True):
    """The record of one item.

    `hashes` has one hash for each part. `previous` has those of the version before, while it is being replaced.
    """

    owner: str
    hashes: dict[str, str]
    previous: dict[str, str] = {}
    runs_ocbb: bool = False


class Scaffold(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a config file was before its first server, where taking the server out is not enough to restore it."""

    had_key: bool = False
    space: str | None = None
    blank_length: int | None = None


class FallbackRules(msgspec.Struct, frozen=True, omit_defaults=True):
    """A rules file that ocbb listed in the host's config, because a new instructions file would have hidden it."""

    name: str
    had_key: bool = False
    space: str | None = None


class Ledger(msgspec.Struct, omit_defaults=True):
    """The stored format. `created` has the files and directories that ocbb made, relative to the scope's root."""

    version: int
    entries: dict[Kind, dict[str, LedgerEntry]] = {}
    created: set[str] = set()
    scaffolds: dict[str, Scaffold] = {}
    fallback: FallbackRules | None = None

    def get(self, kind: Kind, name: str) -> LedgerEntry | None:
        return self.entries.get(kind, {}).get(name)

    def dump(self) -> bytes | None:
        """Return the file's bytes, or None once nothing is installed."""
        entries = {kind: named for kind, named in self.entries.items() if named}
        value = msgspec.to_builtins(msgspec.structs.replace(self, entries=entries), order="deterministic")
        return f"{json.dumps(value, indent=2)}\n".encode() if entries else None


def parse(data: bytes | None, path: str, reserved: Reserved) -> Ledger:
    """Read a ledger from its file's bytes. With no file it is empty, and a damaged one is an error."""
    if data is None:
        return Ledger(VERSION)
    try:
        value = Jsonc(files.decode(data, path), path).value
        if value.get("version") != VERSION:
            raise OcbbError(f"{path} has format version {value.get('version')}, and this ocbb knows {VERSION}.")
        ledger = msgspec.convert(value, Ledger)
        # A project's ledger comes with the repository, so it must not be able to name other files.
        for kind, named in ledger.entries.items():
            for name, entry in named.items():
                check_name(kind, name, reserved)
                for part in entry.hashes | entry.previous:
                    check_part(part)
    except (OcbbError, msgspec.ValidationError) as error:
        cause = str(error) if path in str(error) else f"{path}: {str(error).rstrip('.')}."
        raise OcbbError(f"{cause} Restore this ledger, or delete it and add things again with --force.") from error
    return ledger


def check_name(kind: Kind, name: str, reserved: Reserved) -> None:
    """Refuse a name that is reserved, or that could not safely be a file's name."""
    if kind not in KINDS:
        raise OcbbError(f"{kind!r} is not one of {', '.join(KINDS)}.")
    if kind == "skill" and not _SKILL.fullmatch(name):
        raise OcbbError(f"{name!r} cannot name a skill. Use up to 64 lowercase letters, digits and single hyphens.")
    if not _NAME.fullmatch(name):
        raise OcbbError(f"{name!r} cannot be a name. Use up to 64 letters, digits, `_` and `-`.")
    if name.lower() in reserved.get(kind, ()) or (kind == "plugin" and name != "ocbb"):
        raise OcbbError(f"The name {name!r} is reserved. Choose another.")


def check_part(part: str) -> None:
    """Refuse a part's name that could lead out of its item's directory."""
    if re.search(r"[\\\0]|^[A-Za-z]:", part) or {"", ".", ".."} & set(part.split("/")):
        raise OcbbError(f"{part!r} is not a plain relative path.")


def digest(content: bytes) -> str:
    """Hash content, ignoring a BOM and CRLF, which git and editors add without anybody having edited the text."""
    if b"\0" not in content:
        content = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()
