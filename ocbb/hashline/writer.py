"""The one writer: it applies a list of planned changes to disk, all or nothing."""

import errno
import functools
import io
import os
import sys
from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import NamedTuple

from ocbb import dirs, process
from ocbb.errors import OcbbError, explain
from ocbb.hashline import leftovers, locks, metadata, overwrite
from ocbb.hashline.document import Document
from ocbb.hashline.splice import Revision
from ocbb.workspace import STAGED


class Change(NamedTuple):
    """What happens to one file. `path` is the real file, `entry` the name to delete or move."""

    path: str
    entry: str
    revision: Revision | None = None
    create: bool = False
    delete: bool = False
    target: str | None = None
    request: bytes = b""  # a digest of the edits, by which a repeat is known
    unformatted: Document | None = None  # the file as the edit left it, if a formatter then changed it
    mode: int | None = None  # the file's permissions before the change

    @property
    def writes(self) -> Revision | None:
        """The revision to write, or None if the file's content stays as it is."""
        return self.revision if self.revision and not self.delete and (self.create or self.revision.hunks) else None

    @property
    def formatted(self) -> bool:
        return self.unformatted is not None

    @property
    def touched(self) -> list[str]:
        """The paths that the change writes, removes or creates."""
        paths = []
        if self.writes:
            paths.append(self.path)
        if self.delete or self.target:
            paths.append(self.entry)
        if self.target:
            paths.append(self.target)
        return list(dict.fromkeys(paths))

    @property
    def final_path(self) -> str:
        """Where the real file is after the change."""
        return self.target if self.target and self.entry == self.path else self.path


class ChangedError(OcbbError):
    """A file is no longer as it was when the change was planned."""


def check_writable(path: str, label: str) -> None:
    """Raise, with the fix, if this user may not write a file."""
    if not os.stat(path).st_mode & 0o222:
        raise OcbbError(f"{label} is read-only. Make it writable first, if it is meant to change.")
    if not os.access(path, os.W_OK):
        raise OcbbError(f"This user may not write {label}. Run as its owner (in Docker, with --user).")


def occupied(target: str, entry: str) -> bool:
    """Whether a rename would overwrite something. A change of case alone does not."""
    parent, name = os.path.split(target)
    return os.path.lexists(target) and (target.lower() != entry.lower() or name in os.listdir(parent))


def commit(changes: Sequence[Change]) -> None:
    """Write every new content aside, then swap each in. Any failure undoes what was done."""
    paths = [change.entry if change.delete else change.path for change in changes]
    with leftovers.listed({path: _temporary_name(path) for path in paths}):
        _commit(changes)


def _commit(changes: Sequence[Change]) -> None:
    undo: list[Callable[[], object]] = []
    staged: dict[str, str | None] = {}
    deleted = []
    try:
        for change in changes:
            _verify(change)
            if change.create or change.target:
                _make_parents(change.target or change.path, undo)
            if change.writes:
                staged[change.path] = _stage(change.path, change.writes.after.data)
        # Writes in place go first: they alone can still find the disk full.
        for change in sorted(changes, key=lambda change: staged.get(change.path) is not None):
            if change.writes:
                _write(change, change.writes, staged[change.path], undo)
        for change in changes:
            if change.delete or change.target:
                destination = change.target or _temporary_name(change.entry)
                _verify(change._replace(revision=change.revision if change.delete else None))
                dirs.once_closed(os.rename, change.entry, destination)
                undo.append(functools.partial(dirs.once_closed, os.rename, destination, change.entry))
                if change.delete:
                    deleted.append(destination)
    except BaseException as error:
        for leftover in filter(None, staged.values()):
            leftovers.remove(leftover)
        _roll_back(undo, error)
        if isinstance(error, OSError):
            advice = " If another program has it open, close that." if dirs.may_be_open(error) else ""
            raise OcbbError(f"Could not write {change.entry}: {error.strerror}.{advice}") from error
        raise
    for path in deleted:
        leftovers.remove(path)


class PartlyAppliedError(OcbbError):
    """A failed commit could not be undone in full."""


def _roll_back(undo: list[Callable[[], object]], cause: BaseException) -> None:
    failures = []
    for action in reversed(undo):
        try:
            action()
        except (OSError, OcbbError) as error:
            failures.append(explain(error))
    if failures:
        raise PartlyAppliedError(
            f"The edit failed ({cause}) and could not be undone in full. Check these files: {'; '.join(failures)}"
        ) from cause


def _verify(change: Change) -> None:
    """Raise unless the disk is still as it was when the change was planned."""
    parent = os.path.dirname(change.entry)
    same = os.path.realpath(parent) == parent and os.path.lexists(change.entry) != change.create
    if change.target:
        parent = os.path.dirname(change.target)
        same = same and os.path.realpath(parent) == parent and not occupied(change.target, change.entry)
    if same and change.revision and not change.create:
        same = os.path.realpath(change.entry) == change.path and holds(change.path, change.revision.before.data)
    if not same:
        raise ChangedError(f"{change.entry} changed while the edit was being made. Read it again.")


def holds(path: str, data: bytes) -> bool:
    """Return whether a file has exactly these bytes."""
    if not os.path.isfile(path):
        return False
    with io.BufferedReader(dirs.once_closed(io.FileIO, path)) as file:
        return file.read(len(data) + 1) == data


def _write(change: Change, revision: Revision, staged: str | None, undo: list[Callable[[], object]]) -> None:
    """Put a file's new content in place, and add the way back to `undo`."""
    path = change.path
    if change.create:
        _verify(change)
        _swap(path, revision.after.data, staged)
        undo.append(functools.partial(os.unlink, path))
        return
    with locks.inode(path) as number:
        if os.stat(path).st_ino != number or not holds(path, revision.before.data):
            raise ChangedError(f"{path} changed while the edit was being made. Read it again.")
        undo.append(functools.partial(_restore, path, revision))
        _swap(path, revision.after.data, staged)


def _restore(path: str, revision: Revision) -> None:
    """Undo a write, unless someone else has changed the file since."""
    if holds(path, revision.after.data):
        _swap(path, revision.before.data, _stage(path, revision.before.data))
    elif not holds(path, revision.before.data):
        raise OcbbError(f"{path} holds neither the old nor the new content")


def _stage(path: str, data: bytes) -> str | None:
    """Write the new content to a synced sibling with the file's metadata, and return the sibling's path.

    Return None if the file must be written in place.
    """
    info = os.stat(path) if os.path.lexists(path) else None
    if info and info.st_nlink > 1:
        return None
    staged = _temporary_name(path)
    leftovers.remove(staged)
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if info else 0o666)) as file:
            file.write(data)
            file.flush()
            if info:
                metadata.copy(path, staged, info)
            os.fsync(file.fileno())
    except BaseException as error:
        leftovers.remove(staged)
        if info and isinstance(error, OSError) and error.errno in (errno.EPERM, errno.EACCES, errno.EROFS):
            return None  # someone else's file, or a directory that takes no new files
        raise
    return staged


def _swap(path: str, data: bytes, staged: str | None) -> None:
    """Rename the staged file over the real one, or else overwrite the real one in place."""
    if staged:
        try:
            dirs.once_closed(os.replace, staged, path)
            return
        except OSError as error:
            # A mount point cannot be replaced, as in `docker run -v file:file`. On Windows, nor can an open file.
            if error.errno != errno.EBUSY and not (dirs.may_be_open(error) and os.path.lexists(path)):
                raise
            leftovers.remove(staged)
    command = [sys.executable, "-I", "-S", overwrite.__file__, path]
    child = process.spawn(command, stdin=process.PIPE, stderr=process.PIPE, own_session=True)
    try:
        complaint = child.communicate(b"%d\n%b" % (len(data), data))[1]
    finally:
        assert child.stdin
        child.stdin.close()
        child.wait()
    if child.returncode:
        reason = os.fsdecode(complaint).strip()
        raise OSError(errno.EACCES if reason == os.strerror(errno.EACCES) else errno.EIO, reason)


def _make_parents(path: str, undo: list[Callable[[], object]]) -> None:
    for directory in reversed([d for d in dirs.ancestors(os.path.dirname(path)) if not os.path.isdir(d)]):
        os.makedirs(directory, exist_ok=True)
        undo.append(functools.partial(os.rmdir, directory))


def _temporary_name(path: str) -> str:
    """Return the path of a file's temporary sibling.

    It is the same each time for one lock holder, so the next edit clears what a killed one left.
    """
    machine = ""
    if sys.platform != "win32":
        machine = os.uname().nodename
    owner = blake2b(os.fsencode(f"{machine}\0{dirs.cache()}\0{path}"), digest_size=6).hexdigest()
    return os.path.join(os.path.dirname(path), STAGED.replace("*", owner))
