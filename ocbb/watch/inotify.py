"""File events on Linux, from one inotify instance that all cursors share.

The kernel queues an event before the change's system call returns, so one read finds every change made so far.
There is no thread: whichever cursor reads the queue hands the events to all the cursors that they concern.
"""

import contextlib
import errno
import os
import threading

from inotify_simple import INotify, flags

from ocbb.watch.cursor import UnreadChanges

_CHANGES = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE | flags.CREATE | flags.DELETE
_MASK = _CHANGES | flags.MOVED_FROM | flags.MOVED_TO | flags.ONLYDIR | flags.DONT_FOLLOW
_EVENTS_LOST = flags.Q_OVERFLOW | flags.UNMOUNT

# Guards the watcher and the state of every cursor. No other lock is taken while it is held.
_lock = threading.Lock()


class _Watcher:
    """The inotify instance, which is open for as long as a cursor is. Callers hold `_lock`."""

    def __init__(self) -> None:
        self.cursors: set[InotifyCursor] = set()
        self._inotify: INotify | None = None

    def attach(self, cursor: "InotifyCursor") -> None:
        if self._inotify is None:
            self._inotify = INotify(nonblocking=True)
        self.cursors.add(cursor)

    def detach(self, cursor: "InotifyCursor") -> None:
        self.cursors.remove(cursor)
        if self._inotify and not self.cursors:
            self._inotify.close()
            self._inotify = None
        for descriptor in cursor.directories:
            self.release(descriptor)

    def watch(self, path: str) -> int | None:
        """Return the watch descriptor of a directory, or None if the directory is gone or closed to this user.

        The kernel gives the same descriptor for the same directory, by whatever path it is reached.
        """
        assert self._inotify
        try:
            return int(self._inotify.add_watch(path, _MASK))
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.EACCES):
                return None
            raise

    def release(self, descriptor: int) -> None:
        """Remove a watch unless a cursor still covers its directory."""
        if self._inotify and not any(descriptor in cursor.directories for cursor in self.cursors):
            with contextlib.suppress(OSError):  # the kernel has dropped the watch of a deleted directory
                self._inotify.rm_watch(descriptor)

    def distribute(self) -> None:
        """Move the kernel's queue into the cursors' backlogs."""
        assert self._inotify
        try:
            events = self._inotify.read(timeout=0)
        except OSError:
            self._mark_lost()
            raise
        for event in events:
            if event.mask & _EVENTS_LOST:
                self._mark_lost()
            elif event.name:
                for cursor in self.cursors:
                    if event.wd in cursor.directories:
                        cursor.backlog.add((event.wd, event.name))

    def _mark_lost(self) -> None:
        for cursor in self.cursors:
            cursor.backlog.mark_lost()


_watcher = _Watcher()


class InotifyCursor:
    """A `Cursor` that hears only of the entries of the directories that it covers."""

    def __init__(self, root: str) -> None:
        self._root = root
        self.directories: dict[int, str] = {}  # by watch descriptor
        # An event is given its path only when it is drained, since its directory may be renamed until then.
        self.backlog: UnreadChanges[tuple[int, str]] = UnreadChanges()

    def cover(self, directories: set[str]) -> bool:
        covered: set[int] = set()
        any_new = False
        for directory in directories:
            with _lock:  # taken for each directory, so that a large tree holds up no other reader
                if self not in _watcher.cursors:
                    return False
                descriptor = _watcher.watch(os.path.join(self._root, directory))
                # A bind mount can give one directory two names. It keeps the first.
                if descriptor is not None and descriptor not in covered:
                    covered.add(descriptor)
                    any_new = any_new or self.directories.get(descriptor) != directory
                    self.directories[descriptor] = directory
        with _lock:
            for descriptor in self.directories.keys() - covered:
                del self.directories[descriptor]
                _watcher.release(descriptor)
        return any_new

    def drain(self) -> set[str] | None:
        with _lock:
            if self not in _watcher.cursors:
                return None
            _watcher.distribute()
            events = self.backlog.take()
            if events is None:
                return None
            return {
                os.path.join(self.directories[descriptor], name)
                for descriptor, name in events
                if descriptor in self.directories
            }

    def close(self) -> None:
        with _lock:
            if self in _watcher.cursors:
                _watcher.detach(self)
                self.directories = {}


def open_cursor(root: str) -> InotifyCursor:
    cursor = InotifyCursor(root)
    with _lock:
        _watcher.attach(cursor)
    return cursor
