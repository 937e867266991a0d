"""Translates Claude Code's hooks."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ocbb import invocation
from ocbb.core.events import ToolCall, ToolKind, ToolOutcome
from ocbb.hosts.clients.diffs import DIFF_ARGUMENT
from ocbb.hosts.hooks.adapter import Adapter, EventKind, Fields, Reply, as_object, open_items

_READ_ONLY_TOOLS = """Glob Grep LSP WebFetch WebSearch ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode ListAgents
TaskGet TaskList TaskOutput ListMcpResourcesTool ReadMcpResourceTool"""
_READ_ONLY_AGENTS = ("Explore", "Plan")
_EXIT_CODE = re.compile(r"Exit code (\d+)(?:\n|$)")
_WORKTREE = re.compile(r".*[/\\]\.claude[/\\]worktrees[/\\][^/\\]+")


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    events: ClassVar[Mapping[str, EventKind]] = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "SubagentStart": "subagent",
        "PreToolUse": "before",
        "PostToolUse": "after",
        "PostToolUseFailure": "after",
        "Stop": "stop",
        "SubagentStop": "stop",
    }
    kinds: ClassVar[Mapping[str, ToolKind]] = {
        **dict.fromkeys(("Bash", "PowerShell", "Monitor"), "command"),
        **dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit"), "edit"),
        **dict.fromkeys(("Agent", "Task"), "delegate"),
        **dict.fromkeys(("TodoWrite", "TaskCreate", "TaskUpdate"), "todos"),
        **dict.fromkeys(_READ_ONLY_TOOLS.split(), "read_only"),
        "Read": "read_file",
        "Write": "write_file",
    }
    own_prefix = re.compile(r"mcp__(?:plugin_ocbb_)?ocbb__")

    def __init__(self, fields: Fields) -> None:
        super().__init__(fields)
        if self.own_tool:  # the event after a call has the argument that `render` added
            self.arguments = {name: value for name, value in self.arguments.items() if name != DIFF_ARGUMENT}

    @property
    def workspace(self) -> str:
        """The event's own directory follows the agent's `cd`, so it counts only in one of Claude Code's worktrees."""
        if worktree := _WORKTREE.match(self.text("cwd")):
            return worktree[0]
        return invocation.environ().get("CLAUDE_PROJECT_DIR") or self.text("cwd")

    @property
    def turn(self) -> str:
        return self.text("prompt_id")

    @property
    def is_isolated(self) -> bool:
        worktree = _WORKTREE.match(self.text("cwd"))
        return bool(self.caller.parent and worktree and os.path.basename(worktree[0]).startswith("agent-"))

    @property
    def read_only_mode(self) -> str | None:
        if self.caller.agent in _READ_ONLY_AGENTS:
            return f"The {self.caller.agent} agent"
        return super().read_only_mode

    @property
    def may_be_asked(self) -> bool:
        """In a worktree, the MCP server may name the files differently, and would then refuse the diff."""
        never_asks = self.text("permission_mode") in ("bypassPermissions", "dontAsk")
        is_in_project = self.workspace == invocation.environ().get("CLAUDE_PROJECT_DIR")
        return self.kind == "before" and is_in_project and not never_asks

    @property
    def is_waiting(self) -> bool:
        tasks = map(as_object, self.fields.get("background_tasks") or ())
        return any(task.get("type") == "subagent" and task.get("status") == "running" for task in tasks)

    def is_from_user(self, sent_back_with: str) -> bool:
        """The end of a background task is reported as a prompt too."""
        return not self.text("prompt").startswith("<task-notification>")

    def call(self) -> ToolCall:
        call = super().call()
        if call.kind == "delegate":
            return call._replace(delegate=str(self.arguments.get("subagent_type", "")))
        return call._replace(background=self.tool == "Monitor" or self.arguments.get("run_in_background") is True)

    def outcome(self, *, is_check: Callable[[], bool]) -> ToolOutcome:
        is_command = self.kinds.get(self.tool) == "command"
        if self.text("hook_event_name") == "PostToolUseFailure":
            error = self.text("error")
            exited = _EXIT_CODE.match(error) if is_command and not self.fields.get("is_interrupt") else None
            if not exited:
                return ToolOutcome(error, failed=True)
            has_timed_out = error.startswith("Command timed out", exited.end())
            return ToolOutcome(error[exited.end() :], exit_code=None if has_timed_out else int(exited[1]))
        response = as_object(self.fields.get("tool_response"))
        if self.kinds.get(self.tool) == "delegate":
            child = self.child(response["agentId"]) if response.get("agentId") else None
            return ToolOutcome(json.dumps(response.get("content")), child=child)
        if not is_command:
            return ToolOutcome(json.dumps(self.fields.get("tool_response")))
        text = "\n".join(str(response[stream]) for stream in ("stdout", "stderr") if response.get(stream))
        if response.get("interrupted") or response.get("backgroundTaskId") or "stdout" not in response:
            return ToolOutcome(text)
        # Exit code 1 is reported as a success if the last program is one like grep, which uses it for "not found".
        return ToolOutcome(text, exit_code=1 if response.get("returnCodeInterpretation") else 0)

    def open_todos(self, earlier: Mapping[str, str]) -> dict[str, str]:
        if self.tool == "TodoWrite":
            return open_items(self.arguments.get("todos"), "content")
        if self.tool == "TaskCreate":
            task = as_object(as_object(self.fields.get("tool_response")).get("task"))
            return {**earlier, str(task["id"]): str(task.get("subject", ""))} if "id" in task else dict(earlier)
        is_closed = self.arguments.get("status") in ("completed", "deleted")
        closed = str(self.arguments.get("taskId")) if is_closed else None
        return {task: subject for task, subject in earlier.items() if task != closed}

    def render(self, reply: Reply) -> dict[str, Any]:
        """Claude Code's question shows only the call's arguments, so the diff becomes one. No decision goes with it."""
        answer = super().render(dataclasses.replace(reply, diff=""))
        if reply.diff:
            arguments = {DIFF_ARGUMENT: reply.diff, **self.arguments}
            answer["hookSpecificOutput"] = {"hookEventName": "PreToolUse", "updatedInput": arguments}
        return answer
