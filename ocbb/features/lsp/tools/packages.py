"""Follows a symbol into a repository's other packages. Each has its own server, which sees only that package."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

from ocbb.core import trust
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.features.lsp import protocol, queries
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.protocol import Position, TextEdit
from ocbb.features.lsp.queries import Renamed
from ocbb.features.lsp.tools import coverage
from ocbb.features.lsp.tools.place import Target
from ocbb.hashline.document import NotTextError

T = TypeVar("T")
_MAX_PACKAGES = 30
_TRIES_PER_FILE = 20


class Origin(NamedTuple):
    """Where a symbol is defined, which is how two servers agree that they mean the same one."""

    path: str
    position: Position


class FirstAnswer(NamedTuple):
    """What the first server found out: the definition, and the files with the symbol's name that it cannot see."""

    server: str
    origin: Origin | None
    files: list[str]


def first_answer(target: Target, client: LspClient, where: dict[str, Any]) -> FirstAnswer:
    files = [path for path in target.files_of_other_servers(client) if path.endswith(client.server.extensions)]
    origins = _origins(client, where, target) if files and client.offers("definition") else []
    return FirstAnswer(client.name, origins[0] if origins else None, files)


def ask(
    context: Context, target: Target, found: FirstAnswer, question: Callable[[LspClient, dict[str, Any]], T]
) -> list[T]:
    """Put the question to the server of each other package that uses the symbol, at one of its uses there."""
    if not found.origin:
        return []
    servers = coverage.servers(context)
    assignments = servers.assign(found.files, trusted=trust.for_call(context))
    launches = [
        (assignment.launch, assignment.paths)
        for assignment in assignments
        if assignment.launch and assignment.server.name == found.server
    ]
    if len(launches) > _MAX_PACKAGES:
        raise OcbbError(f"{target} stands in over {_MAX_PACKAGES} packages, each of which needs a server. Use grep.")

    def work(paths: list[str], client: LspClient) -> list[T]:
        target.open_possible_users(client)
        uses = (where for where in _mentions(client, paths, target) if found.origin in _origins(client, where, target))
        return [question(client, where) for where in itertools.islice(uses, 1)]

    answers = (servers.use(launch, target.deadline, functools.partial(work, paths)) for launch, paths in launches)
    return list(itertools.chain.from_iterable(answers))


def renamed(client: LspClient, where: dict[str, Any], target: Target, origin: Origin, name: str) -> list[Renamed]:
    """Return the client's own files as the rename would leave them. `where` is a use in one of them."""
    if client.name != "pyright":
        # Asked at a use, TypeScript would only give the import an alias.
        definition = queries.at(client.open_file(origin.path), origin.position)
        files = queries.rename(client, definition, name, target.deadline)
        return [file for file in files if client.serves(file.source.path)]
    # pyright does not rename what another package defines. In Python, the uses that spell the name are all there is.
    edits: dict[str, list[TextEdit]] = {}
    for use in queries.references(client, where, True, target.deadline):
        path = protocol.path_of(use.uri)
        if path and client.serves(path) and client.open_file(path).between(use.range) == target.name:
            edits.setdefault(path, []).append(TextEdit(use.range, name))
    sources = map(client.source, edits)
    return [Renamed(source, source.revise(edits[source.path]), edits[source.path]) for source in sources]


def _origins(client: LspClient, where: dict[str, Any], target: Target) -> list[Origin]:
    places = queries.definitions(client, where, target.deadline)
    return [Origin(path, place.range.start) for place in places if (path := protocol.path_of(place.uri))]


def _mentions(client: LspClient, paths: list[str], target: Target) -> Iterator[dict[str, Any]]:
    """Yield the first few positions in each file where the symbol's name appears as a word."""
    word = re.compile(rf"(?<![\w$]){re.escape(target.name)}(?![\w$])")
    for path in paths:
        with contextlib.suppress(NotTextError):
            source = client.open_file(path)
            lines = range(1, len(source.document.lines) + 1)
            places = ((line, match.start() + 1) for line in lines for match in word.finditer(source.line(line)))
            for line, column in itertools.islice(places, _TRIES_PER_FILE):
                yield queries.at(source, source.position(line, column))
