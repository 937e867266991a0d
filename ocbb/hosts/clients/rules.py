"""A client's rules about files and the web, which it applies to its own tools but not to an MCP server's."""

import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from ocbb import invocation
from ocbb.workspace import contains

WebPermission = Literal["webfetch", "websearch"]


@dataclasses.dataclass(frozen=True)
class Rules:
    """Rules that forbid nothing. A client's subclass overrides the methods that return an objection.

    An objection completes the sentence "FILE cannot be read: ...". Paths are absolute. Rules are values, so that the
    index can tell that the files to withhold are the same as in the last search.
    """

    def against_reading(self, path: str) -> str | None:
        return None

    def against_writing(self, path: str, *, creates: bool) -> str | None:
        return None

    def against_web(self, permission: WebPermission, subject: str) -> str | None:
        return None

    def may_read(self, path: str) -> bool:
        """Whether the client would show this file in a search without asking."""
        return self.against_reading(path) is None


@dataclasses.dataclass(frozen=True)
class Patterns:
    """Lines in the syntax of `.gitignore` that apply below `base`, and the objection to the files that they match.

    With an empty `base`, they apply to every path.
    """

    base: str
    lines: tuple[str, ...]
    objection: str
    ignore_case: bool = False

    def match(self, path: str) -> bool:
        base = self.base
        if self.ignore_case:
            base, path = base.lower(), path.lower()
        if base and not contains(base, path):
            return False
        name = path[len(base) :].lstrip(os.sep).replace(os.sep, "/")
        return bool(_matcher(self.lines, self.ignore_case)(name))


@functools.lru_cache(maxsize=1024)
def _matcher(lines: tuple[str, ...], ignore_case: bool) -> Callable[[str], object]:
    """Compile the lines into a test for relative names. A malformed line matches nothing, as in git."""
    from pathspec import GitIgnoreSpec

    usable: list[Any] = []
    for line in lines:
        with contextlib.suppress(ValueError):
            usable += GitIgnoreSpec.from_lines([line.lower() if ignore_case else line]).patterns
    if not any(line.startswith("!") for line in lines):
        # A search asks about every file of the tree, and one expression is many times faster than the library's loop.
        expressions = [re.sub(r"\(\?P<\w+>", "(?:", pattern.regex.pattern) for pattern in usable if pattern.regex]
        anchored = [each if each.startswith("^") else f".*?{each}" for each in expressions]
        return re.compile("|".join(anchored) or "(?!)", re.DOTALL).match
    spec = GitIgnoreSpec(usable)

    def matches(name: str) -> bool:
        # As in git, `!` cannot bring back a file whose directory is excluded.
        folders = [name[: index + 1] for index, character in enumerate(name) if character == "/"]
        return any(map(spec.match_file, [name, *folders]))

    return matches


def first_objection(patterns: Sequence[Patterns], path: str) -> str | None:
    return next((each.objection for each in patterns if each.match(path)), None)


def setting(settings: Mapping[str, Any], dotted_key: str) -> Any:
    """Return a nested value of a client's settings, or None if it is not there."""
    value: Any = settings
    for key in dotted_key.split("."):
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def strings(value: object) -> list[str]:
    """Return the strings in a setting that holds one string or a list."""
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]


def option_values(program: str, *options: str) -> list[str]:
    """Return the values that these options have on the command line of the client that started this process.

    A client tells its servers nothing about rules that it was given there.
    """
    values = []
    is_wanted = False
    for word in _command_line(program, invocation.parent_pid()):
        if word.startswith("-"):
            option, has_value, value = word.partition("=")
            is_wanted = option in options
            if is_wanted and has_value:
                values.append(value)
        elif is_wanted:
            values.append(word)
    return values


@functools.lru_cache(maxsize=16)
def _command_line(program: str, pid: int) -> list[str]:
    """Return the arguments of the nearest process, from this one upwards, that runs the program."""
    import psutil

    try:
        process: psutil.Process | None = psutil.Process(pid)
        while process:
            words = process.cmdline()
            if _runs(program, words):
                return words[1:]
            process = process.parent()
    except psutil.Error:
        pass
    return []


def _runs(program: str, words: Sequence[str]) -> bool:
    """Whether a command line starts the program: by its name, from its folder of versions, or as node's script."""
    paths = [word.replace("\\", "/") for word in words if not word.startswith("-")]
    if paths and os.path.basename(paths[0]).startswith("node"):
        paths = paths[1:]
    name = rf"(^|/){program}(\.\w+|/versions/[^/]+|-code/cli\.js|-cli/dist/index\.js)?$"
    return bool(paths and re.search(name, paths[0]))
