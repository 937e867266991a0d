"""Working out the changes of a `hashline_edit` call from the files as they are now. Nothing is written here."""

import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import structs

from ocbb import dirs, wording
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import edits, splice, writer
from ocbb.hashline.document import Document
from ocbb.hashline.writer import Change
from ocbb.tools import edit_calls, edit_warnings, text_edits
from ocbb.tools.edit import FileRequest, LineEdit

if TYPE_CHECKING:
    from ocbb.tools.moves import Move


class EditPlan:
    """The changes for a call's requests. `notes` and `moves` belong to the last `make`."""

    def __init__(self, requests: Sequence[FileRequest], context: Context) -> None:
        self._requests, self._context = requests, context
        self.notes: list[str] = []
        self.moves: list[Move] = []

    def counts(self, changes: Sequence[Change]) -> list[int]:
        """Return the number of edits in each change. A move counts in both of its files, and once in an importer."""
        arriving = Counter(move.edit.to for move in self.moves if move.edit.to != move.source.path)
        own = {request.path: len(dict.fromkeys(request.edits)) + arriving[request.path] for request in self._requests}
        return [own.get(change.path, 1) for change in changes]

    def make(self) -> list[Change]:
        """Return a change for each request, and one for each file whose imports a move affects.

        Files that already have their edits are passed over, so sending a call again finishes one that was cut short.
        """
        self.notes, self.moves = [], [move for request in self._requests for move in self._moves_from(request)]
        changes, repeats = [], []
        for request in self._requests:
            try:
                changes.append(self._change(request))
            except edits.AlreadyAppliedError as error:
                if self.moves:
                    raise  # Half of a move could lose the lines.
                repeats.append(error)
                changes.append(Change(request.path, request.entry, target=request.target))
        if repeats and not any(change.touched for change in changes):
            raise repeats[0]
        if not any(change.touched for change in changes):
            raise OcbbError("The new text is the same as the old, so the edit changes nothing.")
        if self.moves:
            from ocbb.tools import move_imports

            changes = move_imports.complete(self._context, self.moves, changes, self.notes)
            self._check_syntax(changes)
        return changes

    def _moves_from(self, request: FileRequest) -> "list[Move]":
        moving = [edit for edit in dict.fromkeys(request.edits) if edit.to]
        if not moving:
            return []
        from ocbb.tools import moves

        document = documents.load(request.path, self._context.workspace.label(request.path), request.encoding)
        located = []
        for edit in moving:
            with self._blaming(edit, document.label):
                located.append(moves.locate(self._context, document, edit))
        return located

    def _blaming(self, edit: LineEdit, label: str) -> contextlib.AbstractContextManager[None]:
        """Name the edit in any error, if the call has several."""
        is_alone = sum(len(request.edits) for request in self._requests) == 1
        return contextlib.nullcontext() if is_alone else edit_calls.blaming(edit, label)

    def _check_syntax(self, changes: Sequence[Change]) -> None:
        """Refuse a move that breaks a file, as the caller has not seen the text that it puts together."""
        for warning in edit_warnings.broken_syntax(self._context, changes):
            if "syntax error" in warning:
                raise OcbbError(f"After the move, {warning} Choose another place, or mend that in the same call.")

    def _change(self, request: FileRequest) -> Change:
        """Work out what happens to one file: it is created, deleted, renamed or edited."""
        context, path, entry, target = self._context, request.path, request.entry, request.target
        label = context.workspace.label(path)
        receives = any(move.edit.to == path for move in self.moves)
        request, appended = self._without_appended(request) if receives else (request, [])
        if not os.path.lexists(entry):
            names_lines = any(edit.pos or edit.end or edit.symbol or edit.old_string for edit in request.edits)
            if target or not (request.edits or receives) or names_lines:
                raise OcbbError(f"{label} does not exist. To make it, use {wording.argument('op')} create.")
            return self._create_by_moves(request, label, appended) if receives else _create(request, label, context)
        if any(edit.op == "create" for edit in request.edits):
            raise OcbbError(f"{label} already exists. Read it, and edit it by its anchors.")
        if os.path.isdir(path) and not os.path.islink(path):
            raise OcbbError(f"{label} is a directory. Name a file.")
        if target:
            if writer.occupied(target, entry):
                raise OcbbError(
                    f"{context.workspace.label(target)} already exists. Delete it first, or pick another name."
                )
            _check_parents(target, context)
        mode = None if os.path.islink(entry) else os.stat(entry).st_mode & 0o777
        if request.delete:
            return Change(path, entry, _removal(path, label), delete=True, mode=mode)
        if not (request.edits or receives):
            return Change(path, entry, target=target, mode=mode)
        document = documents.load(path, label, request.encoding)
        writer.check_writable(path, label)
        # Definitions come first, since finding a quoted text counts as showing its lines.
        definitions = self._definition_edits(request, document)
        wanted = [*self._anchored_edits(request, document), *definitions, *appended]
        revision = edits.apply(document, path, wanted, context.project.record)
        return Change(path, entry, revision, target=target, request=edits.fingerprint(wanted), mode=mode)

    def _without_appended(self, request: FileRequest) -> tuple[FileRequest, list[edits.Edit]]:
        """Split off the edits that add to a file's end and follow a move to it. They go below the moved lines."""
        first_move = min(
            position
            for other in self._requests
            for position, edit in zip(other.positions, other.edits, strict=True)
            if edit.to == request.path
        )
        kept, appended = {}, []
        for position, edit in sorted(zip(request.positions, request.edits, strict=True)):
            if position > first_move and edit.op == "append" and not (edit.pos or edit.end or edit.symbol or edit.to):
                appended.append(edit_calls.anchored_edit(edit))
            else:
                kept[position] = edit
        return request._replace(edits=tuple(kept.values()), positions=tuple(kept)), appended

    def _definition_edits(self, request: FileRequest, document: Document) -> list[edits.Edit]:
        """Return a file's edits that name a symbol, and those that move lines out of it or into it."""
        named = [edit for edit in dict.fromkeys(request.edits) if edit.symbol and not edit.to]
        if not (named or self.moves):
            return []
        from ocbb.tools import moves, symbol_edits

        collected = symbol_edits.SymbolEdits(self._context, document, self.notes)
        for edit in named:
            with self._blaming(edit, document.label):
                collected.add(edit)
        for move in self.moves:
            if move.source.path == request.path:
                if move.source.data != document.data:
                    raise OcbbError(f"{document.label} changed during the edit. Send it again.")
                moves.take_out(move, collected)
            if move.edit.to == request.path:
                with self._blaming(move.edit, move.source.label):
                    moves.put_in(self._context, move, document, collected, self.notes)
        return collected.edits()

    def _create_by_moves(self, request: FileRequest, label: str, appended: Sequence[edits.Edit]) -> Change:
        """Create a file from the request's own lines, the lines that move there, and those appended after them."""
        _check_parents(request.path, self._context)
        empty = Document(b"", label, path=request.path, given=request.encoding)
        created = _create(request, label, self._context).revision if request.edits else None
        start = created.after if created else empty
        arriving = self._definition_edits(request, start)
        texts = [start.text(index) for index in range(len(start.lines))]
        # From the bottom up, so that the indexes above stay true.
        places = sorted((edit.span[0], order) for order, edit in enumerate(arriving) if edit.span)
        for at, order in reversed(places):
            texts[at:at] = arriving[order].lines
        texts += [line for edit in appended for line in edit.lines]
        ending = next(move.source.ending(move.start) for move in self.moves if move.edit.to == request.path)
        revision = splice.revise(empty, [(0, 0, [start.encode(text) + ending for text in texts])])
        return Change(request.path, request.entry, revision, create=True, request=edits.fingerprint(arriving))

    def _anchored_edits(self, request: FileRequest, document: Document) -> list[edits.Edit]:
        """Return all of a request's edits in anchored form, including those that quote the old text."""
        anchored = [edit for edit in request.edits if not (edit.old_string or edit.symbol or edit.to)]
        wanted = []
        for edit in anchored:
            with self._blaming(edit, document.label):
                wanted.append(edit_calls.anchored_edit(edit))
        if quoting := [edit for edit in dict.fromkeys(request.edits) if edit.old_string]:
            found = text_edits.anchored_edits(quoting, document)
            spans = [(edit.first.line, edit.last.line) for edit in found if edit.first and edit.last]
            self._context.project.record.show(request.path, document.version, spans)
            wanted += found
        # The same replacement twice means it once. The same insertion twice means it twice.
        distinct: dict[edits.Edit | int, edits.Edit] = {}
        for index, each in enumerate(wanted):
            distinct[each if each.op == "replace" else index] = each
        return list(distinct.values())


def _create(request: FileRequest, label: str, context: Context) -> Change:
    _check_parents(request.path, context)
    creating = [structs.replace(edit, op=edit.op or "create") for edit in request.edits]
    wanted = []
    for edit in creating:
        with edit_calls.blaming(edit, label):
            wanted.append(edit_calls.anchored_edit(edit))
    texts = [text for edit in request.edits for text in edit_calls.texts(edit)]
    ending = b"\r\n" if any("\r\n" in text for text in texts) else b"\n"
    ordered = sorted(wanted, key=lambda edit: edit.op != "prepend")
    # The new text may declare an encoding for itself.
    start = "\n".join(ordered[0].lines[:2]).encode("ascii", "ignore")
    declared = Document(start, label, path=request.path, given=request.encoding)
    lines = [declared.encode(line) + ending for edit in ordered for line in edit.lines if texts != [""]]
    revision = splice.revise(Document(b"", label, path=request.path, given=request.encoding), [(0, 0, lines)])
    return Change(request.path, request.entry, revision, create=True, request=edits.fingerprint(wanted))


def _removal(path: str, label: str) -> splice.Revision | None:
    """Return a revision that removes all of a file's lines, which the permission question shows."""
    if os.path.islink(path):
        return None
    writer.check_writable(path, label)
    try:
        document = documents.load(path, label)
    except documents.NotTextError:
        return None
    return splice.revise(document, [(0, len(document.lines), [])])


def _check_parents(path: str, context: Context) -> None:
    """Refuse a new path that lies under something other than a directory."""
    nearest = next(parent for parent in dirs.ancestors(os.path.dirname(path)) if os.path.lexists(parent))
    if not os.path.isdir(nearest):
        raise OcbbError(f"{context.workspace.label(nearest)} is not a directory, so nothing can be put in it.")
