"""Copies of what `force` overwrites or removes. They may hold secrets, so they are private and ignored by git."""

import hashlib
import os
from collections.abc import Mapping

from ocbb.install import files
from ocbb.install.scope import InstallScope


def location(scope: InstallScope, path: str, data: bytes) -> str:
    """Return the path for a file's backup. It includes a hash of the content, so one backup never replaces another."""
    name = f"{os.path.basename(path)[:50]}.{hashlib.sha256(data).hexdigest()[:12]}.bak"
    return os.path.join(scope.backups, name)


def keep(copies: Mapping[str, bytes]) -> None:
    """Write backups, given by path, into private directories that git ignores."""
    ignores = {}
    for folder in set(map(os.path.dirname, copies)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        ignores[os.path.join(folder, ".gitignore")] = b"*\n"
    files.commit([files.Write(path, files.read(path), data) for path, data in {**ignores, **copies}.items()])
