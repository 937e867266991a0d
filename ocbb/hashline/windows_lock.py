"""A lock on a path for all of a Windows machine's processes, which needs no file: a named mutex."""

import contextlib
import os
import sys
from collections.abc import Iterator
from hashlib import blake2b

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    # Longer than a holder needs to wait for an open file and then write it in place.
    _WAIT_MILLISECONDS = 10_000
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateMutexW.restype = wintypes.HANDLE

    @contextlib.contextmanager
    def held(path: str) -> Iterator[None]:
        """Hold the lock during the block. If it is refused or not free in time, the block runs without it."""
        digest = blake2b(os.fsencode(os.path.normcase(path)), digest_size=16).hexdigest()
        mutex = wintypes.HANDLE(_kernel.CreateMutexW(None, False, f"Global\\ocbb-{digest}"))
        try:
            _kernel.WaitForSingleObject(mutex, _WAIT_MILLISECONDS)
            yield
        finally:
            _kernel.ReleaseMutex(mutex)
            _kernel.CloseHandle(mutex)
