"""Says where ocbb puts the worktrees that it makes."""

import os

from ocbb import git

_SUFFIX = ".ocbb-worktrees"


def beside(workspace: str) -> str | None:
    """Return the folder next to the workspace's checkout, or None if there is no lasting place for one.

    Inside the checkout, jest and vitest would collect the worktrees' tests. The only folders that both skip are
    `node_modules` and `.git`, and in those jest finds no tests even when it is run from the worktree.
    """
    checkout = git.checkout(workspace)
    # Next to a mounted checkout, as in a container, the work would be gone when the container is.
    if not checkout or os.path.ismount(checkout):
        return None
    parent = os.path.dirname(checkout)
    if parent.endswith(_SUFFIX):
        return parent
    return checkout + _SUFFIX if os.access(parent, os.W_OK) else None
