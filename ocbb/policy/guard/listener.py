"""The guard: it refuses a shell call before the host asks anybody about it."""

import os
from typing import TYPE_CHECKING

from ocbb.core.context import Project
from ocbb.core.events import Listener, ToolCall

if TYPE_CHECKING:
    from ocbb.policy.shell.parser import Command


class Guard(Listener):
    def before_tool(self, call: ToolCall) -> str | None:
        config = self.project.config
        if call.command is None or not (config.hook_on("hang-guard") or config.hook_on("destructive-guard")):
            return None
        from ocbb.policy.guard import dangers

        found, reason = commands(call, self.project), None
        if config.hook_on("destructive-guard"):
            reason = dangers.destruction(found, self.project.workspace.root, os.path.expanduser("~"))
        return reason or (dangers.hang(found) if config.hook_on("hang-guard") else None)


def commands(call: ToolCall, project: Project) -> "list[Command]":
    """The parser is loaded by the first shell call, not at start-up."""
    from ocbb.policy.shell import parser

    directory = project.workspace.resolve(str(call.arguments.get("workdir") or ""))
    # Other variables stay unexpanded, so that no secret's value can reach a message.
    known = {name: os.environ[name] for name in parser.INHERITED if name in os.environ}
    return parser.parse(call.command or "", directory, known)
