"""The slots in OpenCode's config files: an MCP server's entry, and a rules file listed under `instructions`."""

import contextlib
import functools
import json
import os

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.install import fallbacks
from ocbb.hosts.opencode.settings import mcp_entries
from ocbb.install import files
from ocbb.install.jsonc import Jsonc
from ocbb.install.ledger import FallbackRules, Ledger, Scaffold
from ocbb.install.scope import InstallScope
from ocbb.install.slots import encode_server

# v1 writes this key into a config that lacks it, after which the file could not be told from a user's.
_SCHEMA = "https://opencode.ai/config.json"


class McpEntry:
    """One MCP server in a config file.

    `key` is `mcp.NAME`, which both hosts read, or v2's `mcp.servers.NAME` if the user has the name there.
    """

    def __init__(self, scope: InstallScope, path: str, key: list[str]) -> None:
        self.path, self._key, self._file = path, key, scope.relative(path)

    def read(self, data: bytes | None) -> bytes | None:
        document = _document(data, self.path)
        comments = document.comments(self._key)
        servers = mcp_entries(document.value)
        if self._key[-1] not in servers:
            return None
        # Reformatting is no edit, but a comment inside the entry is.
        return encode_server(servers[self._key[-1]].value) + "".join(comments).encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        """Set the entry, and record in the ledger what had to be created around it."""
        document = _document(data, self.path)
        if document.blank:
            ledger.scaffolds[self._file] = Scaffold(blank_length=len(document.text))
            document = document.put(["$schema"], _SCHEMA)
        elif "mcp" not in document.value:
            ledger.scaffolds[self._file] = Scaffold(space=document.hollow([]))
        elif (space := document.hollow(["mcp"])) is not None:
            ledger.scaffolds[self._file] = Scaffold(had_key=True, space=space)
        config = json.loads(content)
        if document.comments(self._key):
            document = document.put(self._key, None)
        return files.encode(document.put(self._key, {"type": config["type"]} | config).text)

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        """Remove the entry, and with the last one whatever the ledger says was created around them."""
        document = _document(data, self.path).remove(self._key)
        emptied = "mcp" in document.value and document.hollow(["mcp"]) is not None
        if not emptied or not (scaffold := ledger.scaffolds.pop(self._file, None)):
            return document.text.encode()
        if not scaffold.had_key:
            document = document.remove(["mcp"])
        if scaffold.space is not None:
            document = document.refill(["mcp"] if scaffold.had_key else [], scaffold.space)
        if scaffold.blank_length is not None:
            blank = document.text[: scaffold.blank_length]
            with contextlib.suppress(OcbbError):  # the user has since written to that part of the file
                if (was := Jsonc(blank, self.path)).blank and was.put(["$schema"], _SCHEMA).text == document.text:
                    return blank.encode()
        return document.text.encode()


class ListedRules:
    """The entry under `instructions` that keeps a rules file in force. See `fallbacks`."""

    def __init__(self, scope: InstallScope, name: str) -> None:
        found = config_files(scope)
        # Of two config files in one directory, only the winner's list counts.
        having = [path for path, document in found.items() if fallbacks.KEY in document.value]
        holding = [path for path in having if name in fallbacks.listed(found[path], path)]
        self.path = next(iter([*holding, *having, *found]), os.path.join(scope.root, "opencode.json"))
        self._name, self._file = name, scope.relative(self.path)

    def read(self, data: bytes | None) -> bytes | None:
        return self._name.encode() if self._name in fallbacks.listed(_document(data, self.path), self.path) else None

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        document = _document(data, self.path)
        if document.blank:
            document = document.put(["$schema"], _SCHEMA)
        ledger.fallback = FallbackRules(self._name, fallbacks.KEY in document.value, document.hollow([]))
        return files.encode(fallbacks.add(document, self._name, self.path))

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        fallback, ledger.fallback = ledger.fallback, None
        if not fallback or not self.read(data):
            return data
        text = fallbacks.remove(_document(data, self.path), self._name, self.path, keep_key=fallback.had_key)
        document = Jsonc(text, self.path)
        if self._file in ledger.created and text == Jsonc("", self.path).put(["$schema"], _SCHEMA).text:
            return b""
        return (document if fallback.space is None else document.refill([], fallback.space)).text.encode()


def config_files(scope: InstallScope) -> dict[str, Jsonc]:
    """Read the scope's config files, in order of precedence."""
    folders = dict.fromkeys([scope.config, scope.root])
    paths = [os.path.join(folder, name) for folder in folders for name in ("opencode.jsonc", "opencode.json")]
    return {path: _document(data, path) for path in paths if (data := files.read(path)) is not None}


@functools.lru_cache(maxsize=4)
def _document(data: bytes | None, path: str) -> Jsonc:
    return Jsonc(files.decode(data, path), path)
