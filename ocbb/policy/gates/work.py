"""Finds the changes that one request has made to the files so far, and the errors that they brought in."""

import contextlib
import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from ocbb import dirs
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.languages import RUNNER_SUFFIXES
from ocbb.policy.gates import file_kinds, usage
from ocbb.policy.gates.repository import ComparedTree
from ocbb.policy.gates.snapshot import BlobChange, Contents, Snapshot, fingerprint
from ocbb.process import Cancel
from ocbb.workspace import full_path

if TYPE_CHECKING:
    from ocbb.features.lsp.problems import Problem

DIAGNOSTICS_SECONDS = 120  # the time limit for all language servers together
_MOST_DIAGNOSED = 200
_LARGEST_COPY = 2 << 20


class Baseline(msgspec.Struct, frozen=True):
    """The state of the files before a request changed any."""

    snapshot: Snapshot
    head: str  # the commit that was checked out; the snapshot's own commit may be an earlier one
    moment: int  # seconds since the epoch


class Baselines(msgspec.Struct, frozen=True):
    """The baseline of each tree that a request has worked in."""

    trees: dict[str, Baseline] = {}


class Progress(NamedTuple):
    """The current state of the files, and how it differs from the baseline."""

    baseline: Baseline
    snapshot: Snapshot
    changes: Mapping[str, BlobChange]

    @property
    def contents(self) -> str:
        """A fingerprint of the changes."""
        return fingerprint(self.changes)

    @property
    def code(self) -> dict[str, BlobChange]:
        """The changes to all but prose."""
        return {name: change for name, change in self.changes.items() if not file_kinds.is_prose(name)}

    @property
    def code_contents(self) -> str:
        return fingerprint(self.code)

    @property
    def is_original(self) -> bool:
        """Whether the tests from before the request would run as they did then. New files of tests do not matter."""
        return all(not change.before and file_kinds.holds_tests(name) for name, change in self.code.items())

    def is_original_when_stashed(self, *, untracked: bool) -> bool:
        """Whether `git stash`, which can take the `untracked` files too, would bring back the original contents."""
        earlier = self.baseline.snapshot
        if earlier.commits != self.snapshot.commits or any(
            name.startswith(prefix) for name in self.code for prefix in earlier.commits if prefix
        ):
            return False
        # The user's own uncommitted work would go into the stash as well.
        if any((untracked or old) and not file_kinds.is_prose(name) for name, (old, _) in earlier.files.items()):
            return False
        left = {name: change for name, change in self.changes.items() if not self.snapshot.files.get(name, ("",))[0]}
        return untracked or self._replace(changes=left).is_original

    def left_by_checks(self, before: "Progress") -> dict[str, str]:
        """Return the uncommitted files written since `before`, except source files that were there already."""
        earlier = before.snapshot.files
        return {
            name: blob
            for name, (committed, blob) in self.snapshot.files.items()
            if not committed
            and earlier.get(name) != ("", blob)
            and not (name in earlier and name.endswith(RUNNER_SUFFIXES))
        }

    def without(self, by_products: Mapping[str, str]) -> "Progress":
        """Leave out the files that are still as a check left them."""
        changes = {name: change for name, change in self.changes.items() if by_products.get(name) != change.after}
        return self._replace(changes=changes)


class Work:
    """Takes baselines of one tree's files, and compares the files with them."""

    def __init__(self, project: Project, contents: Contents) -> None:
        self._project = project
        self.contents = contents
        self._clean: tuple[Progress, bool] | None = None

    def baseline(self) -> Baseline:
        """Take a baseline. Uncommitted files are copied, since git cannot give language servers their old text."""
        snapshot = self.contents.snapshot()
        if self._project.config.hook_on("diagnostics"):
            blobs = {full_path(snapshot.root, name): blob for name, (_, blob) in snapshot.files.items() if blob}
            for path in self._served(blobs):
                with contextlib.suppress(OSError):
                    _copy(path, blobs[path])
        return Baseline(snapshot, ComparedTree(snapshot.root).commit, int(time.time()))

    def since(self, baseline: Baseline) -> Progress:
        snapshot = self.contents.snapshot()
        return Progress(baseline, snapshot, self.contents.changes(baseline.snapshot, snapshot))

    def texts(self, progress: Progress, name: str) -> tuple[str, str]:
        """Return a changed file's earlier and present text. One that is missing, or cannot be had, is empty."""
        before = now = b""
        if blob := progress.changes[name].before:
            with contextlib.suppress(OcbbError):
                before = self._text(name, blob)
        path = full_path(progress.snapshot.root, name)
        if os.path.isfile(path):
            with contextlib.suppress(OSError), open(path, "rb") as file:
                now = file.read(_LARGEST_COPY)
        return before.decode(errors="replace"), now.decode(errors="replace")

    def errors(self, progress: Progress, cancel: Cancel, *, trusted: bool) -> "list[Problem] | None":
        """Return the errors that the changes brought in, or None if time ran out before any was found.

        The language servers run code of the project's only if the caller is `trusted`.
        """
        deadline = time.monotonic() + DIAGNOSTICS_SECONDS
        # Only a clean result is kept: an error can go with no change here, as when a package is installed.
        problems = [] if (progress, trusted) == self._clean else self._diagnose(progress, cancel, trusted)
        if not problems and time.monotonic() >= deadline:
            return None
        self._clean = None if problems else (progress, trusted)
        return problems

    def _diagnose(self, progress: Progress, cancel: Cancel, trusted: bool) -> "list[Problem]":
        from ocbb.features.lsp import regressions

        root, baseline = progress.snapshot.root, progress.baseline
        names = {full_path(root, name): name for name in progress.changes}
        served = self._served(names)
        # The errors in other people's commits are old ones.
        theirs = ComparedTree(root).brought_in(baseline.head, baseline.moment) if served else {}
        blobs = {path: theirs.get(names[path], progress.changes[names[path]].before) for path in served}
        earlier: dict[str, bytes | None] = {}
        changed = [path for path in served if blobs[path] != progress.changes[names[path]].after]
        for path in changed[:_MOST_DIAGNOSED]:
            cancel.check()
            # Without its old text, a file's old errors would pass for new ones.
            with contextlib.suppress(OcbbError):
                earlier[path] = self._text(names[path], blobs[path]) if blobs[path] else None
        if not earlier:
            return []
        earlier |= self._importers(progress, {names[path]: data for path, data in earlier.items() if data})
        return regressions.in_project(self._project, earlier, cancel, seconds=DIAGNOSTICS_SECONDS, trusted=trusted)

    def _importers(self, progress: Progress, earlier: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return the unchanged files that the changes may have broken, with their contents."""
        root = progress.snapshot.root
        texts = {
            name: (
                data.decode(errors="replace"),
                self.texts(progress, name)[1] if progress.changes[name].after else None,
            )
            for name, data in earlier.items()
        }
        found = {}
        for name in usage.importers(root, texts):
            path = full_path(root, name)
            if name not in progress.changes and not os.path.islink(path):
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    found[path] = file.read()
        return found

    def _served(self, paths: Mapping[str, str]) -> list[str]:
        """Return those of the files that an installed language server would read."""
        from ocbb.features.lsp.servers import ServerPool

        shares = self._project.part(ServerPool).assign(paths, trusted=True)  # this starts nothing
        return sorted({path for share in shares if share.launch for path in share.paths if not os.path.islink(path)})

    def _text(self, name: str, blob: str) -> bytes:
        try:
            with open(os.path.join(dirs.private("gates/copies"), blob), "rb") as file:
                return file.read()
        except OSError:
            return self.contents.committed(name, blob)


def _copy(path: str, blob: str) -> None:
    copy = os.path.join(dirs.private("gates/copies"), blob)
    if os.path.exists(copy):
        os.utime(copy)
    elif os.path.getsize(path) <= _LARGEST_COPY:
        with open(path, "rb") as file:
            dirs.write_private(copy, file.read())
