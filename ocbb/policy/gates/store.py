"""Keeps each session's state on disk, so that it outlasts the process. A copy in memory serves if the disk fails."""

import contextlib
import hashlib
import json
import os
import shutil
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from ocbb import dirs, log
from ocbb.core.context import Project

T = TypeVar("T")
_VERSION = 1
_KEPT_SECONDS = 14 * 86400
_IN_MEMORY = 256


class SessionStore(Generic[T]):
    """Holds one value of type `shape` for each session. `kind` tells this store's files from those of others.

    The values are kept by project too, because a session can move to another project, where they would mean nothing.
    """

    def __init__(self, project: Project, kind: str, shape: type[T]) -> None:
        self._root = project.workspace.root
        self._kind = kind
        self._shape = shape
        self._known: dict[str, T | None] = {}
        self._lock = threading.RLock()

    def get(self, session: str) -> T | None:
        with self._lock:
            if session not in self._known:
                self._remember(session, self._read(session))
            return self._known[session]

    def put(self, session: str, value: T | None) -> None:
        """Save the session's value. None deletes it."""
        with self._lock:
            self._remember(session, value)
            try:
                path = self._path(session)
                if value is not None:
                    # Unlike msgspec's, this encoder takes file names that are not UTF-8.
                    saved = json.dumps({"version": _VERSION, "state": msgspec.to_builtins(value)})
                    dirs.write_private(path, saved.encode())
                elif os.path.exists(path):
                    os.unlink(path)
            except OSError as error:
                log.logger().warning("the gates' state cannot be saved: {}", error.strerror)

    def update(self, session: str, change: Callable[[T], T]) -> T:
        """Apply `change` to the session's value, or to the default value if it has none, and return the result."""
        with self._lock:
            before = self.get(session) or self._shape()
            after = change(before)
            if after != before:
                self.put(session, after)
            return after

    def reload(self, session: str) -> None:
        """Drop the copy in memory, because another process may have worked on the session since."""
        with self._lock:
            self._known.pop(session, None)

    def _remember(self, session: str, value: T | None) -> None:
        self._known.pop(session, None)
        self._known[session] = value
        if len(self._known) > _IN_MEMORY:
            del self._known[next(iter(self._known))]

    def _read(self, session: str) -> T | None:
        try:
            with open(self._path(session), "rb") as file:
                saved = json.load(file)
            return msgspec.convert(saved["state"], self._shape) if saved["version"] == _VERSION else None
        except (OSError, ValueError, TypeError, KeyError, msgspec.ValidationError):
            return None

    def _path(self, session: str) -> str:
        name = hashlib.sha256(os.fsencode(f"{self._root}\0{session}")).hexdigest()[:32]
        return os.path.join(dirs.private("gates/sessions"), f"{name}.{self._kind}.json")


def prune() -> None:
    """Delete the files that no session has touched for two weeks."""
    for kind in ("sessions", "copies", "probes"):
        with contextlib.suppress(OSError), os.scandir(os.path.join(dirs.cache(), "gates", kind)) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    (shutil.rmtree if entry.is_dir() else os.unlink)(entry.path)
