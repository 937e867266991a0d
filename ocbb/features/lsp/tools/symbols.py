"""The `lsp_symbols` tool.

A search outlines the files that hold the text. Servers' own workspace searches are no substitute: they cap their
results without saying so, and tsserver's covers one project.
"""

import functools
import itertools
from collections.abc import Sequence

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import SymbolsArguments, queries
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.reach import MAX_OPENED
from ocbb.features.lsp.tools import coverage, listing
from ocbb.features.lsp.tools.listing import Item
from ocbb.search.query import Query
from ocbb.tools import searching


def run(arguments: SymbolsArguments, context: Context) -> Result:
    finder, scope = searching.finder(context), coverage.scope(context, arguments.file_path)
    query = arguments.query.strip()
    if scope.branches and not query:
        raise OcbbError(f"Give {wording.argument('query')}, part of a name to look for, or name a file to outline it.")
    names = scope.named or finder.matches(Query(query, ignore_case=True, literal=True), scope).counts
    if len(names) > MAX_OPENED:
        raise OcbbError(f"{query!r} stands in over {MAX_OPENED:,} files. Give more of the name, or a directory.")
    paths = list(map(context.workspace.absolute, names))
    shares, warnings = coverage.shares(context, paths, optional=False) if paths else ([], [])
    patience, unreadable = coverage.patience(context), list(finder.ripgrep.warnings)
    items: list[Item] = []
    done: set[str] = set()
    for share in shares:
        assert share.launch
        if own := [it for it in share.paths if it not in done]:
            work = functools.partial(_outline, paths=own, query=query, unreadable=unreadable, patience=patience)
            if (found := coverage.servers(context).use(share.launch, patience, work)) is not None:
                items += found
                done.update(own)
    if left := sorted({it for share in shares for it in share.paths} - done):
        warnings.append(f"No server lists symbols for {coverage.named(context, left)}.")
    if scope.named and (unreadable or left):
        raise OcbbError([*unreadable, *warnings][0])
    return _reply(context, arguments, query, items)._replace(warnings=[*warnings, *searching.skipped(set(unreadable))])


def _outline(
    client: Client, paths: Sequence[str], query: str, unreadable: list[str], patience: Patience
) -> list[Item] | None:
    if not client.offers("documentSymbol"):
        return None
    items = []
    for source in itertools.chain.from_iterable(client.batches(paths, unreadable)):
        for it in queries.symbols(client, source, patience):
            if query.lower() in it.name.lower():
                name = f"{it.container}.{it.name}" if it.container else it.name
                note = f"{it.kind} {name[-200:]}" + f", to line {it.last}" * (it.last > it.line)
                details = {"name": it.name, "kind": it.kind, "container": it.container, "last_line": it.last}
                items.append(Item(source.path, it.line, it.column, source, note, details))
    return items


def _reply(context: Context, arguments: SymbolsArguments, query: str, items: list[Item]) -> Result:
    if not items:
        return listing.nothing("symbols", f"No symbols{f' with {query!r} in their name' * bool(query)} found.")
    exact = {it.path for it in items if it.details["name"] == query}
    items.sort(key=lambda it: (it.path not in exact, it.path, it.line, it.column))
    heading = f"{plural(len(items), 'symbol')} {listing.spread(items)}."
    return listing.page(context.project, items, arguments.offset, "symbols", "symbol", heading)
