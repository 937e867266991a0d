"""What ocbb keeps in its own directories: what a full uninstall deletes, and what it leaves to the user."""

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator

from ocbb import dirs
from ocbb.binaries import cache, catalog
from ocbb.errors import explain
from ocbb.hashline.leftovers import sweep
from ocbb.install.scope import InstallScope
from ocbb.process import Cancel

# Named one by one, because OCBB_CACHE_DIR may point at a directory that holds other things too.
# The programs in `bin` are listed one by one too. The empty lock files stay, since they may be in use.
CACHES = ("gates", "line-tables", "npx", "plugin", "record", "staged")
_ONLY_COPIES = {"memory": "The memory of past sessions is", "rewound": "The files that rewinds saved are"}


def _remove_folder(path: str) -> None:
    """Delete a folder. It is renamed first, so that a session which is still writing to it cannot add more."""
    doomed = f"{path}.{os.urandom(4).hex()}"
    os.rename(path, doomed)
    try:
        shutil.rmtree(doomed)
    except OSError:
        os.rename(doomed, path)  # so that the next run finds what is left
        raise


def clear(global_scope: InstallScope, *, dry_run: bool) -> Iterator[str]:
    """Delete the caches, the downloaded programs and the logs. Yield notes on that, and on what stays."""
    if not dry_run and os.path.isdir(os.path.join(dirs.cache(), "staged")):
        sweep(Cancel())  # the temporary files that killed edits left in projects, which are listed there
    caches = [path for name in CACHES if os.path.isdir(path := os.path.join(dirs.cache(), name))]
    for program in (catalog.PROGRAMS | catalog.OPTIONAL).values():
        caches += cache.entries(program)
    patterns = [(dirs.logs(), "ocbb.log"), (dirs.logs(), "ocbb.[0-9]*.log"), (dirs.data(), "servers/*.log")]
    logs = [path for folder, pattern in patterns for path in glob.glob(os.path.join(glob.escape(folder), pattern))]
    deleted, unfinished = set(), set()
    for path in (*caches, *logs):
        folder = dirs.cache() if path in caches else os.path.dirname(path)
        try:
            if not dry_run:
                with contextlib.suppress(FileNotFoundError):
                    (_remove_folder if path in caches else os.unlink)(path)
            deleted.add(folder)
        except OSError as error:
            unfinished.add(folder)
            cause = explain(error).rstrip(".")
            yield f"{path} could not be deleted: {cause}. Close {global_scope.host}, and run this again."
    if deleted := deleted - unfinished:
        yield f"ocbb's caches and logs {'would be' if dry_run else 'were'} deleted from {', '.join(sorted(deleted))}."
    kept = {os.path.join(dirs.data(), name): subject for name, subject in _ONLY_COPIES.items()}
    kept[global_scope.backups] = "The backups that --force made are"
    for path, subject in kept.items():
        if os.path.isdir(path) and os.listdir(path):
            yield f"{subject} still in {path}. There may be no other copy, so deleting that is left to you."
