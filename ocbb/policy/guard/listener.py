"""The guard refuses a dangerous command before the host asks anybody for permission to run it."""

from ocbb import invocation
from ocbb.core.events import Listener, ToolCall


class Guard(Listener):
    """Refuses commands that would destroy something of value, or wait for a person."""

    def before_tool(self, call: ToolCall) -> str | None:
        if call.command is None:
            return None
        # The parser takes a while to load, so that waits for the first command.
        from ocbb.policy.guard import dangers, hangs
        from ocbb.policy.shell import parser

        config = self.project.config
        reason = None
        if config.hook_on("destructive-guard"):
            workspace = self.project.workspace
            directory = workspace.resolve(call.directory)
            reason = dangers.destruction(
                call.command, directory, workspace.root, invocation.environ(), invocation.home()
            )
        if not reason and config.hook_on("hang-guard"):
            reason = hangs.hang(parser.parse_call(call, self.project))
        return reason
