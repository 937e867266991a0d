"""The `git` tool, which agents that must not write get in place of a shell."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.tool import Tool
from ocbb.tools.arguments import Arguments, Count


class Git(Arguments, frozen=True):
    action: Literal["status", "diff", "log", "show", "blame", "pr"]
    revision: Annotated[str, Meta(description="A commit, A..B or A...B; for show also REV:path; for pr its number")] = (
        ""
    )
    paths: tuple[str, ...] = ()
    staged: Annotated[bool, Meta(description="diff: the staged changes, not the unstaged")] = False
    stat: Annotated[bool, Meta(description="Changed files only, no patch")] = False
    search: Annotated[str, Meta(description="log: commits that add or remove this text")] = ""
    head_limit: Annotated[int, Meta(ge=0, description="Most lines to show")] = 0
    offset: Count = 0


TOOLS = (
    Tool(
        "git",
        "Read-only git: status, diff, log, show, blame, or a GitHub pull request with its diff.",
        Git,
        "read",
        "features.git.run:run",
        ("action", "revision"),
        ("status", "diff main...HEAD --stat", "blame --paths app.py --offset 99 --head-limit 20", "pr 12"),
    ),
)
