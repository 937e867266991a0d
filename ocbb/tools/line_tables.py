"""A project's use of line tables: it shows files from them, and has the missing ones made in the background."""

import functools
import os
import threading
import time
from collections.abc import Callable

from ocbb import invocation, log, process, secret_files
from ocbb.core.context import Project
from ocbb.errors import CancelledError, OcbbError
from ocbb.search import content
from ocbb.search.literals import Need
from ocbb.search.scope import WHOLE_TREE, Scope
from ocbb.symbols.tables import table
from ocbb.symbols.tables.store import Store
from ocbb.workspace import full_path

# Tables are made for this much of a tree, which takes one core about half a minute. Files go in order of name, as on a
# page of hits.
MOST_BYTES = 128 << 20
# In a smaller tree a search shows the same few files again and again, and those are remembered anyway.
FEWEST_BYTES = 1 << 20
_REST_SECONDS = 1800.0  # between two runs, since some files never get a table
_SECONDS = 900


class LineTables:
    """The part of a project that holds the store, and runs the program that fills it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._cancel = process.Cancel()
        self._lock = threading.Lock()
        self._thread: invocation.Thread | None = None
        self._next_run = 0.0
        self._has_missed = False

    def find(self, name: str, data: bytes) -> table.LineTable | None:
        """Return the table of a file's bytes, if they have one."""
        if self._store is None:
            return None
        found = self._store.find(name, data)
        if found is None and table.is_worth_one(name, len(data)):
            self._has_missed = True
        return found

    def fill_if_missed(self, withheld: Callable[[str], bool]) -> None:
        """Start to make the tree's tables, if a search lacked one. Files that are `withheld` or secret get none."""
        if not self._has_missed:
            return
        with self._lock:
            self._has_missed = False
            if time.monotonic() >= self._next_run:
                self._next_run = time.monotonic() + _REST_SECONDS
                self._thread = invocation.Thread(target=self._fill, args=(withheld,), daemon=True)
                self._thread.start()

    def wait(self, seconds: float) -> None:
        """Wait for the end of the current run, if there is one."""
        if self._thread:
            self._thread.join(seconds)

    def close(self) -> None:
        self._cancel.set()
        self.wait(2)

    @functools.cached_property
    def _store(self) -> Store | None:
        try:
            return Store()
        except OSError as error:
            log.logger().info("no line tables, so searches are slower: {}", error)
            return None

    def _fill(self, withheld: Callable[[str], bool]) -> None:
        try:
            if self._store and (paths := self._paths(withheld)):
                argv = [*process.own_python(), "-m", "ocbb.symbols.tables.filling", self._store.folder]
                listed = os.fsencode("".join(f"{path}\0" for path in paths))
                done = process.run(argv, seconds=_SECONDS, cwd=os.sep, input=listed, cancel=self._cancel)
                if done.code:
                    raise OcbbError(f"the program ended with exit code {done.code}")
        except CancelledError:
            pass
        except (OcbbError, OSError) as error:
            log.logger().info("not all line tables were made: {}", error)

    def _paths(self, withheld: Callable[[str], bool]) -> list[str]:
        """Return the files to make tables for."""
        index, everything = self._project.index, Scope(WHOLE_TREE, withheld=withheld)
        selection = index.select(everything, Need()) if index else None
        if selection is None:
            self._next_run = 0.0  # the index is not ready, so the next search that lacks a table tries again
            return []
        paths, total = [], 0
        for name, length, _ in selection.files(everything):
            is_text = selection.snapshot.kinds.get(name, content.TEXT) == content.TEXT
            if is_text and table.is_worth_one(name, length) and not secret_files.is_secret(name):
                total += length
                if total > MOST_BYTES:
                    break
                paths.append(full_path(self._project.workspace.root, name))
        return paths if total >= FEWEST_BYTES else []
