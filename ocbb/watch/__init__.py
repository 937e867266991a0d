"""The process's one file watcher.

The search index, the gates and the language servers each open a cursor on it, and each learns at its own pace which
paths have changed. A directory is watched once, however many cursors cover it. What to do about a change is up to the
reader, and so is the fallback: every reader must be able to look at the disk itself.
"""

import sys

from ocbb import invocation
from ocbb.watch.cursor import Cursor
from ocbb.workspace import contains

__all__ = ["Cursor", "is_supported", "open_cursor"]

# File systems whose every change passes through this kernel. All others, such as network mounts and the
# folders that a container's host shares, send no events for changes made on the far side.
_LOCAL = {"apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}


def is_supported(root: str) -> bool:
    """Return whether changes can be followed in a tree, and in everything that is mounted inside it."""
    if sys.platform == "win32":
        return False
    import psutil

    mounts = {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    own = max((point for point in mounts if contains(point, root)), key=len, default=None)
    return own is not None and all(mounts[point] in _LOCAL for point in mounts if point == own or contains(root, point))


def open_cursor(root: str) -> Cursor | None:
    """Open a cursor on the tree at a real path, or return None if there are no file events to be had there.

    Raises OSError if the system refuses a watcher. `OCBB_WATCH` picks the kind, to test or to work around one.
    """
    kind = invocation.environ().get("OCBB_WATCH") or ("inotify" if sys.platform == "linux" else "portable")
    if kind == "stat" or not is_supported(root):
        return None
    if kind == "inotify":
        from ocbb.watch import inotify

        return inotify.open_cursor(root)
    from ocbb.watch import portable

    return portable.open_cursor(root)
