"""The worktrees feature: extra checkouts of the repository, for work that should not disturb the main one."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.feature import Feature
from ocbb.core.tool import Arguments, Count, Tool


class WorktreeCreateArguments(Arguments, frozen=True):
    name: str
    base: Annotated[str, Meta(description="Commit or branch; default HEAD")] = ""


class WorktreeListArguments(Arguments, frozen=True):
    offset: Count = 0


class WorktreeStatusArguments(Arguments, frozen=True):
    name: str


class WorktreeRemoveArguments(Arguments, frozen=True):
    name: str
    discard_ignored: Annotated[bool, Meta(description="Also delete its git-ignored files")] = False


def _worktree_create(arguments: WorktreeCreateArguments, context: Context) -> Result:
    from ocbb.features.worktrees.create import run

    return run(arguments, context)


def _worktree_list(arguments: WorktreeListArguments, context: Context) -> Result:
    from ocbb.features.worktrees.show import listing

    return listing(arguments, context)


def _worktree_status(arguments: WorktreeStatusArguments, context: Context) -> Result:
    from ocbb.features.worktrees.show import status

    return status(arguments, context)


def _worktree_remove(arguments: WorktreeRemoveArguments, context: Context) -> Result:
    from ocbb.features.worktrees.remove import run

    return run(arguments, context)


FEATURE = Feature(
    tools=(
        Tool(
            name="worktree_create",
            description="Check out a new branch ocbb/NAME in a separate git worktree.",
            arguments=WorktreeCreateArguments,
            effect="write",
            run=_worktree_create,
            positional=("name", "base"),
            examples=("fix-login", "try-upgrade main"),
        ),
        Tool(
            name="worktree_list",
            description="List git worktrees.",
            arguments=WorktreeListArguments,
            effect="read",
            run=_worktree_list,
            examples=("",),
        ),
        Tool(
            name="worktree_status",
            description="A worktree's uncommitted files and unmerged commits.",
            arguments=WorktreeStatusArguments,
            effect="read",
            run=_worktree_status,
            positional=("name",),
            examples=("fix-login",),
        ),
        Tool(
            name="worktree_remove",
            description="Remove a worktree that worktree_create made, once its work is merged.",
            arguments=WorktreeRemoveArguments,
            effect="write",
            run=_worktree_remove,
            positional=("name",),
            examples=("fix-login", "fix-login --discard-ignored"),
        ),
    ),
)
