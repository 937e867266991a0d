"""Finding programs."""

import os
import sys
from collections.abc import Iterator

from ocbb import invocation


def installed(name: str) -> Iterator[str]:
    """Yield each program of that name on PATH. Relative entries are skipped: they point into the project."""
    for directory in invocation.exec_path():
        if os.path.isabs(directory) and (found := executable(os.path.join(directory, name))):
            yield found


def executable(path: str) -> str | None:
    """Return the program at this path, if there is one. On Windows, the path may lack its extension."""
    candidates = with_extensions(path) if sys.platform == "win32" else [path]
    return next((file for file in candidates if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def with_extensions(path: str) -> list[str]:
    """List the files that Windows would run for this path. Python 3.11's `shutil.which` tries none of them."""
    extensions = [
        part for part in (invocation.environ().get("PATHEXT") or ".COM;.EXE;.BAT;.CMD").lower().split(";") if part
    ]
    if path.lower().endswith(tuple(extensions)):
        return [path]
    return [path + extension for extension in extensions]
