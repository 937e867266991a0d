"""The `worktree_create` tool."""

import contextlib
import os
import re

import msgspec

from ocbb import git, worktree_folder
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError
from ocbb.features.worktrees import WorktreeCreateArguments
from ocbb.features.worktrees.repository import PREFIX, RECEIPT, Repository, WorktreeReceipt
from ocbb.hashline.document import Document
from ocbb.hashline.splice import Revision
from ocbb.hashline.writer import Change

_NAME = re.compile(r"\w(?:[\w-]|\.(?=\w)){0,63}(?<!\.lock)")


def run(arguments: WorktreeCreateArguments, context: Context) -> Result:
    name, base = arguments.name, arguments.base or "HEAD"
    if not _NAME.fullmatch(name):
        raise OcbbError(f"{name[:100]!r} cannot name a worktree. Use up to 64 letters, digits and dashes: fix-login.")
    repository, branch = Repository(context), PREFIX + name
    if not (commit := repository.commit(base)):
        raise OcbbError(f"There is no commit {base!r}." if arguments.base else "Make a first commit before a worktree.")
    outside = _outside_folder(context, name)
    folder = outside or os.path.join(repository.root, ".ocbb", "worktrees")
    path = os.path.join(folder, name)
    if os.path.realpath(folder) != folder:
        raise OcbbError(f"{context.workspace.label(folder)} goes through a symbolic link. Remove the link.")
    if os.path.lexists(path) or repository.commit(f"refs/heads/{branch}"):
        raise OcbbError(f"The worktree {name} or the branch {branch} exists already. Choose another name.")
    nothing = Document(b"", name)
    context.access.reach(path, write=True)
    context.access.edit([Change(path, path, Revision(nothing, nothing, []), create=True)])
    context.cancel.check()
    os.makedirs(folder, exist_ok=True)
    if git.checkout(folder):
        with contextlib.suppress(FileExistsError), open(os.path.join(folder, ".gitignore"), "x") as file:
            file.write("*\n")
    warnings = _check_out(repository, name, path, commit)
    if not outside and os.path.exists(os.path.join(repository.root, "package.json")):
        warnings.append("it is inside the project, so jest and vitest collect its tests too. Exclude .ocbb from them.")
    label = context.workspace.label(path)
    text = f"Created {label} on the branch {branch}, from {commit[:10]}. Uncommitted and ignored files were not copied."
    return Result(text, {"name": name, "path": path, "branch": branch, "head": commit}, warnings=warnings)


def _outside_folder(context: Context, name: str) -> str | None:
    """Return the folder next to the checkout, unless there is none or the user's rules keep the agent out of it."""
    folder = worktree_folder.beside(context.workspace.root)
    if folder and context.host and context.caller and context.host.withheld(context.caller)(f"{folder}/{name}/file"):
        return None
    return folder


def _check_out(repository: Repository, name: str, path: str, commit: str) -> list[str]:
    # Making the branch is the one step that only one of two simultaneous calls can win.
    repository.change("branch", "--no-track", PREFIX + name, commit)
    warnings = []
    try:
        repository.change("worktree", "add", "--quiet", path, PREFIX + name)
    except OcbbError as error:
        if not os.path.exists(os.path.join(path, ".git")):
            repository.change("update-ref", "-d", f"refs/heads/{PREFIX}{name}", commit)
            raise
        warnings.append(f"the checkout is there, but {error}")  # as when a post-checkout hook fails
    with open(os.path.join(repository.records()[path], RECEIPT), "wb") as file:
        file.write(msgspec.json.encode(WorktreeReceipt(1, name)))
    return warnings
