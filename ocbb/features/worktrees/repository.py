"""The repository's worktrees, and which of them ocbb made."""

import glob
import os
from typing import Literal, NamedTuple

import msgspec

from ocbb import git
from ocbb.core import trust
from ocbb.core.context import Context
from ocbb.errors import OcbbError

PREFIX = "ocbb/"
# Kept in git's own record of a worktree, where no checkout can put one, and which goes when the worktree does.
RECEIPT = "ocbb.json"
_SECONDS = 600


class WorktreeReceipt(msgspec.Struct, frozen=True):
    """The file that marks a worktree as made by ocbb."""

    version: Literal[1]
    name: str


class Worktree(NamedTuple):
    path: str
    head: str
    branch: str  # empty if detached
    locked: bool
    record: str  # git's directory for it; empty for the main one
    name: str  # empty unless ocbb made it

    @property
    def exists(self) -> bool:
        return os.path.lexists(os.path.join(self.path, ".git"))


class Repository:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._trusted = trust.for_call(context)
        self.root = context.workspace.root
        self._common = os.path.join(self.root, self.git("rev-parse", "--git-common-dir"))

    def git(self, *arguments: str, inside: str = "") -> str:
        return git.output(
            inside or self.root, arguments, seconds=_SECONDS, cancel=self._context.cancel, trusted=self._trusted
        )

    def change(self, *arguments: str) -> None:
        """Run a git command that writes. It is never cancelled, which could leave half a checkout."""
        git.output(self.root, arguments, seconds=_SECONDS, trusted=self._trusted)

    def ask(self, *arguments: str) -> str | None:
        """Run a git command and return its output, or None if it fails."""
        done = git.run(self.root, arguments, seconds=_SECONDS, cancel=self._context.cancel, trusted=self._trusted)
        return None if done.code else os.fsdecode(done.out).strip()

    def commit(self, revision: str) -> str | None:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def worktrees(self) -> list[Worktree]:
        """Return all worktrees, the main one first."""
        records = self.records()
        found = []
        for block in self.git("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
            fields = {key: value for key, _, value in (line.partition(" ") for line in block.split("\0"))}
            path, branch = os.path.realpath(fields["worktree"]), fields.get("branch", "").removeprefix("refs/heads/")
            record, head = records.get(path, ""), fields.get("HEAD", "")
            found.append(
                Worktree(path, head if head.strip("0") else "", branch, "locked" in fields, record, _name(record))
            )
        return found

    def find(self, name: str) -> tuple[Worktree, list[Worktree]]:
        """Return the worktree with this name, path or branch, and the others."""
        every, path = self.worktrees(), self._context.workspace.resolve(name)
        for test in (
            lambda worktree: worktree.name == name,
            lambda worktree: worktree.path == path,
            lambda worktree: worktree.branch == name,
        ):
            if name and (found := next(filter(test, every), None)):
                return found, [worktree for worktree in every if worktree is not found]
        raise OcbbError(f"There is no worktree {name!r}. worktree_list shows them.")

    def records(self) -> dict[str, str]:
        """Return git's administrative directory for each linked worktree, by the worktree's path."""
        return _records(self._common)


def made_by_ocbb(common_directory: str) -> list[str]:
    """Return the paths of ocbb's worktrees, given the repository's git directory. This starts no process."""
    return [path for path, record in _records(common_directory).items() if _name(record)]


def _records(common_directory: str) -> dict[str, str]:
    records = {}
    for pointer in glob.glob(os.path.join(glob.escape(common_directory), "worktrees", "*", "gitdir")):
        record = os.path.dirname(pointer)
        with open(pointer, "rb") as file:
            target = os.path.join(record, os.fsdecode(file.read().removesuffix(b"\n")))
        records[os.path.realpath(os.path.dirname(target))] = record
    return records


def _name(record: str) -> str:
    if not record or not os.path.exists(path := os.path.join(record, RECEIPT)):
        return ""
    with open(path, "rb") as file:
        try:
            return msgspec.json.decode(file.read(), type=WorktreeReceipt).name
        except msgspec.DecodeError:  # damaged, or from a later ocbb: treated as somebody else's
            return ""
