"""File events on macOS, from FSEvents through watchfiles. Cursors share the stream of a tree that holds theirs.

Events arrive late there. So a read writes a marker file in the cache, which the same stream watches, and waits until
the marker's event has come through.
"""

import errno
import os
import shutil
import tempfile
import threading
import time

from watchfiles._rust_notify import RustNotify

from ocbb import dirs
from ocbb.watch.cursor import UnreadChanges
from ocbb.workspace import contains

_MARKER_SECONDS = 0.25
# watchfiles does not report that the system dropped events. That happens only in a burst, so a burst counts as a loss.
_BURST = 100

# Guards the list of streams. It is taken before a stream's own lock.
_streams_lock = threading.Lock()
_streams: list["_Stream"] = []


class _Stream:
    """The events of one whole tree. `lock` guards the stream and its cursors' backlogs."""

    def __init__(self, root: str) -> None:
        self.lock = threading.Lock()
        self.cursors: set[PortableCursor] = set()
        self._root = root
        self._markers = os.path.realpath(tempfile.mkdtemp(dir=dirs.private("watch")))
        self._marker_count = 0
        try:
            if os.stat(root).st_dev != os.stat(self._markers).st_dev:
                raise OSError(errno.EXDEV, "events from two volumes come in no set order")
            self._notify = RustNotify([root, self._markers], False, False, 0, True, True)
            # Kept open, so that no directory made in the root's place can be given the same inode.
            self._root_descriptor = os.open(root, os.O_RDONLY)
        except (OSError, RuntimeError) as error:
            os.rmdir(self._markers)
            raise OSError(str(error)) from error

    def serves(self, root: str) -> bool:
        """Return whether this stream has a tree's events, in order with those of its markers."""
        if not contains(self._root, root):
            return False
        opened = os.fstat(self._root_descriptor)
        return os.path.samestat(os.stat(self._root), opened) and os.stat(root).st_dev == opened.st_dev

    def distribute(self) -> None:
        """Put every change made so far into the backlogs of the cursors that it concerns."""
        paths = self._read()
        for cursor in self.cursors:
            if paths is None:
                cursor.backlog.mark_lost()
                continue
            for path in paths:
                if contains(cursor.root, path):
                    cursor.backlog.add(path[len(cursor.root) + 1 :])

    def close(self) -> None:
        self._notify.close()
        os.close(self._root_descriptor)
        shutil.rmtree(self._markers, ignore_errors=True)

    def _read(self) -> list[str] | None:
        """Return the paths that changed since the last read, or None if some may be missing."""
        self._marker_count += 1
        marker = os.path.join(self._markers, str(self._marker_count))
        os.close(os.open(marker, os.O_CREAT | os.O_WRONLY, 0o600))
        paths: set[str] = set()
        deadline = time.monotonic() + _MARKER_SECONDS
        try:
            while marker not in paths and time.monotonic() < deadline:
                changes = self._notify.watch(0, 1, 1, None)
                if not isinstance(changes, str):  # a string, such as "timeout", says why there are none
                    paths.update(path for _, path in changes)
            os.unlink(marker)
        except (OSError, RuntimeError):
            return None
        inside = [path for path in paths if contains(self._root, path) and not contains(self._markers, path)]
        return inside if marker in paths and len(inside) < _BURST else None


class PortableCursor:
    """A `Cursor` that hears of everything below its root, whatever it covers."""

    def __init__(self, root: str, stream: _Stream) -> None:
        self.root = root
        self.backlog: UnreadChanges[str] = UnreadChanges()
        self._stream = stream

    def cover(self, directories: set[str]) -> bool:
        return False

    def drain(self) -> set[str] | None:
        with self._stream.lock:
            if self not in self._stream.cursors:
                return None
            self._stream.distribute()
            return self.backlog.take()

    def close(self) -> None:
        stream = self._stream
        with _streams_lock, stream.lock:
            if self in stream.cursors:
                stream.cursors.remove(self)
                if not stream.cursors:
                    _streams.remove(stream)
                    stream.close()


def open_cursor(root: str) -> PortableCursor:
    with _streams_lock:
        stream = next((stream for stream in _streams if stream.serves(root)), None)
        if stream is None:
            stream = _Stream(root)
            _streams.append(stream)
        cursor = PortableCursor(root, stream)
        with stream.lock:
            stream.cursors.add(cursor)
    return cursor
