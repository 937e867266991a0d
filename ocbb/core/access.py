"""Who decides what a call may touch. Each method returns if the step is allowed, and raises if not."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from ocbb.errors import OcbbError
from ocbb.secret_files import is_secret
from ocbb.workspace import Workspace, contains

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change


class Access(Protocol):
    def reach(self, path: str, *, write: bool) -> None:
        """Before anything is done with, or told about, a real path."""

    def read(self, paths: Sequence[str]) -> None:
        """Before showing lines of files that the caller named."""

    def search(self) -> Callable[[str], bool]:
        """Before searching by wildcard. Returns the test for names that must stay out of the results."""

    def edit(self, changes: "Sequence[Change]") -> None:
        """Before writing."""

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        """Before opening an address, or searching the web for a query."""


class Unattended:
    """With nobody to ask, as over MCP: stay inside the workspace, away from secret files and out of `.git`."""

    def __init__(self, workspace: Workspace, more_roots: Sequence[str] = ()) -> None:
        self._workspace = workspace
        self._roots = [workspace.root, *more_roots]

    def reach(self, path: str, *, write: bool) -> None:
        if not any(contains(root, path) for root in self._roots):
            raise OcbbError(f"{self._workspace.label(path)} is outside the workspace, {self._workspace.root}.")

    def read(self, paths: Sequence[str]) -> None:
        for path in paths:
            if is_secret(self._workspace.name(path)):
                raise OcbbError(f"{self._workspace.label(path)} may hold secrets, and there is no one here to ask.")

    def search(self) -> Callable[[str], bool]:
        return is_secret

    def edit(self, changes: "Sequence[Change]") -> None:
        paths = written_paths(changes)
        self.read(paths)
        for path in paths:
            # A hook or a setting written there would run at the user's next git command.
            if ".git" in (part.rstrip(". ") for part in path.lower().split(os.sep)):
                raise OcbbError(f"{self._workspace.label(path)} is git's own data. Change it with git.")

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        pass


class Shell(Unattended):
    """Whoever has a shell may read what they name. Only a write outside the workspace takes a flag."""

    def __init__(self, workspace: Workspace, *, write_outside: bool) -> None:
        super().__init__(workspace)
        self._write_outside = write_outside

    def reach(self, path: str, *, write: bool) -> None:
        if write and not self._write_outside:
            try:
                super().reach(path, write=write)
            except OcbbError as error:
                raise OcbbError(f"{error} Run ocbb there, or pass --allow-outside.") from error

    def read(self, paths: Sequence[str]) -> None:
        pass

    def edit(self, changes: "Sequence[Change]") -> None:
        pass


def written_paths(changes: "Sequence[Change]") -> list[str]:
    """Every path that the changes create, alter, move or delete. A symlink's name counts as well as its target."""
    return list(dict.fromkeys(path for change in changes if change.touched for path in (*change.touched, change.entry)))
