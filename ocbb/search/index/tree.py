"""Keeping the index's table true to the disk, by file events where there are any and by stat otherwise."""

import os
import stat
import time
from collections.abc import Iterable
from fnmatch import fnmatchcase

import numpy as np

from ocbb import log, process, watch
from ocbb.errors import OcbbError
from ocbb.search.index import listing
from ocbb.search.index.directories import Directories
from ocbb.search.index.links import LinkTargets
from ocbb.search.index.selection import Selection
from ocbb.search.index.table import LENGTH, STALE, Table
from ocbb.search.literals import Need
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.scope import Scope
from ocbb.search.survey import RULE_FILES, Survey
from ocbb.watch import status
from ocbb.workspace import STAGED

MAX_FILES = 300_000
MAX_BYTES = 8 << 30
# A query waits for this much re-reading. Past it, a full scan answers while the index catches up.
_QUICK_FILES, _QUICK_BYTES = 200, 8 << 20
# Writes through a memory map move a file's timestamp only once until its pages are written back.
_WRITE_BACK, _MAPPED_FILES = 60.0, 32


class IndexedTree:
    """The indexed files of one directory tree. Nothing here is thread-safe: `Index` holds a lock around it."""

    def __init__(self, root: str, cancel: process.Cancel) -> None:
        self._root = root
        self._cancel = cancel
        self.table = Table(root)
        self._listing = listing.TreeListing(Survey(Ripgrep(root, cancel), []), [], [])
        self._rules: dict[str, status.Stamp] = {}
        self._silent_rules: dict[str, status.Stamp] = {}  # those whose changes send no event
        self._links = LinkTargets(self._listing.survey)
        self._directories: Directories | None = None  # only where there are no events
        self._list_due = self._sweep_due = False
        self._cursor: watch.Cursor | None = None
        # Kept open, so that no directory made in its place can be given the same inode.
        self._root_descriptor: int | None = None

    @property
    def watched(self) -> bool:
        """Whether file events tell of changes. If not, every refresh checks every file's stat."""
        return self._cursor is not None

    def close(self) -> None:
        self._close_cursor()
        if self._root_descriptor is not None:
            os.close(self._root_descriptor)
            self._root_descriptor = None

    def _close_cursor(self) -> None:
        if self._cursor:
            self._cursor.close()
            self._cursor = None

    def invalidate(self) -> None:
        """Check every file before the next answer: a change may have sent no event."""
        self._sweep_due = True

    def refresh(self, *, quick: bool) -> bool:
        """Take in every change so far. If `quick`, give up and return false where that means much reading."""
        table = self.table
        if not self._follow_root():
            return True  # nothing can be searched until the directory is back
        if self._cursor:
            self.note(self._drain(self._cursor))
        else:
            self._sweep_due = True
            self._list_due = self._list_due or not self._directories or self._directories.changed(time.time_ns())
        self._list_due = self._list_due or self._links.changed(check_all=self._sweep_due)
        rules = self._rules if self._sweep_due else self._silent_rules
        if self._list_due or not self._rules or listing.any_changed(rules):
            self._list()
        # A write through another link to the file sends no event here.
        rows = np.flatnonzero(table.facts[STALE] == 0) if self._sweep_due else table.linked()
        if len(rows):
            table.compare(rows, table.stat(table.names, rows))
        if self._sweep_due:
            self.mark_unsettled()
            self._listing.survey.forget_contents()
            self._sweep_due = False
        rows = table.stale()
        if not len(rows):
            return True
        if quick and len(rows) > _QUICK_FILES:
            return False
        found = table.stat(table.names, rows)
        if found[LENGTH].sum() + table.facts[LENGTH, table.facts[STALE] == 0].sum() > MAX_BYTES:
            raise OcbbError(f"the tree holds over {MAX_BYTES >> 30} GiB")
        if quick and found[LENGTH].sum() > _QUICK_BYTES:
            return False
        table.read(rows, found, self._cancel.check)
        return True

    def mark_unsettled(self) -> None:
        """Mark the files that may have changed again without their stat showing it."""
        self.table.mark_unsettled(_WRITE_BACK, _MAPPED_FILES)
        if not self._cursor:
            self.table.mark_unsettled(status.CLOCK_STEP)

    def select(self, scope: Scope, need: Need | None) -> Selection | None:
        """Select the files that may match, or return None if the scope reaches past what is indexed."""
        names, survey = self.table.names, self._listing.survey
        roots = scope.roots
        if not survey.layout.directories.issuperset(roots) or not survey.reopened.isdisjoint(roots):
            return None
        for name in scope.named:
            if names.row(name) is None or not any(branch.holds(name) for branch in scope.branches):
                return None
        if warnings := self._listing.warnings:
            prefixes = tuple(branch.prefix for branch in scope.branches)
            warnings = [warning for warning in warnings if warning.startswith(prefixes)]
        return self.table.select(scope, need, survey, warnings)

    def note(self, names: Iterable[str] | None) -> None:
        """Take in the names of things that changed; None if anything may have."""
        if names is None:
            self._list_due = self._sweep_due = True
            return
        known = self._listing.survey.layout
        for name in names:
            parent, _, base = name.rpartition("/")
            if parent not in known.directories or fnmatchcase(base, STAGED):
                continue
            try:
                mode = os.lstat(f"{self._root}/{name}").st_mode
            except OSError:
                mode = 0
            if name in known.ignored:
                self._listing.survey.forget_contents(name)
            row = self.table.names.row(name)
            if row is not None:
                self.table.mark_stale(row)
                self._list_due |= not stat.S_ISREG(mode)
            elif name in known.directories:
                # Another directory, holding files of the same names, may have taken its place.
                rows = self.table.names.rows(name)
                self.table.compare(rows, self.table.stat(self.table.names, rows))
                self._list_due = True
            elif mode:
                self._list_due |= known.ignored.get(name) != stat.S_ISDIR(mode)
            else:
                self._list_due |= any(link.name == name for link in known.links)
            self._list_due |= base in RULE_FILES

    def _follow_root(self) -> bool:
        """Start over if another directory has taken the workspace's place. Return false if there is no directory."""
        try:
            info = os.stat(self._root)
        except FileNotFoundError:
            return False
        if not self._cursor and not watch.has_events():
            return True  # every refresh checks every directory and file anyway
        if self._root_descriptor is None or not os.path.samestat(info, os.fstat(self._root_descriptor)):
            self.close()
            self._root_descriptor = os.open(self._root, os.O_RDONLY)
            self._list_due = self._sweep_due = True
            try:
                self._cursor = watch.open_cursor(self._root)
            except OSError as error:
                self._stop_watching(error)
        return True

    def _drain(self, cursor: watch.Cursor) -> set[str] | None:
        try:
            return cursor.drain()
        except OSError as error:
            self._stop_watching(error)
            return None

    def _list(self) -> None:
        """List the tree's files and directories anew, and watch the directories."""
        self._list_due = True
        for _ in range(4):
            started = time.time_ns()
            rules = listing.stamps(self._listing.rule_files)
            found = listing.list_tree(self._root, self._cancel, MAX_FILES)
            settled = found.rule_files == self._listing.rule_files
            self._listing, self._rules = found, rules
            # A directory may have changed between being listed and being watched, so list it once more.
            if not self._cover(found.survey.layout.directories) and settled:
                self._list_due = False
                break
        self._silent_rules = {path: stamp for path, stamp in rules.items() if not self._sends_events(path)}
        self.table.set_names(found.survey.files)
        self._links = LinkTargets(found.survey)
        self._directories = None if self._cursor else Directories(found.survey, started)

    def _sends_events(self, path: str) -> bool:
        """Return whether a change to a file of ignore rules would reach the watcher."""
        try:
            info = os.lstat(path)
        except OSError:
            return False
        inside = path.startswith(f"{self._root}/") and os.path.basename(path) in RULE_FILES
        return inside and stat.S_ISREG(info.st_mode) and info.st_nlink == 1

    def _cover(self, directories: set[str]) -> bool:
        """Watch the directories, and return whether any is newly watched."""
        try:
            return bool(self._cursor and self._cursor.cover(directories))
        except OSError as error:
            self._stop_watching(error)
            return False

    def _stop_watching(self, error: OSError) -> None:
        log.logger().warning("no file events ({}); the index checks every file's stat instead", error)
        self._close_cursor()
        self._list_due = self._sweep_due = True
