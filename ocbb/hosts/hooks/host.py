"""A client, as the listeners see it during one event."""

import os
from collections.abc import Callable, Sequence
from typing import NoReturn

from ocbb.core.context import Project
from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostApi, HostCapabilities, Message, SessionInfo
from ocbb.errors import OcbbError
from ocbb.hosts.hooks.adapter import Adapter, Reply
from ocbb.secret_files import is_secret


class HookHost(HostApi):
    """Collects what the listeners ask of the client, for the hook's answer. A hook cannot call the client."""

    capabilities = HostCapabilities()

    def __init__(self, project: Project, event: Adapter, reply: Reply) -> None:
        self.name = event.title
        self.history_id = event.name
        self.unmet: list[str] = []  # why the work is not verified
        self._project = project
        self._event = event
        self._reply = reply

    @property
    def process_id(self) -> int:
        """A hook's parent is a new shell each time. The handler itself ends a turn that its client left open."""
        return 1

    def withheld(self, caller: Caller) -> Callable[[str], bool]:
        root = self._project.workspace.root
        try:
            rules = self._event.rules(root)
        except OcbbError:  # the client's rules cannot be known
            return lambda _name: True

        def is_withheld(name: str) -> bool:
            try:
                return is_secret(name) or bool(rules.against_reading(os.path.normpath(os.path.join(root, name))))
            except OcbbError:
                return True

        return is_withheld

    def root(self, session: str) -> str:
        return self._event.session

    def unreported_calls(self, caller: Caller) -> list[tuple[ToolCall, ToolOutcome]]:
        return []

    def abort(self, session: str, reason: str = "") -> None:
        self._reply.abort = reason

    def notify(self, session: str | None, text: str) -> None:
        self._reply.for_user.append(text)

    def alert(self, session: str, text: str) -> None:
        self._reply.for_user.append(text)

    def record_unverified(self, session: str, reasons: Sequence[str], notice: str = "") -> None:
        self.unmet += reasons

    def session(self, session: str) -> SessionInfo:
        self._out_of_reach()

    def sessions(self, limit: int) -> list[SessionInfo]:
        self._out_of_reach()

    def messages(self, session: str) -> list[Message]:
        self._out_of_reach()

    def start(self, title: str, text: str, *, agent: str | None = None, parent: str | None = None) -> str:
        self._out_of_reach()

    def _out_of_reach(self) -> NoReturn:
        raise OcbbError(f"A hook cannot reach {self.name}'s sessions.")
