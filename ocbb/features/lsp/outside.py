"""Finds changes to the sources that a server imports from outside its root, such as another package of a monorepo."""

import contextlib
import os
from collections.abc import Mapping

from ocbb.errors import OcbbError
from ocbb.features.lsp.changes import Changes
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.table import Server
from ocbb.process import Cancel
from ocbb.workspace import contains

MAX_DIRECTORIES = 5_000  # below one import path; a larger tree, such as a home directory, is not followed
_PACKAGE_FOLDERS = {"node_modules", "site-packages", "dist-packages"}


class OutsideChanges:
    """The source directories outside a server's root that it asked to have watched, as they were at the last scan."""

    def __init__(self, server: Server, root: str) -> None:
        self._server = server
        self._root = root
        self._seen: set[tuple[str, bool]] = set()
        self._followed: list[Changes] = []

    def follow(self, watched: Mapping[str, bool]) -> None:
        """Take the first scan of each new directory. Its value says whether those below it count too."""
        for directory, is_recursive in watched.items() - self._seen:
            self._seen.add((directory, is_recursive))
            if contains(self._root, directory) or _holds_installed_code(directory):
                continue
            changes = Changes(self._server, directory, is_recursive=is_recursive, max_directories=MAX_DIRECTORIES)
            changes.close()  # a server may name hundreds of directories, which is too many to give each a watcher
            with contextlib.suppress(OcbbError):
                changes.look(Deadline.start(Cancel(), 0))
                self._followed.append(changes)

    def look(self, deadline: Deadline) -> dict[str, int] | None:
        """Return the changed sources and the kind of each change, or None if it takes a new server to see them."""
        events: dict[str, int] = {}
        for changes in list(self._followed):
            try:
                # A scan reports a change only once, so a cancel must not come between two of them.
                found = changes.look(deadline._replace(cancel=Cancel()))
            except OcbbError:  # the tree has outgrown the limit
                return None
            if found is None:
                return None
            events |= found
        return {path: kind for path, kind in events.items() if not contains(self._root, path)}


def _holds_installed_code(directory: str) -> bool:
    """Whether the directory is among installed packages, or is Python's standard library."""
    return not _PACKAGE_FOLDERS.isdisjoint(directory.split(os.sep)) or os.path.isfile(os.path.join(directory, "os.py"))
