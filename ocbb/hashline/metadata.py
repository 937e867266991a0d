"""Giving a file's replacement the owner, permissions and attributes of the original."""

import errno
import os
import shutil
import stat
import sys


def copy(original: str, replacement: str, info: os.stat_result) -> None:
    """Copy all but the times. Raises PermissionError if something cannot be kept; a write in place still keeps it."""
    made = os.stat(replacement)
    if sys.platform != "win32" and (made.st_uid, made.st_gid) != (info.st_uid, info.st_gid):
        os.chown(replacement, info.st_uid, info.st_gid)
    shutil.copystat(original, replacement)
    os.chmod(replacement, stat.S_IMODE(info.st_mode))
    os.utime(replacement)
    if not _copy_access_list_and_attributes(original, replacement):
        raise PermissionError(errno.EPERM, "its attributes cannot be copied")


if sys.platform == "darwin":
    import ctypes

    _COPYFILE_ACL, _COPYFILE_XATTR = 1 << 0, 1 << 2
    _system = ctypes.CDLL(None)

    def _copy_access_list_and_attributes(original: str, replacement: str) -> bool:
        paths = os.fsencode(original), os.fsencode(replacement)
        return bool(_system.copyfile(*paths, None, _COPYFILE_ACL | _COPYFILE_XATTR) == 0)

elif sys.platform == "win32":
    import ctypes

    _ACCESS_LIST = 4  # DACL_SECURITY_INFORMATION
    _LARGEST_DESCRIPTOR = 1 << 17
    _kernel, _security = ctypes.WinDLL("kernel32"), ctypes.WinDLL("advapi32")

    def _copy_access_list_and_attributes(original: str, replacement: str) -> bool:
        descriptor, needed = ctypes.create_string_buffer(_LARGEST_DESCRIPTOR), ctypes.c_ulong()
        attributes = os.stat(original).st_file_attributes | stat.FILE_ATTRIBUTE_ARCHIVE  # which any write sets
        return bool(
            _kernel.SetFileAttributesW(replacement, attributes)
            and _security.GetFileSecurityW(original, _ACCESS_LIST, descriptor, len(descriptor), ctypes.byref(needed))
            and _security.SetFileSecurityW(replacement, _ACCESS_LIST, descriptor)
        )

else:

    def _copy_access_list_and_attributes(original: str, replacement: str) -> bool:
        return True  # on Linux, `shutil.copystat` has copied them
