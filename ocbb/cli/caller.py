"""What a command needs from whoever typed it, whether it runs in their process or in the shared service.

A command that may be relayed takes its directory and environment from `ocbb.invocation`, and uses `sys.stdin`,
`sys.stdout` and `sys.stderr` from its own thread, never their file descriptors.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ocbb import invocation, piped_input
from ocbb.core.context import Project
from ocbb.process import Cancel


class Relayed(NamedTuple):
    """A command that the service runs for another process."""

    open_project: Callable[[str], contextlib.AbstractContextManager[Project]]
    cancel: Cancel
    ask: Callable[[str], object]  # puts a question to the client; `ocbb.relay.client` lists them


class OwnProcessRequired(BaseException):
    """Ends a relayed command, so that it starts over in its caller's process. No handler of errors may catch it."""


class Replaced(BaseException):
    """Ends a relayed command, so that its caller's process becomes another program."""

    def __init__(self, argv: list[str]) -> None:
        self.argv = argv


relayed: contextvars.ContextVar[Relayed | None] = contextvars.ContextVar("relayed command", default=None)


def project(directory: str | None = None) -> contextlib.AbstractContextManager[Project]:
    """Open the project of a directory, by default the caller's. In the service, it lasts from call to call."""
    directory = directory or invocation.cwd()
    command = relayed.get()
    return command.open_project(directory) if command else _own_project(directory)


def cancel() -> Cancel:
    """Return a Cancel for the command. In the service, it is set when the caller goes away."""
    command = relayed.get()
    return command.cancel if command else Cancel()


def examine_input() -> piped_input.Input:
    """Find out what the caller's standard input is, without consuming any of it."""
    command = relayed.get()
    return piped_input.Input[str(command.ask("kind of input"))] if command else piped_input.examine()


def hand_over_if_relayed(argv: list[str]) -> None:
    """End a relayed command by having the thin client become this program, which then has the caller's own streams."""
    if relayed.get():
        raise Replaced(argv)


def link_to_service(opened: Project) -> None:
    """Let a command that runs in its caller's process use the service's language servers."""
    from ocbb.serve.shared import link

    opened.link = link.to_service(opened)


def require_own_process() -> None:
    """Make sure that the command runs in its caller's process. Call this before the command has any effect."""
    if relayed.get():
        raise OwnProcessRequired


@contextlib.contextmanager
def _own_project(directory: str) -> Iterator[Project]:
    with contextlib.closing(Project(directory)) as opened:
        yield opened
