"""Slots in a JSON settings file, which leave the file as it was once they are erased.

The ledger notes each object or list that had to be made, or that was empty, on the way to a slot. Several slots may
share those, so they are undone by whichever slot is erased last.
"""

import contextlib
import functools
import json
from collections.abc import Callable, Collection, Sequence
from typing import Any

from ocbb.errors import OcbbError
from ocbb.install import files
from ocbb.install.jsonc import Jsonc
from ocbb.install.ledger import Ledger, Scaffold
from ocbb.install.scope import InstallScope
from ocbb.install.slots import command_first, encode_server, split_server


@functools.lru_cache(maxsize=4)
def document(data: bytes | None, path: str) -> Jsonc:
    return Jsonc(files.decode(data, path), path)


class _InJson:
    def __init__(self, scope: InstallScope, path: str) -> None:
        self.path, self._file = path, scope.relative(path)

    def _prepare(self, text: Jsonc, container: Sequence[str], ledger: Ledger) -> None:
        """Note what is missing or empty on the way to a container that is about to get a member."""
        if text.blank:
            ledger.scaffolds[self._key([])] = Scaffold(blank_length=len(text.text))
        for depth in range(1 if text.blank else 0, len(container) + 1):
            keys = container[:depth]
            if not text.has(keys):
                ledger.scaffolds[self._key(keys)] = Scaffold()
            elif (space := text.hollow(keys)) is not None:
                ledger.scaffolds[self._key(keys)] = Scaffold(had_key=True, space=space)

    def _restore(self, text: Jsonc, container: Sequence[str], ledger: Ledger) -> Jsonc:
        """Undo what `_prepare` noted, from the container outwards, as far as things are empty again."""
        for depth in reversed(range(len(container) + 1)):
            keys = container[:depth]
            if not text.has(keys) or text.hollow(keys) is None:
                break
            scaffold = ledger.scaffolds.pop(self._key(keys), None)
            if not scaffold:
                break
            if scaffold.had_key:
                return text.refill(keys, scaffold.space or "")
            if not keys:
                return self._blank_again(text.refill([], ""), scaffold.blank_length or 0)
            text = text.remove(keys)
        return text

    def _blank_again(self, text: Jsonc, length: int) -> Jsonc:
        """Take away the braces that were added to a blank file, unless the user has since written around them."""
        with contextlib.suppress(OcbbError):
            before = Jsonc(text.text[:length], self.path)
            if before.blank and text.text[length:].strip() == "{}":
                return before
        return text

    def _key(self, keys: Sequence[str]) -> str:
        return f"{self._file}#{'/'.join(keys)}"


class Server(_InJson):
    """One server under `mcpServers`. The `user_keys` in its entry are the user's to set, and outlast an update."""

    KEY = "mcpServers"

    def __init__(self, scope: InstallScope, path: str, name: str, user_keys: Collection[str] = ()) -> None:
        super().__init__(scope, path)
        self._keys, self._user_keys = [self.KEY, name], user_keys

    def read(self, data: bytes | None) -> bytes | None:
        text = document(data, self.path)
        if not text.has(self._keys):
            return None
        # Reformatting is no edit, but a comment inside the entry is.
        entry, _ = split_server(text.get(self._keys), self._user_keys)
        return encode_server(entry) + "".join(text.comments(self._keys)).encode()

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        text = document(data, self.path)
        self._prepare(text, [self.KEY], ledger)
        _, kept = split_server(text.get(self._keys), self._user_keys)
        if text.has(self._keys) and text.comments(self._keys):
            text = text.put(self._keys, None)
        return files.encode(text.put(self._keys, command_first(content) | kept).text)

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        return self._restore(document(data, self.path).remove(self._keys), [self.KEY], ledger).text.encode()


class ListedText(_InJson):
    """One string in a list."""

    def __init__(self, scope: InstallScope, path: str, keys: Sequence[str], value: str) -> None:
        super().__init__(scope, path)
        self._keys, self._value = keys, value

    def read(self, data: bytes | None) -> bytes | None:
        return self._value.encode() if self._value in document(data, self.path).items(self._keys) else None

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        text = document(data, self.path)
        self._prepare(text, self._keys, ledger)
        return files.encode(text.append(self._keys, self._value).text)

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        text = document(data, self.path)
        if self._value in (items := text.items(self._keys)):
            text = text.remove([*self._keys, items.index(self._value)])
        return self._restore(text, self._keys, ledger).text.encode()


class HookGroups(_InJson):
    """The groups that pass the test `is_ours`, in the list of each event under `hooks`.

    New groups go last, and an update keeps their places, because Codex remembers its trust in a hook by position.
    """

    KEY = "hooks"

    def __init__(self, scope: InstallScope, path: str, is_ours: Callable[[object], bool]) -> None:
        super().__init__(scope, path)
        self._is_ours = is_ours

    def read(self, data: bytes | None) -> bytes | None:
        text = document(data, self.path)
        groups = {
            event: [text.get([self.KEY, event, index]) for index in indexes]
            for event, indexes in self.positions(text).items()
        }
        return encode_server(groups) if groups else None

    def write(self, data: bytes | None, content: bytes, ledger: Ledger) -> bytes:
        return files.encode(self._set(document(data, self.path), json.loads(content), ledger).text)

    def erase(self, data: bytes, ledger: Ledger) -> bytes:
        return self._set(document(data, self.path), {}, ledger).text.encode()

    def positions(self, text: Jsonc) -> dict[str, list[int]]:
        """Return the indexes of our groups, for each event that has any."""
        events = text.get([self.KEY])
        found = {
            event: [index for index, group in enumerate(groups) if self._is_ours(group)]
            for event, groups in (events.items() if isinstance(events, dict) else ())
            if isinstance(groups, list)
        }
        return {event: indexes for event, indexes in found.items() if indexes}

    def _set(self, text: Jsonc, wanted: dict[str, list[Any]], ledger: Ledger) -> Jsonc:
        positions = self.positions(text)
        for event in dict.fromkeys([*wanted, *positions]):
            keys, groups, indexes = [self.KEY, event], wanted.get(event, []), positions.get(event, [])
            for index, group in zip(indexes, groups, strict=False):
                text = text.put([*keys, index], group)
            for group in groups[len(indexes) :]:
                self._prepare(text, keys, ledger)
                text = text.append(keys, group)
            for index in reversed(indexes[len(groups) :]):
                text = self._restore(text.remove([*keys, index]), keys, ledger)
        return text
