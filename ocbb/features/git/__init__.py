"""The git feature: one read-only tool, which agents that must not write get in place of a shell."""

from typing import Annotated, Literal

from msgspec import Meta

from ocbb.core.context import Context, Result
from ocbb.core.feature import Feature
from ocbb.core.tool import Arguments, Count, Tool


class GitArguments(Arguments, frozen=True):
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


def _git(arguments: GitArguments, context: Context) -> Result:
    from ocbb.features.git.run import run

    return run(arguments, context)


FEATURE = Feature(
    tools=(
        Tool(
            name="git",
            description="Read-only git: status, diff, log, show, blame, or a GitHub pull request with its diff.",
            arguments=GitArguments,
            effect="read",
            run=_git,
            positional=("action", "revision"),
            examples=("status", "diff main...HEAD --stat", "blame --paths app.py --offset 99 --head-limit 20", "pr 12"),
        ),
    ),
)
