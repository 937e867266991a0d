"""Keeps each session's state on disk, where it outlasts the process and is shared with others.

A client's hooks are separate processes that run side by side, so every read goes to the file and every change holds a
lock. A copy in memory serves if the disk fails.
"""

import contextlib
import functools
import hashlib
import json
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

import msgspec

from ocbb import dirs, invocation, log
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.hashline.locks import lock_file

T = TypeVar("T")
_VERSION = 1
_KEPT_SECONDS = 14 * 86400
_WAIT_SECONDS = 20  # well below the time that a client gives a hook
_IN_MEMORY = 256


class SessionStore(Generic[T]):
    """Holds one value of type `shape` for each session. `kind` tells this store's files from those of others.

    The values are kept by project too, because a session can move to another project, where they would mean nothing.
    Without a project, a session has one value wherever it is.
    """

    def __init__(self, project: Project | None, kind: str, shape: type[T]) -> None:
        self._root = project.workspace.root if project else ""
        self._kind = kind
        self._shape = shape
        self._decoded: dict[str, tuple[bytes, T | None]] = {}  # by session: a file's bytes, and the value in them
        self._unsaved: dict[str, T | None] = {}
        self._held: set[str] = set()  # the sessions whose lock file is held, by the thread that has `_lock`
        self._lock = threading.RLock()
        self.error = ""  # why the last value could not be saved

    @contextlib.contextmanager
    def locked(self, session: str) -> Iterator[None]:
        """Keep other threads and processes from changing the session's value. The holder may take the lock again."""
        with self._lock, contextlib.ExitStack() as stack:
            if session not in self._held:
                try:
                    path = _with_folder(self._path(session, "locks", "lock"))
                    stack.enter_context(lock_file(path, _WAIT_SECONDS))
                except TimeoutError:
                    raise OcbbError(f"another process has held the session's state for {_WAIT_SECONDS} s.") from None
                except OSError:
                    pass  # the cache cannot be written, or its file system has no locks
                self._held.add(session)
                stack.callback(self._held.discard, session)
            yield

    def get(self, session: str) -> T | None:
        with self._lock:
            if session in self._unsaved:
                return self._unsaved[session]
            try:
                with open(self._path(session), "rb") as file:
                    data = file.read()
            except OSError:
                return None
            if session not in self._decoded or self._decoded[session][0] != data:
                self._remember(session, data, self._decode(data))
            return self._decoded[session][1]

    def put(self, session: str, value: T | None) -> None:
        """Save the session's value. None deletes it."""
        if value is None and self.get(session) is None:
            return
        with self.locked(session):
            try:
                self._write(session, value)
                self._unsaved.pop(session, None)
                self.error = ""
            except OSError as error:
                self._unsaved[session] = value
                self.error = error.strerror or str(error)
                log.logger().warning("the gates' state cannot be saved: {}", self.error)

    def update(self, session: str, change: Callable[[T], T]) -> T:
        """Apply `change` to the session's value, or to the default value if it has none, and return the result."""
        with self.locked(session):
            before = self.get(session) or self._shape()
            after = change(before)
            if after != before:
                self.put(session, after)
            return after

    def _write(self, session: str, value: T | None) -> None:
        if value is None:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path(session))
            return
        # Unlike msgspec's, this encoder takes file names that are not UTF-8.
        data = json.dumps({"version": _VERSION, "state": msgspec.to_builtins(value)}).encode()
        dirs.write_private(_with_folder(self._path(session)), data)
        self._remember(session, data, value)

    def _remember(self, session: str, data: bytes, value: T | None) -> None:
        self._decoded.pop(session, None)
        self._decoded[session] = data, value
        if len(self._decoded) > _IN_MEMORY:
            del self._decoded[next(iter(self._decoded))]

    def _decode(self, data: bytes) -> T | None:
        try:
            saved = json.loads(data)
            return msgspec.convert(saved["state"], self._shape) if saved["version"] == _VERSION else None
        except (ValueError, TypeError, KeyError, msgspec.ValidationError):
            return None

    def _path(self, session: str, folder: str = "sessions", extension: str = "json") -> str:
        name = hashlib.sha256(os.fsencode(f"{self._root}\0{session}")).hexdigest()[:32]
        return os.path.join(self._cache, "gates", folder, f"{name}.{self._kind}.{extension}")

    @functools.cached_property
    def _cache(self) -> str:
        return dirs.cache()  # working this out takes longer than reading a value


def _with_folder(path: str) -> str:
    """Return the path of a file in the cache, once its folder exists. The user may clear the cache at any time."""
    if not os.path.isdir(folder := os.path.dirname(path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    return path


@invocation.cached
def prune_once() -> None:
    """Start deleting the files that no session has touched for two weeks. Later calls do nothing."""
    invocation.Thread(target=_prune, daemon=True).start()


def _prune() -> None:
    for kind in ("sessions", "locks", "copies", "probes"):
        with contextlib.suppress(OSError), os.scandir(os.path.join(dirs.cache(), "gates", kind)) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    (shutil.rmtree if entry.is_dir() else os.unlink)(entry.path)
