"""Turning a caller's anchored edits into one revision of a file, or into a refusal."""

import itertools
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ocbb.errors import OcbbError
from ocbb.hashline import anchors, rows
from ocbb.hashline.anchors import Anchor
from ocbb.hashline.document import Document, line_hashes
from ocbb.hashline.history import History, already_applied
from ocbb.hashline.record import Record, digest
from ocbb.hashline.splice import Revision, Splice, splice

Operation = Literal["replace", "append", "prepend"]
_PREFIX = re.compile(rf"[+ ]?([1-9]\d{{0,8}}{anchors.ID_PATTERN})\|")
_FRESH_ROWS = 40


class AlreadyAppliedError(OcbbError):
    """A file already has the edits that are asked for."""


class Edit(NamedTuple):
    """One edit. `first` is None for the start or end of the file, and `last` is None unless it is a range."""

    op: Operation
    first: Anchor | None
    last: Anchor | None
    lines: tuple[str, ...]
    # For an edit without anchors whose place was found in the file as it is now: its indexes, and a name for it.
    span: tuple[int, int] | None = None
    label: str = ""
    # It deletes a definition that was just found by its name alone, and so cannot be a resend.
    deletes_by_name: bool = False


def split_text(text: str | Sequence[str] | None) -> tuple[str, ...]:
    """The lines in a caller's text. A newline at the end of a string ends its last line; it adds none."""
    lines = []
    for piece in [text] if isinstance(text, str) else text or ():
        lines += piece.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return tuple(lines)


def fingerprint(edits: Sequence[Edit]) -> bytes:
    """Return the digest by which the record knows a list of edits again."""
    return digest([(*edit[:4], edit.label) if edit.span else edit[:4] for edit in edits])


def apply(document: Document, path: str, edits: Sequence[Edit], record: Record) -> Revision:
    """Apply edits to a document in memory, or raise with fresh anchors if any cannot be placed with certainty.

    All anchors refer to the file as it was shown, never to the result of another edit in the list.
    """
    lines = [anchor.line for edit in edits for anchor in (edit.first, edit.last) if anchor]
    history = History(record, path, document, lines)

    def refusal(reason: str, near: Sequence[int]) -> OcbbError:
        total = len(document.lines)
        shown = rows.around((min(line, total) for line in near), 2, total)[:_FRESH_ROWS]
        # This does not count as a read, or the refused call would land if it were sent again unchanged.
        record.show(path, document.version, [])
        now = History(record, path, document, shown)
        found = rows.rows(document, shown, 200)
        fresh = [row._replace(anchor=str(now.certain_anchor(anchors.parse(row.anchor)))) for row in found]
        return OcbbError("\n".join([reason, *map(str, fresh)]))

    text = [line for edit in edits for line in edit.lines]
    may_be_resent = not all(edit.deletes_by_name for edit in edits)
    if may_be_resent and already_applied(record, path, document, fingerprint(edits), text):
        raise AlreadyAppliedError(
            f"This same edit was already applied to {document.label}. To repeat it on purpose, "
            "read the file again and anchor on the lines it added."
        )
    splices, stale = [], []
    for edit in edits:
        _check_no_pasted_anchors(edit, history)
        if change := _locate(edit, document, history):
            splices.append((change, edit))
        else:
            stale.append(edit)
    if stale:
        ends = [anchor for edit in stale[:10] for anchor in (edit.first, edit.last) if anchor]
        near = [*map(history.guess, ends), *(anchor.line for anchor in ends if document.version.has(anchor))]
        names = ", ".join(map(_label, stale[:10]))
        raise refusal(
            f"Stale or wrong anchor in {document.label}: {names}. Those lines changed, or their place is "
            f"no longer certain. The file has {len(document.lines)} lines; check these fresh anchors and resend:",
            near,
        )
    # At one place: what follows the line above, then what precedes the line below, each in the order given.
    splices.sort(key=lambda pair: (pair[0].start, pair[0].stop, pair[0].model))
    for (one, edit), (two, other) in itertools.pairwise(splices):
        if two.start < one.stop:
            raise OcbbError(
                f"Edits at {_label(edit)} and {_label(other)} overlap in {document.label}. Merge them into one."
            )
    for change, edit in splices:
        _check_cut_lines(change, edit, document)
    if history.empty and all(_already_there(change, edit, document) for change, edit in splices):
        raise refusal(
            f"That text is already at that place in {document.label}, so the edit looks like a repeat. "
            "To add it again, append after its last line:",
            [change.start + len(change.lines) for change, _ in splices],
        )
    return splice(document, [change for change, _ in splices])


def place(document: Document, path: str, edit: Edit, record: Record) -> tuple[int, int]:
    """Return the present indexes of the lines that an edit names, or raise as `apply` does."""
    lines = [anchor.line for anchor in (edit.first, edit.last) if anchor]
    found = _locate(edit, document, History(record, path, document, lines))
    if found is None:
        apply(document, path, [edit], record)  # This raises, with fresh anchors.
        raise OcbbError(f"Stale or wrong anchor in {document.label}: {_label(edit)}.")
    return found.start, found.stop


def _locate(edit: Edit, document: Document, history: History) -> Splice | None:
    """Return the splice for an edit, or None if its anchors are stale."""
    lines = [document.encode(line) for line in edit.lines]
    if edit.span:
        return Splice(*edit.span, lines, edit.span[0])
    if not edit.first:
        at = len(document.lines) if edit.op == "append" else 0
        return Splice(at, at, lines, at)
    found = history.place(edit.first, edit.last or edit.first)
    if not found:
        if edit.last and edit.last.line < edit.first.line:
            raise OcbbError(f"The range {_label(edit)} is reversed: pos is its first line and end its last.")
        return None
    start, stop = found
    if edit.op == "append":
        return Splice(stop, stop, lines, stop - 1)
    return Splice(start, stop if edit.op == "replace" else start, lines, start)


def _label(edit: Edit) -> str:
    return edit.label or (f"{edit.first}..{edit.last}" if edit.last else str(edit.first))


def _check_no_pasted_anchors(edit: Edit, history: History) -> None:
    # Text with pasted anchors has them from its first such line on, so a few are enough to ask about.
    for found in itertools.islice(filter(None, map(_PREFIX.match, edit.lines)), 20):
        if history.knows(anchors.parse(found[1])):
            raise OcbbError(f"The new text still carries the anchor prefix `{found[1]}|`. Send only what follows it.")


def _check_cut_lines(change: Splice, edit: Edit, document: Document) -> None:
    """Refuse new text that copies the shortened form in which a long line was shown."""
    marked = next(filter(None, map(rows.CUT_MARK.search, edit.lines)), None)
    if marked and change.stop > change.start:
        old = document.decode(b"".join(document.lines[change.start : change.stop]))
        if not rows.CUT_MARK.search(old) and max(map(len, old.split("\n"))) > 200:
            raise OcbbError(f"The new text holds `{marked[0]}`, the mark of a line shown cut. Send the whole line.")


def _already_there(change: Splice, edit: Edit, document: Document) -> bool:
    """Return whether the lines to add stand at that place already.

    With no record, this is the only sign that an insertion is being sent a second time.
    """
    size = len(change.lines)
    start = change.start - size if edit.op == "append" and not edit.first else change.start
    same = start >= 0 and document.version.part(start, start + size) == line_hashes(list(change.lines))
    adds_below = edit.op == "append" or not edit.first or (edit.op == "replace" and start + size > change.stop)
    return same and adds_below and any(line.strip() for line in change.lines)
