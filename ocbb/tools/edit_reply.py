"""The Markdown reply to an edit or a rewrite: true counts, with a diff for people and a few rows for a model."""

from collections.abc import Sequence
from typing import Any

from ocbb.core.context import Context, Result
from ocbb.errors import plural
from ocbb.hashline import diff
from ocbb.hashline.writer import Change
from ocbb.tools import brief_reply, edit_warnings, paging

DIFF_LINES = 200
_DIFF_BYTES = 32_000
_FILES = 60
_FILES_WITH_ROWS = 8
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
    own_text: bool = False,
    with_samples: bool = True,
) -> Result:
    """Build the reply for changes that were written, and let the after-write hooks add to it.

    `counts` has the number of edits in each change, and `noun` is what the reply calls one. `with_echoes` adds a
    warning for new lines that repeat their neighbours. `own_text` says that the caller typed the new lines itself.
    Without `with_samples`, a model gets only each file's count for a rewrite.
    """
    revisions = [change.writes for change in changes if change.writes and not change.create and with_echoes]
    echoes = [echo for revision in revisions for echo in edit_warnings.echoes(revision)]
    result = describe(
        context,
        changes,
        counts,
        noun,
        [*warnings, *echoes],
        written=True,
        with_diff=with_diff,
        own_text=own_text,
        with_samples=with_samples,
    )
    for hook in context.project.after_write_hooks():
        result = hook.after_write(result, context, changes)
    return result._replace(changes=changes)


def describe(
    context: Context,
    changes: Sequence[Change],
    counts: Sequence[int],
    noun: str,
    warnings: Sequence[str],
    *,
    written: bool,
    with_diff: bool = True,
    own_text: bool = False,
    with_samples: bool = True,
    rest: str = "Narrow paths to see the rest.",
) -> Result:
    """Describe each change, with its diff while the budget lasts, and then the warnings.

    With `written` false this is a preview, whose diff has no anchors, as they would not be valid. `rest` says how to
    see what a preview leaves out. A model gets no diff, but the ends of its `own_text`, or else samples.
    """
    blocks: list[str] = []
    files: list[dict[str, Any]] = []
    lines_left, bytes_left, cut = DIFF_LINES, _DIFF_BYTES, False
    for change, count in zip(changes, counts, strict=True):
        added, removed = diff.counts(change.revision) if change.revision else (0, 0)
        label = context.workspace.label(change.entry if change.delete or change.target else change.path)
        target = change.target and context.workspace.label(change.target)
        action = _action(change, written)
        block = f"{action} `{label}`" + (f" to `{target}`" if target else "")
        lines: list[str] = []
        if change.writes:
            block += f": {plural(count, noun)}, +{added} -{removed}" + (", formatted" if change.formatted else "")
        if context.for_model and own_text and len(blocks) < _FILES_WITH_ROWS:
            block = "\n".join([block, *brief_reply.end_rows(change), *brief_reply.formatter_diff(change)])
        elif not context.for_model and change.writes and (with_diff or change.formatted):
            lines, whole = diff.display(change.writes, lines_left, anchored=written)
            fitting = paging.fit(lines, bytes_left)
            cut |= not whole or len(fitting) < len(lines)
            lines = fitting if len(fitting) > 1 else []
            lines_left = 0 if cut else lines_left - len(lines)
            bytes_left -= len("\n".join(lines).encode())
            if lines:
                block += "\n".join(["\n```diff", *lines, "```"])
        blocks.append(block)
        entry = {"path": label, "action": action.lower(), "renamed_to": target, "edits": count}
        files.append(entry | {"added": added, "removed": removed, "diff": lines})
    if context.for_model and not own_text:
        blocks = brief_reply.samples(changes, [file["path"] for file in files], counts, written=written)
        blocks = blocks if with_samples else blocks[:1]
    elif len(blocks) > _FILES:
        blocks[_FILES:] = [f"... and {plural(len(blocks) - _FILES, 'more file')}."]
    if cut:
        blocks.append(f"[Diff cut. {'Read the file for the rest.' if written else rest}]")
    warnings = [*edit_warnings.broken_syntax(context, changes), *warnings]
    blocks += [f"Warning: {warning}" for warning in warnings[:_WARNINGS]]
    if len(warnings) > _WARNINGS:
        blocks.append(f"Warning: and {len(warnings) - _WARNINGS} more.")
    return Result("\n".join(blocks), {"written": written, "files": files, "warnings": warnings})


def _action(change: Change, written: bool) -> str:
    if not written:
        return "Would change"
    if change.delete:
        return "Deleted"
    if change.create:
        return "Created"
    if change.target:
        return "Renamed"
    return "Updated" if change.writes else "Unchanged"
