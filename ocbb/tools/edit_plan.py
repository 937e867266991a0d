"""Working out the changes of a `hashline_edit` call from the files as they are now. Nothing is written here."""

import os
from collections.abc import Sequence

from msgspec import structs

from ocbb import dirs, wording
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import edits, splice, writer
from ocbb.hashline.document import Document
from ocbb.hashline.writer import Change
from ocbb.tools import edit_calls, text_edits
from ocbb.tools.edit import FileRequest


def make(requests: Sequence[FileRequest], context: Context) -> list[Change]:
    """Return a change for each request.

    Files that already have their edits are passed over, so sending a call again finishes one that was cut short.
    """
    changes, repeats = [], []
    for request in requests:
        try:
            changes.append(_change(request, context))
        except edits.AlreadyAppliedError as error:
            repeats.append(error)
            changes.append(Change(request.path, request.entry, target=request.target))
    if repeats and not any(change.touched for change in changes):
        raise repeats[0]
    if not any(change.touched for change in changes):
        raise OcbbError("The new text is the same as the old, so the edit changes nothing.")
    return changes


def _change(request: FileRequest, context: Context) -> Change:
    """Work out what happens to one file: it is created, deleted, renamed or edited."""
    path, entry, target = request.path, request.entry, request.target
    label = context.workspace.label(path)
    if not os.path.lexists(entry):
        if target or not request.edits or any(edit.pos or edit.end or edit.old_string for edit in request.edits):
            raise OcbbError(f"{label} does not exist. To make it, use {wording.argument('op')} create.")
        return _create(request, label, context)
    if any(edit.op == "create" for edit in request.edits):
        raise OcbbError(f"{label} already exists. Read it, and edit it by its anchors.")
    if os.path.isdir(path) and not os.path.islink(path):
        raise OcbbError(f"{label} is a directory. Name a file.")
    if target:
        if writer.occupied(target, entry):
            raise OcbbError(f"{context.workspace.label(target)} already exists. Delete it first, or pick another name.")
        _check_parents(target, context)
    mode = None if os.path.islink(entry) else os.stat(entry).st_mode & 0o777
    if request.delete:
        return Change(path, entry, _removal(path, label), delete=True, mode=mode)
    if not request.edits:
        return Change(path, entry, target=target, mode=mode)
    document = documents.load(path, label, request.encoding)
    writer.check_writable(path, label)
    wanted = _anchored_edits(request, document, context)
    revision = edits.apply(document, path, wanted, context.project.record)
    return Change(path, entry, revision, target=target, request=edits.fingerprint(wanted), mode=mode)


def _anchored_edits(request: FileRequest, document: Document, context: Context) -> list[edits.Edit]:
    """Return all of a request's edits in anchored form, including those that quote the old text."""
    wanted = [edit_calls.anchored_edit(edit) for edit in request.edits if not edit.old_string]
    if quoting := [edit for edit in dict.fromkeys(request.edits) if edit.old_string]:
        found = text_edits.anchored_edits(quoting, document)
        spans = [(edit.first.line, edit.last.line) for edit in found if edit.first and edit.last]
        context.project.record.show(request.path, document.version, spans)
        wanted += found
    # The same replacement twice means it once. The same insertion twice means it twice.
    distinct: dict[edits.Edit | int, edits.Edit] = {}
    for index, edit in enumerate(wanted):
        distinct[edit if edit.op == "replace" else index] = edit
    return list(distinct.values())


def _create(request: FileRequest, label: str, context: Context) -> Change:
    _check_parents(request.path, context)
    creating = [structs.replace(edit, op=edit.op or "create") for edit in request.edits]
    wanted = [edit_calls.anchored_edit(edit) for edit in creating]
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
