"""Translates Gemini CLI's hooks."""

import dataclasses
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from ocbb.core.events import ToolCall, ToolKind, ToolOutcome
from ocbb.hosts.hooks.adapter import Adapter, EventKind, Reply, as_object, open_items

_READ_ONLY_TOOLS = """list_directory glob grep_search read_many_files web_fetch google_web_search ask_user update_topic
activate_skill enter_plan_mode exit_plan_mode list_background_processes read_background_output"""
_WRAPPER = re.compile(r"\A<untrusted_context[^>]*>\n|\n</untrusted_context>\Z")
# The lines that follow a command's output, from the last to the first. Each is there only if it applies.
_TRAILERS = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    events: ClassVar[Mapping[str, EventKind]] = {
        "BeforeAgent": "prompt",
        "BeforeTool": "before",
        "AfterTool": "after",
        "AfterAgent": "stop",
    }
    kinds: ClassVar[Mapping[str, ToolKind]] = {
        "run_shell_command": "command",
        "read_file": "read_file",
        "write_file": "write_file",
        "replace": "edit",
        "write_todos": "todos",
        **dict.fromkeys(_READ_ONLY_TOOLS.split(), "read_only"),
    }
    own_prefix = re.compile(r"mcp_ocbb_")

    @property
    def may_be_asked(self) -> bool:
        """Gemini CLI has no event for its question."""
        return self.kind == "before"

    def is_from_user(self, sent_back_with: str) -> bool:
        """A gate's own message is reported as a prompt too."""
        return not sent_back_with or self.text("prompt").strip() != sent_back_with.strip()

    @property
    def said(self) -> str:
        return self.text("prompt_response")

    def last_words(self, said_before: str) -> str:
        """The event has all of the turn's text so far."""
        return self.said.removeprefix(said_before).strip()

    def call(self) -> ToolCall:
        call = super().call()
        if call.kind != "command":
            return call
        directory = os.path.join(call.directory, str(self.arguments.get("dir_path") or ""))
        return call._replace(directory=directory, background=self.arguments.get("is_background") is True)

    def outcome(self, *, is_check: Callable[[], bool]) -> ToolOutcome:
        response = as_object(self.fields.get("tool_response"))
        content = response.get("llmContent")
        text = _WRAPPER.sub("", content) if isinstance(content, str) else json.dumps(content)
        # Any other start means that the command was cancelled or moved to the background, or its output summarized.
        if response.get("error") or self.kinds.get(self.tool) != "command" or not text.startswith("Output: "):
            return ToolOutcome(text, failed=bool(response.get("error")))
        lines = text.removeprefix("Output: ").split("\n")
        trailers = {}
        for name in _TRAILERS:
            if len(lines) > 1 and (found := re.fullmatch(rf"{name}: ([\w, -]+)", lines[-1])):
                trailers[name] = found[1]
                lines.pop()
        code = trailers.get("Exit Code", "" if "Signal" in trailers else "0")
        return ToolOutcome("\n".join(lines), exit_code=int(code) if re.fullmatch(r"-?\d+", code) else None)

    def open_todos(self, earlier: Mapping[str, str]) -> dict[str, str]:
        return open_items(self.arguments.get("todos"), "description")

    def render(self, reply: Reply) -> dict[str, Any]:
        reason = reply.refusal or reply.resume
        answer = super().render(dataclasses.replace(reply, refusal="", resume=""))
        return answer | {"decision": "deny", "reason": reason} if reason else answer
