"""A pattern and its rewrite as tokens, and which tokens the rewrite carries over."""

import difflib
import re
from collections import Counter
from typing import NamedTuple

from ocbb.languages import Language
from ocbb.rewrite.strings import protect
from ocbb.search import syntax_trees
from ocbb.search.syntax_trees import SyntaxTree

WORD_OR_SIGN = re.compile(r"\w+|\S")
_TOKEN = re.compile(r"(?P<dollars>\${1,3})(?P<name>[A-Z_][A-Z0-9_]*)|\$\$\$|\w+|\S")
_INDENT = re.compile(r"[ \t]*")


class Token(NamedTuple):
    text: str
    space: str  # the white space before it
    indent: str  # of the line that it is on
    name: str | None  # of a variable; empty for a bare $$$
    quoted: bool  # the space before it is part of a string or comment

    @property
    def many(self) -> bool:
        return self.text.startswith("$$$")

    @property
    def is_word(self) -> bool:
        return self.text[0].isalnum() or self.text[0] == "_"


class Template:
    """Without a pattern, the whole match is replaced. A gap between tokens has the number of the token after it."""

    def __init__(self, pattern: str | None, rewrite: str, language: Language) -> None:
        self.pattern = _tokens("$$$" if pattern is None else pattern, language)
        self.rewrite = _tokens(rewrite, language)
        # For a token of the rewrite, the token of the pattern that it repeats or renames.
        self.origin = _origins(self.pattern, self.rewrite)
        self.successor = {old: new for new, old in self.origin.items()}
        indents = {token.indent for token in self.rewrite if token.indent}
        self.indent_unit = min(indents, key=len, default="")
        # The rewrite only puts other words in place of the pattern's.
        self.is_renaming = len(self.pattern) == len(self.rewrite) and all(
            old.text == new.text or (old.is_word and new.is_word)
            for old, new in zip(self.pattern, self.rewrite, strict=True)
        )
        old, new = (Counter(token.text for token in tokens) for tokens in (self.pattern, self.rewrite))
        # The tokens that the rewrite also has, but more or less often.
        self.multiplied = {text for text in old if new[text] not in (0, old[text])}

    def kept_gap(self, gap: int) -> int | None:
        """The gap of the pattern that has the same two neighbours as this gap of the rewrite."""
        left = self.origin.get(gap - 1) if gap else -1
        right = self.origin.get(gap) if gap < len(self.rewrite) else len(self.pattern)
        return right if left is not None and right == left + 1 else None

    def repeats(self, index: int) -> bool:
        """Whether a token of the rewrite is the pattern's own, unchanged."""
        return index in self.origin and self.pattern[self.origin[index]].text == self.rewrite[index].text


def indent_at(text: str, offset: int) -> str:
    """The indentation of the line that holds an offset."""
    found = _INDENT.match(text, text.rfind("\n", 0, offset) + 1)
    return found[0] if found else ""


def _tokens(text: str, language: Language) -> list[Token]:
    text = text.replace("\r\n", "\n").strip("\n")
    margin = indent_at(text, 0)
    tree = SyntaxTree(text, language, syntax_trees.parse_pattern(text, language))
    text = protect(text, tree.strings([tree.root]))
    tokens: list[Token] = []
    done = 0
    for found in _TOKEN.finditer(text):
        space = text[done : found.start()].replace(f"\n{margin}", "\n") if tokens else ""
        quoted = bool(tokens and tree.quoting(done - 1, found.start() + 1))
        name = found["name"] or ("" if found[0] == "$$$" else None)
        tokens.append(Token(found[0], space, indent_at(text, found.start()).removeprefix(margin), name, quoted))
        done = found.end()
    return tokens


def _origins(pattern: list[Token], rewrite: list[Token]) -> dict[int, int]:
    """Pair equal tokens, and then the words and variables that take the place of others one for one."""

    def shape(token: Token) -> str:
        return "$variable" if token.name is not None else "word" if token.is_word else token.text

    if list(map(shape, pattern)) == list(map(shape, rewrite)):
        return {index: index for index in range(len(rewrite))}
    origin: dict[int, int] = {}
    old, new = ([token.text for token in tokens] for tokens in (pattern, rewrite))
    for _, start, stop, new_start, new_stop in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if list(map(shape, pattern[start:stop])) == list(map(shape, rewrite[new_start:new_stop])):
            origin.update(zip(range(new_start, new_stop), range(start, stop), strict=True))
    return origin
