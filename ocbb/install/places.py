"""This user's list of the projects, exported files and apps that name ocbb, so that uninstalling can find them all."""

import contextlib
import json
import os
from collections.abc import Callable
from typing import Literal

from ocbb import dirs
from ocbb.errors import OcbbError
from ocbb.hashline import locks
from ocbb.install import files
from ocbb.install.jsonc import Jsonc

VERSION = 1
Place = Literal["project", "export", "bb"]


def _path() -> str:
    return os.path.join(dirs.data(), "places.json")


def _parse(data: bytes | None) -> dict[str, str]:
    value = Jsonc(files.decode(data, _path()), _path()).value
    if value and (value.get("version") != VERSION or not isinstance(value.get("places"), dict)):
        raise OcbbError(f"{_path()} is not in format version {VERSION}. Delete it, or use the ocbb that wrote it.")
    return dict(value.get("places", {}))


def listed(kind: Place) -> list[str]:
    """Return the paths on record for one kind of place."""
    return [path for path, recorded in _parse(files.read(_path())).items() if recorded == kind]


def note(path: str, kind: Place, wanted: Callable[[], bool] = lambda: True) -> None:
    """Add a place, or forget it if it is not wanted. A read-only home, as in a container, is no failure."""
    with contextlib.suppress(OSError, OcbbError), locks.lock_files([_path()]):
        known = _parse(before := files.read(_path()))
        places = (
            known | {path: kind} if wanted() else {name: recorded for name, recorded in known.items() if name != path}
        )
        if places == known:
            return
        os.makedirs(dirs.data(), mode=0o700, exist_ok=True)
        after = json.dumps({"version": VERSION, "places": places}, indent=2).encode() + b"\n"
        files.commit([files.Write(_path(), before, after if places else None)])
        if not places:
            os.rmdir(os.path.dirname(_path()))
