"""Slots: the places in which one part of an item is stored, such as a whole file or a block in a Markdown file."""

import json
from collections.abc import Collection
from typing import Any, Protocol

from ocbb.install import fences, files
from ocbb.install.ledger import Ledger

# A skill has one part for each of its files. Any other item has a part of this name, and a hook may have rules too.
CONTENT = "content"
RULES = "rules"
SKILL_FILE = "SKILL.md"


class Erasable(Protocol):
    """Something in the file at `path`. `erase` returns the file's bytes without it, or None to delete the file."""

    path: str

    def erase(self, data: bytes, ledger: Ledger) -> bytes | None: ...


class Slot(Erasable, Protocol):
    """A place in the file at `path`. Each method takes the file's bytes, and `write` and `erase` return the new ones.

    `read` returns the content in the form that `write` takes and that the ledger hashes. None stands for no file, or no
    content.
    """

    def read(self, data: bytes | None) -> bytes | None: ...
    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes: ...


class File:
    """A slot that is a whole file."""

    def __init__(self, path: str) -> None:
        self.path = path

    def read(self, data: bytes | None) -> bytes | None:
        return data

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        return content

    def erase(self, data: bytes, ledger: Ledger) -> None:
        return None


class Fence:
    """A slot that is a named block in a Markdown file."""

    def __init__(self, path: str, name: str, prefix: str = fences.INSTRUCTIONS) -> None:
        self.path, self._name, self._prefix = path, name, prefix

    def read(self, data: bytes | None) -> bytes | None:
        body = fences.read(files.decode(data, self.path), self._name, self.path, self._prefix)
        return None if body is None else body.encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        text = files.decode(data, self.path)
        return fences.put(text, self._name, content.decode(), self.path, self._prefix).encode()

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        return fences.remove(files.decode(data, self.path), self._name, self.path, self._prefix).encode()


def fences_in(path: str) -> dict[str, str]:
    """Map the name of each block in a Markdown file to that file."""
    return dict.fromkeys(fences.blocks(files.decode(files.read(path), path), path), path)


def encode_server(config: object) -> bytes:
    """Return an MCP server's settings as a slot's content. It does not depend on the layout of the file."""
    return json.dumps(config, sort_keys=True, default=str).encode()


def split_server(entry: object, user_keys: Collection[str]) -> tuple[object, dict[str, Any]]:
    """Split a server's entry into what ocbb answers for, and the keys that are the user's to set."""
    if not isinstance(entry, dict):
        return entry, {}
    own = {key: value for key, value in entry.items() if key not in user_keys}
    return own, {key: value for key, value in entry.items() if key in user_keys}


def command_first(content: bytes) -> dict[str, Any]:
    """Decode a server's settings, with its command before the rest, as a person would write them."""
    entry = json.loads(content)
    return dict(sorted(entry.items(), key=lambda member: member[0] not in ("command", "type")))
