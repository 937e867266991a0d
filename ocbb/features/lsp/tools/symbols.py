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
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.loading import MAX_OPENED
from ocbb.features.lsp.tools import coverage, listing
from ocbb.features.lsp.tools.listing import ListedPlace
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
    assignments, warnings = coverage.assignments(context, paths, optional=False) if paths else ([], [])
    deadline, unreadable = coverage.deadline(context), list(finder.ripgrep.warnings)
    items: list[ListedPlace] = []
    done: set[str] = set()
    for assignment in assignments:
        assert assignment.launch
        if own := [path for path in assignment.paths if path not in done]:
            work = functools.partial(_outline, paths=own, query=query, unreadable=unreadable, deadline=deadline)
            if (found := coverage.servers(context).use(assignment.launch, deadline, work)) is not None:
                items += found
                done.update(own)
    if left := sorted({path for assignment in assignments for path in assignment.paths} - done):
        warnings.append(f"No server lists symbols for {coverage.named(context, left)}.")
    if scope.named and (unreadable or left):
        raise OcbbError([*unreadable, *warnings][0])
    return _reply(context, arguments, query, items)._replace(warnings=[*warnings, *searching.skipped(set(unreadable))])


def _outline(
    client: LspClient, paths: Sequence[str], query: str, unreadable: list[str], deadline: Deadline
) -> list[ListedPlace] | None:
    if not client.offers("documentSymbol"):
        return None
    items = []
    for source in itertools.chain.from_iterable(client.batches(paths, unreadable)):
        for symbol in queries.symbols(client, source, query, deadline):
            name = f"{symbol.container}.{symbol.name}" if symbol.container else symbol.name
            note = f"{symbol.kind} {name[-200:]}"
            if symbol.last > symbol.line:
                note += f", to line {symbol.last}"
            details = {
                "name": symbol.name,
                "kind": symbol.kind,
                "container": symbol.container,
                "last_line": symbol.last,
            }
            items.append(ListedPlace(source.path, symbol.line, symbol.column, source, note, details))
    return items


def _reply(context: Context, arguments: SymbolsArguments, query: str, items: list[ListedPlace]) -> Result:
    if not items:
        wanted = f" with {query!r} in their name" if query else ""
        return listing.nothing("symbols", f"No symbols{wanted} found.")
    exact = {item.path for item in items if item.details["name"] == query}
    items.sort(key=lambda item: (item.path not in exact, item.path, item.line, item.column))
    heading = f"{plural(len(items), 'symbol')} {listing.spread(items)}."
    return listing.page(context, items, arguments.offset, "symbols", "symbol", heading)
