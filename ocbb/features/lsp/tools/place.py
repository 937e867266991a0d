"""The symbol that a call means, and what a server must have seen before it is asked about it."""

import functools
import re
from collections.abc import Callable
from typing import Any, TypeVar

from ocbb import wording
from ocbb.core.context import Context
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import PlaceArguments, loading, queries
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.source import SourceText
from ocbb.features.lsp.tools import coverage
from ocbb.hashline import anchors, rows
from ocbb.hashline import document as documents
from ocbb.hashline.history import History
from ocbb.search import scope as scopes
from ocbb.search.query import Query
from ocbb.tools import searching
from ocbb.workspace import contains

T = TypeVar("T")
_IMPORTING_EXTENSIONS = {"typescript": (".svelte", ".vue", ".astro"), "svelte": (".ts", ".js")}
_WORD = re.compile(r"[\w$]+")


class Target:
    """The symbol that a call names. Creating one checks that the caller may read the file and that the place exists."""

    def __init__(self, arguments: PlaceArguments, context: Context) -> None:
        workspace = context.workspace
        self._context = context
        self.path = workspace.resolve(arguments.file_path)
        context.access.reach(self.path, write=False)
        context.access.read(list(dict.fromkeys([self.path, workspace.entry(arguments.file_path)])))
        self.source = SourceText(self.path, documents.load(self.path, workspace.label(self.path)))
        self._shares = coverage.assignments(context, [self.path], optional=False)[0]
        self.line = self._line(arguments.line)
        self.column, self.name = self._symbol(arguments.symbol.strip(), arguments.character)
        self.deadline = coverage.deadline(context)

    def __str__(self) -> str:
        return f"`{self.name}`"

    def ask(self, feature: str, question: Callable[[LspClient, dict[str, Any]], T]) -> T:
        """Put a question to the first of the file's servers that has the feature."""

        def work(client: LspClient) -> list[T]:
            if not client.offers(feature):
                return []
            source = client.open_file(self.path)
            if source.document.data != self.source.document.data:
                raise OcbbError(f"{source.document.label} changed during the call. Read it again.")
            return [question(client, queries.at(source, source.position(self.line, self.column)))]

        for assignment in self._shares:
            assert assignment.launch
            if answers := coverage.servers(self._context).use(assignment.launch, self.deadline, work):
                return answers[0]
        raise OcbbError(f"{self._shares[0].server.name} does not offer {feature}. Use grep.")

    def open_possible_users(self, client: LspClient) -> None:
        loading.open_possible_users(client, lambda: self.mentions(client.launch.root), self.deadline)

    def files_of_other_servers(self, client: LspClient) -> list[str]:
        """Return the files that hold the name and could use the symbol, but are another server's."""
        extensions = (*client.server.extensions, *_IMPORTING_EXTENSIONS.get(client.name, ()))
        return [
            path for path in self.mentions(client.launch.root) if path.endswith(extensions) and not client.serves(path)
        ]

    def mentions(self, root: str) -> list[str]:
        """Return the files that hold the name as a word, below a server's root or in the workspace.

        Some may be protected.
        """
        return self._holding(self._context.workspace.root if contains(self._context.workspace.root, root) else root)

    @functools.cached_property
    def _holding(self) -> Callable[[str], list[str]]:
        workspace, finder = self._context.workspace, searching.finder(self._context)
        query = Query(rf"(?:^|\W){Query(self.name, literal=True).regex}(?:\W|$)")

        @functools.cache
        def below(directory: str) -> list[str]:
            scope = scopes.build(workspace, [directory], [], lambda _: None)
            return list(map(workspace.absolute, finder.matches(query, scope).counts))

        return below

    def _line(self, given: int | str) -> int:
        """Return the current line number for a number or an anchor."""
        document = self.source.document
        if isinstance(given, str) and not re.fullmatch(r"\s*\d{1,9}\s*", given):
            anchor = anchors.parse(given)
            found = History(self._context.project.record, self.path, document, [anchor.line]).place(anchor, anchor)
            if not found:
                raise OcbbError(f"{document.label} has no line {anchor} now. Read it again.")
            return found[1]
        if not 1 <= int(given) <= len(document.lines):
            raise OcbbError(f"There is no line {given}: {document.label} has {plural(len(document.lines), 'line')}.")
        return int(given)

    def _symbol(self, name: str, column: int) -> tuple[int, str]:
        """Return the symbol's column and name. For a dotted name, that is the last part."""
        text = self.source.line(self.line)
        if name:
            words = list(_WORD.finditer(name))
            skip, short = (words[-1].start(), words[-1][0]) if words else (0, name)
            # A shell's $ is no part of the name that follows it.
            whole = re.finditer(rf"(?<!\w){re.escape(name)}(?![\w$])" if words else re.escape(name), text)
            spans = [(match.start(), match.end(), match.start() + skip + 1, short) for match in whole]
        else:
            spans = [(match.start(), match.end(), match.start() + 1, match[0]) for match in _WORD.finditer(text)]
        chosen = [span for span in spans if span[0] < column <= span[1]]
        if name and not chosen:
            chosen = spans
        if len(chosen) == 1:
            return chosen[0][2:]
        if chosen:
            columns = ", ".join(str(span[2]) for span in spans[:20])
            problem = f"`{name}` stands {len(spans)} times on line {self.line}. "
            problem += f"Set {wording.argument('character')} to one of {columns}."
        elif name:
            problem = f"`{name}` is not on line {self.line}."
        else:
            problem = f"There is no name at column {column}. " if column else ""
            problem += "Give symbol, the name on that line."
        raise OcbbError(f"{problem}\n{next(rows.rows(self.source.document, [self.line], 240))}")
