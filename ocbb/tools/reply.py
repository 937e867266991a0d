"""The Markdown reply to an edit or a rewrite: true counts, and a true diff within a budget."""

from collections.abc import Sequence
from typing import Any

from ocbb.core.context import Context, Result
from ocbb.errors import plural
from ocbb.features.lsp.servers import Servers
from ocbb.hashline import diff
from ocbb.hashline.writer import Change
from ocbb.tools import review, searching

DIFF_LINES = 200
_DIFF_BYTES = 32_000
_FILES = 60
_WARNINGS = 10


def applied(
    context: Context,
    changes: Sequence[Change],
    counts: Sequence[int],
    noun: str,
    warnings: Sequence[str],
    *,
    with_diff: bool = True,
    with_echoes: bool = True,
) -> Result:
    revisions = [change.writes for change in changes if change.writes and not change.create and with_echoes]
    echoes = [echo for revision in revisions for echo in review.echoes(revision)]
    result = describe(context, changes, counts, noun, [*warnings, *echoes], written=True, with_diff=with_diff)
    return _with_new_errors(context, changes, result)._replace(changes=changes)


def _with_new_errors(context: Context, changes: Sequence[Change], result: Result) -> Result:
    """Only a language server that is already running is asked, so no edit waits for one to start."""
    if not context.project.part(Servers).any_running:
        return result
    from ocbb.features.lsp import post_edit

    return post_edit.added_to(result, context, changes)


def describe(
    context: Context,
    changes: Sequence[Change],
    counts: Sequence[int],
    noun: str,
    warnings: Sequence[str],
    *,
    written: bool,
    with_diff: bool = True,
    rest: str = "Narrow paths to see the rest.",
) -> Result:
    """With `written` false this is a preview, whose diff has no anchors: they would not be valid.

    `rest` says how to see what a preview leaves out.
    """
    blocks: list[str] = []
    files: list[dict[str, Any]] = []
    room, space, cut = DIFF_LINES, _DIFF_BYTES, False
    for change, count in zip(changes, counts, strict=True):
        added, removed = diff.counts(change.revision) if change.revision else (0, 0)
        label = context.workspace.label(change.entry if change.delete or change.target else change.path)
        target = change.target and context.workspace.label(change.target)
        action = _action(change, written)
        block = f"{action} `{label}`" + (f" to `{target}`" if target else "")
        lines: list[str] = []
        if change.writes:
            block += f": {plural(count, noun)}, +{added} -{removed}" + (", formatted" if change.formatted else "")
        if change.writes and (with_diff or change.formatted):
            lines, whole = diff.display(change.writes, room, anchored=written)
            fitting = searching.fit(lines, space)
            cut |= not whole or len(fitting) < len(lines)
            lines = fitting if len(fitting) > 1 else []
            room, space = 0 if cut else room - len(lines), space - len("\n".join(lines).encode())
            block += "\n".join(["\n```diff", *lines, "```"]) if lines else ""
        blocks.append(block)
        entry = {"path": label, "action": action.lower(), "renamed_to": target, "edits": count}
        files.append(entry | {"added": added, "removed": removed, "diff": lines})
    if len(blocks) > _FILES:
        blocks[_FILES:] = [f"... and {plural(len(blocks) - _FILES, 'more file')}."]
    if cut:
        blocks.append(f"[Diff cut. {'Read the file for the rest.' if written else rest}]")
    warnings = [*review.broken_syntax(context, changes), *warnings]
    blocks += [f"Warning: {warning}" for warning in warnings[:_WARNINGS]]
    blocks += [f"Warning: and {len(warnings) - _WARNINGS} more."] if warnings[_WARNINGS:] else []
    return Result("\n".join(blocks), {"written": written, "files": files, "warnings": warnings})


def _action(change: Change, written: bool) -> str:
    if not written:
        return "Would change"
    if change.delete or change.create or change.target:
        return "Deleted" if change.delete else "Created" if change.create else "Renamed"
    return "Updated" if change.writes else "Unchanged"
