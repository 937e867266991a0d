"""The index's life: built in the background on first need, kept fresh there, and never waited for."""

import os
import sys
import threading
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from ocbb import log, process
from ocbb.errors import CancelledError, OcbbError
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from ocbb.workspace import contains

if TYPE_CHECKING:
    from ocbb.search.index.table import Selection
    from ocbb.search.index.tree import Tree

_TICK = 0.5
_SWEEP_EVERY = 2.0
_DUTY = 30  # upkeep rests this many times as long as it worked
_ASLEEP_AFTER = 600.0


class Index:
    def __init__(self, root: str) -> None:
        self._root = root
        self.state = "unused"  # then "building", "ready" or "off: REASON"
        self._tree: Tree | None = None
        self._lock = threading.Lock()
        self._starting = threading.Lock()
        self._wake = threading.Event()
        self._cancel = process.Cancel()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._distrusted = False
        self._changed: list[str] = []
        self._last_use = time.monotonic()

    def select(self, scope: Scope, need: Need | None) -> "Selection | None":
        """The files that may match, as the disk is now; None if a full scan must answer.

        `need` is None in a search for names.
        """
        if time.monotonic() - self._last_use > _ASLEEP_AFTER:
            self.distrust()
        self._last_use = time.monotonic()
        if self.state == "unused" and self._starting.acquire(blocking=False):
            self.state = "building"
            self._thread.start()
        while self.state == "ready":
            if self._lock.acquire(timeout=0.002):
                try:
                    return self._tree.select(scope, need) if self._tree and self._refresh(quick=True) else None
                finally:
                    self._lock.release()
        return None

    def distrust(self) -> None:
        """A shell command ran. It may have changed files in ways that send no event."""
        self._distrusted = True
        self._wake.set()

    def changed(self, names: Iterable[str]) -> None:
        """ocbb's own edits need not rely on a watcher."""
        if self._tree:
            self._changed.extend(names)

    def close(self) -> None:
        self._cancel.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(2)

    def _refresh(self, *, quick: bool) -> bool:
        """Call with the lock held."""
        assert self._tree
        try:
            if self._distrusted:
                self._distrusted = False
                self._tree.distrust()
            self._tree.note([self._changed.pop() for _ in range(len(self._changed))])
            fresh = self._tree.refresh(quick=quick)
        except CancelledError:
            return self._give_up("closed")
        except (OcbbError, OSError) as error:
            return self._give_up(str(error))
        except Exception as error:
            return self._give_up(log.bug(error))
        if not fresh:
            self.state = "building"
            self._wake.set()
        return fresh

    def _give_up(self, reason: str) -> bool:
        self.state = f"off: {reason}"
        self._wake.set()
        if reason != "closed":
            log.logger().info("no index, so every search scans: {}", reason)
        return False

    def _run(self) -> None:
        from ocbb.search.index import watch

        if contains(self._root, os.path.realpath(os.path.expanduser("~"))):
            self._give_up("the workspace is, or holds, the home directory")
        elif sys.platform == "win32" or not watch.is_local(self._root):
            self._give_up("changes on this file system cannot be followed")
        else:
            from ocbb.search.index.tree import Tree

            self._tree = Tree(self._root, self._cancel)
            try:
                self._tend(self._tree)
            finally:
                with self._lock:
                    self._tree.close()
                    self._tree = None

    def _tend(self, tree: "Tree") -> None:
        sweep_at = time.monotonic() + _SWEEP_EVERY
        while not self.state.startswith("off"):
            self._wake.clear()
            started = time.monotonic()
            awake = started - self._last_use < _ASLEEP_AFTER
            with self._lock:
                if self._cancel.is_set:
                    self._give_up("closed")
                elif self.state == "ready" and awake and (tree.watched or self._distrusted):
                    self._refresh(quick=True)
                if self.state == "building" and self._refresh(quick=False):
                    self.state, started = "ready", time.monotonic()
            rest = min(max(_TICK, (time.monotonic() - started) * _DUTY), 10)
            if self.state == "ready" and awake and tree.watched and time.monotonic() > sweep_at:
                started = time.monotonic()
                self._sweep(tree)
                sweep_at = time.monotonic() + max(_SWEEP_EVERY, (time.monotonic() - started) * _DUTY)
            if not self.state.startswith("off"):
                self._wake.wait(rest)

    def _sweep(self, tree: "Tree") -> None:
        """The idle sweep. It holds the lock only to hand in its findings, so no query waits for it."""
        names = tree.table.names
        rows = names.rows()
        found = tree.table.stat(names, rows)
        with self._lock:
            if tree.table.names is names:
                tree.table.compare(rows, found)
                tree.mark_unsettled()
