"""Adding to a call's changes the imports that its moves need, in Python, JavaScript and TypeScript."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence

from ocbb import languages
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import align, splice, writer
from ocbb.hashline import document as documents
from ocbb.hashline.document import Document
from ocbb.hashline.writer import Change
from ocbb.rewrite.imports import cycles, kinds
from ocbb.rewrite.imports.arrival import Arrival
from ocbb.rewrite.imports.module import ES_MODULES, Layout, Module, words
from ocbb.rewrite.imports.relinking import Relinking
from ocbb.rewrite.imports.statement import DEFAULT
from ocbb.rewrite.source import JAVASCRIPT
from ocbb.search import names
from ocbb.search.query import Query
from ocbb.symbols import outline
from ocbb.tools import searching
from ocbb.tools.moves import Move
from ocbb.workspace import contains

_MOST_CYCLES = 3
_STAR = r"(?:import|export)(?: type)? *\*(?: *from| *$| *#)"


def complete(context: Context, moves: Sequence[Move], changes: Sequence[Change], notes: list[str]) -> list[Change]:
    """Return the changes with the imports mended, followed by those of the importing files.

    This works on the result of the caller's own edits, so an import that the caller wrote is not added twice.
    """
    files = _Files(context, changes)
    by_source: dict[str, list[Move]] = defaultdict(list)
    for move in moves:
        if move.edit.to != move.source.path:
            by_source[move.source.path].append(move)
    relinkings = [found for own in by_source.values() if (found := _relinking(files, own))]
    for relinking in relinkings:
        relinking.link()
    for relinking in relinkings:
        relinking.update_importers(files.importers)
        notes += relinking.notes
    notes += files.cycle_warnings() if relinkings else []
    return files.changes()


def _relinking(files: "_Files", moves: Sequence[Move]) -> Relinking | None:
    """Set up the work for the moves from one file. A target that imports in another way, or in none, is left out."""
    path = moves[0].source.path
    source = files.module(path)
    old = source and source.with_text(_text(moves[0].source))
    arrivals = []
    for destination in dict.fromkeys(move.edit.to for move in moves):
        own, target = [move for move in moves if move.edit.to == destination], files.module(destination)
        if old and target and old.system() and type(target) is type(old) and target.system() in ("", old.system()):
            code = "\n".join(line for move in own for line in move.lines)
            moved = list(dict.fromkeys(name for move in own for name in move.names))
            kept = {name for move in own if move.edit.reexport for name in move.names}
            arrivals.append(Arrival(target, target.with_text(files.earlier_text(destination)), code, moved, kept))
        elif any(move.edit.reexport for move in own):
            raise OcbbError(
                "reexport works between Python, JavaScript or TypeScript modules of one kind. Leave it out."
            )
    return Relinking(old, source, arrivals) if old and source and arrivals else None


class _Files:
    """The files of a call as its edits leave them, and the other files that were opened to follow imports."""

    def __init__(self, context: Context, changes: Sequence[Change]) -> None:
        self._context = context
        self._changes = {change.path: change for change in changes}
        self._documents: dict[str, Document] = {}
        self._modules: dict[str, Module] = {}
        self._new = frozenset(change.path for change in changes if change.create)

    def module(self, path: str) -> Module | None:
        """Return a file as a module, unless its imports cannot be followed."""
        if path not in self._modules:
            change, language = self._changes.get(path), languages.of_file(path)
            kind = kinds.of_file(path)
            if not kind or not language or (change and (change.delete or change.target)):
                return None
            workspace = self._context.workspace
            label = workspace.label(path)
            document = change.revision.after if change and change.revision else documents.load(path, label)
            if outline.obstacle(document):
                return None
            self._documents[path] = document
            self._modules[path] = kind(path, label, _text(document), language, Layout(workspace.root, self._new))
        return self._modules[path]

    def earlier_text(self, path: str) -> str:
        """Return the text of an opened file as it was before the call."""
        change = self._changes.get(path)
        return _text(change.revision.before if change and change.revision else self._documents[path])

    def importers(self, source: Module, wanted: Collection[str]) -> Iterator[Module]:
        """Yield the call's own files, and those others that may be changed and may import the names from the source."""
        if not wanted:
            return
        context, name = self._context, module_name(source.path)
        # A file imports the package that it lies in without naming it.
        is_package = name != os.path.splitext(os.path.basename(source.path))[0]
        patterns = [names.word_regex(name) if re.fullmatch(r"[\w$-]+", name) else re.escape(name)]
        if is_package:
            patterns.append(r"""from \.+ import|["']\.[./]*(?:index[.\w]*)?["']""")
        scope = searching.scope(context, (), (), contents=True)
        scope = scope._replace(suffixes=family_suffixes(source.language), reports_omissions=False)
        found = searching.finder(context).matches(Query("|".join(patterns)), scope).counts
        for path in dict.fromkeys([*self._changes, *map(context.workspace.resolve, found)]):
            context.cancel.check()
            module = self.module(path) if path in self._changes else self._importer(path, wanted)
            if module and type(module) is type(source):
                yield module

    def _importer(self, path: str, wanted: Collection[str]) -> Module | None:
        """Open a file that mentions the names. One that cannot be read or written is left for the move's report."""
        module = self._readable(path)
        if not module or not _may_import(module.text, wanted):
            return None
        try:
            writer.check_writable(path, module.label)
        except OcbbError:
            return None
        return module

    def cycle_warnings(self) -> list[str]:
        """Return a warning for each new cycle of imports through one of the changed files."""
        found: dict[frozenset[str], str] = {}
        for path, module in list(self._modules.items()):
            earlier = self.earlier_text(path)
            if module.text != earlier:
                cycle = cycles.new_cycle(module.with_text(earlier), module, self._readable)
                # Longer cycles are common among ES modules, and seldom do harm there.
                if len(cycle) == 2 or (cycle and module.system() != ES_MODULES):
                    found.setdefault(frozenset(each.path for each in cycle), cycles.warning(cycle))
        return list(found.values())[:_MOST_CYCLES]

    def _readable(self, path: str) -> Module | None:
        """Open a file of the workspace, unless it cannot or may not be read."""
        workspace = self._context.workspace
        if path not in self._changes and (not contains(workspace.root, path) or self._withheld(workspace.name(path))):
            return None
        try:
            return self.module(path)
        except (OcbbError, OSError):
            return None

    @functools.cached_property
    def _withheld(self) -> Callable[[str], bool]:
        return self._context.access.search()

    def changes(self) -> list[Change]:
        changes = dict(self._changes)
        for path, module in self._modules.items():
            document = self._documents[path]
            if module.text == _text(document):
                continue
            revision, change = _revise(document, module.text), changes.get(path)
            if change and change.revision:
                changes[path] = change._replace(revision=splice.compare(change.revision.before, revision.after))
            else:
                self._context.access.reach(path, write=True)
                changes[path] = Change(path, path, revision, mode=os.stat(path).st_mode & 0o777)
        return list(changes.values())


def module_name(path: str) -> str:
    """Return the last part of the name by which a file is imported."""
    directory, name = os.path.split(os.path.splitext(path)[0])
    return os.path.basename(directory) if name in ("__init__", "index", "mod") else name


def family_suffixes(language: languages.Language) -> tuple[str, ...]:
    """Return the suffixes of the files that can import one in this language."""
    family = JAVASCRIPT if language.name in JAVASCRIPT else (language.name,)
    return tuple(suffix for name in family for suffix in languages.LANGUAGES[name].suffixes)


def _may_import(text: str, wanted: Collection[str]) -> bool:
    """Whether a text mentions one of the names, or may import it without doing so."""
    return DEFAULT in wanted or not words(text).isdisjoint(wanted) or bool(re.search(_STAR, text, re.MULTILINE))


def _text(document: Document) -> str:
    return "".join(f"{document.text(index)}\n" for index in range(len(document.lines)))


def _revise(document: Document, text: str) -> splice.Revision:
    """Return the revision that gives a document this text. The lines that stay keep their bytes."""
    old, new = _text(document).split("\n")[:-1], text.split("\n")[:-1]
    splices = []
    for hunk in align.hunks(old, new):
        lines = [document.encode(line) for line in new[hunk.new_start : hunk.new_stop]]
        splices.append(splice.Splice(hunk.start, hunk.stop, lines, hunk.start))
    return splice.splice(document, splices)
