"""The `worktree_list` and `worktree_status` tools."""

from typing import Any

from ocbb.core.context import Context, Result
from ocbb.errors import plural
from ocbb.features.worktrees import WorktreeListArguments, WorktreeStatusArguments, work
from ocbb.features.worktrees.repository import Repository, Worktree
from ocbb.tools import paging


def listing(arguments: WorktreeListArguments, context: Context) -> Result:
    every = Repository(context).worktrees()
    rows = paging.fit(_row(worktree, context) for worktree in every[arguments.offset :])
    data = {"worktrees": list(map(_data, every[arguments.offset :][: len(rows)]))}
    return paging.page(rows, data, arguments.offset, len(rows), len(every), plural(len(every), "worktree"))


def status(arguments: WorktreeStatusArguments, context: Context) -> Result:
    repository = Repository(context)
    worktree, others = repository.find(arguments.name)
    context.access.reach(worktree.path, write=False)
    found = work.survey(repository, worktree, others)
    lines = found.describe() or ["Nothing is uncommitted or unmerged."]
    lines += work.listed(found.ignored, "ignored path")
    return Result("\n".join([_row(worktree, context), *lines]), _data(worktree) | found._asdict())


def _row(worktree: Worktree, context: Context) -> str:
    notes = []
    if worktree.name:
        notes.append(f"made by ocbb as {worktree.name}")
    if worktree.locked:
        notes.append("locked")
    if worktree.record and not worktree.exists:
        notes.append("missing")
    row = f"{context.workspace.label(worktree.path)} {worktree.branch or '(detached)'} {worktree.head[:10]}".rstrip()
    return f"{row} ({', '.join(notes)})" if notes else row


def _data(worktree: Worktree) -> dict[str, Any]:
    return {key: value for key, value in worktree._asdict().items() if key != "record"}
