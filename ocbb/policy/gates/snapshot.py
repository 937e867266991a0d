"""Takes snapshots of a project's files, and finds the files that differ between two of them.

A snapshot is a commit for each repository plus the files that differ from it, so it is small on any tree. File
events say where to look for the next one; without them, git looks everywhere.
"""

import contextlib
import hashlib
import os
import stat
import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from ocbb import invocation, watch
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.policy.gates import repository
from ocbb.policy.gates.repository import ComparedTree
from ocbb.search.index import listing
from ocbb.watch import status
from ocbb.workspace import contains

MAX_UNTRACKED = 20_000
MAX_UNTRACKED_BYTES = 1 << 30  # of those that are hashed
# A file above these sizes is identified by its size and time, and not by a hash.
_HASHED_IF_COMMITTED = 64 << 20
_HASHED = 1 << 20
_MOST_EVENTS = 200  # past this many events, one look at everything is quicker


class Snapshot(msgspec.Struct, frozen=True):
    """The state of a project's files.

    Names are relative to `root`. A blob is git's id for some contents, and "" stands for no file.
    """

    root: str
    commits: dict[str, str]  # by the repository's prefix: "" or "vendor/lib/"
    files: dict[str, tuple[str, str]]  # the committed blob and the present one, where they differ


class TooLargeError(OcbbError):
    def __init__(self, amount: str) -> None:
        super().__init__(f"over {amount} are neither in git nor ignored. Commit or ignore them.")


class BlobChange(NamedTuple):
    """The blobs of one file at two moments."""

    before: str
    after: str


def fingerprint(changes: Mapping[str, BlobChange]) -> str:
    return hashlib.sha256(repr(sorted(changes.items())).encode()).hexdigest()[:32]


class Contents:
    """Keeps track of a project's files, so that a snapshot costs little. There is one for each work tree."""

    def __init__(self, project: Project, directory: str = "") -> None:
        self._directory = directory or project.workspace.root
        self._root = ""
        self._lock = threading.Lock()
        self._repositories: dict[str, ComparedTree] = {}
        self._holders: dict[str, set[str]] = {}  # by repository: the directories that hold tracked files
        self._files: dict[str, tuple[str, str]] = {}
        self._blobs: dict[str, tuple[tuple[int, ...], str]] = {}  # by path: a file's stamp and its blob then
        self._cursor: watch.Cursor | None = None
        self._watched: set[str] = set()
        self._rules: dict[str, status.Stamp] = {}
        self._current = False  # whether the last snapshot succeeded, so that events can bring it up to date

    def close(self) -> None:
        with self._lock:
            self._stop_watching()

    def catch_up(self) -> None:
        """Take in file events while the model thinks, so that the thousands from a build delay no decision."""

        def run() -> None:
            with contextlib.suppress(OcbbError, OSError):  # whoever needs the answer meets the error again
                self.snapshot()

        if self._cursor and self._current:
            invocation.Thread(target=run, daemon=True).start()

    def snapshot(self) -> Snapshot:
        with self._lock:
            if not self._root:
                self._start()
            current, self._current = self._current, False
            try:
                names = self._cursor.drain() if self._cursor else None
                if not current or names is None or not self._update(names):
                    self._scan()
            except TooLargeError:
                raise
            except (OcbbError, OSError):  # most often a file that vanished while it was being read
                self._scan()
            self._current = True
            commits = {prefix: owner.commit for prefix, owner in self._repositories.items()}
            return Snapshot(self._root, commits, dict(self._files))

    def changes(self, before: Snapshot, after: Snapshot) -> dict[str, BlobChange]:
        committed: dict[str, BlobChange] = {}
        for prefix, commit in after.commits.items():
            if before.commits.get(prefix, commit) != commit:
                moved = ComparedTree(os.path.join(after.root, prefix), commit).since(before.commits[prefix])
                committed.update((prefix + name, BlobChange(old, new)) for name, old, new in moved)
        found = {}
        for name in {*committed, *before.files, *after.files}:
            # A file that no new commit touched has the same committed blob in both snapshots.
            same = (before.files.get(name) or after.files.get(name) or ("",))[0]
            old, new = committed.get(name, (same, same))
            change = BlobChange(before.files.get(name, ("", old))[1], after.files.get(name, ("", new))[1])
            if change.before != change.after:
                found[name] = change
        # A repository that came or went counts as one change.
        for prefix in before.commits.keys() ^ after.commits.keys():
            found[prefix] = BlobChange(before.commits.get(prefix, ""), after.commits.get(prefix, ""))
        return found

    def committed(self, name: str, blob: str) -> bytes:
        """Return the bytes of a blob from the repository that holds the named file."""
        with self._lock:
            prefix = self._owner(name)
            owner = self._repositories[prefix]
        return owner.blob(blob, name[len(prefix) :])

    def _start(self) -> None:
        root, home = repository.enclosing(self._directory), os.path.realpath(invocation.home())
        root = self._directory if contains(root, home) else root
        if contains(root, home):
            raise OcbbError("the project is, or holds, the home directory.")
        with contextlib.suppress(OSError):
            self._cursor = watch.open_cursor(root)
        self._root = root

    def _scan(self) -> None:
        """Look at all files, in the project's repository and in those nested in it."""
        self._repositories, self._holders, self._files, self._watched = {}, {}, {}, set()
        rules = listing.stamps(listing.rules_above(self._root))
        pending, untracked = [""], 0
        while pending:
            level, pending = pending, []
            for prefix in level:
                owner = self._repositories[prefix] = ComparedTree(os.path.join(self._root, prefix))
                self._holders[prefix], submodules = owner.tracked()
                pending += (f"{prefix}{name}/" for name in submodules)
            self._watch({prefix: [""] for prefix in level})
            for prefix in level:
                found = self._repositories[prefix].survey()
                untracked += found.untracked
                if untracked > MAX_UNTRACKED:
                    raise TooLargeError(f"{MAX_UNTRACKED:,} files")
                self._record(prefix, found.suspects)
                pending += (f"{prefix}{name}/" for name in found.nested)
        self._rules = rules

    def _update(self, names: set[str]) -> bool:
        """Look again at these files and directories only. Return False if that would not be enough."""
        if len(names) > _MOST_EVENTS or listing.stamps(self._rules) != self._rules:
            return False
        groups: dict[str, list[str]] = {}
        for name in names:
            base = os.path.basename(name)
            if base in (".gitignore", ".gitattributes", ".git") and os.path.dirname(name) in self._watched:
                return False
            if any(prefix.startswith(f"{name}/") for prefix in self._repositories):
                return False
            prefix = self._owner(name)
            if ".git" not in name.split("/"):
                groups.setdefault(prefix, []).append(name[len(prefix) :])
        # One directory may have taken another's place.
        below = tuple(f"{name}/" for name in names)
        self._files = {name: blobs for name, blobs in self._files.items() if not f"{name}/".startswith(below)}
        for prefix, group in groups.items():
            owner = self._repositories[prefix]
            directories = [name for name in group if stat.S_ISDIR(_mode(os.path.join(owner.root, name)))]
            self._watch({prefix: directories})
            suspects = owner.committed([name for name in group if name not in directories])
            if rest := [name for name in group if name not in suspects]:
                found = owner.survey(rest)
                if found.nested or found.untracked > MAX_UNTRACKED:
                    return False
                suspects |= found.suspects
            self._record(prefix, suspects)
        return True

    def _watch(self, starts: Mapping[str, list[str]]) -> None:
        """Watch the directories below `starts`. Call this before looking at the files, so that no change is missed."""
        if not self._cursor:
            return
        directories, untracked = set(), 0
        for prefix, names in starts.items():
            for name in self._repositories[prefix].directories(names, self._holders[prefix]):
                directories.add((prefix + name).rstrip("/"))
                if name and name not in self._holders[prefix]:
                    untracked += 1
                if untracked > MAX_UNTRACKED:
                    raise TooLargeError(f"{MAX_UNTRACKED:,} directories")
        self._watched |= directories
        try:
            if directories:
                self._cursor.cover(self._watched)
        except OSError:  # the system's limit on watches
            self._stop_watching()

    def _stop_watching(self) -> None:
        if self._cursor:
            self._cursor.close()
        self._cursor = None

    def _record(self, prefix: str, suspects: Mapping[str, str]) -> None:
        """Note those of the suspects that really differ from their committed blobs."""
        for name, blob in self._identify(self._repositories[prefix], suspects).items():
            if blob != suspects[name]:
                self._files[prefix + name] = suspects[name], blob

    def _identify(self, owner: ComparedTree, suspects: Mapping[str, str]) -> dict[str, str]:
        """Return the present blob of each suspect."""
        blobs, unread, now = {}, {}, time.time_ns()
        for name, committed in suspects.items():
            path = os.path.join(owner.root, name)
            try:
                info = os.lstat(path)
                changed = status.lstat(path).st_ctime_ns
            except OSError:
                blobs[name] = ""
                continue
            stamp = info.st_ino, info.st_size, info.st_mtime_ns, changed
            known = self._blobs.get(path)
            if stat.S_ISLNK(info.st_mode):
                target = os.fsencode(os.readlink(path))
                algorithm = "sha1" if len(owner.commit) == 40 else "sha256"
                blobs[name] = hashlib.new(algorithm, b"blob %d\0%b" % (len(target), target)).hexdigest()
            elif not stat.S_ISREG(info.st_mode):
                blobs[name] = ""
            elif info.st_size > (_HASHED_IF_COMMITTED if committed else _HASHED) or not os.access(path, os.R_OK):
                blobs[name] = f"{info.st_size}@{info.st_mtime_ns}"
            elif known and known[0] == stamp:
                blobs[name] = known[1]
            else:
                unread[name] = stamp
        if sum(stamp[1] for name, stamp in unread.items() if not suspects[name]) > MAX_UNTRACKED_BYTES:
            raise TooLargeError(f"{MAX_UNTRACKED_BYTES >> 20:,} MiB of small files")
        for (name, stamp), blob in zip(unread.items(), owner.identify(list(unread)), strict=True):
            blobs[name] = blob
            # A second write within one tick of the clock would leave the same stamp.
            if max(stamp[2:]) < now - int(status.CLOCK_STEP * 10**9):
                self._blobs[os.path.join(owner.root, name)] = stamp, blob
        return blobs

    def _owner(self, name: str) -> str:
        """Return the prefix of the innermost repository that holds the file."""
        return max((prefix for prefix in self._repositories if name.startswith(prefix)), key=len)


def _mode(path: str) -> int:
    try:
        return os.lstat(path).st_mode
    except OSError:
        return 0
