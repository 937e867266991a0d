"""The index of one workspace. A background thread builds it on first need and keeps it fresh; no query waits for it."""

import enum
import os
import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ocbb import invocation, log, process
from ocbb.errors import CancelledError, OcbbError
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from ocbb.workspace import contains

if TYPE_CHECKING:
    from ocbb.search.index.selection import Selection
    from ocbb.search.index.tree import IndexedTree

_SHORTEST_REST, _LONGEST_REST = 0.5, 10.0
_SWEEP_EVERY = 2.0
_REST_FACTOR = 30  # the background thread rests this many times as long as it worked
_ASLEEP_AFTER = 600.0
_CLOSED = "closed"


class IndexState(enum.Enum):
    UNUSED = enum.auto()  # no query has come yet
    BUILDING = enum.auto()  # the first build is under way, or it is catching up with a large change
    READY = enum.auto()
    OFF = enum.auto()  # for good; `Index.off_reason` says why


class Index:
    """Picks the files that a search has to read.

    The state and the tree belong to whoever holds `_lock`: a query or the background thread. Others may read the
    state. `invalidate`, `changed` and `close` take no lock, and only leave word for the next holder.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._state = IndexState.UNUSED
        self._off_reason = ""
        self._tree: IndexedTree | None = None
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._cancel = process.Cancel()
        self._thread = invocation.Thread(target=self._run, daemon=True)
        self._invalidated = False
        self._changed: list[str] = []
        self._last_use = time.monotonic()

    @property
    def state(self) -> IndexState:
        return self._state

    @property
    def off_reason(self) -> str:
        return self._off_reason

    def select(self, scope: Scope, need: Need | None) -> "Selection | None":
        """Return the files that may match, as the disk is now, or None if a full scan must answer.

        `need` is None in a search for names.
        """
        if time.monotonic() - self._last_use > _ASLEEP_AFTER:
            self.invalidate()
        self._last_use = time.monotonic()
        # The wait for the lock ends as soon as its holder turns to slow work.
        while self._state in (IndexState.READY, IndexState.UNUSED):
            if self._lock.acquire(timeout=0.002):
                try:
                    return self._select(scope, need)
                finally:
                    self._lock.release()
        return None

    def invalidate(self) -> None:
        """Check every file before the next answer. A shell command, for one, can change files with no event."""
        self._invalidated = True
        self._wake.set()

    def changed(self, names: Iterable[str]) -> None:
        """Note files that ocbb itself has written, so that its own edits do not depend on the watcher."""
        if self._tree:
            self._changed.extend(names)

    def close(self) -> None:
        self._cancel.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(2)

    def _select(self, scope: Scope, need: Need | None) -> "Selection | None":
        if self._state is IndexState.UNUSED:
            self._state = IndexState.BUILDING
            self._thread.start()
        elif self._state is IndexState.READY and self._tree and self._refresh(self._tree, quick=True):
            return self._tree.select(scope, need)
        return None

    def _refresh(self, tree: "IndexedTree", *, quick: bool) -> bool:
        """Bring the tree up to date, set the state by the outcome, and return whether it is ready."""
        try:
            if self._invalidated:
                self._invalidated = False
                tree.invalidate()
            tree.note([self._changed.pop() for _ in range(len(self._changed))])
            fresh = tree.refresh(quick=quick)
        except CancelledError:
            self._turn_off(_CLOSED)
        except (OcbbError, OSError) as error:
            self._turn_off(str(error))
        except Exception as error:
            self._turn_off(log.bug(error))
        else:
            self._state = IndexState.READY if fresh else IndexState.BUILDING
            if not fresh:
                self._wake.set()
        return self._state is IndexState.READY

    def _turn_off(self, reason: str) -> None:
        self._off_reason = reason
        self._state = IndexState.OFF
        self._wake.set()
        if reason != _CLOSED:
            log.logger().info("no index, so every search scans: {}", reason)

    def _run(self) -> None:
        """Do the background thread's work, from the first build until the index is turned off."""
        if reason := _why_no_index(self._root):
            with self._lock:
                self._turn_off(reason)
            return
        from ocbb.search.index.tree import IndexedTree

        tree = IndexedTree(self._root, self._cancel)
        with self._lock:
            self._tree = tree
        try:
            self._maintain(tree)
        finally:
            with self._lock:
                tree.close()
                self._tree = None

    def _maintain(self, tree: "IndexedTree") -> None:
        """Take in changes between queries, so that a query seldom has any to take in."""
        sweep_at = time.monotonic() + _SWEEP_EVERY
        while self.state is not IndexState.OFF:
            self._wake.clear()
            started = time.monotonic()
            awake = started - self._last_use < _ASLEEP_AFTER
            with self._lock:
                if self._cancel.is_set:
                    self._turn_off(_CLOSED)
                elif self._state is IndexState.READY and awake and (tree.watched or self._invalidated):
                    self._refresh(tree, quick=True)
                if self._state is IndexState.BUILDING and self._refresh(tree, quick=False):
                    started = time.monotonic()
            rest = min(max(_SHORTEST_REST, (time.monotonic() - started) * _REST_FACTOR), _LONGEST_REST)
            if self._state is IndexState.READY and awake and tree.watched and time.monotonic() > sweep_at:
                started = time.monotonic()
                self._sweep(tree)
                sweep_at = time.monotonic() + max(_SWEEP_EVERY, (time.monotonic() - started) * _REST_FACTOR)
            if self._state is not IndexState.OFF:
                self._wake.wait(rest)

    def _sweep(self, tree: "IndexedTree") -> None:
        """Stat every file, to find the changes that sent no event.

        It holds the lock only to hand in its findings, so no query waits for it.
        """
        names = tree.table.names
        rows = names.rows()
        found = tree.table.stat(names, rows)
        with self._lock:
            if tree.table.names is names:
                tree.table.compare(rows, found)
                tree.mark_unsettled()


def _why_no_index(root: str) -> str | None:
    from ocbb import watch

    if contains(root, os.path.realpath(invocation.home())):
        return "the workspace is, or holds, the home directory"
    if not watch.is_supported(root):
        return "changes on this file system cannot be followed"
    return None
