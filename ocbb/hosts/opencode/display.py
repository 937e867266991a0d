"""Formats changes as one patch, which a host's terminal UI draws in its permission dialog and transcript."""

from collections.abc import Callable, Sequence
from typing import Any

from ocbb.errors import plural
from ocbb.hashline import diff
from ocbb.hashline.writer import Change
from ocbb.workspace import printable

_MAX_LINES = 5000
CAPTION_HEADER = "@@ -0,1 +0,1 @@"


def overview(changes: Sequence[Change], name: Callable[[str], str], *, titled: bool = True) -> dict[str, Any]:
    """Describe the changes as one patch, because both hosts draw only the first file that they are given.

    Each file gets a caption, unless there is only one and the host's title names it.
    """
    names = [name(change.entry if change.delete or change.target else change.path) for change in changes]
    lines = [f"--- {printable(names[0])}", f"+++ {printable(names[0])}"]
    for index, (change, own) in enumerate(zip(changes, names, strict=True)):
        if len(lines) > _MAX_LINES:
            lines += _caption(f"and {plural(len(changes) - index, 'more file')}: {', '.join(names[index:])}")
            break
        if len(changes) > 1 or change.delete or change.target or not titled:
            lines += _caption(own + _action(change, name))
        lines += diff.unified(change.revision) if change.revision else []
    counts = [diff.counts(change.revision) for change in changes if change.revision]
    only = changes[0] if len(changes) == 1 else None
    return {
        "file": names[0] + ("" if only else f" and {len(changes) - 1} more"),
        "patch": "\n".join(lines) + "\n",
        "status": "added" if only and only.create else "deleted" if only and only.delete else "modified",
        "additions": sum(added for added, _ in counts),
        "deletions": sum(removed for _, removed in counts),
    }


def _action(change: Change, name: Callable[[str], str]) -> str:
    if change.target:
        return f", renamed to {name(change.target)}"
    return ", deleted" if change.delete else ""


def _caption(text: str) -> list[str]:
    return [CAPTION_HEADER, f" ==== {printable(text)} ===="]
