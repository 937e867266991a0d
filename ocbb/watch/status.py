"""`os.stat` and `os.lstat` for finding changes, with the same meaning on every system.

On Windows, Python's `st_ctime` is the time of a file's creation. It would hide a write that keeps the size and restores
the modification time, as copying tools do. So there the time of the last change is asked of the system itself.
"""

import os
import sys

if sys.platform == "win32":
    import ctypes
    import struct
    from ctypes import wintypes
    from typing import NamedTuple

    _READ_ATTRIBUTES, _SHARE_ALL, _OPEN_EXISTING = 0x80, 0x7, 3
    _ALLOW_DIRECTORY, _DO_NOT_FOLLOW = 0x02000000, 0x00200000
    _INVALID_HANDLE = wintypes.HANDLE(-1).value
    _FILE_ALL_INFORMATION = 18
    _NAME_DID_NOT_FIT = 0x80000005  # a warning: all fields before the file's name are filled in
    # Of FILE_ALL_INFORMATION: LastWriteTime, ChangeTime, EndOfFile, NumberOfLinks and IndexNumber.
    _FIELDS = struct.Struct("<16x q q 16x q I 4x Q")
    _UNIX_EPOCH = 116_444_736_000_000_000  # in Windows's unit, 100 ns since the year 1601

    _kernel, _native = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.WinDLL("ntdll")
    _kernel.CreateFileW.restype = wintypes.HANDLE
    _native.NtQueryInformationFile.restype = wintypes.ULONG

    class Status(NamedTuple):
        st_mtime_ns: int
        st_ctime_ns: int
        st_size: int
        st_nlink: int
        st_ino: int

    def stat(path: str) -> Status:
        return _query(path, _ALLOW_DIRECTORY)

    def lstat(path: str) -> Status:
        return _query(path, _ALLOW_DIRECTORY | _DO_NOT_FOLLOW)

    def _query(path: str, flags: int) -> Status:
        opened = _kernel.CreateFileW(path, _READ_ATTRIBUTES, _SHARE_ALL, None, _OPEN_EXISTING, flags, None)
        if opened == _INVALID_HANDLE:
            raise ctypes.WinError(ctypes.get_last_error())
        handle, outcome, fields = wintypes.HANDLE(opened), (ctypes.c_size_t * 2)(), (ctypes.c_uint64 * 16)()
        try:
            code = _native.NtQueryInformationFile(handle, outcome, fields, ctypes.sizeof(fields), _FILE_ALL_INFORMATION)
        finally:
            _kernel.CloseHandle(handle)
        if code not in (0, _NAME_DID_NOT_FIT):
            raise ctypes.WinError(_native.RtlNtStatusToDosError(wintypes.ULONG(code)))
        modified, changed, size, links, number = _FIELDS.unpack_from(fields)
        changed = changed or modified  # FAT keeps no such time
        return Status((modified - _UNIX_EPOCH) * 100, (changed - _UNIX_EPOCH) * 100, size, links, number)

else:
    stat, lstat = os.stat, os.lstat


Stamp = tuple[int, ...]
CLOCK_STEP = 2.0  # the coarsest timestamps in use, in seconds


def stamp(path: str) -> Stamp:
    """Return a value that changes when the file does. It is empty if there is no file."""
    try:
        info = stat(path)
    except OSError:
        return ()
    return info.st_ino, info.st_size, info.st_ctime_ns


def is_settled(known: Stamp, moment: int) -> bool:
    """Return whether a stamp is older than a moment, by so much that a later change cannot get the same one."""
    return not known or known[-1] < moment - CLOCK_STEP * 1e9
