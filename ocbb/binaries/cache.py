"""The cache of downloaded programs: one directory per program, version and platform.

A receipt, written last, vouches for the program beside it. Without one, or with one that no longer
fits, the entry counts as missing.
"""

import contextlib
import os
import re
from collections.abc import Iterator

from ocbb import dirs
from ocbb.binaries.catalog import Program, executable, this_platform


def root() -> str:
    return os.path.join(dirs.cache(), "bin")


def location(program: Program, version: str) -> str:
    platform = this_platform()
    return os.path.join(root(), f"{program.name}-{version}-{platform}", executable(program.name, platform))


def versions(program: Program) -> list[str]:
    """List the pinned versions: that of the release, and that in the npm package."""
    return list(dict.fromkeys((program.release_version, program.package_holds)))


def intact(path: str, *, thorough: bool = False) -> bool:
    """Whether a cached program is what was stored. It is hashed only if its stat changed, or on request."""
    try:
        with open(f"{path}.receipt", "rb") as file:
            digest, _, stamp = file.read().partition(b" ")
        if not thorough and stamp == _stamp(path):
            return True
        if digest != _digest(path) or not os.access(path, os.X_OK):
            return False
    except OSError:
        return False
    with contextlib.suppress(OSError):  # a read-only cache still works, at the cost of a hash per run
        _write_receipt(path, digest)
    return True


def store(staged: str, path: str) -> None:
    """Move a downloaded program into the cache, and write its receipt."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    os.replace(staged, path)
    _write_receipt(path, _digest(path))


@contextlib.contextmanager
def scratch_directory(program: Program) -> Iterator[str]:
    """Hold the program's lock and give an empty directory, free of what a killed run left behind."""
    import shutil

    import filelock

    os.makedirs(root(), exist_ok=True)
    with filelock.FileLock(os.path.join(root(), f".{program.name}.lock")):
        scratch = os.path.join(root(), f".{program.name}.partial")
        shutil.rmtree(scratch, ignore_errors=True)
        os.mkdir(scratch)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def entries(program: Program) -> list[str]:
    """List the directories of a program's cached copies, of any version and platform."""
    names = sorted(os.listdir(root())) if os.path.isdir(root()) else []
    paths = [os.path.join(root(), name) for name in names if re.match(rf"{re.escape(program.name)}-\d", name)]
    return [path for path in paths if os.path.isdir(path)]


def prune(program: Program, *, everything: bool) -> list[str]:
    """Remove damaged entries and versions that are not pinned. Other platforms keep their pinned ones."""
    import shutil

    removed = []
    with scratch_directory(program):
        pinned = tuple(f"{program.name}-{version}-" for version in versions(program))
        paths = [location(program, version) for version in versions(program)]
        damaged = [os.path.dirname(path) for path in paths if not intact(path, thorough=True)]
        for path in entries(program):
            if everything or not os.path.basename(path).startswith(pinned) or path in damaged:
                shutil.rmtree(path)
                removed.append(path)
    return removed


def _stamp(path: str) -> bytes:
    """Return the size and times of a file, which change whenever its content does."""
    info = os.stat(path)
    return b"%d %d %d" % (info.st_size, info.st_mtime_ns, info.st_ctime_ns)


def _digest(path: str) -> bytes:
    import hashlib

    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()


def _write_receipt(path: str, digest: bytes) -> None:
    staged = f"{path}.receipt.{os.urandom(4).hex()}"
    with open(staged, "wb") as file:
        file.write(digest + b" " + _stamp(path))
    os.replace(staged, f"{path}.receipt")
