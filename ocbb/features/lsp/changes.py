"""What changed on disk below a server's root since the last look. Servers rely on their client for this.

It compares file times rather than waiting for events, so that a shell command's change is known to the very
next request, on any file system. Ignored files count too: generated code is imported like any other.
"""

import contextlib
import fnmatch
import glob
import os
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.table import Server

CREATED, CHANGED, DELETED = 1, 2, 3
MAX_DIRECTORIES = 100_000
_SKIPPED = {".git", ".hg", ".jj", "__pycache__"}
# A directory that holds one of these has packages or build output, not sources.
_SIGNS = {"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
# What a Svelte or TypeScript file can import, beside its own kind.
_IMPORTED = {"svelte": (".ts", ".js"), "typescript": (".json",)}

Stamp = tuple[int, int, int, int]


class _Listing(NamedTuple):
    stamp: Stamp
    directories: list[str]
    sources: list[str]
    setup: list[str]


class Changes:
    def __init__(self, server: Server, root: str) -> None:
        self._root = root
        self._extensions = server.extensions + _IMPORTED.get(server.name, ())
        self._packages = "node_modules" if "package.json" in server.markers + server.setup else None
        self._is_setup = re.compile("|".join(map(fnmatch.translate, server.markers + server.setup)) or "$^").match
        self._listings: dict[str, _Listing] = {}
        self._setup: dict[str, object] | None = None
        self._libraries: dict[str, object] = {}
        self.sources: dict[str, Stamp | None] = {}

    def follow(self, libraries: Iterable[str]) -> None:
        """From now on, a package that is added to or removed from these directories changes the set-up."""
        self._libraries = {it: _names(it) for it in libraries} | self._libraries

    def look(self, patience: Patience) -> dict[str, int] | None:
        """The sources that changed, and how; None if the project's set-up did, which takes a new server."""
        now = time.time_ns()
        listings = self._walk(now, patience)
        setup = {path: _content(path) for listing in listings.values() for path in listing.setup}
        if self._setup not in (None, setup) or any(_names(it) != names for it, names in self._libraries.items()):
            return None
        stamps = {path: stamp for it in listings.values() for path in it.sources if (stamp := _stamp(path))}
        old = stamps if self._setup is None else self.sources
        events = {path: CHANGED if path in old else CREATED for path in stamps if old.get(path) != stamps[path]}
        events |= dict.fromkeys(old.keys() - stamps.keys(), DELETED)
        self.sources = {path: stamp if _settled(stamp, now) else None for path, stamp in stamps.items()}
        self._setup = setup
        return events

    def _walk(self, now: int, patience: Patience) -> dict[str, _Listing]:
        listings: dict[str, _Listing] = {}
        pending = [self._root]
        while pending:
            patience.cancel.check()
            directory = pending.pop()
            if stamp := _stamp(directory):
                known = self._listings.get(directory)
                listings[directory] = known if known and known.stamp == stamp else self._list(directory, stamp)
                pending += listings[directory].directories
            if len(listings) > MAX_DIRECTORIES:
                raise OcbbError(f"{self._root} holds over {MAX_DIRECTORIES:,} directories. Run ocbb in one project.")
        self._listings = {path: it for path, it in listings.items() if _settled(it.stamp, now)}
        return listings

    def _list(self, directory: str, stamp: Stamp) -> _Listing:
        listing = _Listing(stamp, [], [], [])
        with contextlib.suppress(OSError), os.scandir(directory) as entries:
            for entry in entries:
                name = entry.name
                if name in _SIGNS and directory != self._root:
                    return _Listing(stamp, [], [], _site_packages(directory) if ".py" in self._extensions else [])
                if name == "node_modules":
                    listing.setup.extend([entry.path] if self._packages else [])
                elif entry.is_dir(follow_symlinks=False):
                    listing.directories.extend([] if name in _SKIPPED else [entry.path])
                elif self._is_setup(name):
                    listing.setup.append(entry.path)
                elif name.endswith(self._extensions):
                    listing.sources.append(entry.path)
        return listing


def _site_packages(environment: str) -> list[str]:
    patterns = ("lib/*/site-packages", "Lib/site-packages")
    return [os.path.join(environment, it) for pattern in patterns for it in glob.glob(pattern, root_dir=environment)]


def _stamp(path: str) -> Stamp | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino


def _settled(stamp: Stamp, now: int) -> bool:
    """Whether a further change would get a later time. File clocks tick every few ms, or every 2 s if coarse."""
    return abs(now - stamp[0]) > (20_000_000 if stamp[0] % 10**9 else 2 * 10**9)


def _names(directory: str) -> object:
    """The packages in a directory. Python's carry their versions in their names."""
    try:
        return hash(frozenset(it for it in os.listdir(directory) if it[0] != "." and it not in _SKIPPED))
    except OSError:
        return None


def _content(path: str) -> object:
    if os.path.isdir(path):
        # Each package manager keeps a record of what it installed.
        records = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml")
        return _names(path), [_stamp(os.path.join(path, it)) for it in records]
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            return hash(file.read())
    return None
