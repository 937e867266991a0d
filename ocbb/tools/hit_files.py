"""Loading the files on a page of hits, from the bytes that were searched and with their line tables if possible."""

from collections.abc import Mapping

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.search.query import Query
from ocbb.search.ripgrep import Hits, Ripgrep
from ocbb.search.scope import Scope
from ocbb.workspace import full_path, printable

_MOST_BYTES = 64 << 20


def load(context: Context, searched: Scope, found: Mapping[str, Hits]) -> dict[str, documents.Document]:
    """Return the files' documents by name. One that is not text is left out, as are all past a limit on memory."""
    tables = None
    if context.project.index:  # without one, the process is too short-lived to gain from tables
        from ocbb.symbols.tables.table import TabledDocument
        from ocbb.tools.line_tables import LineTables

        tables = context.project.part(LineTables)
    root, loaded, room = context.workspace.root, {}, _MOST_BYTES
    for name, hits in found.items():
        path, label = full_path(root, name), printable(name)
        try:
            data = hits.data or documents.read(path, label)
            table = tables.find(name, data) if tables else None
            loaded[name] = TabledDocument(data, label, path, table) if table else documents.of(data, path, label)
        except OcbbError:
            continue
        room -= len(data)
        if room < 0:
            break
    if tables and searched.withheld and context.for_model:  # a shell's replies have no labels, and would gain little
        tables.fill_if_missed(searched.withheld)
    return loaded


def hits_as_shown(
    ripgrep: Ripgrep, query: Query, name: str, hits: Hits | None, document: documents.Document | None
) -> Hits | None:
    """Return a file's hits in the document that will be shown. If it changed after the search, it is searched again."""
    if document is None:
        return hits
    searched = hits.data if hits is not None else None
    is_same = not ripgrep.may_have_changed(name) if searched is None else searched == document.data
    return hits if is_same else ripgrep.hits_in(query, document.decode(b"".join(document.lines)))
