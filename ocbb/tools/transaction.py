"""Applying planned changes: ask for permission, write, format, and note the result in the anchor record."""

import contextlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from ocbb.core.context import Context
from ocbb.errors import CancelledError, OcbbError, explain
from ocbb.hashline import document as documents
from ocbb.hashline import history, leftovers, locks, splice, writer
from ocbb.hashline.writer import Change

_ATTEMPTS = 50


@contextlib.contextmanager
def nothing_written() -> Iterator[None]:
    """Reword an error to say that nothing was written, so that it cannot be mistaken for success."""
    try:
        yield
    except (CancelledError, writer.PartlyAppliedError):
        raise
    except (OcbbError, OSError) as error:
        raise OcbbError(f"Edit refused; nothing was written. {explain(error)}") from error


def apply(
    context: Context, paths: Sequence[str], plan: Callable[[], list[Change]], planned: list[Change] | None = None
) -> tuple[list[Change], list[str]]:
    """Write the changes that `plan` returns. Return them as they ended up on disk, with any warnings.

    No lock is held while the permission question is open. If a file changes meanwhile, the plan is made
    again, and goes ahead only if it still removes and adds the lines that were approved.
    """
    leftovers.sweep(context.cancel)
    if planned is None:
        with locks.lock_files(paths, context.cancel):
            planned = plan()
    changes = approved = planned
    context.access.edit(approved)
    with locks.lock_files(paths, context.cancel) as held:
        for remaining in reversed(range(_ATTEMPTS)):
            context.cancel.check()
            try:
                _commit(context, changes)
                break
            except writer.ChangedError:
                changes = plan()
                if not remaining or _net_effect(changes) != _net_effect(approved):
                    raise
        if context.format:
            held.narrow()
        warnings: list[str] = []
        changes = [_finish(context, change, warnings) for change in changes]
    context.project.files_changed([context.workspace.name(path) for change in changes for path in change.touched])
    return changes, warnings


def _commit(context: Context, changes: Sequence[Change]) -> None:
    """Write the changes, with the anchored edits noted beforehand: a kill then leaves no written file unrecorded."""
    record = context.project.record
    edited = [(change, change.writes) for change in changes if change.writes and change.request and not change.create]
    # The writer will refuse a file that has changed. If the same request changed it, that one's note must stay.
    edited = [(change, revision) for change, revision in edited if writer.holds(change.path, revision.before.data)]
    with record.batch():
        for change, revision in edited:
            history.note_intent(record, change.path, change.request, revision)
    try:
        writer.commit(changes)
    except writer.PartlyAppliedError:
        raise
    except OcbbError:
        for change, revision in edited:
            record.drop_step(change.path, change.request, revision.before.version.key)
        raise


def _net_effect(changes: Sequence[Change]) -> list[object]:
    """Reduce changes to their paths and the lines that they add and remove, wherever in the file that is."""

    def lines(revision: splice.Revision) -> object:
        old, new = revision.before.lines, revision.after.lines
        removed = [documents.bare(line) for hunk in revision.hunks for line in old[hunk.start : hunk.stop]]
        added = [documents.bare(line) for hunk in revision.hunks for line in new[hunk.new_start : hunk.new_stop]]
        # Which of several like lines a diff names depends on their neighbours; the net effect does not.
        net = Counter(added)
        net.subtract(removed)
        return +net, -net

    return [
        (change.path, change.entry, change.target, change.delete, change.revision and lines(change.revision))
        for change in changes
    ]


def _finish(context: Context, change: Change, warnings: list[str]) -> Change:
    """Record and format one written file. The edit has landed, so nothing here may pass for a refusal."""
    record, path, revision = context.project.record, change.final_path, change.writes
    if change.delete or change.create or path != change.path:
        record.move(change.path, None if path == change.path else path)
    if not revision:
        return change
    final = revision
    if revision.after.bom == revision.before.bom:  # or else its first line would be read differently
        revision.after.remember(path)
    if context.format:
        try:
            warnings += context.format(path)
            _restore_if_emptied(path, revision, warnings)
            if not writer.holds(path, revision.after.data):
                final = splice.compare(revision.before, documents.load(path, revision.after.label))
        except (OcbbError, OSError) as error:
            warnings.append(f"formatting failed, so the anchors above may be stale: {explain(error)}")
    history.note_edit(record, path, change.request, revision, final)
    return change._replace(revision=final, unformatted=None if final is revision else revision.after)


def _restore_if_emptied(path: str, revision: splice.Revision, warnings: list[str]) -> None:
    """Put the edit back if a formatter left the file empty, as one does that is stopped just before it writes."""
    if revision.after.data.strip() and writer.holds(path, b""):
        with open(path, "r+b") as file:
            file.write(revision.after.data)
        warnings.append("a formatter left the file empty, so the unformatted edit was put back.")
