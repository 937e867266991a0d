"""The `worktree_remove` tool. Git does the deleting, and is never forced."""

import contextlib
import os
from collections.abc import Sequence

from ocbb import wording, worktree_folder
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError
from ocbb.features.worktrees import WorktreeRemoveArguments, work
from ocbb.features.worktrees.repository import PREFIX, Repository, Worktree
from ocbb.hashline.writer import Change
from ocbb.workspace import contains


def run(arguments: WorktreeRemoveArguments, context: Context) -> Result:
    repository = Repository(context)
    worktree, _ = repository.find(arguments.name)
    label = worktree.path if worktree.path == repository.root else context.workspace.label(worktree.path)
    if not worktree.name:
        raise OcbbError(f"ocbb did not make {label}, so it will not remove it.")
    context.access.reach(worktree.path, write=True)
    context.access.edit([Change(worktree.path, worktree.path, delete=True)])
    # The user may take long to answer, so the worktree is judged as it is afterwards.
    worktree, others = repository.find(worktree.path)
    branch = PREFIX + worktree.name
    tip = repository.commit(f"refs/heads/{branch}")
    if any(contains(worktree.path, path) for path in (repository.root, *(other.path for other in others))):
        raise OcbbError(f"{label} holds this workspace or another worktree. Remove it from outside, and last.")
    found = work.survey(repository, worktree, others)
    squashed = bool(found.unmerged) and tip == worktree.head and _is_merged_by_content(repository, worktree, others)
    found = found._replace(unmerged=[]) if squashed else found
    if obstacles := found.describe():
        raise OcbbError("\n".join([f"{label} is kept, because work would be lost.", *obstacles, found.advice()]))
    if found.ignored and not arguments.discard_ignored:
        advice = f"If none of that is needed, set {wording.argument('discard_ignored')}."
        raise OcbbError("\n".join([f"{label} is kept.", *work.listed(found.ignored, "ignored path"), advice]))
    context.cancel.check()
    repository.change("worktree", "remove", worktree.path)
    if folder := worktree_folder.beside(repository.root):
        with contextlib.suppress(OSError):  # it holds something else
            os.rmdir(folder)
    keep = (
        squashed or any(other.branch == branch for other in others) or repository.commit(f"refs/heads/{branch}") != tip
    )
    if tip and not keep:
        repository.change("branch", "--delete", "--force", branch)
    about = ""
    if tip:
        about = f"; the branch {branch} is kept" if keep else f" and the branch {branch} ({tip[:10]})"
    return Result(
        f"Removed {label}{about}.", {"path": worktree.path, "branch": branch, "branch_kept": bool(tip and keep)}
    )


def _is_merged_by_content(repository: Repository, worktree: Worktree, others: Sequence[Worktree]) -> bool:
    """Return whether a merge into the main checkout would change nothing, as after a squash or a rebase."""
    if not (target := others[0].head):
        return False
    merged = repository.ask("merge-tree", "--write-tree", target, worktree.head)
    return merged == repository.git("rev-parse", f"{target}^{{tree}}")
