"""Describes the data formats in which OpenCode v1 and v2 differ. Nothing here decides anything."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ocbb.hashline.writer import Change
from ocbb.hosts.opencode import display, receipts
from ocbb.hosts.opencode.permissions import Rule as Rule
from ocbb.workspace import contains


class ReadOutput(NamedTuple):
    """A host's reading of a file or a directory: where it is, and the text before and after its lines."""

    path: str
    head: str
    tail: str


class Host(Protocol):
    """One version of OpenCode, started in one directory."""

    version: str
    directory: str  # where the host was started
    worktree: str  # the top of the repository
    path_argument: str  # the name under which the host's tools take a file
    patterns_field: str  # the field of a permission question that lists what it is about
    runs_every_formatter: bool  # whether all formatters that match a file run, or only the first

    def inside(self, path: str) -> bool:
        """Whether the host lets an agent use the path without asking about an external directory."""

    def label(self, path: str) -> str:
        """Return a path as the user is shown it."""

    def resource(self, path: str) -> str:
        """Return a path in the form that the host matches against its permission rules."""

    def rule(self, entry: Mapping[str, str]) -> Rule:
        """Read one of the host's permission rules."""

    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object:
        """Build a request for a permission. `always` has the patterns that the answer "always" allows."""

    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]:
        """Return the metadata from which the host draws an edit's diff."""

    def parse_read(self, text: str) -> ReadOutput | None:
        """Take apart the output of the host's read, or return None if it is not that of a text file."""

    def parse_listing(self, text: str) -> ReadOutput | None:
        """Take apart the output of the host's read, or return None if it is not that of a directory."""

    def after_write_notice(self, text: str) -> str | None:
        """Return what follows the success message of the host's write, or None if the text is no such message."""


class _Common:
    def __init__(self, directory: str, worktree: str) -> None:
        self.directory = os.path.realpath(directory)
        self.worktree = os.path.realpath(worktree)

    def inside(self, path: str) -> bool:
        # Outside git, the host gives the file system's root as the worktree.
        outside_git = os.path.dirname(self.worktree) == self.worktree
        return contains(self.directory, path) or (not outside_git and contains(self.worktree, path))

    def label(self, path: str) -> str:
        return _relative(path, self.directory)


class V1(_Common):
    """The formats of OpenCode v1."""

    version = "v1"
    path_argument = "filePath"
    patterns_field = "patterns"
    runs_every_formatter = True
    _READ = re.compile(
        r"""
        (?P<head> <path>(?P<path>.*?)</path>\n <type>file</type>\n <content>\n )
        .*?
        (?P<tail> \n</content>.* )
        """,
        re.VERBOSE | re.DOTALL,
    )
    _LISTING = re.compile(
        r"""
        (?P<head> <path>(?P<path>[^\n]*)</path>\n <type>directory</type>\n <entries>\n )
        .*?
        (?P<tail> \n</entries>.* )
        """,
        re.VERBOSE | re.DOTALL,
    )
    _MENTION = "Called the Read tool with the following input: "

    def resource(self, path: str) -> str:
        return _relative(path, self.worktree)

    def rule(self, entry: Mapping[str, str]) -> Rule:
        return Rule(entry["permission"], entry["pattern"], entry["action"])

    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object:
        return {"permission": permission, self.patterns_field: patterns, "always": always, "metadata": about}

    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]:
        # v1 takes the title of an edit from the call's arguments, and not from here.
        overview = display.overview(changes, self.label, titled=titled)
        path = os.path.join(self.directory, overview["file"])
        return {"filepath": path, "diff": overview["patch"], "filediff": overview, "diagnostics": {}}

    def parse_read(self, text: str) -> ReadOutput | None:
        # A `</content>` in the file has a line number before it, so the first bare one is the host's.
        found = self._READ.fullmatch(text)
        return ReadOutput(found["path"], found["head"], found["tail"]) if found else None

    def parse_listing(self, text: str) -> ReadOutput | None:
        found = self._LISTING.fullmatch(text)
        return ReadOutput(found["path"], found["head"], found["tail"]) if found else None

    def after_write_notice(self, text: str) -> str | None:
        notice = "Wrote file successfully."
        return text[len(notice) :] if text.startswith(notice) else None

    @classmethod
    def mention_arguments(cls, text: str) -> dict[str, Any] | None:
        """Return the arguments in the note that v1 puts before a mentioned file's text."""
        return json.loads(text[len(cls._MENTION) :]) if text.startswith(cls._MENTION + "{") else None


class V2(_Common):
    """The formats of OpenCode v2."""

    version = "v2"
    path_argument = "path"
    patterns_field = "resources"
    runs_every_formatter = False
    _READ = re.compile(r"Read file (.*?), (?:lines \d+-\d+|0 lines)(?:\n|\Z)", re.DOTALL)

    def resource(self, path: str) -> str:
        return _relative(path, self.directory) if self.inside(path) else path.replace(os.sep, "/")

    def rule(self, entry: Mapping[str, str]) -> Rule:
        return Rule(entry["action"], entry["resource"], entry["effect"])

    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object:
        return {"action": permission, self.patterns_field: patterns, "save": always, "metadata": about}

    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]:
        return {"files": [display.overview(changes, self.label)], **receipts.metadata(changes)}

    def parse_read(self, text: str) -> ReadOutput | None:
        found = self._READ.match(text)
        return ReadOutput(found[1], f"Read file {found[1]}\n", "") if found else None

    def parse_listing(self, text: str) -> ReadOutput | None:
        found = re.match(r"Read directory (.*), entries \d+-\d+\n", text)
        return ReadOutput(found[1], f"Read directory {found[1]}\n", "") if found else None

    def after_write_notice(self, text: str) -> str | None:
        found = re.match(r"(?:Created|Wrote) file successfully: .*", text)
        return text[found.end() :] if found else None


HOSTS: dict[str, Callable[[str, str], Host]] = {"v1": V1, "v2": V2}


def _relative(path: str, start: str) -> str:
    same_drive = os.path.splitdrive(path)[0].lower() == os.path.splitdrive(start)[0].lower()
    return (os.path.relpath(path, start) if same_drive else path).replace(os.sep, "/")
