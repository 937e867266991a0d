"""Suggests a next step to a model whose edit found no place in the file, or whose tool call was malformed.

The failures are recognised by OpenCode's own error messages.
"""

import os
import re
from collections.abc import Mapping
from typing import Any

from ocbb.core.context import Project
from ocbb.core.events import Listener, ToolCall, ToolOutcome
from ocbb.core.host import HostApi
from ocbb.errors import OcbbError

_NOT_FOUND = re.compile(r"Could not find oldString")
_AMBIGUOUS = re.compile(r"Found \w+ (?:exact )?matches for oldString")
_BAD_PATCH = re.compile(r"patch verification failed")
_BAD_ARGUMENTS = re.compile(r"was called with invalid arguments|Invalid arguments for tool")
_ANCHOR = re.compile(r"(?m)^[-+ ]?\d+#?[a-z]{4}\|")
_LARGEST_FILE = 2 << 20


class Hints(Listener):
    """Adds a hint to a failed call's error. `path_argument` is the name under which the host's tools take a file."""

    def __init__(self, project: Project, host: HostApi, path_argument: str) -> None:
        super().__init__(project, host)
        self._path_argument = path_argument

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        if not outcome.failed:
            return None
        config = self.project.config
        hint = None
        if config.hook_on("argument-hints"):
            hint = for_arguments(call.tool, call.arguments, outcome.text, self._path_argument)
        if not hint and config.hook_on("edit-hints") and call.tool in ("edit", "patch", "apply_patch"):
            hint = for_edit(call.arguments, outcome.text, self._contents(call))
        return f"Hint: {hint}" if hint else None

    def _contents(self, call: ToolCall) -> str:
        """Return the file's text, or "" if the agent may not read it: even a line number tells something about it."""
        workspace = self.project.workspace
        try:
            path = workspace.resolve(str(call.arguments.get(self._path_argument, "")))
            if not os.path.isfile(path) or self.host.withheld(call.caller)(workspace.name(path)):
                return ""
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read() if os.path.getsize(path) <= _LARGEST_FILE else ""
        except (OcbbError, OSError):
            return ""


def for_arguments(tool: str, arguments: Mapping[str, Any], error: str, path_name: str) -> str | None:
    """Return a hint if the error says that the arguments were malformed."""
    if _BAD_ARGUMENTS.search(error):
        if tool in ("read", "write", "edit") and path_name not in arguments:
            return f"Nothing ran. This tool takes the file as `{path_name}`, and under no other name."
        return (
            "Nothing ran. Call it again with the names and types in its schema. "
            "Give lists, objects and numbers as JSON values, not as strings."
        )
    # v1 hands a call that it cannot decode to this tool. v2 gives its own advice, and tells no plugin.
    if tool == "invalid" and "JSON" in error:
        return (
            "Nothing ran, because the arguments were not one JSON object. In a string, write a line break as \\n, "
            'a quote as \\" and a backslash as \\\\. If a long text was cut off, send it in smaller pieces.'
        )
    return None


def for_edit(arguments: Mapping[str, Any], error: str, contents: str) -> str | None:
    """Return a hint if the error says that an edit or a patch did not fit `contents`, the text of its file."""
    old, new = (str(arguments.get(key, "")).replace("\r\n", "\n") for key in ("oldString", "newString"))
    if _AMBIGUOUS.search(error):
        lines = _lines_of(old, contents)
        where = f"oldString starts at lines {', '.join(map(str, lines))}. " if len(lines) > 1 else ""
        return f"{where}Add the lines around the place that you mean, or set replaceAll to change each."
    if not _NOT_FOUND.search(error) and not _BAD_PATCH.search(error):
        return None
    if _ANCHOR.search(old or str(arguments.get("patchText", ""))):
        return "Your text holds `LINE#ID|` anchors, which are not in the file. Send it again without them."
    if len(new.strip()) >= 8 and new not in old and (lines := _lines_of(new, contents)):
        return f"newString is already at line {lines[0]}, so this edit may have been made. Read the file there."
    # The longest line is the least likely to stand anywhere else.
    for line in sorted(map(str.strip, old.split("\n")), key=len, reverse=True)[:10]:
        if len(lines := _lines_of(line, contents)) == 1:
            return f"Part of oldString is at line {lines[0]}, but the rest differs. Read the file there, and copy it."
    return "The file does not hold the text that you expect. Read it again, and copy the lines exactly."


def _lines_of(text: str, contents: str) -> list[int]:
    """Return the numbers of the lines on which the first ten occurrences of `text` start."""
    lines: list[int] = []
    at = contents.find(text) if text.strip() else -1
    while at >= 0 and len(lines) < 10:
        lines.append(contents.count("\n", 0, at) + 1)
        at = contents.find(text, at + len(text))
    return lines
