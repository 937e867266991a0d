"""A structural search: choosing the files worth parsing, and finding the matches in them.

The ast-grep program parses many files side by side, but only whole UTF-8 files of one language. Its library, in this
process, takes any text. So the program gets the ordinary files of a large search, and the library all the rest.
"""

import bisect
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ast_grep_py import SgNode

from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline.document import Document
from ocbb.languages import LANGUAGES, MARKUP_SUFFIXES, Language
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
_MACRO_TEXT = {"rust": "token_tree", "c": "preproc_arg", "cpp": "preproc_arg"}
_FILES_NAMED = 5


class Match(NamedTuple):
    file: str
    first_line: int
    column: int  # in characters, from 0
    last_line: int


class Parsed(NamedTuple):
    grammar: Language
    text: str
    root: SgNode
    matches: list[SgNode]  # Some may belong to the tree of a masked copy of the text.


class Search:
    """One structural search. What it could not search is collected in `skipped`."""

    def __init__(
        self, astgrep: AstGrep, text: str, rule: str | Mapping[str, Any], language: Language, *, is_name: bool = False
    ) -> None:
        """With `is_name`, the text is a bare name, which also matches members, keys and types."""
        self._build = rules.for_name if is_name else rules.build
        # Rust's grammar does read the names in a macro.
        self._macro_kind = None if is_name and language.name == "rust" else _MACRO_TEXT.get(language.name)
        self._astgrep = astgrep
        self._request = (text, rule)
        self._language = language
        self._matchers = {language.name: self._build(astgrep, text, rule, language)}
        self._with_macros: set[str] = set()
        self.skipped: set[str] = set()

    def matcher(self, language: Language) -> rules.Matcher:
        """The pattern and the rule, as one language's grammar reads them."""
        if language.name not in self._matchers:
            self._matchers[language.name] = self._build(self._astgrep, *self._request, language)
        return self._matchers[language.name]

    def files(self, finder: Finder, scope: Scope) -> list[str]:
        """The files that could hold a match."""
        suffixes = self._language.suffixes + self._language.related_suffixes
        if self._language.embeddable:
            suffixes += MARKUP_SUFFIXES
        return finder.holding(self.matcher(self._language).words, scope._replace(suffixes=suffixes))

    def matches(self, names: Sequence[str]) -> list[Match]:
        """Every match in these files, in order of file and position."""
        sizes = {name: size for name in names if (size := self._size_if_ordinary(name))}
        for_program = sizes if sum(sizes.values()) >= PROGRAM_FROM_BYTES else {}
        found: list[Match] = []
        suspected: set[str] = set()

        def add(rule: str, name: str, start: tuple[int, int], end: tuple[int, int]) -> None:
            if rule == "suspect":
                suspected.add(name)
            elif rule == "macro":
                self._with_macros.add(name)
            else:
                # A node that ends with its newline does not reach into the next line.
                last = end[0] if end[1] == 0 and end[0] > start[0] else end[0] + 1
                found.append(Match(name, start[0] + 1, start[1], last))
            if len(found) > MAX_MATCHES:
                raise OcbbError(f"The pattern has over {MAX_MATCHES:,} matches. Narrow it, or the paths.")

        for grammar in {self._grammar(name) for name in for_program}:
            own = [name for name in for_program if self._grammar(name) == grammar]
            self._astgrep.scan(self._program_rules(grammar), grammar.name, own, add)
        # A file that may hold a hidden match is searched again here.
        found[:] = [match for match in found if match.file not in suspected]
        for name in names:
            if (name not in for_program or name in suspected) and (document := self.load(name)):
                text = text_of(document)
                line_starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
                for parsed in self.nodes(name, text):
                    for start, end in map(syntax_trees.span, parsed.matches):
                        add("search", name, _position(line_starts, start), _position(line_starts, end))
        self.skipped |= self._astgrep.warnings
        self._note_macros()
        return sorted(found, key=lambda match: (match.file, match.first_line, match.column, -match.last_line))

    def _program_rules(self, grammar: Language) -> dict[str, dict[str, Any]]:
        matcher = self.matcher(grammar)
        configs = {"search": matcher.config}
        if matcher.masks and matcher.masks.suspects:
            configs["suspect"] = {"rule": matcher.masks.suspects}
        if macro := self._macro_rule():
            configs["macro"] = {"rule": macro}
        return configs

    def _macro_rule(self) -> dict[str, Any] | None:
        """The rule for a macro's text, which the grammar does not read as code, if it holds the pattern's names."""
        kind, words = self._macro_kind, self.matcher(self._language).words
        return {"kind": kind, "all": [{"regex": rf"\b{word}\b"} for word in words]} if kind and words else None

    def _note_macros(self) -> None:
        if names := sorted(self._with_macros):
            more = f" and {len(names) - _FILES_NAMED} more" if names[_FILES_NAMED:] else ""
            word = self.matcher(self._language).words[0]
            self.skipped.add(f"macros in {', '.join(names[:_FILES_NAMED])}{more}, where `{word}` occurs; use grep")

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

    def nodes(self, name: str, text: str) -> Iterator[Parsed]:
        """The matches of each grammar in a file. Offsets are those of `text`."""
        for grammar, source in self._sources(name, text):
            root = syntax_trees.parse(source, grammar)
            if grammar.name == "css" and not name.endswith(".css"):
                # The grammar knows only part of SCSS and Less.
                unparsed = "\n".join(node.text() for node in root.find_all(kind="ERROR"))
                self._note_if_promising(unparsed, f"parts of {name} that are not plain CSS")
            if (macro := self._macro_rule()) and root.find(**macro):
                self._with_macros.add(name)
            matcher = self.matcher(grammar)
            matches = root.find_all(matcher.config)  # type: ignore[call-overload]
            if matcher.masks:
                matches = matcher.masks.complete(source, root, matches)
            yield Parsed(grammar, source, root, matches)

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
        """Return whether a file is markup that holds the searched language in its tags."""
        return self._language.embeddable and name.endswith(MARKUP_SUFFIXES)

    def _sources(self, name: str, text: str) -> Iterator[tuple[Language, str]]:
        """Yield each grammar that a file is parsed with, and the text to give it."""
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
        if self._is_embedding(name) or name.endswith(LANGUAGES["css"].related_suffixes):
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


def _position(line_starts: Sequence[int], offset: int) -> tuple[int, int]:
    line = bisect.bisect_right(line_starts, offset) - 1
    return line, offset - line_starts[line]


def text_of(document: Document) -> str:
    """A file's text as it is parsed: decoded, without a BOM, and with its own line endings."""
    return document.decode(b"".join(document.lines))
