"""Listing the files and directories that a search covers, and the files of ignore rules that the list depends on."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ocbb import dirs, invocation, process
from ocbb.errors import OcbbError
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.survey import RULE_FILES, Survey
from ocbb.watch import status
from ocbb.watch.status import Stamp


class TreeListing(NamedTuple):
    """A survey of the whole tree, which holds until one of `rule_files` or a directory changes."""

    survey: Survey
    rule_files: list[str]
    warnings: list[str]


def list_tree(root: str, cancel: process.Cancel, most_files: int) -> TreeListing:
    """List a tree, or raise if it has more than `most_files` files or directories."""
    ripgrep = Ripgrep(root, cancel)
    survey = Survey(ripgrep, [""], sizes=False)
    if len(survey.files) > most_files:
        raise OcbbError(f"the tree has over {most_files:,} files")
    if len(survey.layout.directories) > most_files:
        raise OcbbError(f"the tree has over {most_files:,} directories")
    rule_files = rules_above(root)
    for path in survey.layout.rule_sources:
        rule_files += _repository_rules(path) if os.path.basename(path) == ".git" else [path]
    # Warnings last until the next listing, and what vanished during this one may never call for another.
    warnings = sorted(warning for warning in ripgrep.warnings if not warning.endswith(_not_found()))
    return TreeListing(survey, sorted(set(rule_files)), warnings)


def _not_found() -> tuple[str, ...]:
    """Return the system's own words for a path that does not exist, with which ripgrep ends its warning."""
    if sys.platform == "win32":
        import ctypes

        file_not_found, path_not_found = 2, 3
        return ctypes.FormatError(file_not_found), ctypes.FormatError(path_not_found)
    return (os.strerror(errno.ENOENT),)


def stamps(paths: Iterable[str]) -> dict[str, Stamp]:
    """Return a value for each path that changes when its file does."""
    return {path: _rule_stamp(path) for path in paths}


def any_changed(known: Mapping[str, Stamp]) -> bool:
    """Return whether any path has another stamp now. Most have no file, which is quicker to ask than a stat."""
    return any(_rule_stamp(path) != old if old else os.access(path, os.F_OK) for path, old in known.items())


def _rule_stamp(path: str) -> Stamp:
    """Return a path's stamp. A repository's directory changes all the time, and only whether it exists counts."""
    return status.stamp(path)[:1] if path.endswith(".git") else status.stamp(path)


def rules_above(root: str) -> list[str]:
    """Return the files of ignore rules that no watch on the tree sees: its parents', and the user's global ones."""
    settings = [invocation.expanduser("~/.gitconfig"), os.path.join(dirs.xdg_config(), "git", "config")]
    settings += filter(None, map(invocation.environ().get, ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")))
    found = [*settings, os.path.join(dirs.xdg_config(), "git", "ignore")]
    for path in settings:
        named = re.findall(r'(?im)^\s*excludesfile\s*=\s*"?(.+?)"?\s*$', _text(path))
        found += map(invocation.expanduser, named)
    for directory in dirs.ancestors(root):
        found += (os.path.join(directory, name) for name in RULE_FILES)
        found += _repository_rules(os.path.join(directory, ".git"))
    return found


def _repository_rules(git: str) -> list[str]:
    """Return the files of a repository that bear on the choice of files. Its index says which are tracked."""
    own = common = git
    if os.path.isfile(git):  # a linked worktree
        own = os.path.join(os.path.dirname(git), _text(git).removeprefix("gitdir:").strip())
        common = os.path.join(own, _text(os.path.join(own, "commondir")).strip())
    return [git, os.path.join(common, "info", "exclude"), os.path.join(own, "index")] if os.path.exists(git) else [git]


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(1 << 20)).replace("\0", "")
    except OSError:
        return ""
