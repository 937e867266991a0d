"""Running a step of a call in the shared service, which holds the index and the language servers."""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol, TypeVar

from ocbb.core.access import Unattended
from ocbb.core.context import Context, Project
from ocbb.process import Cancel

A = TypeVar("A")
T = TypeVar("T")

# What a step needs from the service, which decides whether one is started for it.
Need = Literal["index", "language servers", "running language servers"]


class Link(Protocol):
    """A project's way to the shared service."""

    def run(self, step: Callable[[A, Context], T], argument: A, context: Context, need: Need) -> T:
        """Run the step in the service, or in this process if no service answers."""

    def files_changed(self, names: Sequence[str] | None) -> None:
        """Tell the service's index of files that were written. None means that any file may have been."""

    def collect_views(self) -> None:
        """Note in this process's record the lines that the service has shown on its behalf."""

    def close(self) -> None:
        """Disconnect, and leave the service to its other callers."""


def run(step: Callable[[A, Context], T], argument: A, context: Context, need: Need) -> T:
    """Return `step(argument, context)`, from the shared service if the project uses one.

    The step must be a module-level function that writes none of the user's files, since it is run again here if the
    service fails. Its argument and its result are pickled. It gets the caller's access rules, but not its host.
    """
    link = context.project.link
    return link.run(step, argument, context, need) if link else step(argument, context)


def unattended(project: Project, cancel: Cancel | None = None) -> Context:
    """Return the context for a step that belongs to no tool call, such as a listener's."""
    return Context(project, Unattended(project.workspace), cancel or Cancel())
