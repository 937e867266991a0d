"""The worktree tools."""

from typing import Annotated

from msgspec import Meta

from ocbb.core.tool import Tool
from ocbb.tools.arguments import Arguments, Count


class Create(Arguments, frozen=True):
    name: str
    base: Annotated[str, Meta(description="Commit or branch; default HEAD")] = ""


class List(Arguments, frozen=True):
    offset: Count = 0


class Status(Arguments, frozen=True):
    name: str


class Remove(Arguments, frozen=True):
    name: str
    discard_ignored: Annotated[bool, Meta(description="Also delete its git-ignored files")] = False


TOOLS = (
    Tool(
        "worktree_create",
        "Check out a new branch ocbb/NAME in a separate git worktree.",
        Create,
        "write",
        "features.worktrees.create:run",
        ("name", "base"),
        ("fix-login", "try-upgrade main"),
    ),
    Tool("worktree_list", "List git worktrees.", List, "read", "features.worktrees.show:listing", (), ("",)),
    Tool(
        "worktree_status",
        "A worktree's uncommitted files and unmerged commits.",
        Status,
        "read",
        "features.worktrees.show:status",
        ("name",),
        ("fix-login",),
    ),
    Tool(
        "worktree_remove",
        "Remove a worktree that worktree_create made, once its work is merged.",
        Remove,
        "write",
        "features.worktrees.remove:run",
        ("name",),
        ("fix-login", "fix-login --discard-ignored"),
    ),
)
