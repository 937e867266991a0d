"""Which files hold the settings."""

import os
import sys
from typing import NamedTuple

from ocbb import dirs, git, invocation

# In each folder, ocbb's own file merges over oc-blackbytes's.
_STEMS = ("oc-blackbytes", "ocbb")


class ConfigFile(NamedTuple):
    """A config file. One that is not global came with a project, and so may only tighten the settings."""

    path: str
    is_global: bool


def sources(project: str) -> list[ConfigFile]:
    """List the files that exist, each one merging over those before it."""
    global_folders = _global_folders()
    found = [ConfigFile(path, True) for folder in global_folders for path in _files(folder)]
    for directory in git.folders_down_to(project):
        for folder in _project_folders(directory):
            if folder not in global_folders:
                found += [ConfigFile(path, False) for path in _files(folder)]
    return found


def target(project: str | None) -> str:
    """Return the file to write a setting to: the one that is read last globally, or in `project`.

    If there is none yet, it is a new one in OpenCode's folder.
    """
    folders = _global_folders() if project is None else _project_folders(project)
    existing = [path for folder in folders for path in _files(folder)]
    return existing[-1] if existing else os.path.join(folders[0], "ocbb.jsonc")


def _files(folder: str) -> list[str]:
    """List a folder's config files. A `.json` file counts only where there is no `.jsonc` of its name."""
    found = []
    for stem in _STEMS:
        for ending in (".jsonc", ".json"):
            path = os.path.join(folder, stem + ending)
            if os.path.exists(path):
                found.append(path)
                break
    return found


def _global_folders() -> list[str]:
    """List OpenCode's global folder, then the one that belongs to no host."""
    folders = [_opencode_folder(), os.path.join(dirs.xdg_config(), "ocbb")]
    return list(dict.fromkeys(map(invocation.abspath, folders)))


def _project_folders(directory: str) -> list[str]:
    """List OpenCode's folder in a project's directory, then the one that belongs to no host."""
    return [os.path.join(directory, ".opencode"), os.path.join(directory, ".ocbb")]


def _opencode_folder() -> str:
    """Return the first of OpenCode's config directories that holds settings of ours, or else its usual one."""
    if sys.platform == "darwin":
        desktop = invocation.expanduser("~/Library/Application Support")
    elif sys.platform == "win32":
        desktop = invocation.environ().get("APPDATA") or invocation.expanduser("~/AppData/Roaming")
    else:
        desktop = dirs.xdg_config()
    folders = [dirs.opencode_config(), os.path.join(dirs.xdg_config(), "opencode")]
    folders += [os.path.join(desktop, name) for name in ("ai.opencode.desktop", "ai.opencode.desktop.dev")]
    return next((folder for folder in map(invocation.abspath, folders) if _files(folder)), folders[0])
