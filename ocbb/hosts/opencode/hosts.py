"""The shapes that differ between OpenCode v1 and v2. Nothing here decides anything."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ocbb.hashline.writer import Change
from ocbb.hosts.opencode import display, receipts
from ocbb.workspace import contains


class Rule(NamedTuple):
    permission: str
    pattern: str
    effect: str


class ReadOutput(NamedTuple):
    """A host's reading of a text file: where it is, and the text before and after its numbered lines."""

    path: str
    head: str
    tail: str


class Host(Protocol):
    version: str
    directory: str
    worktree: str
    path_argument: str
    runs_every_formatter: bool

    def inside(self, path: str) -> bool: ...
    def label(self, path: str) -> str: ...
    def resource(self, path: str) -> str: ...
    def rule(self, entry: Mapping[str, str]) -> Rule: ...
    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object: ...
    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]: ...
    def parse_read(self, text: str) -> ReadOutput | None: ...
    def after_write_notice(self, text: str) -> str | None: ...


class _Common:
    def __init__(self, directory: str, worktree: str) -> None:
        self.directory = os.path.realpath(directory)
        self.worktree = os.path.realpath(worktree)

    def inside(self, path: str) -> bool:
        """Outside git, the worktree is the file system's root and does not count."""
        rooted = os.path.dirname(self.worktree) == self.worktree
        return contains(self.directory, path) or (not rooted and contains(self.worktree, path))

    def label(self, path: str) -> str:
        return _relative(path, self.directory)


class V1(_Common):
    version = "v1"
    path_argument = "filePath"
    runs_every_formatter = True
    _READ = re.compile(r"(<path>(.*?)</path>\n<type>file</type>\n<content>\n).*?(\n</content>.*)", re.DOTALL)
    _MENTION = "Called the Read tool with the following input: "

    def resource(self, path: str) -> str:
        return _relative(path, self.worktree)

    def rule(self, entry: Mapping[str, str]) -> Rule:
        return Rule(entry["permission"], entry["pattern"], entry["action"])

    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object:
        return {"permission": permission, "patterns": patterns, "always": always, "metadata": about}

    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]:
        # v1 takes the title of an edit from the call's arguments, and not from here.
        overview = display.overview(changes, self.label, titled=titled)
        path = os.path.join(self.directory, overview["file"])
        return {"filepath": path, "diff": overview["patch"], "filediff": overview, "diagnostics": {}}

    def parse_read(self, text: str) -> ReadOutput | None:
        # A `</content>` in the file has a line number before it, so the first bare one is the host's.
        found = self._READ.fullmatch(text)
        return ReadOutput(found[2], found[1], found[3]) if found else None

    def after_write_notice(self, text: str) -> str | None:
        notice = "Wrote file successfully."
        return text[len(notice) :] if text.startswith(notice) else None

    @classmethod
    def mention_arguments(cls, text: str) -> dict[str, Any] | None:
        """The arguments in the note that v1 puts before a mentioned file's text."""
        return json.loads(text[len(cls._MENTION) :]) if text.startswith(cls._MENTION + "{") else None


class V2(_Common):
    version = "v2"
    path_argument = "path"
    runs_every_formatter = False
    _READ = re.compile(r"Read file (.*?), (?:lines \d+-\d+|0 lines)(?:\n|\Z)", re.DOTALL)

    def resource(self, path: str) -> str:
        return _relative(path, self.directory) if self.inside(path) else path.replace(os.sep, "/")

    def rule(self, entry: Mapping[str, str]) -> Rule:
        return Rule(entry["action"], entry["resource"], entry["effect"])

    def question(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> object:
        return {"action": permission, "resources": patterns, "save": always, "metadata": about}

    def edit_metadata(self, changes: Sequence[Change], *, titled: bool = True) -> dict[str, Any]:
        return {"files": [display.overview(changes, self.label)], **receipts.metadata(changes)}

    def parse_read(self, text: str) -> ReadOutput | None:
        found = self._READ.match(text)
        return ReadOutput(found[1], f"Read file {found[1]}\n", "") if found else None

    def after_write_notice(self, text: str) -> str | None:
        found = re.match(r"(?:Created|Wrote) file successfully: .*", text)
        return text[found.end() :] if found else None


HOSTS: dict[str, Callable[[str, str], Host]] = {"v1": V1, "v2": V2}


def _relative(path: str, start: str) -> str:
    same_drive = os.path.splitdrive(path)[0].lower() == os.path.splitdrive(start)[0].lower()
    return (os.path.relpath(path, start) if same_drive else path).replace(os.sep, "/")
