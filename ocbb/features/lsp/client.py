"""A client for one running language server, which keeps the server's view of the files up to date."""

import contextlib
import itertools
import os
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec
import tenacity

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.features.lsp import changes, programs, protocol, table
from ocbb.features.lsp.connection import Connection, CrashedError, Deadline, LspResponseError
from ocbb.features.lsp.launch import Launch
from ocbb.features.lsp.outside import OutsideChanges
from ocbb.features.lsp.source import SourceText
from ocbb.features.lsp.state import ServerState
from ocbb.hashline import document as documents
from ocbb.hashline.document import Document
from ocbb.workspace import Workspace, contains

T = TypeVar("T")
_KEPT_OPEN = 40
_WATCHES = "workspace/didChangeWatchedFiles"
_ASK_AGAIN = (-32800, -32801, -32802)  # the server dropped the request because its own state moved on


class OutdatedError(CrashedError):
    """The project has changed in a way that the server is only sure to notice after a restart."""


class LspClient:
    """One running server and the files that are open in it. Only the holder of its `lease` may use it."""

    def __init__(self, launch: Launch, workspace: Workspace) -> None:
        self.launch, self.server, self.name = launch, launch.server, launch.server.name
        self.wraps_tsserver = programs.wraps_tsserver(launch.argv[0])
        self.state = ServerState(launch)
        self.changes = changes.Changes(launch.server, launch.root)
        self._outside = OutsideChanges(launch.server, launch.root)
        self.capabilities: dict[str, Any] | None = None
        self.last_used = time.monotonic()
        self.stalls = 0  # calls in a row that it did not answer in time
        # The errors last found in a file's contents. They stand until another file changes.
        self.last_errors: dict[str, tuple[bytes, list[Any]]] = {}
        self._workspace = workspace
        self._lease_lock = threading.Lock()
        self._versions = itertools.count(1)
        self._open: dict[str, tuple[SourceText, int]] = {}
        self.files_moved = False  # whether any was created or deleted since it started
        self.connection = Connection(
            self.name, launch.argv, launch.root, {**invocation.environ(), **self.server.env}, self._handle_message
        )
        self.connection.open()
        params = {
            "processId": os.getpid(),
            "clientInfo": {"name": "ocbb"},
            "rootUri": protocol.uri_of(launch.root),
            "workspaceFolders": self.state.folders,
            # Its tsserver would otherwise check every open file after each change, and keep questions waiting.
            "capabilities": protocol.capabilities(published=not self.wraps_tsserver),
            "initializationOptions": self.server.initialization,
        }
        self._initialize_request = self.connection.send("initialize", params)

    @property
    def busy(self) -> bool:
        return self._lease_lock.locked()

    @contextlib.contextmanager
    def lease(self, deadline: Deadline) -> Iterator[None]:
        """Take exclusive use of the server, and bring its view of the files up to date with the disk."""
        held = False

        def take() -> bool:
            nonlocal held
            if not held:
                held = self._lease_lock.acquire(blocking=False)
            return held

        try:
            self.connection.wait(take, deadline)
            self._sync_files(deadline)
            yield
        finally:
            if held:
                self._trim()
                self.last_used = time.monotonic()
                self._lease_lock.release()
                self.connection.wake()

    def close(self) -> None:
        """Stop the server, and stop following its files."""
        self.connection.close()
        self.changes.close()

    def offers(self, feature: str) -> bool:
        """Return whether the server supports a feature.

        `feature` is the last part of a request's name, such as `rename`.
        """
        stated = (self.capabilities or {}).get(f"{feature}Provider")
        return stated not in (None, False) or f"textDocument/{feature}" in self.state.registered

    def ask(self, method: str, params: object, kind: type[T], deadline: Deadline) -> T | None:
        """Send a request and return its result as `kind`. A request that the server drops is sent again."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda raised: isinstance(raised, LspResponseError) and raised.code in _ASK_AGAIN
            ),
            wait=tenacity.wait_exponential(0.01, max=0.5),
            stop=lambda _: time.monotonic() > deadline.expires_at,
            reraise=True,
        )
        answer = retrying(self._ask_once, method, params, deadline)
        try:
            return None if answer is None else msgspec.convert(answer, kind)
        except msgspec.ValidationError as error:
            raise OcbbError(f"{self.name} gave an answer to {method} that breaks the protocol: {error}.") from error

    def barrier(self, deadline: Deadline) -> None:
        """Return once the server has read all that was sent. JSON-RPC makes it refuse an unknown request."""
        with contextlib.suppress(LspResponseError):
            self.connection.request("ocbb/barrier", {}, deadline)

    def source(self, path: str) -> SourceText:
        """Return the file as the server has it, without opening it there."""
        if path in self._open:
            return self._open[path][0]
        return self._source(path, documents.load(path, self._workspace.label(path)))

    def serves(self, path: str) -> bool:
        """Return whether the file may be opened. The Svelte server would take a script for a component."""
        return contains(self.launch.root, path) and path.endswith(self.server.extensions)

    def is_open(self, path: str) -> bool:
        return path in self._open

    def version(self, path: str) -> int:
        return self._open[path][1]

    def open_file(self, path: str, document: Document | None = None) -> SourceText:
        """Open or update a file in the server. A `document` replaces the disk's contents until the next lease."""
        source = self.source(path) if document is None else self._source(path, document)
        known, version = self._open.pop(path, (None, 0))
        if known and known.document.data == source.document.data:
            source = known
        else:
            version = next(self._versions)
            named = {"uri": protocol.uri_of(path), "version": version}
            if known:
                change = {"textDocument": named, "contentChanges": [{"text": source.text}]}
                self.connection.notify("textDocument/didChange", change)
            else:
                whole = named | {"languageId": table.language(self.server, path), "text": source.text}
                self.connection.notify("textDocument/didOpen", {"textDocument": whole})
        self._open[path] = source, version
        return source

    def batches(self, paths: Sequence[str], unreadable: list[str]) -> Iterator[list[SourceText]]:
        """Open the files in batches, closing earlier ones. The error for each unreadable file goes to `unreadable`."""
        for start in range(0, len(paths), _KEPT_OPEN):
            sources = []
            for path in paths[start : start + _KEPT_OPEN]:
                try:
                    sources.append(self.open_file(path))
                except OcbbError as error:
                    unreadable.append(str(error))
            self._trim()
            yield sources

    def close_file(self, path: str) -> None:
        del self._open[path]
        self.connection.notify("textDocument/didClose", protocol.about(path))

    def _trim(self) -> None:
        """Close the least recently used files beyond the limit."""
        for path in list(self._open)[:-_KEPT_OPEN]:
            self.close_file(path)

    def _source(self, path: str, document: Document) -> SourceText:
        return SourceText(path, document, "\u2028\u2029" if self.wraps_tsserver else "")

    def _handle_message(self, method: str, params: Any) -> object:
        answer = self.state.handle(method, params)
        if self.state.dead:
            self.connection.fail("lost its tsserver.")
        elif method == "client/registerCapability":
            self._outside.follow(self.state.watched)
            if self.server.name == "pyright":
                self.changes.follow(
                    directory for directory in self.state.watched if not contains(directory, self.launch.root)
                )
        return answer

    def _ask_once(self, method: str, params: object, deadline: Deadline) -> Any:
        self.connection.wait(lambda: self.state.loaded, deadline)
        answer = self.connection.request(method, params, deadline)
        if self.state.problem:
            raise OcbbError(f"{self.name} {self.state.problem}")
        return answer

    def _sync_files(self, deadline: Deadline) -> None:
        """Tell the server what has changed on disk, or raise OutdatedError if it needs a restart."""
        events = self.changes.look(deadline)
        if events is None:
            raise OutdatedError(f"The project's set-up changed while {self.name} was loading it. Try again.")
        if self.capabilities is None:
            self._finish_initializing(deadline)
        self.files_moved |= any(kind != changes.CHANGED for kind in events.values())
        self.last_errors = {path: errors for path, errors in self.last_errors.items() if events.keys() <= {path}}
        watching = _WATCHES in self.state.registered
        unseen = [path for path in events if not watching and self.serves(path)]
        if len(unseen) > _KEPT_OPEN:
            raise OutdatedError(f"Many files changed while {self.name} was loading them. Try again.")
        for path in dict.fromkeys([*self._open, *unseen]):
            try:
                self.open_file(path, documents.load(path, self._workspace.label(path)))
            except OcbbError:
                if path in self._open:
                    self.close_file(path)
        self._announce(events)
        self._sync_outside_files(deadline)

    def _sync_outside_files(self, deadline: Deadline) -> None:
        """Do the same for the sources that the server imports from outside its root."""
        events = self._outside.look(deadline)
        outdated = OutdatedError(f"Another package changed while {self.name} was loading it. Try again.")
        if events is None:
            raise outdated
        if not events:
            return
        self.last_errors = {}
        if self.server.name != "pyright":
            self._announce(events)
            return
        # pyright takes such files for libraries and puts off their events, but it acts on an edit at once.
        if len(events) > _KEPT_OPEN or set(events.values()) != {changes.CHANGED}:
            raise outdated
        for path in events:
            try:
                document = documents.load(path, path)
            except OcbbError:
                raise outdated from None
            self.open_file(path, Document(b"" if document.data else b"\n", path))  # any other contents
            self.open_file(path, document)
            self.close_file(path)

    def _announce(self, events: dict[str, int]) -> None:
        if events:
            told = [{"uri": protocol.uri_of(path), "type": kind} for path, kind in events.items()]
            self.connection.notify(_WATCHES, {"changes": told})

    def _finish_initializing(self, deadline: Deadline) -> None:
        try:
            self.capabilities = self.connection.result(self._initialize_request, deadline)["capabilities"]
        except (LspResponseError, LookupError, TypeError) as error:
            self.connection.fail(f"did not start. {error}")
            raise CrashedError(self.connection.failure) from error
        self.connection.notify("initialized", {})
        if self.server.pushed_settings:
            self.connection.notify("workspace/didChangeConfiguration", {"settings": self.server.settings})
        # A server asks for its settings now, and may ignore the files that are opened before it has them.
        self.barrier(deadline)
        self.barrier(deadline)
