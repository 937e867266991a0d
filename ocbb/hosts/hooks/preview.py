"""Works out an edit's diff for the user who is asked to approve it. The client itself shows only the arguments."""

import contextlib
from collections.abc import Iterable, Sequence

from ocbb import registry
from ocbb.core.context import Context, Project
from ocbb.errors import OcbbError, plural
from ocbb.hashline import diff
from ocbb.hashline.anchors import Version
from ocbb.hashline.record import Record, Span
from ocbb.hashline.writer import Change
from ocbb.hosts.clients import catalog
from ocbb.hosts.clients.access import ClientAccess
from ocbb.hosts.hooks.adapter import Adapter
from ocbb.process import Cancel
from ocbb.workspace import Workspace, printable

_EDITING_TOOLS = ("hashline_edit", "ast_grep_replace")  # these change no file before they have asked `Access.edit`
_MOST_LINES = 80
_LONGEST_LINE = 200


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


def of_call(directory: str, event: Adapter) -> str | None:
    """Return the diff that a call would make. A call that would fail has none, and fails when it runs."""
    changes = [change for change in _plan(directory, event) if change.touched]
    lines = [line for change in changes for line in _lines(change, Workspace(directory))]
    shown = [printable(line.expandtabs(4)[:_LONGEST_LINE]) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append(f"and {plural(len(lines) - _MOST_LINES, 'more line')}, of {plural(len(changes), 'file')} in all")
    return "\n".join(["this call makes these changes.", *shown]) if changes else None


def _plan(directory: str, event: Adapter) -> Sequence[Change]:
    if event.own_tool not in _EDITING_TOOLS:
        return ()
    with contextlib.closing(Project(directory)) as project, contextlib.suppress(OcbbError, OSError):
        project.record = _UnchangedRecord()
        access = _PlanOnly(project.workspace, (), catalog.rules(event.name, directory))
        try:
            registry.named(event.own_tool).call(event.arguments, Context(project, access, Cancel()))
        except _Planned as planned:
            return planned.changes
    return ()


def _lines(change: Change, workspace: Workspace) -> list[str]:
    title = workspace.label(change.entry if change.delete or change.target else change.path)
    if change.target:
        title += f", renamed to {workspace.label(change.target)}"
    elif change.delete or change.create:
        title += ", deleted" if change.delete else ", created"
    return [f"{title}:", *(diff.unified(change.revision) if change.revision else [])]
