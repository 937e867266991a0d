"""Works out which valuable place, if any, a command's paths would hit."""

import fnmatch
import glob
import os
import re
import string
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ocbb import git
from ocbb.policy.shell.parser import located

_SYSTEM = """/ /bin /boot /dev /etc /home /lib /lib64 /mnt /opt /root /sbin /srv /usr /usr/bin /usr/lib /usr/local
/usr/share /var /var/lib /Applications /Library /System /Users /Volumes"""
_WINDOWS_SYSTEM = "SYSTEMROOT PROGRAMFILES PROGRAMFILES(X86) PROGRAMDATA"  # the variables that name them
_SYSTEM_FILES = "/etc/passwd /etc/shadow /etc/fstab /etc/sudoers"
_IN_HOME = """.ssh .gnupg .aws .kube .config .local/share .password-store Documents Desktop Downloads Pictures Library
AppData/Local AppData/Roaming OneDrive"""
_HOME_FILES = ".bashrc .zshrc .profile .gitconfig .aws/credentials .ssh/authorized_keys .ssh/id_rsa .ssh/id_ed25519"
_IN_GIT = "objects/pack refs/heads modules"
_GIT_FILES = "HEAD packed-refs"
# A last part of a path that stands for all that a directory holds, or for all of its hidden or dotted names.
_EVERYTHING = re.compile(r"\*+|\*\.\*|\.\*|\.\[[!^]\.\]\*|\.\?\?\*")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MOST_ALTERNATIVES = 256


class ProtectedPath(NamedTuple):
    """A file or a directory that must not be lost."""

    path: str
    name: str  # for a refusal
    is_file: bool = False


class Valuables(NamedTuple):
    """The places to protect. The wide ones are also protected from moves and from changes of owner or mode."""

    wide: list[ProtectedPath]
    narrow: list[ProtectedPath]

    @property
    def every(self) -> list[ProtectedPath]:
        return [*self.wide, *self.narrow]


def valuables(workspace: str, home: str, environment: Mapping[str, str]) -> Valuables:
    """List the system's directories, the home with its keys and documents, and the project with its history."""
    wide = [ProtectedPath(path, f"the system directory {path}") for path in _system_directories(environment)]
    wide += [ProtectedPath(path, "the home directory") for path in (home, os.path.realpath(home))]
    top = git.top(workspace)
    history = os.path.join(top, ".git")
    narrow = [ProtectedPath(path, "the whole project") for path in (workspace, top)]
    for names, is_file in ((_IN_GIT, False), (_GIT_FILES, True)):
        narrow += [ProtectedPath(f"{history}/{name}", "the project's git history", is_file) for name in names.split()]
    narrow += [ProtectedPath(os.path.join(home, name), f"~/{name}") for name in _IN_HOME.split()]
    files = [ProtectedPath(os.path.join(home, name), f"~/{name}", True) for name in _HOME_FILES.split()]
    files += [ProtectedPath(path, path, True) for path in _SYSTEM_FILES.split()]
    return Valuables(wide, [*narrow, *(file for file in files if os.path.exists(file.path))])


def _system_directories(environment: Mapping[str, str]) -> list[str]:
    if sys.platform != "win32":
        return _SYSTEM.split()
    named = [environment[name] for name in _WINDOWS_SYSTEM.split() if environment.get(name)]
    return [*(f"{letter}:\\" for letter in string.ascii_uppercase), *named]


def _parts(path: str) -> list[str]:
    """Split a path into its names, in lower case on the systems whose disks usually ignore case."""
    return (path if sys.platform == "linux" else path.lower()).replace(os.sep, "/").rstrip("/").split("/")


def first_hit(
    operands: Sequence[str], directory: str | None, places: Sequence[ProtectedPath], *, recursive: bool
) -> str | None:
    """Name the first place that an operand stands for, empties or, with `recursive`, contains."""
    for operand in operands:
        for pattern in _patterns(operand, directory):
            parts = _parts(pattern)
            emptied = False
            while len(parts) > 1 and _EVERYTHING.fullmatch(parts[-1]):
                parts, emptied = parts[:-1], True
            for place in places:
                own = _parts(place.path)
                if len(parts) > len(own) or not all(map(_matches, own, parts)):
                    continue
                # Without recursion, only the files that are directly in a directory go.
                if recursive or (len(own) == len(parts) and (emptied or place.is_file)):
                    return place.name
    return None


def _patterns(operand: str, directory: str | None) -> Iterator[str]:
    """Yield the absolute paths or wildcards that a word stands for, both as written and with links followed."""
    pending, left = [operand], _MOST_ALTERNATIVES
    while pending and left:
        word, left = pending.pop(), left - 1
        if braces := _BRACES.search(word):
            pending += [word[: braces.start()] + choice + word[braces.end() :] for choice in braces[1].split(",")]
        elif word and "\0" not in word and (path := located(word, directory)):
            yield path
            # A link is itself deleted, and not its target, unless a slash follows it.
            parent, name = (path, "") if word.endswith("/") else os.path.split(path)
            yield os.path.join(os.path.realpath(parent), name)


def _matches(name: str, pattern: str) -> bool:
    if name == pattern or not glob.has_magic(pattern):
        return name == pattern
    # A shell's wildcard matches a hidden name only if it starts with a dot itself.
    return fnmatch.fnmatchcase(name, pattern) and (pattern.startswith(".") or not name.startswith("."))
