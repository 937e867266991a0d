"""Where each kind of thing lives: in a file of its own, a block of AGENTS.md, or a member of opencode.json."""

import contextlib
import functools
import json
import os
from collections.abc import Mapping
from typing import Protocol

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.install import fallbacks
from ocbb.install import fences, files
from ocbb.install.jsonc import Jsonc
from ocbb.install.ledger import Fallback, Kind, Ledger, Scaffold
from ocbb.install.scope import Scope

# The only part of each thing but a skill, whose parts are its files.
CONTENT = "content"
# v1 writes this key into a config that lacks it, after which the file could not be told from a user's.
_SCHEMA = "https://opencode.ai/config.json"


class Slot(Protocol):
    """Each method takes the file's bytes. `read` gives the content in the form that `write` takes and is hashed."""

    path: str

    def read(self, data: bytes | None) -> bytes | None: ...
    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes: ...
    def erase(self, data: bytes, ledger: Ledger) -> bytes | None: ...


class File:
    def __init__(self, path: str) -> None:
        self.path = path

    def read(self, data: bytes | None) -> bytes | None:
        return data

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        return content

    def erase(self, data: bytes, ledger: Ledger) -> None:
        return None


class Fence:
    def __init__(self, path: str, name: str) -> None:
        self.path, self._name = path, name

    def read(self, data: bytes | None) -> bytes | None:
        body = fences.read(files.decode(data, self.path), self._name, self.path)
        return None if body is None else body.encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        return fences.put(files.decode(data, self.path), self._name, content.decode(), self.path).encode()

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        return fences.remove(files.decode(data, self.path), self._name, self.path).encode()


class Server:
    """`key` is `mcp.NAME`, which both hosts read, or v2's `mcp.servers.NAME` if the user has the name there."""

    def __init__(self, scope: Scope, path: str, key: list[str]) -> None:
        self.path, self._key, self._file = path, key, scope.relative(path)

    def read(self, data: bytes | None) -> bytes | None:
        document = _document(data, self.path)
        comments = document.comments(self._key)
        servers = servers_in(document.value)
        if self._key[-1] not in servers:
            return None
        # Reformatting is no edit, but a comment inside the entry is.
        return encode_server(servers[self._key[-1]][1]) + "".join(comments).encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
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


def encode_server(config: object) -> bytes:
    return json.dumps(config, sort_keys=True).encode()


class ListedRules:
    """The entry under `instructions` that keeps a rules file in force. See `fallbacks`."""

    def __init__(self, scope: Scope, name: str) -> None:
        found = _configs(scope)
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
        ledger.fallback = Fallback(self._name, fallbacks.KEY in document.value, document.hollow([]))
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


def locate(scope: Scope, kind: Kind, name: str, part: str) -> Slot:
    if kind == "skill":
        return File(os.path.join(scope.config, "skills", name, *part.split("/")))
    if kind == "instructions":
        return Fence(os.path.join(scope.root, "AGENTS.md"), name)
    if kind != "mcp":
        return File(os.path.join(scope.config, "plugins", f"{name}.ts"))
    found = _configs(scope)
    for path, document in found.items():
        if name in (servers := servers_in(document.value)):
            return Server(scope, path, servers[name][0])
    return Server(scope, next(iter(found), os.path.join(scope.root, "opencode.json")), ["mcp", name])


def present(scope: Scope, kind: Kind) -> dict[str, str]:
    """The name and file of each thing of a kind in a scope, whoever put it there."""
    if kind == "mcp":
        return {name: path for path, it in reversed(_configs(scope).items()) for name in servers_in(it.value)}
    if kind == "instructions":
        path = os.path.join(scope.root, "AGENTS.md")
        return dict.fromkeys(fences.blocks(files.decode(files.read(path), path), path), path)
    folder = os.path.join(scope.config, "skills" if kind == "skill" else "plugins")
    names = os.listdir(folder) if os.path.isdir(folder) else []
    if kind != "skill":
        names = [name[:-3] for name in names if name.endswith(".ts") and (name == "ocbb.ts") == (kind == "plugin")]
    return {name: path for name in names if os.path.isfile(path := locate(scope, kind, name, "SKILL.md").path)}


def _configs(scope: Scope) -> dict[str, Jsonc]:
    """The scope's config files, the one that wins first."""
    folders = dict.fromkeys([scope.config, scope.root])
    paths = [os.path.join(folder, name) for folder in folders for name in ("opencode.jsonc", "opencode.json")]
    return {path: _document(data, path) for path in paths if (data := files.read(path)) is not None}


@functools.lru_cache(maxsize=4)
def _document(data: bytes | None, path: str) -> Jsonc:
    return Jsonc(files.decode(data, path), path)


def servers_in(config: Mapping[str, object]) -> dict[str, tuple[list[str], object]]:
    """The key and value of each MCP server in one of OpenCode's config files."""
    flat = mcp if isinstance(mcp := config.get("mcp"), dict) else {}
    nested = inner if isinstance(inner := flat.get("servers"), dict) else {}
    found = {name: (["mcp", name], value) for name, value in flat.items() if name not in ("servers", "timeout")}
    return found | {name: (["mcp", "servers", name], value) for name, value in nested.items()}
