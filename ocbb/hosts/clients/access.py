"""Holds the MCP server's calls to the rules of the client that makes them."""

import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ocbb.core.access import Unattended, written_paths
from ocbb.errors import OcbbError
from ocbb.hosts.clients import diffs
from ocbb.hosts.clients.rules import Rules, WebPermission
from ocbb.secret_files import is_secret
from ocbb.workspace import Workspace

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change


class ClientAccess(Unattended):
    """Allows only what the client's own tools could do. What they would ask about is left to them.

    `shown_diff` is what the user saw when they approved the call. No other change may then be written.
    """

    def __init__(
        self, workspace: Workspace, more_roots: Sequence[str], rules: Rules, shown_diff: object = None
    ) -> None:
        super().__init__(workspace, more_roots)
        self._rules = rules
        self._shown_diff = shown_diff

    def read(self, paths: Sequence[str]) -> None:
        super().read(paths)
        for path in paths:
            if objection := self._rules.against_reading(path):
                raise OcbbError(f"{self._workspace.label(path)} cannot be read: {objection}")

    def search(self) -> Callable[[str], bool]:
        return _Withheld(self._workspace.root, self._rules)

    def edit(self, changes: "Sequence[Change]") -> None:
        super().edit(changes)
        for path in written_paths(changes):
            if objection := self._rules.against_writing(path, creates=not os.path.lexists(path)):
                raise OcbbError(f"{self._workspace.label(path)} cannot be changed: {objection}")
        if self._shown_diff is not None and self._shown_diff != diffs.describe(changes, self._workspace):
            raise OcbbError("The change is no longer the one in the diff that the user saw. Send the call again.")

    def web(self, permission: WebPermission, subject: str) -> None:
        if objection := self._rules.against_web(permission, subject):
            raise OcbbError(f"The web cannot be used for this: {objection}")


@dataclasses.dataclass(frozen=True)
class _Withheld:
    """The test for names that stay out of a search. It equals the last call's for as long as the rules are the same."""

    root: str
    rules: Rules

    def __call__(self, name: str) -> bool:
        return is_secret(name) or not self.rules.may_read(os.path.normpath(os.path.join(self.root, name)))
