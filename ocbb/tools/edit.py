"""The `hashline_edit` tool: from a caller's request to a list of changes."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from ocbb import dirs, wording
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import edits, splice, writer
from ocbb.hashline.document import Document
from ocbb.hashline.writer import Change
from ocbb.tools import edit_calls, reply, text_edits, transaction
from ocbb.tools.arguments import FileEdit, HashlineEdit, LineEdit


class Request(NamedTuple):
    """What is asked for one file, with its paths resolved."""

    path: str
    entry: str
    edits: tuple[LineEdit, ...]
    delete: bool
    target: str | None
    encoding: str


def run(arguments: HashlineEdit, context: Context) -> Result:
    files = _files(arguments)
    with transaction.nothing_written():
        requests = _merge([_request(file, context) for file in files], context)
        # The reply quotes lines, and a rename could carry a protected file out from under its rule.
        shown = [it for r in requests if not r.delete for it in (r.path, r.entry) if os.path.isfile(it)]
        context.access.read(list(dict.fromkeys(shown)))
        paths = [path for request in requests for path in (request.path, request.entry, request.target) if path]
        outcomes, warnings = transaction.carry_out(context, paths, lambda: _plan(requests, context))
    counts = [len(dict.fromkeys(request.edits)) for request in requests]
    return reply.applied(context, outcomes, counts, "edit", warnings)


def _files(arguments: HashlineEdit) -> list[FileEdit]:
    """The call as one entry for each file. An edit may name a file of its own, in place of `filePath`."""
    own = tuple(edit for edit in arguments.edits if not edit.file_path)
    files = [FileEdit(edit.file_path, (edit,)) for edit in arguments.edits if edit.file_path]
    for file in arguments.files:
        if any(edit.file_path not in ("", file.file_path) for edit in file.edits):
            raise OcbbError(f"An edit under {file.file_path} names another file. Give each file its own entry.")
        files.append(file)
    if own or arguments.delete or arguments.rename or not files:
        if not arguments.file_path:
            advice = "filePath is missing. Give filePath and edits, or a list of both under files."
            raise OcbbError(wording.either(advice, shell="The file is missing. Name it first, or give --files."))
        files.insert(0, FileEdit(arguments.file_path, own, arguments.delete, arguments.rename))
    return [structs.replace(file, encoding=file.encoding or arguments.encoding) for file in files]


def _request(file: FileEdit, context: Context) -> Request:
    workspace = context.workspace
    if not file.file_path:
        raise OcbbError(f"{wording.argument('filePath')} is empty.")
    if file.delete and (file.edits or file.rename):
        raise OcbbError(
            f"{wording.argument('delete')} removes the whole file, so it takes no edits or rename. "
            f"To delete lines, use {wording.either('lines: []', shell='--remove')}."
        )
    # An anchor or a quotation shows that the file was read, perhaps by this same inexact spelling.
    was_read = any(edit.pos or edit.old_string for edit in file.edits)
    named = workspace.spelled(file.file_path) if was_read else file.file_path
    entry = workspace.entry(named)
    # Deleting or moving a symlink leaves its target alone.
    path = workspace.resolve(named) if file.edits else entry
    target = workspace.entry(file.rename) if file.rename else None
    for each in dict.fromkeys(filter(None, (path, entry if file.rename else None, target))):
        context.access.reach(each, write=True)
    if target == entry:
        target = None
        if not file.edits:
            raise OcbbError(f"rename names {workspace.label(entry)} itself. Give another path.")
    if not (file.edits or file.delete or target):
        choices = wording.either("edits, delete or rename", shell="--pos with --lines, --delete or --rename")
        raise OcbbError(f"There is nothing to do for {workspace.label(entry)}. Give {choices}.")
    return Request(path, entry, file.edits, file.delete, target, file.encoding)


def _merge(requests: Sequence[Request], context: Context) -> list[Request]:
    """Edits to one file become one request. Anything else that names a file twice is in doubt."""
    merged: dict[str, Request] = {}
    for request in requests:
        earlier = merged.get(request.path)
        if earlier and any(it.delete or it.target for it in (earlier, request)):
            raise OcbbError(f"{context.workspace.label(request.path)} is named twice. Use one entry for it.")
        merged[request.path] = earlier._replace(edits=earlier.edits + request.edits) if earlier else request
    claims: set[object] = set()
    for request in merged.values():
        own: set[object] = {request.path, request.entry, request.target or request.path}
        if request.edits and os.path.exists(request.path):
            info = os.stat(request.path)
            own.add((info.st_dev, info.st_ino))
        if own & claims:
            raise OcbbError(f"{context.workspace.label(request.entry)} clashes with another entry for the same file.")
        claims |= own
    return list(merged.values())


def _plan(requests: Sequence[Request], context: Context) -> list[Change]:
    """Files that already have their edits are passed over, so a resend finishes a call that was cut short."""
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


def _change(request: Request, context: Context) -> Change:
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
    if request.delete:
        return Change(path, entry, _removal(path, label), delete=True)
    if not request.edits:
        return Change(path, entry, target=target)
    document = documents.load(path, label, request.encoding)
    writer.check_writable(path, label)
    wanted = _anchored_edits(request, document, context)
    revision = edits.apply(document, path, wanted, context.project.record)
    return Change(path, entry, revision, target=target, request=edits.fingerprint(wanted))


def _anchored_edits(request: Request, document: Document, context: Context) -> list[edits.Edit]:
    wanted = [edit_calls.anchored_edit(edit) for edit in request.edits if not edit.old_string]
    if quoting := [edit for edit in dict.fromkeys(request.edits) if edit.old_string]:
        found = text_edits.anchored_edits(quoting, document)
        spans = [(edit.first.line, edit.last.line) for edit in found if edit.first and edit.last]
        context.project.record.show(request.path, document.version, spans)
        wanted += found
    # The same replacement twice means it once. The same insertion twice means it twice.
    return list({edit if edit.op == "replace" else index: edit for index, edit in enumerate(wanted)}.values())


def _create(request: Request, label: str, context: Context) -> Change:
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
    """A deleted file's lines, for the permission question."""
    if os.path.islink(path):
        return None
    writer.check_writable(path, label)
    try:
        document = documents.load(path, label)
    except documents.NotTextError:
        return None
    return splice.revise(document, [(0, len(document.lines), [])])


def _check_parents(path: str, context: Context) -> None:
    nearest = next(parent for parent in dirs.ancestors(os.path.dirname(path)) if os.path.lexists(parent))
    if not os.path.isdir(nearest):
        raise OcbbError(f"{context.workspace.label(nearest)} is not a directory, so nothing can be put in it.")
