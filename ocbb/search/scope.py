"""Which files a search covers. One rule: ignore files hold for wildcards; a path named outright is honoured.

Names here are those of `Workspace.name`: relative to the workspace, or absolute outside it.
"""

import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.search import globs
from ocbb.search.globs import Glob
from ocbb.workspace import Workspace, expand_home, printable, real_path


class Branch(NamedTuple):
    """The files below a directory that match a glob."""

    root: str
    glob: Glob

    @property
    def prefix(self) -> str:
        return self.root.rstrip("/") + "/" if self.root else ""

    def holds(self, name: str) -> bool:
        """Return whether a file lies below the root and matches the glob."""
        if self.glob.infix not in name:
            return False
        prefix = self.prefix
        below = name.startswith(prefix) if prefix else not os.path.isabs(name)
        return below and bool(self.glob.match(name[len(prefix) :]))

    def reaches(self, directory: str) -> bool:
        """Whether the branch could hold a file below a directory that lies under its root."""
        below = directory.startswith(self.prefix) if self.prefix else not os.path.isabs(directory)
        return below and self.glob.reaches(directory[len(self.prefix) :])


WHOLE_TREE = (Branch("", globs.compiled("**")),)


class Scope(NamedTuple):
    """The files that one search covers: those that its branches hold, less exclusions, and those named outright."""

    branches: tuple[Branch, ...] = ()
    named: tuple[str, ...] = ()  # files named outright
    excluded: tuple[Branch, ...] = ()
    no_ignore: bool = False
    suffixes: tuple[str, ...] = ()  # if any, a file found by wildcard must end with one
    withheld: Callable[[str], bool] | None = None
    problems: tuple[str, ...] = ()  # about paths that were given and cannot be searched
    reports_omissions: bool = True

    @property
    def roots(self) -> list[str]:
        return sorted({branch.root for branch in self.branches})

    @property
    def is_whole_tree(self) -> bool:
        """Whether it asks for every file in the workspace, as most searches do."""
        return self.branches == WHOLE_TREE and not self.excluded and not self.suffixes

    @property
    def endings(self) -> tuple[str, ...]:
        """A quick first test: every file that is wanted by wildcard ends with one of these."""
        return self.suffixes or tuple(branch.glob.suffix for branch in self.branches)

    def admits(self, name: str) -> bool:
        """Whether a file that one of the branches holds may be searched."""
        if self.suffixes and not name.endswith(self.suffixes):
            return False
        if self.excluded and self._excludes(name):
            return False
        return not (self.withheld and self.withheld(name))

    def wants(self, name: str) -> bool:
        """Whether the caller asked for a file by wildcard, whether or not it is withheld."""
        fits = not self.suffixes or name.endswith(self.suffixes)
        return fits and any(branch.holds(name) for branch in self.branches) and not self._excludes(name)

    def wants_directory(self, name: str) -> bool:
        """Return whether a search for names should list a directory."""
        asked = any(branch.glob.names_directories and branch.holds(name) for branch in self.branches)
        return bool(name) and asked and not self._excludes(name)

    def reaches(self, directory: str) -> bool:
        """Whether a file below a directory could be wanted."""
        return any(branch.reaches(directory) for branch in self.branches) and not self._excludes(directory)

    def covers_all_below(self, directory: str) -> bool:
        """Whether the scope takes in a directory at any depth, so that a link to it adds no file."""
        at_any_depth = all(branch.glob.steps[0] == "**" and len(branch.glob.steps) <= 2 for branch in self.branches)
        inside = any(f"{directory}/".startswith(branch.prefix) for branch in self.branches)
        return at_any_depth and inside and not self._excludes(directory)

    def _excludes(self, name: str) -> bool:
        return any(branch.holds(name) for branch in self.excluded)

    def covers(self, name: str) -> bool:
        """Return whether a file is searched: it is named outright, or a branch holds it and it is admitted."""
        return name in self.named or (any(branch.holds(name) for branch in self.branches) and self.admits(name))


def build(workspace: Workspace, paths: Sequence[str], patterns: Sequence[str], check: Callable[[str], None]) -> Scope:
    """The scope of `paths`, narrowed by glob patterns; one that starts with `!` excludes.

    `check` sees each real path before anything about it is told, and raises if it is out of bounds.
    """
    if not paths and not any(patterns):
        check(workspace.root)
        if problem := _problem(workspace.root, "."):
            raise OcbbError(problem)
        return Scope(WHOLE_TREE)
    named: list[str] = []
    branches: list[Branch] = []
    excluded: list[Branch] = []
    if sys.platform == "win32":
        patterns = [pattern.replace("\\", "/") for pattern in patterns]
    patterns = [_from_home(item) for pattern in filter(None, patterns) for item in globs.listed(pattern)]
    problems = []
    wanted = [pattern for pattern in patterns if pattern and not pattern.startswith("!")]
    for path in paths or ["."]:
        base = workspace.resolve(path)
        check(base)
        if problem := _problem(base, printable(path)):
            problems.append(problem)
            continue
        if not os.path.isdir(base):
            named.append(workspace.name(base))
            continue
        if not wanted:
            branches.append(Branch(workspace.name(base), globs.compiled("**")))
        for pattern in wanted:
            for spelling in dict.fromkeys([pattern, *globs.alternatives(pattern)]):
                start, rest = _split(workspace, base, spelling)
                check(start)
                # The pattern as it is may be a file's name, brackets, braces and all.
                literal = real_path(os.path.join(start, spelling if "/" not in spelling else rest))
                if os.path.isfile(literal):
                    check(literal)
                    named.append(workspace.name(literal))
                if os.path.isdir(start):
                    branches.append(Branch(workspace.name(start), globs.compiled(rest or "**")))
        for pattern in patterns:
            for spelling in globs.alternatives(pattern[1:]) if pattern.startswith("!") and pattern[1:] else ():
                start, rest = _split(workspace, base, spelling)
                rests = [rest, f"{rest}/**"] if rest else ["**"]
                excluded += [Branch(workspace.name(start), globs.compiled(below)) for below in rests]
    if len(problems) == len(paths or ["."]):
        raise OcbbError(" ".join(problems))
    named = [name for name in sorted(set(named)) if not any(branch.holds(name) for branch in excluded)]
    return Scope(tuple(dict.fromkeys(branches)), tuple(named), tuple(excluded), problems=tuple(problems))


def spelled(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """Return the paths as they are spelled on disk. One that is a list of paths, like `src,lib`, gives its items."""
    found = []
    for path in map(workspace.spelled, filter(None, paths)):
        if not os.path.lexists(workspace.absolute(path)):
            items = [workspace.spelled(item) for item in re.split(r"\s*,\s*" if "," in path else r"\s+", path) if item]
            exist = [os.path.lexists(workspace.absolute(item)) for item in items]
            if exist and (any(exist) if "," in path else all(exist)):
                found += items
                continue
        found.append(path)
    return found


def _from_home(pattern: str) -> str:
    """Write out the `~` or `$HOME` at the start of a pattern, after any `!`."""
    sign, rest = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    return sign + expand_home(rest).replace(os.sep, "/") if "/" in rest else pattern


def _problem(path: str, label: str) -> str | None:
    """Say why a path cannot be searched, or return None if it can."""
    if os.path.isdir(path) or os.path.isfile(path):
        return None if os.access(path, os.R_OK) else f"{label} cannot be read: permission denied."
    if re.fullmatch(r"/proc/\d+/fd/pipe:\[\d+\]", path):  # where /dev/stdin and <(command) lead
        return f"{label} is a pipe, not a file. Pipe the text into `ocbb grep` and give no path."
    if not os.path.exists(path):
        hint = "Put wildcards in the glob, not in the path." if "*" in label else "Check the path."
        return f"{label} does not exist. {hint}"
    return f"{label} is neither a file nor a directory."


def _split(workspace: Workspace, base: str, pattern: str) -> tuple[str, str]:
    """Split a pattern into the real directory that it names outright, and the pattern that remains below it."""
    if "\0" in pattern:
        raise OcbbError("A glob cannot hold a NUL character.")
    if mention := re.match(r"@([^/]+)/", pattern):
        # Like @src/*.py. A name like @types stays as it is where that directory exists.
        is_mention = os.path.isdir(os.path.join(base, mention[1])) and not os.path.lexists(
            os.path.join(base, mention[0])
        )
        pattern = pattern[1:] if is_mention else pattern
    if "/" not in pattern and pattern not in (".", ".."):
        return base, pattern if pattern == "**" else f"**/{pattern}"
    inner = workspace.name(base)
    if os.path.isabs(pattern):
        drive, pattern = os.path.splitdrive(pattern)
        base = drive + os.sep
    elif pattern.removeprefix("./").startswith(f"{inner}/") and not os.path.isdir(os.path.join(base, inner)):
        base = workspace.root  # written from the workspace, although a path was given too
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    while parts and not re.search(r"[*?]", parts[0]):
        step = os.path.join(base, parts[0])
        if not os.path.isdir(step):
            break
        base = real_path(step)
        del parts[0]
    return base, "/".join([*parts, "**"] if parts and pattern.endswith("/") else parts)
