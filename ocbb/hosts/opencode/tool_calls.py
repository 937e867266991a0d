"""Translates OpenCode's tool calls, in v1's and v2's terms, into the events that listeners get."""

import re
from collections.abc import Mapping
from typing import Any

from ocbb.core.events import ToolCall, ToolKind, ToolOutcome
from ocbb.core.host import Caller
from ocbb.hosts.opencode import saved_output
from ocbb.hosts.opencode.team import capabilities

_KINDS: dict[str, ToolKind] = {
    "bash": "command",
    "shell": "command",
    "read": "read_file",
    "write": "write_file",
    "task": "delegate",
    "subagent": "delegate",
    "todowrite": "todos",
}
_READ_ONLY_GROUPS = {"read", "git", "lsp", "web", "question", "todos", "sessions"}
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.MULTILINE)
# How a reply of ocbb's own edit tool starts. That tool can be offered under the name `edit`.
_OWN_EDIT_REPLY = re.compile(r"(?:Updated|Created|Unchanged|Renamed|Deleted) `")


def translate(caller: Caller, call_id: str, tool: str, arguments: object, step: str) -> ToolCall:
    """Describe a call for the listeners. `arguments` comes from the model unchecked, and can have any shape."""
    values: dict[str, Any] = arguments if isinstance(arguments, dict) else {}
    call = ToolCall(caller, call_id, kind(tool), tool, values, step)
    match call.kind:
        case "command":
            return call._replace(
                # The description is only a caption. Two calls that differ in nothing else are the same call.
                arguments={name: value for name, value in values.items() if name != "description"},
                command=str(values.get("command", "")),
                directory=str(values.get("workdir") or ""),
                background=values.get("background") is True,
            )
        case "delegate":
            return call._replace(delegate=str(values.get("subagent_type" if tool == "task" else "agent", "")))
        case "todos":
            return call._replace(open_todos=_open_todos(values.get("todos")))
        case _:
            return call._replace(paths=_paths(tool, values))


def outcome(text: str, *, failed: bool = False, exit_code: int | None = None, child: str | None = None) -> ToolOutcome:
    """Describe the end of a call for the listeners."""
    # v1 adds diagnostics to an edit's output if the user has turned its language servers on. ocbb's tool always does.
    has_diagnostics = "<diagnostics file=" in text or bool(_OWN_EDIT_REPLY.match(text))
    return ToolOutcome(text, failed, exit_code, child, has_diagnostics, saved_output.named_in(text))


def kind(tool: str) -> ToolKind:
    """Return what the tool of that name does."""
    if tool in _KINDS:
        return _KINDS[tool]
    group = capabilities.of(tool)
    if group == "edit":
        return "edit"
    return "read_only" if group in _READ_ONLY_GROUPS else "other"


def _paths(tool: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    if tool in ("apply_patch", "patch"):
        return tuple(_PATCHED_FILE.findall(str(arguments.get("patchText", ""))))
    # An `edit` without `oldString` is ocbb's own anchored edit.
    if tool in ("read", "write") or (tool == "edit" and "oldString" in arguments):
        return (str(arguments.get("filePath") or arguments.get("path") or ""),)
    return ()


def _open_todos(todos: object) -> tuple[str, ...]:
    if not isinstance(todos, list):
        return ()
    return tuple(
        str(todo.get("content", ""))
        for todo in todos
        if isinstance(todo, dict) and todo.get("status") in ("pending", "in_progress")
    )
