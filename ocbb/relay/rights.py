"""What a process is allowed to do, as far as the kernel shows it.

The service reads files and starts programs for its callers, so it may serve only those whose rights equal its own.
Both ends of a connection check that, from what the kernel says about the other and never from what the other claims.
"""

import os
import sys

_NAMESPACES = ("mnt", "net", "pid", "user", "ipc")
_STATUS_FIELDS = (b"Uid:", b"Gid:", b"Groups:", b"Cap", b"NoNewPrivs:", b"Seccomp")


def of(pid: int) -> bytes | None:
    """Describe a process's rights, or return None if they cannot be known.

    Only Linux shows them. Even there, the rules of a Landlock or seccomp sandbox cannot be read. A process must set
    `no_new_privs` to enter one, so the rights of every process with that flag count as unknown.
    """
    if sys.platform != "linux":
        return None
    folder = f"/proc/{pid}".encode()
    try:
        facts = [line for line in _read(folder + b"/status").split(b"\n") if line.startswith(_STATUS_FIELDS)]
        facts += [os.readlink(folder + b"/ns/" + name.encode()) for name in _NAMESPACES]
        root = os.stat(folder + b"/root")
    except OSError:
        return None
    if b"NoNewPrivs:\t0" not in facts:
        return None
    return b"\n".join([*facts, b"%d:%d" % (root.st_dev, root.st_ino), _security_label(folder)])


def _security_label(folder: bytes) -> bytes:
    """Return the SELinux context or the AppArmor profile. Reading it fails on a system that has neither."""
    try:
        return _read(folder + b"/attr/current")
    except OSError:
        return b""


def _read(path: bytes) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()
