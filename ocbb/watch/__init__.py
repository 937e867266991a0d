"""The process's one file watcher.

The search index, the gates and the language servers each open a cursor on it, and each learns at its own pace which
paths have changed. A directory is watched once, however many cursors cover it. What to do about a change is up to the
reader, and so is the fallback: every reader must be able to look at the disk itself.

Only Linux has a watcher. A reader takes "no events" to mean "no changes", which holds only where an event is queued
before the change's system call returns. macOS delivers events late and in no set order, so that not even a marker
file shows when all have come. Windows holds back the event of a write while the writer keeps the file open.
"""

import sys

from ocbb import invocation
from ocbb.watch.cursor import Cursor
from ocbb.workspace import contains

__all__ = ["Cursor", "has_events", "is_supported", "open_cursor"]

# File systems whose every change passes through this kernel. All others, such as network mounts and the
# folders that a container's host shares, send no events for changes made on the far side, and may cache file times.
_LOCAL = {"apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}
_LOCAL |= {"NTFS", "ReFS"}  # as Windows spells them


def has_events() -> bool:
    """Return whether this system's file events are used. `OCBB_WATCH=stat` turns them off."""
    return sys.platform == "linux" and invocation.environ().get("OCBB_WATCH") != "stat"


def is_supported(root: str) -> bool:
    """Return whether changes can be followed in a tree, and in everything that is mounted inside it."""
    import psutil

    # A network drive on Windows has the type of the server's disk.
    is_local = {
        mount.mountpoint: mount.fstype in _LOCAL and "remote" not in mount.opts.split(",")
        for mount in psutil.disk_partitions(all=True)
    }
    own = max((point for point in is_local if contains(point, root)), key=len, default=None)
    return own is not None and all(is_local[point] for point in is_local if point == own or contains(root, point))


def open_cursor(root: str) -> Cursor | None:
    """Open a cursor on the tree at a real path, or return None if there are no file events to be had there.

    Raises OSError if the system refuses a watcher.
    """
    if not has_events() or not is_supported(root):
        return None
    from ocbb.watch import inotify

    return inotify.open_cursor(root)
