"""Locks that keep edits from any number of threads and processes off each other's files.

A path maps to one of a few lock files, called stripes, which unrelated paths share. So stripes are held only for
quick work. Slow work, such as formatting, exchanges them for a reservation, which names exactly its own paths.
The order is stripes (ascending), a reservation, then an inode. Nobody waits for a reservation while holding a stripe.
"""

import contextlib
import os
import sys
import time
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from zlib import crc32

from ocbb import dirs
from ocbb.errors import OcbbError
from ocbb.process import Cancel

_STRIPES = 64  # bounds the lock files on disk, and the descriptors that a large rewrite holds
_WAIT_SECONDS = 120
_POLL_SECONDS = 0.002
_RESERVATIONS = os.path.join("locks", "reserved")


class FileLocks:
    """The locks that one call holds on its files."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = [os.fsencode(path) for path in paths]
        self._stripes = contextlib.ExitStack()
        self._reservation = contextlib.ExitStack()

    def acquire(self, cancel: Cancel) -> None:
        """Take the stripes of the paths, once no other call has reserved any of the paths."""
        deadline = time.monotonic() + _WAIT_SECONDS
        directory = dirs.private("locks")
        while True:
            for stripe in sorted({crc32(path) % _STRIPES for path in self._paths}):
                self._stripes.enter_context(lock_file(os.path.join(directory, str(stripe)), _WAIT_SECONDS))
            if not self._reserved_by_another():
                return
            self._stripes.close()
            cancel.check()
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(10 * _POLL_SECONDS)

    def narrow(self) -> None:
        """Keep these paths locked, and let edits of all other paths go ahead. Call it before slow work."""
        with contextlib.suppress(OSError):  # without a reservation, the stripes stay held
            name = os.path.join(dirs.private(_RESERVATIONS), os.urandom(8).hex())
            self._reservation.callback(_remove_reservation, name)
            self._reservation.enter_context(lock_file(f"{name}.lock", 0))
            with open(f"{name}.paths", "wb") as file:
                file.write(b"\n".join(self._digests()))
            self._stripes.close()

    def release(self) -> None:
        self._reservation.close()
        self._stripes.close()

    def _digests(self) -> set[bytes]:
        return {blake2b(path, digest_size=12).hexdigest().encode() for path in self._paths}

    def _reserved_by_another(self) -> bool:
        """Whether a running call has reserved one of these paths. A killed call's reservation is removed."""
        directory = dirs.private(_RESERVATIONS)
        for entry in os.listdir(directory):
            name, extension = os.path.splitext(os.path.join(directory, entry))
            if extension != ".paths":
                continue
            try:
                with open(f"{name}.paths", "rb") as file:
                    if self._digests().isdisjoint(file.read().split()):
                        continue
                with lock_file(f"{name}.lock", 0):
                    pass
            except FileNotFoundError:
                continue
            except TimeoutError:
                return True
            _remove_reservation(name)
        return False


@contextlib.contextmanager
def lock_files(paths: Iterable[str], cancel: Cancel | None = None) -> Iterator[FileLocks]:
    """Lock files against this user's other ocbb calls, for as long as the block runs."""
    held = FileLocks(paths)
    try:
        try:
            held.acquire(cancel or Cancel())
        except TimeoutError as error:
            raise OcbbError(f"Another edit has held the file for {_WAIT_SECONDS} s. Try again.") from error
        except OSError:
            pass  # no writable cache: `inode` still keeps updates from being lost
        yield held
    finally:
        held.release()


def _remove_reservation(name: str) -> None:
    for extension in (".paths", ".lock"):
        with contextlib.suppress(OSError):
            os.unlink(name + extension)


@contextlib.contextmanager
def inode(path: str) -> Iterator[int]:
    """Lock the file itself, against callers that share no cache with this one: other users and containers."""
    if sys.platform == "win32":  # an open file cannot be replaced there
        from ocbb.hashline import windows_lock

        with windows_lock.held(path):
            yield os.stat(path).st_ino
        return
    with open(path, "rb", buffering=0) as file:
        # Another ocbb holds it for one rename. Neither a program that holds it for long nor a file system
        # without locks may block the edit.
        with contextlib.suppress(OSError):
            _flock(file.fileno(), 2)
        yield os.fstat(file.fileno()).st_ino


@contextlib.contextmanager
def lock_file(path: str, seconds: float) -> Iterator[None]:
    """Hold one lock file, waiting at most `seconds` for it.

    filelock would take a fifth of an edit's time, so it serves only where there is no flock.
    """
    if sys.platform == "win32":
        import filelock

        with filelock.FileLock(path).acquire(timeout=seconds, poll_interval=_POLL_SECONDS):
            yield
        return
    with open(path, "ab", buffering=0) as file:
        _flock(file.fileno(), seconds)
        yield


def _flock(descriptor: int, seconds: float) -> None:
    """Lock an open file until it is closed, or raise TimeoutError after `seconds`."""
    import fcntl

    deadline = time.monotonic() + seconds
    while True:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise TimeoutError from None
            time.sleep(_POLL_SECONDS)
