"""Finding the git checkout that holds a directory. The thin client uses this, so it imports nothing slow."""

import os


def nearest(real_directory: str) -> str | None:
    """Return the nearest directory, at or above this one, that is the top of a checkout.

    As for git, an empty `.git` does not count. Codex's sandbox puts one in `/tmp` for as long as a command runs.
    """
    candidate = real_directory
    while True:
        marker = os.path.join(candidate, ".git")
        if os.path.isfile(marker) or os.path.lexists(os.path.join(marker, "HEAD")):
            return candidate
        if (parent := os.path.dirname(candidate)) == candidate:
            return None
        candidate = parent
