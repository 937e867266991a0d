"""Follows the worktrees that ocbb made, each from the first call of a request that names it.

Other sessions may be at work in the rest, and their changes are not this request's.
"""

import functools
import os
import threading

from ocbb import git
from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.features.worktrees.repository import made_by_ocbb
from ocbb.policy.gates.snapshot import Contents
from ocbb.policy.gates.work import Work
from ocbb.workspace import contains

MAIN = ""  # stands for the tree that holds the workspace


class Trees:
    """A part of the project that has the `Work` of each tree. A worktree is known by its path."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._works: dict[str, Work] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        for work in list(self._works.values()):
            work.contents.close()

    def work(self, tree: str) -> Work:
        with self._lock:
            if tree not in self._works:
                self._works[tree] = Work(self._project, Contents(self._project, tree))
            return self._works[tree]

    def exists(self, tree: str) -> bool:
        """Whether a tree is still there. One that was removed is no longer watched."""
        if tree == MAIN or os.path.exists(os.path.join(tree, ".git")):
            return True
        with self._lock:
            work = self._works.pop(tree, None)
        if work:
            work.contents.close()
        return False

    def named_by(self, call: ToolCall) -> list[str]:
        """Return the worktrees that a call may work in."""
        if not self._common_directory:
            return []
        workspace = self._project.workspace
        others = [path for path in made_by_ocbb(self._common_directory) if not contains(path, workspace.root)]
        if not others:
            return []
        # The end of a path is the same however the rest of it is spelled.
        text = " ".join([call.directory, call.command or "", *call.paths, str(call.arguments)])
        return [path for path in others if "/".join(path.split(os.sep)[-2:]) in text]

    @functools.cached_property
    def _common_directory(self) -> str:
        root = self._project.workspace.root
        done = git.run(root, ["rev-parse", "--git-common-dir"])
        return "" if done.code else os.path.join(root, os.fsdecode(done.out).removesuffix("\n"))
