"""Works out an edit's diff for the user who is asked to approve it. The client itself shows only the arguments."""

import contextlib
from collections.abc import Iterable, Sequence

from ocbb import registry
from ocbb.core.context import Context, Project
from ocbb.errors import OcbbError
from ocbb.hashline.anchors import Version
from ocbb.hashline.record import Record, Span
from ocbb.hashline.writer import Change
from ocbb.hosts.clients import catalog, diffs
from ocbb.hosts.clients.access import ClientAccess
from ocbb.hosts.hooks.adapter import Adapter
from ocbb.process import Cancel
from ocbb.workspace import Workspace

_EDITING_TOOLS = ("hashline_edit", "ast_grep_replace")  # these change no file before they have asked `Access.edit`


class _Planned(BaseException):
    """Ends a call whose changes are known. No handler of errors may catch it."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self.changes = changes


class _PlanOnly(ClientAccess):
    def edit(self, changes: Sequence[Change]) -> None:
        raise _Planned(changes)


class _UnchangedRecord(Record):
    """Notes nothing. The model sees no reply of a preview, so a refusal in it must not count as read."""

    def show(self, path: str, version: Version, views: Iterable[Span] | None) -> None:
        pass

    def set_preview(self, request: bytes, matches: bytes | None) -> None:
        pass


def of_call(directory: str, event: Adapter) -> str:
    """Return the diff that a call would make. A call that would fail has none, and fails when it runs."""
    return diffs.describe(_plan(directory, event), Workspace(directory))


def _plan(directory: str, event: Adapter) -> Sequence[Change]:
    if event.own_tool not in _EDITING_TOOLS:
        return ()
    with contextlib.closing(Project(directory)) as project, contextlib.suppress(OcbbError, OSError):
        project.record = _UnchangedRecord()
        access = _PlanOnly(project.workspace, (), catalog.rules(event.name, directory))
        try:
            registry.named(event.own_tool).call(event.arguments, Context(project, access, Cancel(), for_model=True))
        except _Planned as planned:
            return planned.changes
    return ()
