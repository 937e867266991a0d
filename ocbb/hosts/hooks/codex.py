"""Translates Codex's hooks."""

import dataclasses
import json
import mmap
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from ocbb.core.events import ToolKind, ToolOutcome
from ocbb.errors import OcbbError
from ocbb.hosts.hooks.adapter import Adapter, EventKind, Fields, Reply, as_object, open_items

if TYPE_CHECKING:
    from ocbb.hosts.clients.rules import Rules

_WAIT_SECONDS = 2
_POLL_SECONDS = 0.005
_NO_EXIT_CODE = (
    "Codex's session file does not say how a check ended, and its hooks do not either. "
    "Run Codex without --ephemeral; if it already was, update ocbb."
)


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    events: ClassVar[Mapping[str, EventKind]] = {
        "UserPromptSubmit": "prompt",
        "SubagentStart": "subagent",
        "PreToolUse": "before",
        "PermissionRequest": "question",
        "PostToolUse": "after",
        "Stop": "stop",
        "SubagentStop": "stop",
    }
    kinds: ClassVar[Mapping[str, ToolKind]] = {
        "Bash": "command",
        "apply_patch": "edit",
        "update_plan": "todos",
        **dict.fromkeys(("spawn_agent", "collaborationspawn_agent", "collaborationfollowup_task"), "delegate"),
        **dict.fromkeys(("view_image", "request_user_input", "collaborationsend_message"), "read_only"),
    }
    # Codex joins a tool's namespace and its name with nothing between them.
    waiting_tools = ("wait_agent", "collaborationwait_agent", "collaborationlist_agents")
    own_prefix = re.compile(r"mcp__ocbb__")

    @property
    def workspace(self) -> str | None:
        """A tool's event has the directory in which the tool runs, and a subagent may have its own."""
        return None if self.tool or self.caller.parent else self.text("cwd")

    @property
    def turn(self) -> str:
        return self.text("turn_id")

    def rules(self, directory: str) -> "Rules":
        """A hook is not told the sandbox's permission profile, but the session file has it for each turn."""
        from ocbb.hosts.codex import rules

        for record in _records(self.text("transcript_path"), "turn_context"):
            context = as_object(record.get("payload"))
            if record.get("type") == "turn_context" and context.get("turn_id") == self.turn:
                if profile := as_object(context.get("permission_profile")):
                    return rules.of_profile(profile, str(context.get("cwd") or directory))
                break
        raise OcbbError("Codex's session file does not say what its sandbox allows.")

    def outcome(self, *, is_check: Callable[[], bool]) -> ToolOutcome:
        response = self.fields.get("tool_response")
        text = response if isinstance(response, str) else json.dumps(response)
        if not is_check():
            return ToolOutcome(text, failed=bool(as_object(response).get("isError")))
        ended = self._wait_for_execution()
        if not isinstance(ended.get("exit_code"), int):
            self.missing_exit_code = _NO_EXIT_CODE
            return ToolOutcome(text)
        # Of a command that the agent had to poll, the hook gets only the last piece of output.
        return ToolOutcome(str(ended.get("aggregated_output") or text), exit_code=ended["exit_code"])

    def open_todos(self, earlier: Mapping[str, str]) -> dict[str, str]:
        return open_items(self.arguments.get("plan"), "step")

    def render(self, reply: Reply) -> dict[str, Any]:
        """A hook cannot end Codex's turn. Codex would take the attempt for an error, and let the call run."""
        if reply.abort:
            reply = dataclasses.replace(reply, abort="", for_user=[*reply.for_user, reply.abort])
        return super().render(reply)

    def _wait_for_execution(self) -> Fields:
        """Return the command's entry in the session file, which Codex writes while it starts the hook."""
        path, call_id = self.text("transcript_path"), self.text("tool_use_id")
        if not path or not call_id:
            return {}
        deadline = time.monotonic() + _WAIT_SECONDS
        while not (ended := _execution(path, call_id)) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        return ended


def _execution(path: str, call_id: str) -> Fields:
    """Find the end of a command in a session file, or return an empty object."""
    for record in _records(path, call_id):
        payload = as_object(record.get("payload"))
        item = as_object(payload.get("item"))
        if payload.get("type") == "item_completed" and item.get("id") == call_id:
            return item
    return {}


def _records(path: str, value: str) -> Iterator[Fields]:
    """Yield the records of a session file that hold a value, the newest first."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            start = len(data)
            while (found := data.rfind(json.dumps(value).encode(), 0, start)) >= 0:
                start = data.rfind(b"\n", 0, found) + 1
                data.seek(start)
                yield as_object(json.loads(data.readline()))
    except (OSError, ValueError):  # the file is missing or empty, or its last line is half written
        return
