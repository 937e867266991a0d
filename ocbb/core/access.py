"""Who decides what a call may touch. Each method returns if the step is allowed, and raises if not."""

import os
import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal, Protocol

from ocbb.errors import OcbbError
from ocbb.secret_files import is_secret
from ocbb.workspace import Workspace, contains

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change

# Files that grant an agent permissions or name programs for it to start. Clients ask before their own tools write them.
_AGENT_SETTINGS = re.compile(
    r"""(^|/)(
        \.(claude|codex|gemini|opencode|cursor|pi|ocbb)/(?!worktrees/|memory/).*
        | \.mcp\.json | \.claude\.json | opencode\.jsonc?
    )$""",
    re.VERBOSE | re.IGNORECASE,
)


class Access(Protocol):
    """The checks that a tool makes before it touches a file or the web. Each kind of caller has its own."""

    def reach(self, path: str, *, write: bool) -> None:
        """Check a real path before anything is done with it or told about it."""

    def read(self, paths: Sequence[str]) -> None:
        """Check files that the caller named, before their lines are shown."""

    def search(self) -> Callable[[str], bool]:
        """Check a search by wildcard, and return the test for names that must stay out of the results."""

    def search_asks(self) -> bool:
        """Return whether `search` may put a question to the user. If not, it can be called before it is needed."""

    def edit(self, changes: "Sequence[Change]") -> None:
        """Check changes before they are written."""

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        """Check an address before it is opened, or a query before the web is searched for it."""


class Unattended:
    """Access for a caller with nobody to ask, as over MCP: the workspace and its worktrees, less secret files and
    `.git`.
    """

    def __init__(self, workspace: Workspace, more_roots: Sequence[str] = ()) -> None:
        self._workspace = workspace
        self._roots = [workspace.root, *more_roots]

    def reach(self, path: str, *, write: bool) -> None:
        if any(contains(root, path) for root in self._roots):
            return
        from ocbb import worktree_folder

        folder = worktree_folder.beside(self._workspace.root)
        if not folder or not contains(folder, path):
            raise OcbbError(f"{self._workspace.label(path)} is outside the workspace, {self._workspace.root}.")

    def read(self, paths: Sequence[str]) -> None:
        for path in paths:
            if is_secret(self._workspace.name(path)):
                raise OcbbError(f"{self._workspace.label(path)} may hold secrets, and there is no one here to ask.")

    def search(self) -> Callable[[str], bool]:
        return is_secret

    def search_asks(self) -> bool:
        return False

    def edit(self, changes: "Sequence[Change]") -> None:
        paths = written_paths(changes)
        self.read(paths)
        for path in paths:
            # A hook or a setting written there would run at the user's next git command.
            if ".git" in (part.rstrip(". ") for part in path.lower().split(os.sep)):
                raise OcbbError(f"{self._workspace.label(path)} is git's own data. Change it with git.")
            if _AGENT_SETTINGS.search(self._workspace.name(path)):
                raise OcbbError(
                    f"{self._workspace.label(path)} sets what an agent may do, and there is no one here to ask. "
                    "Change it with your own edit tool."
                )

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        pass


class Shell(Unattended):
    """Access for a user at a shell, who may read whatever they name. A write outside the workspace takes a flag."""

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
    """Return every path that the changes create, alter, move or delete, with each symlink's own name."""
    return list(dict.fromkeys(path for change in changes if change.touched for path in (*change.touched, change.entry)))
