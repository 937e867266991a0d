"""Removing the temporary files of an edit that was killed.

An edit lists them in the cache before it makes them. The next edit, of any file, removes those of a dead process.
"""

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from ocbb import dirs
from ocbb.hashline import locks
from ocbb.process import Cancel
from ocbb.workspace import STAGED


@contextlib.contextmanager
def listed(temporary: Mapping[str, str]) -> Iterator[None]:
    """Keep a list of files and their temporary files for as long as the block runs. The caller holds their locks."""
    listing = None
    with contextlib.suppress(OSError):  # without a writable cache, each file's next edit clears its own
        listing = os.path.join(dirs.private("staged"), f"{os.getpid()}-{threading.get_ident()}")
        with open(listing, "wb") as file:
            file.write(
                b"".join(os.fsencode(f"{path}\0{temporary_path}\0") for path, temporary_path in temporary.items())
            )
    try:
        yield
    finally:
        if listing:
            remove(listing)


def sweep(cancel: Cancel) -> None:
    """Remove what dead processes listed. The caller holds no lock."""
    with contextlib.suppress(OSError):
        directory = dirs.private("staged")
        for name in os.listdir(directory):
            if _has_ended(name.partition("-")[0]):
                _clear(os.path.join(directory, name), cancel)


def _has_ended(pid: str) -> bool:
    import psutil

    return pid.isdecimal() and not psutil.pid_exists(int(pid))


def _clear(listing: str, cancel: Cancel) -> None:
    """Remove the temporary files in one list, and then the list."""
    with open(listing, "rb") as file:
        names = os.fsdecode(file.read()).split("\0")
    # A newer edit of the same files uses the same temporary names, so wait until none is at work.
    with locks.lock_files(names[::2], cancel):
        for temporary_path in names[1::2]:
            if fnmatchcase(os.path.basename(temporary_path), STAGED):
                remove(temporary_path)
        remove(listing)


def remove(path: str) -> None:
    """Remove a file if that is possible."""
    with contextlib.suppress(OSError):
        os.unlink(path)
