"""Whether ocbb may run code that a project brings, such as its Python, its compiler plugins or its git filters.

That is as powerful as a shell. So it is allowed only for a caller who has one, or in a project that the user trusts.
"""

from collections.abc import Callable
from typing import Literal

from ocbb.core.access import Shell
from ocbb.core.context import Context, Project
from ocbb.core.host import Caller

Effect = Literal["allow", "ask", "deny"]


class Trust:
    """A part of the project, through which the host's session says which agents have a shell."""

    def __init__(self, project: Project) -> None:
        self.runs_commands_unasked: Callable[[Caller], bool] = lambda _caller: False
        # What would happen if an agent ran this one simple command.
        self.command_rule: Callable[[Caller, str], Effect] = lambda _caller, _command: "ask"

    def close(self) -> None:
        """Nothing is held open."""


def for_agent(project: Project, caller: Caller | None) -> bool:
    """Return whether the project's code may run on behalf of an agent."""
    from ocbb.config import repository

    if repository.trusts(project.config, project.workspace.root):
        return True
    return caller is not None and project.part(Trust).runs_commands_unasked(caller)


def for_call(context: Context) -> bool:
    """Return whether the project's code may run during a tool call."""
    if context.is_trusted:
        return context.is_trusted()
    return isinstance(context.access, Shell) or for_agent(context.project, context.caller)
