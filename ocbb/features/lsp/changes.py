"""Finds what has changed on disk below a server's root since the last scan. Servers rely on their client for this.

File times decide what has changed. File events only say where to look, and without them every scan walks the tree, so a
shell command's change is known to the very next request on any file system. Ignored files count too: generated code is
imported like any other.
"""

import contextlib
import fnmatch
import glob
import os
import re
import stat
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

from ocbb import watch
from ocbb.errors import OcbbError
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.table import Server
from ocbb.watch import status

CREATED, CHANGED, DELETED = 1, 2, 3
MAX_DIRECTORIES = 100_000
# A write through a memory map, or through a new hard link from outside the tree, sends no event. So each scan checks
# the times of all sources, unless there are more than this many. The tree is then still walked every so often.
MAX_ALWAYS_CHECKED = 5_000
WALK_EVERY_SECONDS = 30.0
_SKIPPED = {".git", ".hg", ".jj", "__pycache__"}
# A directory that holds one of these has packages or build output, not sources.
_NON_SOURCE_MARKERS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
# What a Svelte or TypeScript file can import, beside its own kind.
_IMPORTED = {"svelte": (".ts", ".js"), "typescript": (".json",)}

Stamp = tuple[int, int, int, int]


class _Listing(NamedTuple):
    """The entries of one directory that matter to the server."""

    stamp: Stamp
    directories: list[str]
    sources: list[str]
    setup: list[str]


class _Walk(NamedTuple):
    """What a walk of the whole tree found."""

    time: float
    directories: set[str]
    setup: list[str]
    linked: set[str]  # sources that can be written through another name, which sends no event here


class Changes:
    """The source and set-up files below one server's root, as they were at the last scan."""

    def __init__(
        self, server: Server, root: str, *, is_recursive: bool = True, max_directories: int | None = None
    ) -> None:
        self._root = root
        self._is_recursive = is_recursive
        self._max_directories = max_directories or MAX_DIRECTORIES
        self._extensions = server.extensions + _IMPORTED.get(server.name, ())
        self._packages = "node_modules" if "package.json" in server.markers + server.setup else None
        self._is_setup = re.compile("|".join(map(fnmatch.translate, server.markers + server.setup)) or "$^").match
        self._listings: dict[str, _Listing] = {}
        self._setup: dict[str, object] | None = None
        self._libraries: dict[str, object] = {}
        self.sources: dict[str, Stamp | None] = {}  # None for a file that changed too recently to trust its time
        self._last_walk: _Walk | None = None  # set while file events tell of every change since that walk
        self._cursor: watch.Cursor | None = None
        # Kept open, so that no directory made in the root's place can be given the same inode.
        self._root_descriptor = -1
        self._cursor_lock = threading.Lock()  # `close` may come from any thread
        self._may_watch = watch.has_events()

    def close(self) -> None:
        """Stop watching for good. Any later scan walks the tree."""
        with self._cursor_lock:
            self._may_watch = False
            self._close_cursor()

    def _close_cursor(self) -> None:
        if self._cursor:
            self._cursor.close()
        if self._root_descriptor >= 0:
            os.close(self._root_descriptor)
        self._cursor, self._root_descriptor = None, -1

    def follow(self, libraries: Iterable[str]) -> None:
        """Treat any package that is later added to or removed from these directories as a change of set-up."""
        self._libraries = {name: _names(name) for name in libraries} | self._libraries

    def look(self, deadline: Deadline) -> dict[str, int] | None:
        """Return the changed sources and the kind of each change, or None if a changed set-up requires a new server."""
        now = time.time_ns()
        walk, self._last_walk = self._last_walk, None  # so that a walk follows any scan that is cut short
        if self._open_cursor():
            walk = None
        candidates = self._possibly_changed(walk)
        if walk and candidates is not None:
            checked = self.sources if len(self.sources) <= MAX_ALWAYS_CHECKED else candidates
            stamps = self.sources | {path: _stamp(path) for path in checked}
            walk.linked.update(filter(_is_linked, candidates))
            followed = True
        else:
            listings = self._walk(now, deadline)
            followed = self._watch(listings)
            stamps = {path: _stamp(path) for listing in listings.values() for path in listing.sources}
            setup_paths = [path for listing in listings.values() for path in listing.setup]
            linked = set(filter(_is_linked, stamps)) if followed else set()
            walk = _Walk(time.monotonic(), set(listings), setup_paths, linked)
        setup = {path: _content(path) for path in walk.setup}
        libraries_changed = any(_names(directory) != names for directory, names in self._libraries.items())
        if self._setup not in (None, setup) or libraries_changed:
            return None
        present = {path: stamp for path, stamp in stamps.items() if stamp}
        old = present if self._setup is None else self.sources
        events = {path: CHANGED if path in old else CREATED for path in present if old.get(path) != present[path]}
        events |= dict.fromkeys(old.keys() - present.keys(), DELETED)
        self.sources = {path: stamp if _settled(stamp, now) else None for path, stamp in present.items()}
        self._setup = setup
        self._last_walk = walk if followed else None
        return events

    def _open_cursor(self) -> bool:
        """Open a cursor on the first scan, and when another directory has taken the root's place. True if it did."""
        with self._cursor_lock:
            if not self._may_watch:
                return False
            try:
                root = os.stat(self._root)
                if self._cursor and os.path.samestat(root, os.fstat(self._root_descriptor)):
                    return False
                self._close_cursor()
                self._root_descriptor = os.open(self._root, os.O_RDONLY)
                self._cursor = watch.open_cursor(os.path.realpath(self._root))
            except OSError:
                self._close_cursor()
            self._may_watch = self._cursor is not None
            return True

    def _possibly_changed(self, walk: _Walk | None) -> set[str] | None:
        """Return the sources that may have changed since the last scan, or None if it takes a walk to tell."""
        cursor = self._cursor
        try:
            names = cursor.drain() if cursor else None
        except OSError:
            self.close()
            return None
        if names is None or walk is None or time.monotonic() - walk.time > WALK_EVERY_SECONDS:
            return None
        candidates = walk.linked | {path for path, stamp in self.sources.items() if stamp is None}
        for name in names:
            path = os.path.join(self._root, *name.split("/"))
            directory, base = os.path.split(path)
            if directory not in walk.directories:
                continue
            is_directory = path in walk.directories or os.path.isdir(path)
            if is_directory or base in _NON_SOURCE_MARKERS or base == "node_modules" or self._is_setup(base):
                return None
            if base.endswith(self._extensions):
                if path not in self.sources:
                    return None
                candidates.add(path)
            elif _is_linked(path):  # it may be a new name for a source
                return None
        return candidates

    def _watch(self, directories: Iterable[str]) -> bool:
        """Watch the directories, and return whether all of them were watched already while they were listed."""
        names = {directory[len(self._root) :].lstrip(os.sep) for directory in directories}
        cursor = self._cursor
        try:
            return bool(cursor and not cursor.cover(names))
        except OSError:  # the system's limit on watches
            self.close()
            return False

    def _walk(self, now: int, deadline: Deadline) -> dict[str, _Listing]:
        """List every source directory below the root, reusing the listings of those that have not changed."""
        listings: dict[str, _Listing] = {}
        pending = [self._root]
        while pending:
            deadline.cancel.check()
            directory = pending.pop()
            if stamp := _stamp(directory):
                known = self._listings.get(directory)
                listings[directory] = known if known and known.stamp == stamp else self._list(directory, stamp)
                pending += listings[directory].directories
            if len(listings) > (limit := self._max_directories):
                raise OcbbError(f"{self._root} holds over {limit:,} directories. Run ocbb in one project.")
        self._listings = {path: listing for path, listing in listings.items() if _settled(listing.stamp, now)}
        return listings

    def _list(self, directory: str, stamp: Stamp) -> _Listing:
        listing = _Listing(stamp, [], [], [])
        with contextlib.suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                name = entry.name
                if name in _NON_SOURCE_MARKERS and directory != self._root:
                    return _Listing(stamp, [], [], _site_packages(directory) if ".py" in self._extensions else [])
                if name == "node_modules":
                    if self._packages:
                        listing.setup.append(entry.path)
                elif entry.is_dir(follow_symlinks=False):
                    if self._is_recursive and name not in _SKIPPED:
                        listing.directories.append(entry.path)
                elif self._is_setup(name):
                    listing.setup.append(entry.path)
                elif name.endswith(self._extensions):
                    listing.sources.append(entry.path)
        return listing


def _site_packages(environment: str) -> list[str]:
    patterns = ("lib/*/site-packages", "Lib/site-packages")
    return [
        os.path.join(environment, name) for pattern in patterns for name in glob.glob(pattern, root_dir=environment)
    ]


def _stamp(path: str) -> Stamp | None:
    try:
        info = status.stat(path)
    except OSError:
        return None
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino


def _is_linked(path: str) -> bool:
    """Return whether the file is a symbolic link or has several hard links."""
    try:
        info = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(info.st_mode) or info.st_nlink > 1


def _settled(stamp: Stamp, now: int) -> bool:
    """Return whether a further change would get a later time. File clocks tick every few ms, or every 2 s if coarse."""
    return abs(now - stamp[0]) > (20_000_000 if stamp[0] % 10**9 else 2 * 10**9)


def _names(directory: str) -> object:
    """Return the packages in a directory. Python's carry their versions in their names."""
    try:
        return hash(frozenset(name for name in os.listdir(directory) if name[0] != "." and name not in _SKIPPED))
    except OSError:
        return None


def _content(path: str) -> object:
    """Return a value that changes when a set-up file, or a directory of packages, does."""
    if os.path.isdir(path):
        # Each package manager keeps a record of what it installed.
        records = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
        return _names(path), [_stamp(os.path.join(path, name)) for name in records]
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return hash(file.read())
    return None
