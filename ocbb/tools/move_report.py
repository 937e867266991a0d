"""What is left to do after a move: the imports that the moved code needs, and the files that look for it.

This reads the files as they were written, so it also checks the work of `move_imports`.
"""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ocbb import languages
from ocbb.core.context import Context
from ocbb.errors import OcbbError, explain
from ocbb.hashline import document as documents
from ocbb.hashline.document import Document
from ocbb.languages import Language
from ocbb.rewrite import javascript_names, other_names, python_names, renaming
from ocbb.rewrite.occurrences import Occurrence
from ocbb.rewrite.source import JAVASCRIPT
from ocbb.search import names, structural, syntax_trees
from ocbb.search.query import Query
from ocbb.symbols import outline
from ocbb.tools import move_imports, rename_report, searching
from ocbb.tools.moves import Move
from ocbb.tools.rename_report import Place

_ROWS = 15
_OLD_FILE = "the old file"
# In these languages, the files of one directory see each other's names.
_PACKAGE_IS_DIRECTORY = ("go", "java", "kotlin", "scala", "csharp", "swift")


class _Code:
    """A file as it is now, and the names that it defines or imports."""

    def __init__(self, document: Document, language: Language) -> None:
        self.document, self.language = document, language
        self.text = structural.text_of(document)
        self.root = syntax_trees.parse(self.text, language)

    def origins(self) -> dict[str, str]:
        """Return where each top-level name comes from."""
        found = outline.of(self.document)
        if self.language.name == "python":
            imported = python_names.imports(self.root)
        elif self.language.name in JAVASCRIPT:
            imported = javascript_names.imports(self.root)
        elif self.language.name == "go":
            imported = other_names.imports(self.root)
        else:
            text = " ".join(self.document.text(line - 1) for symbol in found.imports for line in symbol.lines)
            imported = dict.fromkeys(re.findall(r"(\w+)\s*[,;}]", text), "an import")
        return imported | {symbol.name: _OLD_FILE for symbol in found.symbols if not symbol.parent}

    def occurrences(self, name: str) -> list[Occurrence]:
        return renaming.occurrences(self.root, name, self.language) if name in self.text else []

    def lacks(self, name: str) -> bool:
        """Whether the file uses a top-level name that it does not define."""
        found = [each for each in self.occurrences(name) if each.role == "global"]
        is_used = bool(found) or (self.language.name == "python" and python_names.is_in_quoted_type(self.root, name))
        return is_used and not any(each.defines for each in found)


def describe(context: Context, moves: Sequence[Move], created: Collection[str]) -> list[str]:
    """Return the report for moves that were written. They have landed, so nothing here may fail the call."""
    groups = defaultdict(list)
    for move in moves:
        if move.edit.to != move.source.path and not outline.obstacle(move.source):
            groups[move.source.path, move.edit.to].append(move)
    try:
        return [line for (_, to), group in groups.items() for line in _describe(context, group, to in created)]
    except (OcbbError, OSError) as error:
        return [f"Warning: imports were not checked: {explain(error)}"]


def _describe(context: Context, moves: Sequence[Move], is_created: bool) -> list[str]:
    """Report on the moves from one file to another."""
    old, path = moves[0].source, moves[0].edit.to
    language = languages.of_file(old.path)
    if not language or old.path.endswith(languages.MARKUP_SUFFIXES) or not outline.supports(path):
        return []
    source, target = (_load(context, each, language) for each in (old.path, path))
    is_same_package = language.name in _PACKAGE_IS_DIRECTORY and os.path.dirname(path) == os.path.dirname(old.path)
    words = {word for move in moves for line in move.lines for word in re.findall(r"[\w$]+", line)}
    present, missing = target.origins(), defaultdict(list)
    for name, origin in _Code(old, language).origins().items():
        is_visible = name in present or (is_same_package and origin == _OLD_FILE)
        if name in words and not is_visible and target.lacks(name):
            missing[origin].append(name)
    lines = []
    if is_created:
        lines += _imports(context, target)
    shown = len(lines)
    if missing:
        listed = "; ".join(", ".join(own) + ("" if own == [at] else f" from {at}") for at, own in missing.items())
        lines.append(f"{target.document.label} lacks names that the moved code uses: {listed}.")
    # An import of what was moved keeps the old file's callers working.
    moved_names = {symbol.name for move in moves for symbol in move.symbols}
    is_followed = language.name == "python" or language.name in JAVASCRIPT
    if not is_followed and (unused := _unused_imports(context, source, words - moved_names)):
        lines += rename_report.section(context, "Imports that only the moved code used", unused, _ROWS)
    moved = list(dict.fromkeys(name for move in moves for name in move.names))
    if is_same_package or not moved:
        return lines
    kept = source.origins()
    if needed := [name for name in moved if name not in kept and source.lacks(name)]:
        lines.append(f"{old.label} still uses {', '.join(needed)}, and needs an import.")
        if imports := [symbol for symbol in outline.of(source.document).imports if not symbol.parent]:
            place = Place(context.workspace.name(old.path), imports[-1].last)
            lines += rename_report.section(context, "Its last import", [place], 1)
    users, protected = _users(context, moved, source, path)
    if users:
        lines += rename_report.section(context, f"Still taken from {old.label}", users, _ROWS)
    lines += [f"Warning: imports were not checked in {note}." for note in protected]
    if is_followed and len(lines) == shown:
        lines.append(f"No other use of {', '.join(moved)} through {old.label} was found.")
    return lines


def _imports(context: Context, code: _Code) -> list[str]:
    """Return a new file's imports as rows. People see them in the diff."""
    imports = outline.of(code.document).imports if context.for_model else []
    name = context.workspace.name(code.document.path)
    places = [Place(name, line) for symbol in imports for line in range(symbol.code_first, symbol.last + 1)]
    return rename_report.section(context, "Imports of the new file", places, _ROWS) if places else []


def _unused_imports(context: Context, source: _Code, moved_words: set[str]) -> list[Place]:
    """Return the import lines of names that the moved code held, and that the rest of its old file does not."""
    document = source.document
    import_lines = {
        line for symbol in outline.of(document).imports for line in range(symbol.code_first, symbol.last + 1)
    }
    words = {index + 1: set(re.findall(r"[\w$]+", document.text(index))) for index in range(len(document.lines))}
    used = {word for line, own in words.items() if line not in import_lines for word in own}
    # `import a as a` marks a name as exported.
    exported = {name for line in import_lines for name in re.findall(r"\b(\w+) as \1\b", document.text(line - 1))}
    unused = (source.origins().keys() & moved_words) - used - exported
    lines = [line for line in import_lines if words[line] & unused]
    # A header such as `if TYPE_CHECKING:` may have to go with its import.
    lines += [line - 1 for line in lines if line > 1 and document.text(line - 2).rstrip().endswith(":")]
    return [Place(context.workspace.name(document.path), line) for line in lines]


def _load(context: Context, path: str, default: Language) -> _Code:
    return _Code(documents.load(path, context.workspace.label(path)), languages.of_file(path) or default)


def _users(context: Context, moved: Sequence[str], source: _Code, target: str) -> tuple[list[Place], list[str]]:
    """Return the lines of other files that import the moved names from their old module, or reach them through it.

    The second list has the note on files of that language that may not be read, and so may hold more such lines.
    """
    language, (stem, _) = source.language, os.path.splitext(source.document.path)
    is_package = os.path.basename(stem) in ("__init__", "index", "mod")
    module = os.path.basename(os.path.dirname(stem) if is_package or language.name == "go" else stem)
    suffixes = move_imports.family_suffixes(language)
    if language.name in JAVASCRIPT:
        suffixes += languages.MARKUP_SUFFIXES
    scope = searching.scope(context, (), (), contents=True)._replace(suffixes=suffixes)
    finder, places = searching.finder(context), []
    for file in finder.matches(Query("|".join(map(names.word_regex, moved))), scope).counts:
        context.cancel.check()
        path = context.workspace.absolute(file)
        if path == source.document.path:
            continue
        with contextlib.suppress(OcbbError):
            code = _load(context, path, language)
            places += [Place(file, line) for line in _mentions(code, module, moved)]
            for name in moved:
                found = [each for each in code.occurrences(name) if _is_from(each, module, language, is_package)]
                # Of the plain uses, the first is the import, which is the one to change.
                plain = [each for each in found if each.role == "global"][:1]
                if path != target or language.name == "python" or language.name in JAVASCRIPT:
                    for each in (*plain, *(each for each in found if each.role == "member")):
                        places.append(Place(file, code.text.count("\n", 0, each.span[0]) + 1))
    return places, searching.protected(finder)


def _mentions(code: _Code, module: str, moved: Sequence[str]) -> list[int]:
    """Return the lines that name moved code in ways that are not parsed: in a string, or in a script inside markup."""
    choices, module = "|".join(map(re.escape, moved)), re.escape(module)
    if code.document.path.endswith(languages.MARKUP_SUFFIXES):
        pattern = rf"""import\b[^"']*\b(?:{choices})\b[^"']*["'][^"']*/{module}(?:\.\w+)?["']"""
    else:
        pattern = rf"""["'](?:\w+\.)*{module}[.:](?:{choices})\b"""
        pattern += rf"|>>> from [\w.]*\b{module} import .*\b(?:{choices})\b"
    return [code.text.count("\n", 0, found.start()) + 1 for found in re.finditer(pattern, code.text)]


def _is_from(each: Occurrence, module: str, language: Language, is_package: bool) -> bool:
    """Whether an occurrence may refer to the module. Only Python's and JavaScript's imports are followed."""
    if language.name != "python" and language.name not in JAVASCRIPT:
        return not each.defines
    if each.source is None:
        return False
    parts = re.findall(r"[\w-]+", re.sub(r"\.[cm]?[jt]sx?$", "", each.source))
    if is_package and parts in ([], ["index"]):
        return True
    if language.name == "python" and parts[1:] and each.receiver == parts[0]:
        return module == each.receiver  # after `import a.b`, the name `a` is the package and not that module
    return module in (*parts[-1:], each.receiver.rpartition(".")[2])
