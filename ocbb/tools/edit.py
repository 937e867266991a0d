"""The `hashline_edit` tool, which changes, creates, renames and deletes files.

This module checks a call, `edit_plan` works out the new contents, and `transaction` writes them.
"""

import os
from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

from msgspec import UNSET, Meta, UnsetType, structs

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.core.tool import UNADVERTISED, VERBATIM, Arguments, Tool
from ocbb.errors import OcbbError


class LineEdit(Arguments, frozen=True, rename="camel"):
    op: Annotated[
        Literal["replace", "append", "prepend", "create", "delete", "move", ""],
        Meta(extra_json_schema={"advertised": ["replace", "append", "prepend", "create"]}),
    ] = ""  # Left out, it is replace, or create where there is no file.
    pos: str | tuple[str, ...] = ""
    end: str | tuple[str, ...] = ""
    lines: Annotated[tuple[str, ...] | str | UnsetType | None, VERBATIM] = UNSET
    symbol: str = ""
    to: str = ""  # the file that the symbol or the range moves to
    after: str = ""  # an anchor or a symbol in that file
    before: Annotated[str, UNADVERTISED] = ""
    reexport: bool = False  # the old file goes on offering what moved
    file_path: str = ""
    old_string: str = ""
    new_string: Annotated[str | UnsetType | None, VERBATIM] = UNSET
    replace_all: Annotated[bool, UNADVERTISED] = False


class FileEdit(Arguments, frozen=True, rename="camel"):
    file_path: str
    edits: tuple[LineEdit, ...] = ()
    delete: bool = False
    rename: str = ""
    encoding: Annotated[str, UNADVERTISED] = ""


class EditArguments(Arguments, frozen=True, rename="camel"):
    file_path: str = ""
    edits: tuple[LineEdit, ...] = ()
    delete: Annotated[bool, Meta(description="Delete the file")] = False
    rename: Annotated[str, Meta(description="New path")] = ""
    files: Annotated[tuple[FileEdit, ...], UNADVERTISED] = ()
    encoding: Annotated[str, UNADVERTISED] = ""  # of every file that gives none itself


class FileRequest(NamedTuple):
    """What is asked for one file, with its paths resolved."""

    path: str  # the file whose contents change, with symlinks followed
    entry: str  # the directory entry that was named, which may be a symlink
    edits: tuple[LineEdit, ...]
    delete: bool
    target: str | None  # where a rename puts the file
    encoding: str
    positions: tuple[int, ...] = ()  # each edit's place in the call


class _SentFile(NamedTuple):
    """A part of a call that is about one file, with each edit's place in the call."""

    file: FileEdit
    positions: tuple[int, ...]


def run(arguments: EditArguments, context: Context) -> Result:
    from ocbb.tools import edit_plan, edit_reply, transaction

    files, skipped = _without_empty_insertions(_files(arguments))
    with transaction.nothing_written():
        requests = [_request(file, context)._replace(positions=positions) for file, positions in files]
        requests = _merge([*requests, *_destinations(requests, context)], context)
        plan = edit_plan.EditPlan(requests, context)
        # The reply quotes lines, and a rename could carry a protected file out from under its rule.
        kept = [request for request in requests if not request.delete]
        shown = [path for request in kept for path in (request.path, request.entry) if os.path.isfile(path)]
        context.access.read(list(dict.fromkeys(shown)))
        paths = [path for request in requests for path in (request.path, request.entry, request.target) if path]
        # Only the plan of a move tells which files import what is moved, and so which to lock.
        planned = plan.make() if any(edit.to for request in requests for edit in request.edits) else None
        paths += [change.path for change in planned or ()]
        changes, warnings = transaction.apply(context, list(dict.fromkeys(paths)), plan.make, planned)
    result = edit_reply.applied(context, changes, plan.counts(changes), "edit", warnings, own_text=True)
    notes = list(dict.fromkeys([*skipped, *plan.notes]))
    if plan.moves:
        from ocbb.tools import move_report

        notes += move_report.describe(context, plan.moves, {change.path for change in changes if change.create})
    return (
        result._replace(text="\n".join([result.text, *notes]), data={**result.data, "notes": notes})
        if notes
        else result
    )


def _files(arguments: EditArguments) -> list[_SentFile]:
    """Return the call as one entry for each file. An edit may name a file of its own, in place of `filePath`."""
    sent = list(enumerate(arguments.edits))
    own = {position: edit for position, edit in sent if not edit.file_path}
    files = [_SentFile(FileEdit(edit.file_path, (edit,)), (position,)) for position, edit in sent if edit.file_path]
    start = len(sent)
    for file in arguments.files:
        if any(edit.file_path not in ("", file.file_path) for edit in file.edits):
            raise OcbbError(f"An edit under {file.file_path} names another file. Give each file its own entry.")
        files.append(_SentFile(file, tuple(range(start, start + len(file.edits)))))
        start += len(file.edits)
    if own or arguments.delete or arguments.rename or not files:
        if not arguments.file_path:
            advice = "filePath is missing. Give filePath and edits, or a list of both under files."
            raise OcbbError(wording.either(advice, shell="The file is missing. Name it first, or give --files."))
        first = FileEdit(arguments.file_path, tuple(own.values()), arguments.delete, arguments.rename)
        files.insert(0, _SentFile(first, tuple(own)))
    return [
        _SentFile(structs.replace(file, encoding=file.encoding or arguments.encoding), positions)
        for file, positions in files
    ]


def _without_empty_insertions(files: list[_SentFile]) -> tuple[list[_SentFile], list[str]]:
    """Leave out the edits that insert an empty list, with a note for each, unless the call has nothing else to do."""
    kept, notes = [], []
    for file, positions in files:
        sent = zip(positions, file.edits, strict=True)
        edits = {position: edit for position, edit in sent if not _inserts_nothing(edit)}
        if len(edits) < len(file.edits):
            notes.append(f"Skipped an insertion with no lines in {file.file_path}.")
        if edits or not file.edits or file.delete or file.rename:
            kept.append(_SentFile(structs.replace(file, edits=tuple(edits.values())), tuple(edits)))
    return (kept, notes) if kept else (files, [])


def _inserts_nothing(edit: LineEdit) -> bool:
    has_other_meaning = edit.end or edit.to or edit.before or edit.after or edit.old_string or edit.new_string
    return edit.op in ("append", "prepend") and edit.lines == () and not has_other_meaning


def _request(file: FileEdit, context: Context) -> FileRequest:
    """Check what is asked for one file, resolve its paths, and ask for the right to write there."""
    workspace = context.workspace
    if not file.file_path:
        raise OcbbError(f"{wording.argument('filePath')} is empty.")
    if file.delete and (file.edits or file.rename):
        raise OcbbError(
            f"{wording.argument('delete')} removes the whole file, so it takes no edits or rename. "
            f"To delete lines, use {wording.either('lines: []', shell='--remove')}."
        )
    # An anchor or a quotation shows that the file was read, perhaps by this same inexact spelling.
    was_read = any(edit.pos or edit.symbol or edit.old_string for edit in file.edits)
    named = workspace.spelled(file.file_path) if was_read else file.file_path
    entry = workspace.entry(named)
    # Deleting or moving a symlink leaves its target alone.
    path = workspace.resolve(named) if file.edits else entry
    target = workspace.new_entry(file.rename) if file.rename else None
    for each in dict.fromkeys(filter(None, (path, entry if file.rename else None, target))):
        context.access.reach(each, write=True)
    if target == entry:
        target = None
        if not file.edits:
            raise OcbbError(f"rename names {workspace.label(entry)} itself. Give another path.")
    if not (file.edits or file.delete or target):
        choices = wording.either("edits, delete or rename", shell="--pos with --lines, --delete or --rename")
        raise OcbbError(f"There is nothing to do for {workspace.label(entry)}. Give {choices}.")
    edits = tuple(_with_destination(edit, path, context) for edit in file.edits)
    return FileRequest(path, entry, edits, file.delete, target, file.encoding)


def _with_destination(edit: LineEdit, path: str, context: Context) -> LineEdit:
    """Resolve the file that an edit moves lines to. With only a place given, they move within their own file."""
    if edit.to:
        return structs.replace(edit, to=context.workspace.resolve(edit.to))
    if edit.reexport:
        raise OcbbError("reexport is for a move to another file. Give that file as to.")
    if (edit.before or edit.after) and edit.lines:
        raise OcbbError("before and after are for moves. To insert lines, use op prepend or append.")
    return structs.replace(edit, to=path) if edit.before or edit.after else edit


def _destinations(requests: Sequence[FileRequest], context: Context) -> list[FileRequest]:
    """Return a request, with no edits of its own, for each file that lines move to."""
    paths = dict.fromkeys(edit.to for request in requests for edit in request.edits if edit.to)
    for path in paths:
        context.access.reach(path, write=True)
    return [FileRequest(path, path, (), False, None, "") for path in paths]


def _merge(requests: Sequence[FileRequest], context: Context) -> list[FileRequest]:
    """Merge the edits to one file into one request. Refuse anything else that names a file twice."""
    merged: dict[str, FileRequest] = {}
    for request in requests:
        earlier = merged.get(request.path)
        if earlier and (earlier.delete or earlier.target or request.delete or request.target):
            raise OcbbError(f"{context.workspace.label(request.path)} is named twice. Use one entry for it.")
        if earlier:
            edits, positions = earlier.edits + request.edits, earlier.positions + request.positions
            merged[request.path] = earlier._replace(edits=edits, positions=positions)
        else:
            merged[request.path] = request
    claims: set[object] = set()
    for request in merged.values():
        own: set[object] = {request.path, request.entry, request.target or request.path}
        if (request.edits or not (request.delete or request.target)) and os.path.exists(request.path):
            info = os.stat(request.path)
            own.add((info.st_dev, info.st_ino))
        if own & claims:
            raise OcbbError(f"{context.workspace.label(request.entry)} clashes with another entry for the same file.")
        claims |= own
    return list(merged.values())


TOOL = Tool(
    name="hashline_edit",
    description="Edit files by the anchors (like 12bkqz) that tools show. Anchors outlive other edits, so batch them. "
    "replace swaps line pos, or pos through end; lines [] deletes. append and prepend insert after or before pos, "
    "or else at the file's end or start. create makes a file. "
    "lines is written exactly: indent it, and leave out anchors and neighbouring lines. "
    "In place of pos, symbol names a whole definition (Class.method). "
    "With no anchor at hand, oldString (unique) becomes newString. "
    "With no lines, `to` moves the symbol or range to that file (its end, or `after` a symbol or anchor). "
    "In Python, JS and TS a move also fixes all imports and exports; reexport keeps the old import working. "
    "An edit may name its own filePath; all apply or none.",
    arguments=EditArguments,
    effect="write",
    run=run,
    positional=("file_path",),
    examples=(
        "app.py --pos '12#bkqz' --lines '    return 1'",
        "app.py --pos '12#bkqz' --end '14#wmrt' --remove",
        """app.py --edits '[{"op": "append", "lines": ["main()"]}]'""",
        "app.py --symbol Table.add_row --remove",
        "app.py --symbol parse --to parsing.py",
        "app.py --rename main.py",
    ),
)
