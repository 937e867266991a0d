"""Telling whether ocbb's code has changed on disk, as after an upgrade or a `git pull`."""

import os
import site

from ocbb.relay.address import PACKAGE

Stamp = tuple[int, int] | None


class Code:
    """The state of ocbb's source files, and of the directories of its libraries, at the time that this was made."""

    def __init__(self) -> None:
        sources = []
        for folder, folders, names in os.walk(PACKAGE):
            folders[:] = [name for name in folders if name != "__pycache__"]
            sources += [os.path.join(folder, name) for name in names if name.endswith(".py")]
        self._paths = [*sorted(sources), *site.getsitepackages()]
        self._stamps = self._look()
        # Two processes with the same version can read each other's pickles.
        self.version = hash(tuple(filter(None, self._stamps[: len(sources)])))

    def has_changed(self) -> bool:
        return self._look() != self._stamps

    def _look(self) -> list[Stamp]:
        stamps: list[Stamp] = []
        for path in self._paths:
            try:
                info = os.stat(path)
                stamps.append((info.st_mtime_ns, info.st_size))
            except OSError:
                stamps.append(None)
        return stamps
