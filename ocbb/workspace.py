"""The directory that the tools work in, and how paths are named relative to it."""

import functools
import os
import re
import sys
import unicodedata

from ocbb import invocation
from ocbb.errors import OcbbError

# The name of an edit's new content until it takes the file's place. Searches pass over it.
STAGED = ".ocbb-*.tmp"
_LOOK_ALIKES = str.maketrans("\u00a0\u2007\u2009\u202f\u3000\u2018\u2019\u201c\u201d", "     ''\"\"", "\u200b\ufe0f")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")


class Workspace:
    """Turns the paths that callers give into real ones, and real ones into short names."""

    def __init__(self, directory: str) -> None:
        self.root = real_path(directory if os.path.isabs(directory) else invocation.abspath(directory))

    def absolute(self, path: str) -> str:
        """Make a caller's path absolute, with symlinks left as they are."""
        if "\0" in path:
            raise OcbbError("A path cannot hold a NUL character.")
        joined = full_path(self.root, from_shell(path))
        if path.startswith(('"', "~", "$")) and not os.path.lexists(joined):
            return full_path(self.root, expand_home(_unquote(path)))
        return joined

    def spelled(self, path: str) -> str:
        """Return a caller's path to something that should exist, as it is spelled on disk.

        A path that names nothing may be a mention (`@src/a.py`), or differ from one name only in what a reader
        cannot see: composed accents, or the kind of space or apostrophe. Any other path comes back as it is.
        """
        if os.path.lexists(self.absolute(path)):
            return path
        for candidate in dict.fromkeys([path, path.removeprefix("@")]):
            if candidate and (found := self._look_alike(self.absolute(candidate))):
                return found
        return path

    def _look_alike(self, path: str) -> str | None:
        """Find the one existing path in the workspace that reads the same as this one."""
        missing = []
        while not os.path.lexists(path) and os.path.dirname(path) != path:
            path, name = os.path.split(path)
            missing.append(name)
        for name in filter(None, reversed(missing)):
            try:
                names = os.listdir(path) if contains(self.root, real_path(path)) else []
            except OSError:
                return None
            twins = [name] if name in names else [other for other in names if _as_seen(other) == _as_seen(name)]
            if len(twins) != 1:
                return None
            path = os.path.join(path, twins[0])
        return path

    def resolve(self, path: str) -> str:
        """Return the real file behind a caller's path."""
        return real_path(self.absolute(path))

    def entry(self, path: str) -> str:
        """Return the directory entry that a caller's path names: a symlink itself, not its target."""
        entry = self.new_entry(path)
        return entry if sys.platform == "linux" else _entry_on_disk(*os.path.split(entry))

    def new_entry(self, path: str) -> str:
        """Like `entry`, with the last name's letter case left as given, since a rename may change only that."""
        parent, name = os.path.split(self.absolute(path))
        return self.resolve(path) if name in ("", ".", "..") else os.path.join(real_path(parent), name)

    def name(self, path: str) -> str:
        """Name a resolved path relative to the workspace ("" for itself), or in full if it is outside."""
        inside = contains(self.root, path)
        return (path[len(self.root) :].lstrip(os.sep) if inside else path).replace(os.sep, "/")

    def label(self, path: str) -> str:
        """Name a resolved path for a message."""
        return printable(self.name(path) or ".")


def full_path(directory: str, name: str) -> str:
    """Join a directory and a name with forward slashes, as git and ripgrep give them, into a path of this system."""
    if sys.platform != "win32" and directory[-1:] not in ("", "/") and name[:1] != "/":
        return f"{directory}/{name}"  # several times as fast, and a page of hits needs it for every file
    return os.path.join(directory, name.replace("/", os.sep))


def from_shell(path: str) -> str:
    """On Windows, turn the `/c/code` of Git Bash into `C:/code`."""
    if sys.platform == "win32" and (drive := re.match(r"(?:/cygdrive)?/([A-Za-z])(?:/|$)", path)):
        return f"{drive[1].upper()}:/{path[drive.end() :]}"
    return path


def real_path(path: str) -> str:
    """Like `os.path.realpath`, with each name in the letter case that it has on disk.

    Paths are compared as text, by permission rules too, so a file must have one path. Python sees to that on Windows.
    """
    real = os.path.realpath(path)
    return as_on_disk(real) if sys.platform == "darwin" else real


def as_on_disk(path: str) -> str:
    """Spell the existing part of an absolute path as its directories list it. Links are not followed."""
    parent, name = os.path.split(path)
    return _entry_on_disk(as_on_disk(parent), name) if name else path


def _entry_on_disk(directory: str, name: str) -> str:
    """Return the path of a directory's entry, on a disk that may ignore letter case and how accents are composed."""
    path = os.path.join(directory, name)
    try:
        info = os.stat(directory)
        names = _listed(directory, info.st_ino, info.st_mtime_ns)
        if name in names or not os.path.lexists(path):
            return path
        twins = (other for other in os.listdir(directory) if _caseless(other) == _caseless(name))
        return os.path.join(directory, next(twins, name))
    except OSError:
        return path


@functools.lru_cache(maxsize=256)
def _listed(directory: str, *_stamp: int) -> frozenset[str]:
    """List a directory. The stamp only keys the cache, so that a changed directory is listed again."""
    return frozenset(os.listdir(directory))


def _caseless(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def contains(directory: str, path: str) -> bool:
    """Whether the path is the directory or lies under it. Links are not followed."""
    directory, path = os.path.normcase(directory), os.path.normcase(path)
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def expand_home(path: str) -> str:
    """Write out a leading `~` or `$HOME`."""
    return invocation.expanduser(re.sub(r"^\$(?:HOME|\{HOME\})(?=/|$)", "~", path))


def _as_seen(name: str) -> str:
    return unicodedata.normalize("NFC", name).translate(_LOOK_ALIKES)


def printable(name: str) -> str:
    """Make a name fit one line, if need be as a JSON string, which the tools also accept."""
    if name.startswith('"') or _UNPRINTABLE.search(name):
        import json

        return json.dumps(name)
    return name


def _unquote(path: str) -> str:
    import json

    try:
        return str(json.loads(path))
    except ValueError:
        return path
