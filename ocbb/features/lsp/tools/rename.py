"""The `lsp_prepare_rename` and `lsp_rename` tools. The server only proposes the edits; ocbb's writer makes them."""

import os
import re
from typing import Any, NamedTuple

from ocbb import wording
from ocbb.core import sharing
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import PlaceArguments, RenameArguments, loading, protocol, queries
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import LspResponseError
from ocbb.features.lsp.protocol import Range
from ocbb.features.lsp.queries import Renamed
from ocbb.features.lsp.servers import ServerPool
from ocbb.features.lsp.tools import coverage, listing, packages
from ocbb.features.lsp.tools.listing import ListedPlace
from ocbb.features.lsp.tools.navigation import Visibility
from ocbb.features.lsp.tools.place import Target
from ocbb.hashline import writer
from ocbb.hashline.record import digest
from ocbb.hashline.writer import Change
from ocbb.tools import edit_reply, edit_warnings, paging, transaction

_REST = "lsp_find_references lists every place."
_NO_REASON = "It may be a keyword, or belong to a library."


class _Plan(NamedTuple):
    files: list[Renamed]
    mentions: list[str]

    @property
    def changes(self) -> list[Change]:
        return [Change(file.source.path, file.source.path, file.revision) for file in self.files]


class _Proposal(NamedTuple):
    """A checked plan, in the form in which it passes between processes."""

    target: str  # the old name, as a message shows it
    request: bytes  # a digest, by which the preview of the same rename is found
    changes: list[Change]
    counts: list[int]  # of the places in each file
    warnings: list[str]


def prepare(arguments: PlaceArguments, context: Context) -> Result:
    target = Target(arguments, context)

    def question(client: LspClient, where: dict[str, Any]) -> tuple[int, int, str] | str:
        loading.wait_until_loaded(client, target.deadline)
        try:
            span = queries.renamable(client, where, target.deadline)
            if span is True:  # only a trial tells
                span = bool(queries.rename(client, where, f"{target.name}_", target.deadline))
        except LspResponseError as error:
            return str(error)
        if isinstance(span, Range):
            source = client.source(target.path)
            return *source.place(span.start), source.between(span)
        return (target.line, target.column, target.name) if span else _NO_REASON

    answer = target.ask("rename", question)
    if isinstance(answer, str):
        return Result(f"{target} cannot be renamed. {answer}", {"renamable": False}, found=False)
    line, column, name = answer
    text, data = listing.render(
        context.project, [ListedPlace(target.path, line, column, target.source)], paging.MAX_BYTES
    )
    heading = f"`{name}` at column {column} can be renamed."
    return Result("\n".join([heading, *text]), {"renamable": True, "name": name, **data[0]})


def run(arguments: RenameArguments, context: Context) -> Result:
    """Preview or write a rename. The plan may come from the shared service, but only this process writes."""
    record, name = context.project.record, arguments.new_name
    context.project.part(ServerPool)  # which adds new errors to the reply
    with transaction.nothing_written():
        proposal = sharing.run(_propose, arguments, context, "language servers")
        paths = [change.path for change in proposal.changes]
        for path in paths:
            context.access.reach(path, write=arguments.apply)
    target, request, planned, counts, warnings = proposal
    summary = f"{plural(sum(counts), 'place')} in {plural(len(paths), 'file')}"
    uses = digest([paths, counts])
    previewed = record.preview(request)
    outdated = previewed not in (None, uses)
    if outdated or not arguments.apply:
        record.set_preview(request, uses)
        result = edit_reply.describe(context, planned, counts, "place", warnings, written=False, rest=_REST)
        advice = wording.either("Set apply true to write.", shell="Add --apply to write it.")
        text = f"Preview, nothing written: {target} becomes `{name}` at {summary}. {advice}"
        if arguments.apply:
            raise OcbbError(f"Edit refused; the uses changed since the preview.\n{text}\n{result.text}")
        return result._replace(text=f"{text}\n{result.text}")

    def again() -> list[Change]:
        return sharing.run(_changes, arguments, context, "language servers")

    with transaction.nothing_written():
        for path in paths:
            writer.check_writable(path, context.workspace.label(path))
        changes, more = transaction.apply(context, paths, again, planned)
    record.set_preview(request, None)
    result = edit_reply.applied(context, changes, counts, "place", [*warnings, *more], with_diff=not previewed)
    return result._replace(text=f"Renamed {target} to `{name}` at {summary}.\n{result.text}")


def _propose(arguments: RenameArguments, context: Context) -> _Proposal:
    """Plan the rename, and check that the caller may read its files and that the name leaves the code valid."""
    name, target = arguments.new_name, Target(arguments, context)
    visibility = Visibility(context, target.path)
    plan = _plan(context, target, name)
    paths = [file.source.path for file in plan.files]
    for path in paths:
        context.access.reach(path, write=False)
    # A rename that skipped a protected file would break it, and the diff quotes every file.
    context.access.read([path for path in paths if path != target.path])
    own = [change for change in plan.changes if change.path == target.path]
    if broken := [warning for warning in edit_warnings.broken_syntax(context, own) if edit_warnings.BROKE in warning]:
        raise OcbbError(f"`{name}` may be a keyword: with it, {broken[0]} Choose another name.")
    request = digest([target.path, target.source.line(target.line), target.column, name])
    counts = [len(file.edits) for file in plan.files]
    return _Proposal(
        str(target), request, plan.changes, counts, _name_warnings(context, target, name, plan, visibility)
    )


def _changes(arguments: RenameArguments, context: Context) -> list[Change]:
    return _plan(context, Target(arguments, context), arguments.new_name).changes


def _plan(context: Context, target: Target, name: str) -> _Plan:
    """Work out the rename in the target's package and in every other package that uses the symbol."""
    if name == target.name:
        raise OcbbError(f"{target} already has that name.")

    def question(client: LspClient, where: dict[str, Any]) -> tuple[_Plan, packages.FirstAnswer]:
        # Servers write whatever they are given. The user's own may be for a language with freer names.
        bare = re.sub(r"^(?:r?#|')", "", name).replace("$", "_")
        if not (bare.isidentifier() if client.server.install else name.isprintable() and name.split() == [name]):
            raise OcbbError(f"{name[:80]!r} is not a name. Give newName as one identifier.")
        target.open_possible_users(client)
        allowed = queries.renamable(client, where, target.deadline)
        if isinstance(allowed, Range) and target.name not in _names(client.source(target.path).between(allowed)):
            allowed = False  # on a keyword, tsserver offers the name that follows it
        files = queries.rename(client, where, name, target.deadline) if allowed else []
        if not files:
            raise OcbbError(f"{client.name} cannot rename {target}. {_NO_REASON}")
        if any(edit.new_text == f"{target.name} as {name}" for file in files for edit in file.edits):
            files = _from_definition(client, where, target, name) or files
        for file in files:
            # A file that the server could not be given, it has read for itself, perhaps long ago.
            replaced = (file.source.between(edit.range) for edit in file.edits)
            if not client.is_open(file.source.path) and not all(target.name in text for text in replaced):
                raise OcbbError(f"{client.name}'s edits do not fit a file that lies outside its project.")
        return _Plan(files, target.mentions(client.launch.root)), packages.first_answer(target, client, where)

    plan, first = target.ask("rename", question)
    files, origin = {file.source.path: file for file in plan.files}, first.origin
    # Other packages follow only if the definition is renamed, and not just an import's alias.
    if origin and origin.path in files:
        answers = packages.ask(
            context, target, first, lambda client, where: packages.renamed(client, where, target, origin, name)
        )
        files = {file.source.path: file for answer in answers for file in answer} | files
    return plan._replace(files=[files[path] for path in sorted(files)])


def _from_definition(client: LspClient, where: dict[str, Any], target: Target, name: str) -> list[Renamed]:
    """Rename from the symbol's definition, or return nothing if that is in a library.

    Asked at a use, TypeScript only gives the import an alias, which is right only for a library's symbol.
    """
    found = queries.definitions(client, where, target.deadline)
    path = protocol.path_of(found[0].uri) if found else None
    if not path or not client.serves(path) or "node_modules" in path.split(os.sep):
        return []
    source = client.open_file(path)
    if source.between(found[0].range) != target.name:
        return []
    return queries.rename(client, queries.at(source, found[0].range.start), name, target.deadline)


def _names(text: str) -> list[str]:
    """Return the text with and without the prefixes that languages put before a name."""
    return [text, text.lstrip("#$'"), text.removeprefix("r#")]


def _name_warnings(context: Context, target: Target, name: str, plan: _Plan, visibility: Visibility) -> list[str]:
    """Warn about what no server checks: clashes with the new name, and remaining uses of the old one."""
    old, new = (re.compile(rf"(?<!\w){re.escape(word)}(?!\w)") for word in (target.name, name))
    after = {file.source.path: file.revision.after for file in plan.files}
    taken = [file.source.path for file in plan.files if new.search(file.source.text)]
    left = [
        path
        for path in plan.mentions
        if (old.search(after[path].decode(b"".join(after[path].lines))) if path in after else visibility.may_name(path))
    ]
    warnings = []
    if taken:
        warnings.append(f"`{name}` already stands in {coverage.named(context, taken)}. Check for a clash.")
    if left:
        warnings.append(f"{target} remains in {coverage.named(context, left)}. Check whether it means the same there.")
    return warnings
