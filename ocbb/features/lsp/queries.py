"""Sends requests about symbols, and converts the answers to ocbb's types."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from ocbb.errors import OcbbError
from ocbb.features.lsp import loading, protocol
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.protocol import Location, Position, Range, TextEdit, WorkspaceEdit
from ocbb.features.lsp.source import SourceText
from ocbb.hashline.splice import Revision

# In the order of the protocol's numbers.
_KINDS = (
    "file module namespace package class method property field constructor enum interface function variable "
    "constant string number boolean array object key null member struct event operator parameter"
)
_CALLABLE = ("method", "constructor", "function")
_STRUCTURE = (*_CALLABLE, "class", "enum", "interface", "struct")


class Declaration(NamedTuple):
    """A declaration in a file. `last` is its last line."""

    line: int
    column: int
    last: int
    kind: str
    name: str
    container: str


class Renamed(NamedTuple):
    """One file before and after a rename."""

    source: SourceText
    revision: Revision
    edits: list[TextEdit]


def at(source: SourceText, position: Position) -> dict[str, Any]:
    """Return the request parameters that name a position in a file."""
    return protocol.about(source.path) | {"position": position}


def definitions(client: LspClient, where: dict[str, Any], deadline: Deadline) -> list[Location]:
    kind: Any = list[Location] | Location
    found: list[Location] | Location | None = client.ask("textDocument/definition", where, kind, deadline)
    return [found] if isinstance(found, Location) else found or []


def references(client: LspClient, where: dict[str, Any], declaration: bool, deadline: Deadline) -> list[Location]:
    params = where | {"context": {"includeDeclaration": declaration}}
    return client.ask("textDocument/references", params, list[Location], deadline) or []


def renamable(client: LspClient, where: dict[str, Any], deadline: Deadline) -> Range | bool:
    """Return the range that a rename would replace; or else, without one, whether it can be tried."""
    stated = (client.capabilities or {}).get("renameProvider")
    if not isinstance(stated, dict) or not stated.get("prepareProvider"):
        return True
    found = client.ask("textDocument/prepareRename", where, dict[str, Any], deadline)
    if not found or "defaultBehavior" in found:
        return bool(found)
    return msgspec.convert(found.get("range", found), Range)


def rename(client: LspClient, where: dict[str, Any], name: str, deadline: Deadline) -> list[Renamed]:
    """Return the files as the rename would leave them."""
    while True:
        found = client.ask("textDocument/rename", where | {"newName": name}, WorkspaceEdit, deadline)
        edits = _by_path(client, found or WorkspaceEdit())
        # Positions in a file that the server read itself depend on when and how it did: with a BOM, as Latin-1.
        unopened = [path for path in edits if client.serves(path) and not client.is_open(path)]
        if not unopened:
            break
        for path in unopened:
            client.open_file(path)
    if edits and loading.leaves_files_out(client):
        edits |= _left_out(client, where, edits, deadline)
    sources = [client.source(path) for path in sorted(edits)]
    renamed = [
        Renamed(source, source.revise(edits[source.path]), list(dict.fromkeys(edits[source.path])))
        for source in sources
    ]
    return [file for file in renamed if file.revision.hunks]


def _left_out(
    client: LspClient, where: dict[str, Any], edits: dict[str, list[TextEdit]], deadline: Deadline
) -> dict[str, list[TextEdit]]:
    """Return the edits that the server left out.

    pyright finds the uses in open files that its config leaves out, but does not rename them.
    """
    first, (model, *_) = next(iter(edits.items()))
    old = client.source(first).between(model.range)
    more: dict[str, list[TextEdit]] = {}
    for use in references(client, where, True, deadline):
        path = protocol.path_of(use.uri) or ""
        missed = path not in edits and path in client.changes.sources and client.is_open(path)
        if missed and client.source(path).between(use.range) == old:
            more.setdefault(path, []).append(TextEdit(use.range, model.new_text))
    return more


def _by_path(client: LspClient, found: WorkspaceEdit) -> dict[str, list[TextEdit]]:
    pairs: list[tuple[str, Sequence[TextEdit]]] = list((found.changes or {}).items())
    if found.document_changes:
        pairs = [
            (change.text_document.uri if change.text_document else "", change.edits)
            for change in found.document_changes
        ]
    edits: dict[str, list[TextEdit]] = {}
    for uri, own in pairs:
        if not (path := protocol.path_of(uri)):
            raise OcbbError(f"For this rename {client.name} would move files, or change what is no file.")
        if own:
            edits.setdefault(path, []).extend(own)
    return edits


def symbols(client: LspClient, source: SourceText, query: str, deadline: Deadline) -> list[Declaration]:
    """Return, in order, what an open file declares with `query` in its name, in any case.

    The parameters and variables of functions are left out.
    """
    found = client.ask("textDocument/documentSymbol", protocol.about(source.path), list[protocol.RawSymbol], deadline)
    return sorted(set(_flat(source, found or [], query.lower(), "", local=False)))


def _flat(
    source: SourceText, found: Sequence[protocol.RawSymbol], query: str, container: str, *, local: bool
) -> Iterator[Declaration]:
    """Flatten a tree of symbols. Inside a function (`local`), only nested functions and types are kept."""
    kinds = _KINDS.split()
    for symbol in found:
        kind = kinds[symbol.kind - 1] if 0 < symbol.kind <= len(kinds) else "symbol"
        whole = symbol.location.range if symbol.location else symbol.range
        if not whole or (local and kind not in _STRUCTURE):
            continue
        name = " ".join(symbol.name.split())
        if query in name.lower():
            line, column = source.place((symbol.selection_range or whole).start)
            last = max(source.place(whole.end)[0], line)
            yield Declaration(line, column, last, kind, name, " ".join((symbol.container_name or container).split()))
        if symbol.children:
            inner = f"{container}.{name}" if container else name
            yield from _flat(source, symbol.children, query, inner, local=kind in _CALLABLE)
