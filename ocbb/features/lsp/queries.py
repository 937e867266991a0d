"""Questions about symbols, and their answers in ocbb's terms."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from ocbb.errors import OcbbError
from ocbb.features.lsp import protocol, reach
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.protocol import Location, Position, Range, TextEdit, WorkspaceEdit
from ocbb.features.lsp.source import Source
from ocbb.hashline.splice import Revision

# In the order of the protocol's numbers.
_KINDS = (
    "file module namespace package class method property field constructor enum interface function variable "
    "constant string number boolean array object key null member struct event operator parameter"
)
_CALLABLE = ("method", "constructor", "function")
_STRUCTURE = (*_CALLABLE, "class", "enum", "interface", "struct")


class Symbol(NamedTuple):
    line: int
    column: int
    last: int
    kind: str
    name: str
    container: str


class Renamed(NamedTuple):
    source: Source
    revision: Revision
    edits: list[TextEdit]


def at(source: Source, position: Position) -> dict[str, Any]:
    return protocol.about(source.path) | {"position": position}


def definitions(client: Client, where: dict[str, Any], patience: Patience) -> list[Location]:
    kind: Any = list[Location] | Location
    found: list[Location] | Location | None = client.ask("textDocument/definition", where, kind, patience)
    return [found] if isinstance(found, Location) else found or []


def references(client: Client, where: dict[str, Any], declaration: bool, patience: Patience) -> list[Location]:
    params = where | {"context": {"includeDeclaration": declaration}}
    return client.ask("textDocument/references", params, list[Location], patience) or []


def renamable(client: Client, where: dict[str, Any], patience: Patience) -> Range | bool:
    """The range that a rename would replace; or else, without one, whether it can be tried."""
    stated = (client.capabilities or {}).get("renameProvider")
    if not isinstance(stated, dict) or not stated.get("prepareProvider"):
        return True
    found = client.ask("textDocument/prepareRename", where, dict[str, Any], patience)
    if not found or "defaultBehavior" in found:
        return bool(found)
    return msgspec.convert(found.get("range", found), Range)


def rename(client: Client, where: dict[str, Any], name: str, patience: Patience) -> list[Renamed]:
    """The files as the rename would leave them."""
    while True:
        found = client.ask("textDocument/rename", where | {"newName": name}, WorkspaceEdit, patience)
        edits = _by_path(client, found or WorkspaceEdit())
        # Positions in a file that the server read itself depend on when and how it did: with a BOM, as Latin-1.
        unopened = [path for path in edits if client.serves(path) and not client.is_open(path)]
        if not unopened:
            break
        for path in unopened:
            client.open_file(path)
    if edits and reach.leaves_files_out(client):
        edits |= _left_out(client, where, edits, patience)
    sources = [client.source(path) for path in sorted(edits)]
    renamed = [Renamed(it, it.revise(edits[it.path]), list(dict.fromkeys(edits[it.path]))) for it in sources]
    return [it for it in renamed if it.revision.hunks]


def _left_out(
    client: Client, where: dict[str, Any], edits: dict[str, list[TextEdit]], patience: Patience
) -> dict[str, list[TextEdit]]:
    """pyright finds the uses in open files that its config leaves out, but does not rename them."""
    first, (model, *_) = next(iter(edits.items()))
    old = client.source(first).between(model.range)
    more: dict[str, list[TextEdit]] = {}
    for use in references(client, where, True, patience):
        path = protocol.path_of(use.uri) or ""
        missed = path not in edits and path in client.changes.sources and client.is_open(path)
        if missed and client.source(path).between(use.range) == old:
            more.setdefault(path, []).append(TextEdit(use.range, model.new_text))
    return more


def _by_path(client: Client, found: WorkspaceEdit) -> dict[str, list[TextEdit]]:
    pairs: list[tuple[str, Sequence[TextEdit]]] = list((found.changes or {}).items())
    if found.document_changes:
        pairs = [(it.text_document.uri if it.text_document else "", it.edits) for it in found.document_changes]
    edits: dict[str, list[TextEdit]] = {}
    for uri, own in pairs:
        if not (path := protocol.path_of(uri)):
            raise OcbbError(f"For this rename {client.name} would move files, or change what is no file.")
        if own:
            edits.setdefault(path, []).extend(own)
    return edits


def symbols(client: Client, source: Source, patience: Patience) -> list[Symbol]:
    """What an open file declares, in order, without the parameters and variables of its functions."""
    found = client.ask("textDocument/documentSymbol", protocol.about(source.path), list[protocol.Symbol], patience)
    return sorted(set(_flat(source, found or [], "", local=False)))


def _flat(source: Source, found: Sequence[protocol.Symbol], container: str, *, local: bool) -> Iterator[Symbol]:
    kinds = _KINDS.split()
    for it in found:
        kind = kinds[it.kind - 1] if 0 < it.kind <= len(kinds) else "symbol"
        whole = it.location.range if it.location else it.range
        if whole and (not local or kind in _STRUCTURE):
            line, column = source.place((it.selection_range or whole).start)
            name, last = " ".join(it.name.split()), max(source.place(whole.end)[0], line)
            yield Symbol(line, column, last, kind, name, " ".join((it.container_name or container).split()))
            inner = f"{container}.{name}" if container else name
            yield from _flat(source, it.children or [], inner, local=kind in _CALLABLE)
