"""The diff that a person sees before approving an edit. A client by itself shows only the call's arguments."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ocbb.errors import plural
from ocbb.workspace import Workspace, printable

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change

# Claude Code draws nothing of a hook's before its question, so the hook adds the diff to the call as this argument.
DIFF_ARGUMENT = "diff"
_MOST_LINES = 80
_LONGEST_LINE = 200


def describe(changes: "Sequence[Change]", workspace: Workspace) -> str:
    """Return the start of the changes' diff, with a count of what is left out."""
    changes = [change for change in changes if change.touched]
    lines = [line for change in changes for line in _lines(change, workspace)]
    shown = [printable(line.rstrip("\r").expandtabs(4)[:_LONGEST_LINE]) for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append(f"and {plural(len(lines) - _MOST_LINES, 'more line')}, of {plural(len(changes), 'file')} in all")
    return "\n".join(shown)


def _lines(change: "Change", workspace: Workspace) -> list[str]:
    from ocbb.hashline import diff

    title = workspace.label(change.entry if change.delete or change.target else change.path)
    if change.target:
        title += f", renamed to {workspace.label(change.target)}"
    elif change.delete or change.create:
        title += ", deleted" if change.delete else ", created"
    return [f"{title}:", *(diff.unified(change.revision) if change.revision else [])]
