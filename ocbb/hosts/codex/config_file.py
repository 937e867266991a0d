"""An MCP server's table in Codex's `config.toml`, added and removed with the rest of the text kept as it is."""

import json
import tomllib
from collections.abc import Collection
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, Table, Whitespace

from ocbb.errors import OcbbError
from ocbb.install import files
from ocbb.install.ledger import Ledger
from ocbb.install.slots import command_first, encode_server, split_server

KEY = "mcp_servers"
_BOM = "\ufeff"
_GAP = "\0"  # marks where a table was; no TOML text holds it


def values(data: bytes | None, path: str) -> dict[str, Any]:
    """Parse a config file, which need not exist."""
    try:
        parsed = tomllib.loads(files.decode(data, path).removeprefix(_BOM))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise OcbbError(f"{path} is not valid TOML: {error}. Correct it first.") from error
    if not isinstance(parsed.get(KEY, {}), dict):
        raise OcbbError(f"{path}: `{KEY}` must be a table.")
    return parsed


class Server:
    """A slot that is one server's table. The `user_keys` in it are the user's to set, and outlast an update."""

    def __init__(self, path: str, name: str, user_keys: Collection[str] = ()) -> None:
        self.path, self._name, self._user_keys = path, name, user_keys

    def read(self, data: bytes | None) -> bytes | None:
        entry = self._entry(data)
        return None if entry is None else encode_server(split_server(entry, self._user_keys)[0])

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        _, kept = split_server(self._entry(data), self._user_keys)
        entry = command_first(content) | kept
        text = files.decode(data and self.erase(data, ledger), self.path)
        body = text.removeprefix(_BOM)
        newline = "\r\n" if "\r\n" in body else "\n"
        table = tomlkit.dumps({KEY: {self._name: entry}}).rstrip("\n").replace("\n", newline)
        # The table goes before the final line ending, so a file without one stays without.
        head = body.removesuffix(newline)
        added = head + newline * 2 + table + body[len(head) :] if body else table + newline
        try:
            tomllib.loads(added)
        except tomllib.TOMLDecodeError:  # the servers are in an inline table, which no later header may extend
            added = self._added_inline(body, entry)
        return files.encode(text[: len(text) - len(body)] + added)

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        if self._entry(data) is None:
            return data
        text = files.decode(data, self.path)
        body = text.removeprefix(_BOM)
        document = self._parse(body)
        parents = [item.value for key, item in document.body if key and key.key == KEY and isinstance(item, Table)]
        if not sum(map(self._mark_tables, parents)):
            del document[KEY][self._name]
        remaining = _close_gaps(document.as_string(), ends_with_newline=body.endswith("\n"))
        after = (text[: len(text) - len(body)] + remaining).encode()
        if self._others(after) != self._others(data) or self._entry(after) is not None:
            raise OcbbError(f"ocbb cannot take the server {self._name!r} out of {self.path}. Remove it by hand.")
        return after

    def _entry(self, data: bytes | None) -> object:
        return values(data, self.path).get(KEY, {}).get(self._name)

    def _others(self, data: bytes) -> str:
        """Describe everything in the file but this server."""
        settings = values(data, self.path)
        servers = {name: entry for name, entry in settings.get(KEY, {}).items() if name != self._name}
        return json.dumps(settings | {KEY: servers}, sort_keys=True, default=str)

    def _parse(self, text: str) -> tomlkit.TOMLDocument:
        try:
            return tomlkit.parse(text)
        except TOMLKitError as error:
            raise OcbbError(f"{self.path} cannot be changed: {error}.") from error

    def _added_inline(self, text: str, entry: dict[str, Any]) -> str:
        document, inline = self._parse(text), tomlkit.inline_table()
        inline.update(entry)
        document[KEY][self._name] = inline
        return document.as_string()

    def _mark_tables(self, servers: Container) -> int:
        """Replace this server's tables with marks, and count them.

        tomlkit takes the comments after a table for part of it, though they are about what follows. They are kept.
        """
        count = 0
        for index, (key, item) in enumerate(servers.body):
            if key and key.key == self._name and isinstance(item, Table) and not key.is_dotted():
                servers.body[index] = (None, Whitespace(_GAP + _trailing_text(item)))
                count += 1
        return count


def _trailing_text(table: Table) -> str:
    """Return the comments and blank lines after a table's last value."""
    text = ""
    for _, item in reversed(table.value.body):
        if isinstance(item, Table):
            return _trailing_text(item) + text
        if not isinstance(item, Comment | Whitespace):
            break
        text = item.as_string() + text
    return text


def _close_gaps(text: str, *, ends_with_newline: bool) -> str:
    """Remove the marks, each with the blank line that set its table apart."""
    newline = "\r\n" if "\r\n" in text else "\n"
    while _GAP in text:
        head, _, tail = text.partition(_GAP)
        if not head:
            tail = tail.removeprefix(newline)
        elif head.endswith(newline * 2):
            head = head.removesuffix(newline)
        text = head + tail
    return text if ends_with_newline else text.removesuffix(newline)
