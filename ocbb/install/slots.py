"""Slots: the places in which one part of an item is stored, such as a whole file or a block in a Markdown file."""

import json
from typing import Protocol

from ocbb.install import fences, files
from ocbb.install.ledger import Ledger

# A skill has one part for each of its files. Any other item has a single part, of this name.
CONTENT = "content"
SKILL_FILE = "SKILL.md"


class Slot(Protocol):
    """A place in the file at `path`. Each method takes the file's bytes, and `write` and `erase` return the new ones.

    `read` returns the content in the form that `write` takes and that the ledger hashes. None stands for no file, or no
    content.
    """

    path: str

    def read(self, data: bytes | None) -> bytes | None: ...
    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes: ...
    def erase(self, data: bytes, ledger: Ledger) -> bytes | None: ...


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

    def __init__(self, path: str, name: str) -> None:
        self.path, self._name = path, name

    def read(self, data: bytes | None) -> bytes | None:
        body = fences.read(files.decode(data, self.path), self._name, self.path)
        return None if body is None else body.encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        return fences.put(files.decode(data, self.path), self._name, content.decode(), self.path).encode()

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        return fences.remove(files.decode(data, self.path), self._name, self.path).encode()


def fences_in(path: str) -> dict[str, str]:
    """Map the name of each block in a Markdown file to that file."""
    return dict.fromkeys(fences.blocks(files.decode(files.read(path), path), path), path)


def encode_server(config: object) -> bytes:
    """Return an MCP server's settings as a slot's content. It does not depend on the layout of the file."""
    return json.dumps(config, sort_keys=True).encode()
