"""The other spellings of a real path, which go through symbolic links.

The hosts match their rules against a path as it was given, while ocbb's tools work on real paths. On macOS, for one,
a rule that names /tmp has to bind /private/tmp.
"""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterable, Sequence

import msgspec

from ocbb import dirs, invocation
from ocbb.hosts.opencode.hosts import Host, Rule
from ocbb.hosts.opencode.permissions import STRICTNESS, deciding
from ocbb.workspace import contains

_PATH_PERMISSIONS = ("read", "edit", "external_directory")


class Links:
    """The links that one call's paths go through, and those that the rules name."""

    def __init__(self, host: Host, rules: Sequence[Rule], given: Iterable[str]) -> None:
        self._host = host
        self._rules = rules
        paths = [os.path.join(host.directory, invocation.expanduser(path)) for path in given]
        self._given = _Paths([*paths, *map(os.path.dirname, paths)]).targets() if paths else {}
        base = host.worktree if host.version == "v1" else host.directory
        self._named = _named_by(tuple(rules), base).targets()

    def __bool__(self) -> bool:
        return bool(self._given or self._named)

    @property
    def targets(self) -> tuple[tuple[tuple[str, str], ...], ...]:
        """Each link with the real path behind it: first those in the call's paths, and then those in the rules."""
        return tuple(self._given.items()), tuple(self._named.items())

    def stricter(self, permission: str, path: str, resource: Callable[[str], str]) -> bool:
        """Return whether the rules treat some other spelling of a real path worse than the path itself."""
        linked = any(contains(real, path) for real in (*self._given.values(), *self._named.values()))
        return linked and len(self.resources(permission, path, resource)) > 1

    def resources(self, permission: str, path: str, resource: Callable[[str], str]) -> list[str]:
        """Return what to ask the host about for a real path: its resource, and each other one that the rules treat
        worse.

        If the call and a rule use the same link outside the project, that spelling is the user's own name for the
        place. It then takes the place of the real one, unless a rule names that too.
        """
        given, named = _spellings(self._given, path), _spellings(self._named, path)
        if permission == "external_directory":
            given, named = ([alias for alias in aliases if not self._host.inside(alias)] for aliases in (given, named))

        def rule_for(spelling: str) -> Rule:
            return deciding(self._rules, permission, resource(spelling))

        if rule_for(path).pattern == "*":
            path = next((alias for alias in given if alias in named and not self._host.inside(alias)), path)
        level = STRICTNESS[rule_for(path).effect]
        aliases = [*given, *(alias for alias in named if rule_for(alias).pattern != "*")]
        stricter = (resource(alias) for alias in aliases if STRICTNESS[rule_for(alias).effect] > level)
        return list(dict.fromkeys([resource(path), *stricter]))


def given_paths(arguments: object) -> list[str]:
    """Return the paths among a call's arguments."""
    return _paths_in(msgspec.to_builtins(arguments), "")


def _paths_in(value: object, key: str) -> list[str]:
    if isinstance(value, dict):
        return [path for name, item in value.items() if item for path in _paths_in(item, name)]
    if isinstance(value, list | tuple):
        return [path for item in value for path in _paths_in(item, key)]
    return [value] if isinstance(value, str) and ("path" in key.lower() or key in ("rename", "to")) else []


class _Paths:
    """Some absolute paths, any of which may go through a link."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted({os.path.normpath(path) for path in paths if "\0" not in path})
        self._steps = sorted({step for path in self._paths for step in dirs.ancestors(path)})

    def targets(self) -> dict[str, str]:
        """Return the real path behind each one that goes through a link now."""
        # Resolving takes several times as long as this test. On Windows, other things than links change a path too.
        if sys.platform != "win32" and not any(map(os.path.islink, self._steps)):
            return {}
        return {path: real for path in self._paths if (real := os.path.realpath(path)) != path}


@functools.lru_cache(maxsize=32)
def _named_by(rules: tuple[Rule, ...], base: str) -> _Paths:
    """Return the paths that the rules name. Every call needs them, and the rules seldom change."""
    patterns = (rule.pattern for rule in rules if rule.permission in _PATH_PERMISSIONS)
    return _Paths(os.path.join(base, _fixed_part(pattern)) for pattern in patterns)


def _fixed_part(pattern: str) -> str:
    """Return the path that a pattern starts with, up to the directory that holds its first wildcard."""
    start, *rest = re.split(r"[*?]", pattern)
    return os.path.dirname(start) if rest else start


def _spellings(targets: dict[str, str], path: str) -> list[str]:
    """Return the real path as it is reached through each of the links in `targets`."""
    return [
        os.path.normpath(os.path.join(alias, os.path.relpath(path, real)))
        for alias, real in targets.items()
        if contains(real, path)
    ]
