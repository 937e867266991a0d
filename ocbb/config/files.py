"""Which files hold the settings."""

import os
import sys
from typing import NamedTuple

from ocbb import dirs, invocation

# In each directory, ocbb's own file merges over oc-blackbytes's.
_STEMS = ("oc-blackbytes", "ocbb")


class Source(NamedTuple):
    path: str
    is_global: bool


def sources(project: str) -> list[Source]:
    """The files that exist, each one merging over those before it."""
    home = _global_directory()
    local = [path for folder in _project_folders(project) if folder != home for path in _files(folder)]
    return [*(Source(path, True) for path in _files(home)), *(Source(path, False) for path in local)]


def target(project: str | None) -> str:
    """The file to write a setting to: the one with the last word globally, or in `project`. It may not exist yet."""
    folder = _global_directory() if project is None else os.path.join(project, ".opencode")
    return (_files(folder) or [os.path.join(folder, "ocbb.jsonc")])[-1]


def _files(folder: str) -> list[str]:
    found = []
    for stem in _STEMS:
        paths = (os.path.join(folder, stem + ending) for ending in (".jsonc", ".json"))
        found += [path for path in paths if os.path.exists(path)][:1]
    return found


def _global_directory() -> str:
    """The first of OpenCode's config directories that holds settings of ours."""
    desktop = {
        "darwin": invocation.expanduser("~/Library/Application Support"),
        "win32": invocation.environ().get("APPDATA") or invocation.expanduser("~/AppData/Roaming"),
    }.get(sys.platform, dirs.xdg_config())
    folders = [dirs.opencode_config(), os.path.join(dirs.xdg_config(), "opencode")]
    folders += [os.path.join(desktop, name) for name in ("ai.opencode.desktop", "ai.opencode.desktop.dev")]
    return invocation.abspath(next(filter(_files, folders), folders[0]))


def _project_folders(project: str) -> list[str]:
    """From the repository's root down to the working directory. Outside git, that directory alone."""
    above = dirs.ancestors(invocation.abspath(project))
    root = next((index for index, it in enumerate(above) if os.path.exists(os.path.join(it, ".git"))), 0)
    return [os.path.join(folder, ".opencode") for folder in above[root::-1]]
