"""A structural search: choosing the files worth parsing, and finding the matches in them.

The ast-grep program parses many files side by side, but only whole UTF-8 files of one language. Its library, in this
process, takes any text. So the program gets the ordinary files of a large search, and the library all the rest.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ast_grep_py import SgNode

from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline.document import Document
from ocbb.languages import LANGUAGES, Language
from ocbb.search import embedded, rules, syntax_trees
from ocbb.search import pattern as patterns
from ocbb.search.astgrep import AstGrep
from ocbb.search.finder import Finder
from ocbb.search.scope import Scope

MAX_MATCHES = 1_000_000
MAX_FILE_BYTES = 16 << 20
# Below this much text in all, starting the program takes longer than parsing here.
PROGRAM_FROM_BYTES = 100_000
_PROGRAM_FILE_BYTES = 3_000_000  # The program skips some files that are larger.
_PROGRAM_LINE_BYTES = 1000  # The program prints a match's whole line for each match in it.
# Whoever searches TypeScript means .tsx files too, and whoever searches C++ means .h files.
_RELATED_SUFFIXES = {"typescript": (".tsx",), "cpp": (".h",), "css": (".scss", ".less")}


class Match(NamedTuple):
    file: str
    first_line: int
    column: int  # in characters, from 0
    last_line: int


class Search:
    """One structural search. What it could not search is collected in `skipped`."""

    def __init__(self, astgrep: AstGrep, text: str, rule: str | Mapping[str, Any], language: Language) -> None:
        self._astgrep = astgrep
        self._request = (text, rule)
        self._language = language
        self._matchers = {language.name: rules.build(astgrep, text, rule, language)}
        self.skipped: set[str] = set()

    def matcher(self, language: Language) -> rules.Matcher:
        """The pattern and the rule, as one language's grammar reads them."""
        if language.name not in self._matchers:
            self._matchers[language.name] = rules.build(self._astgrep, *self._request, language)
        return self._matchers[language.name]

    def files(self, finder: Finder, scope: Scope) -> list[str]:
        """The files that could hold a match."""
        name = self._language.name
        suffixes = self._language.suffixes + _RELATED_SUFFIXES.get(name, ())
        if name in embedded.LANGUAGE_NAMES:
            suffixes += embedded.SUFFIXES
        return finder.holding(self.matcher(self._language).words, scope._replace(suffixes=suffixes))

    def matches(self, names: Sequence[str]) -> list[Match]:
        """Every match in these files, in order of file and position."""
        found: list[Match] = []

        def add(name: str, start: tuple[int, int], end: tuple[int, int]) -> None:
            # A node that ends with its newline does not reach into the next line.
            last = end[0] if end[1] == 0 and end[0] > start[0] else end[0] + 1
            found.append(Match(name, start[0] + 1, start[1], last))
            if len(found) > MAX_MATCHES:
                raise OcbbError(f"The pattern has over {MAX_MATCHES:,} matches. Narrow it, or the paths.")

        sizes = {name: size for name in names if (size := self._size_if_ordinary(name))}
        for_program = sizes if sum(sizes.values()) >= PROGRAM_FROM_BYTES else {}
        for grammar in {self._grammar(name) for name in for_program}:
            own = [name for name in for_program if self._grammar(name) == grammar]
            self._astgrep.scan(self.matcher(grammar).config, grammar.name, own, add)
        for name in names:
            if name not in for_program and (document := self.load(name)):
                for _, _, nodes in self.nodes(name, text_of(document)):
                    for extent in map(SgNode.range, nodes):
                        add(name, (extent.start.line, extent.start.column), (extent.end.line, extent.end.column))
        self.skipped |= self._astgrep.warnings
        return sorted(found, key=lambda match: (match.file, match.first_line, match.column, -match.last_line))

    def load(self, name: str) -> Document | None:
        """A file to parse here. None, with a note in `skipped`, if it cannot be."""
        self._astgrep.cancel.check()
        try:
            document = documents.load(os.path.join(self._astgrep.root, name), name)
        except OcbbError as error:
            self.skipped.add(str(error))
            return None
        if len(document.data) > MAX_FILE_BYTES:
            self.skipped.add(f"{name}: over the limit of {MAX_FILE_BYTES >> 20} MiB for parsing; use grep")
            return None
        return document

    def nodes(self, name: str, text: str) -> Iterator[tuple[Language, str, list[SgNode]]]:
        """For each grammar in a file: the text that it parsed, and the matches. Positions are those of `text`."""
        for grammar, source in self._sources(name, text):
            root = syntax_trees.parse(source, grammar)
            if grammar.name == "css" and not name.endswith(".css"):
                # The grammar knows only part of SCSS and Less.
                unparsed = "\n".join(node.text() for node in root.find_all(kind="ERROR"))
                self._note_if_promising(unparsed, f"parts of {name} that are not plain CSS")
            yield grammar, source, root.find_all(self.matcher(grammar).config)  # type: ignore[call-overload]

    def remarks(self, *, found: bool) -> list[str]:
        """Warnings about the pattern. Raises if it is too broken for "no matches" to mean anything."""
        incomplete = self.matcher(self._language).incomplete
        if not incomplete:
            return []
        fault = f"The pattern is not complete {self._language.name} code"
        if not found:
            raise OcbbError(
                f"{fault}, so finding nothing proves nothing.{patterns.advice(incomplete[0])} "
                "Close every bracket, and give a definition its body with $$$."
            )
        return [f"{fault}, so it may miss or overreach."]

    def _grammar(self, name: str) -> Language:
        return LANGUAGES["tsx"] if self._language.name == "typescript" and name.endswith(".tsx") else self._language

    def _is_embedding(self, name: str) -> bool:
        return self._language.name in embedded.LANGUAGE_NAMES and name.endswith(embedded.SUFFIXES)

    def _sources(self, name: str, text: str) -> Iterator[tuple[Language, str]]:
        if not self._is_embedding(name):
            yield self._grammar(name), text
            return
        blocks = list(embedded.blocks(text, name))
        for grammar in dict.fromkeys([self._language, self._grammar(".tsx")]):
            if own := [block for block in blocks if block.language == grammar]:
                yield grammar, embedded.only(text, own)
        if self._language.name != "css" and not name.endswith(LANGUAGES["html"].suffixes):
            self._note_if_promising(embedded.markup(text, blocks), f"the template of {name}")

    def _note_if_promising(self, unparsed: str, what: str) -> None:
        """Note text that was not parsed, if it holds all of the pattern's names."""
        words = self.matcher(self._language).words
        if words and all(re.search(rf"\b{word}\b", unparsed) for word in words):
            self.skipped.add(f"{what}, where `{words[0]}` occurs; use grep")

    def _size_if_ordinary(self, name: str) -> int:
        """The size of a file that the program reads just as the library would, or else 0."""
        self._astgrep.cancel.check()
        if self._is_embedding(name) or name.endswith(_RELATED_SUFFIXES["css"]):
            return 0
        try:
            name.encode()
            with open(os.path.join(self._astgrep.root, name), "rb") as file:
                data = file.read(_PROGRAM_FILE_BYTES)
            has_bom = data.decode().startswith("\ufeff")
        except (OSError, UnicodeError):
            return 0
        # The program drops the matches that a comment with `ast-grep-ignore` marks.
        if has_bom or len(data) == _PROGRAM_FILE_BYTES or b"\0" in data or b"ast-grep-ignore" in data:
            return 0
        return len(data) if max(map(len, data.split(b"\n"))) <= _PROGRAM_LINE_BYTES else 0


def text_of(document: Document) -> str:
    """A file's text as it is parsed: decoded, without a BOM, and with its own line endings."""
    return document.decode(b"".join(document.lines))
