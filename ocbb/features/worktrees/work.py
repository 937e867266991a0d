"""Finds the work that would be lost if a worktree were removed."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import plural
from ocbb.features.worktrees.repository import PREFIX, Repository, Worktree
from ocbb.workspace import printable

_SHOWN = 30
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisection",
}


class UnsavedWork(NamedTuple):
    uncommitted: list[str]
    ignored: list[str]
    unmerged: list[str]
    operation: str

    def describe(self) -> list[str]:
        lines = [f"A {self.operation} is in progress."] if self.operation else []
        return lines + listed(self.uncommitted, "uncommitted change") + listed(self.unmerged, "unmerged commit")

    def advice(self) -> str:
        steps = {
            f"finish or abort the {self.operation}": self.operation,
            "commit or delete the changes": self.uncommitted,
            "merge the commits": self.unmerged,
        }
        return f"First {', and '.join(step for step, needed in steps.items() if needed)}."


def listed(items: Sequence[str], noun: str) -> list[str]:
    more = [f"  ... and {len(items) - _SHOWN} more"] if items[_SHOWN:] else []
    return [f"{plural(len(items), noun)}:", *(f"  {item[:300]}" for item in items[:_SHOWN]), *more] if items else []


def survey(repository: Repository, worktree: Worktree, others: Sequence[Worktree]) -> UnsavedWork:
    uncommitted, ignored = _files(repository, worktree.path) if worktree.exists else ([], [])
    marks = os.listdir(worktree.record) if worktree.record else []
    operation = next((name for mark, name in _OPERATIONS.items() if mark in marks), "")
    unmerged = _unmerged(repository, worktree, others) if worktree.record else []  # the main one is merged into
    return UnsavedWork(uncommitted, ignored, unmerged, operation)


def _files(repository: Repository, path: str) -> tuple[list[str], list[str]]:
    """Return the uncommitted and the ignored files.

    The options override user settings that hide files from `git status`.
    """
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=normal", "--ignore-submodules=none")
    rows = repository.git("status", *options, "--ignored=matching", inside=path).split("\0")[:-1]
    uncommitted = [f"{row[:2]} {printable(row[3:])}" for row in rows if not row.startswith("!!")]
    # Git does not look at a file that is marked assume-unchanged (lower case) or skip-worktree (S).
    for row in repository.git("ls-files", "-v", "-z", inside=path).split("\0")[:-1]:
        if (row[0] == "S" or row[0].islower()) and os.path.lexists(os.path.join(path, row[2:])):
            uncommitted.append(f" ? {printable(row[2:])} (hidden from git by update-index)")
    return uncommitted, [printable(row[3:]) for row in rows if row.startswith("!!")]


def _unmerged(repository: Repository, worktree: Worktree, others: Sequence[Worktree]) -> list[str]:
    """Return the commits that are reachable only from this worktree, ocbb's branches, or pushed copies of them."""
    own = repository.commit(f"refs/heads/{PREFIX}{worktree.name}") if worktree.name else None
    if not (tips := list(filter(None, [worktree.head, own]))):
        return []
    mine = [f"{PREFIX}*", *([worktree.branch] if worktree.branch and not worktree.name else [])]
    elsewhere = [
        *(f"--exclude={pattern}" for pattern in mine),
        "--branches",
        *(f"--exclude=*/{pattern}" for pattern in mine),
        "--remotes",
    ]
    elsewhere += [other.head for other in others if other.head and not other.record]
    rows = repository.git("rev-list", "--format=%h %s", "--no-commit-header", *tips, "--not", *elsewhere, "--")
    return list(map(printable, rows.split("\n"))) if rows else []
