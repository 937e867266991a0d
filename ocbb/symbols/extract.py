"""Finding the definitions and imports in a text."""

import re
from typing import Any

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.search import syntax_trees
from ocbb.symbols import naming
from ocbb.symbols.grammars import GRAMMARS, Grammar
from ocbb.symbols.symbol import Symbol

_TYPES = ("class", "struct", "interface", "impl", "enum")
_MAX_DEPTH = 50
# What may follow a definition on its last line without being other code.
_TRAILER = re.compile(
    r"""
    [\s;,]*
    (
        (//|\#|--).*                # a line comment
      | /\*((?!\*/).)*(\*/\s*)?     # a block comment, which may go on below
    )?
    """,
    re.VERBOSE,
)
# Comments about the whole file: a shebang, Python's encoding line, Rust's inner documentation.
_FILE_COMMENT = re.compile(r"#!|#.*coding[:=]|//!|/\*!")
_LICENSE = re.compile(r"(?i)copyright\s*(\(c\)|©|\d{4})|SPDX-License-Identifier|@license|licensed under")
# What marks a `/** */` comment as being about something other than the next definition.
_STANDS_ALONE = re.compile(r"(?i)@(typedef|callback|file|module|license|overview|import|package)|copyright|[-=*]{4}")


def symbols(text: str, language: Language) -> list[Symbol]:
    """Return the definitions and the imports outside functions, in the order of the text."""
    return _extracted(syntax_trees.parse(text, language), text, language)


def symbols_of_part(text: str, language: Language, *, may_have_errors: bool) -> list[Symbol] | None:
    """Return the symbols of a text that was cut from a file, or None if a syntax error shows that it is not whole."""
    root = syntax_trees.parse(text, language)
    return _extracted(root, text, language) if may_have_errors or not root.find(kind="ERROR") else None


def may_be_about_the_file(comments: str) -> bool:
    """Whether a text may hold a license, a shebang or the like, which belongs to no definition."""
    return bool(comments and (_FILE_COMMENT.search(comments) or _LICENSE.search(comments)))


def _extracted(root: SgNode, text: str, language: Language) -> list[Symbol]:
    grammar = GRAMMARS[language.name]
    extractor = _Extractor(text, language.name, grammar)
    for node in root.find_all(**_rule(grammar)):
        extractor.visit(node)
    return extractor.found


def _rule(grammar: Grammar) -> dict[str, Any]:
    """Build the rule that finds every node of interest in one pass, so that Python sees few of the tree's nodes."""
    conditions = {
        "call": {"has": {"field": "function", "regex": naming.TEST_CALL}},
        "property": {"has": {"field": "value", "regex": "=>|function"}},
    }
    rules = [{"kind": node, **conditions.get(kind, {})} for node, kind in grammar.definitions.items()]
    rules += [{"kind": node} for node in (*grammar.imports, *grammar.comments, *grammar.decorators)]
    return {"any": rules}


class _Extractor:
    """Turns nodes, which it is given in the order of the text, into symbols."""

    def __init__(self, text: str, language: str, grammar: Grammar) -> None:
        self.found: list[Symbol] = []
        self._lines = text.split("\n")
        self._language = language
        self._grammar = grammar
        self._open: list[tuple[Symbol, int]] = []  # the enclosing definitions, each with the offset of its end
        # The first line of each comment and decorator that starts a line, by its last line.
        self._comments: dict[int, int] = {}
        self._decorators: dict[int, int] = {}

    def visit(self, node: SgNode) -> None:
        node_kind = node.kind()
        if not node.is_named():  # Ruby's keyword `class` has the same kind as a class
            return
        if node_kind in self._grammar.comments or node_kind in self._grammar.decorators:
            self._note_prelude(node)
            return
        start = node.range().start.index
        while self._open and self._open[-1][1] <= start:
            self._open.pop()
        parent = self._open[-1][0] if self._open else None
        kind = self._grammar.definitions.get(node_kind, "import")
        is_local = parent is not None and (parent.is_callable or parent.is_local or parent.kind == "test")
        if kind == "import":
            named: naming.DefinitionName | None = naming.DefinitionName("import", kind, node)
        else:
            named = naming.identify(node, kind, self._language)
        if named is None or len(self._open) >= _MAX_DEPTH:
            return
        if named.kind in ("variable", "import", "prototype"):
            is_member = parent is not None and parent.kind in _TYPES and not parent.is_local
            if is_local or (parent and parent.kind == "variable") or (not is_member and naming.is_in_closure(node)):
                return
        self._add(node, named, parent)

    def _note_prelude(self, node: SgNode) -> None:
        """Remember a comment or a decorator that starts its line, since it may belong to the definition below."""
        first, last = _line_span(node)
        if self._lines[first - 1][: node.range().start.column].strip():
            return
        if node.kind() in self._grammar.decorators:
            self._decorators[last] = first
        elif not _FILE_COMMENT.match(node.text()) and not self._rest_of_line(node).strip():
            self._comments[last] = first

    def _add(self, node: SgNode, named: naming.DefinitionName, parent: Symbol | None) -> None:
        """Add the symbol for a node, with the comments and decorators above it."""
        whole = self._with_wrappers(node)
        start, last = _line_span(whole)
        if self._language == "ruby":
            last = _end_of_heredocs(whole, last)
        code_first = self._first_decorator(whole, start)
        first = code_first if named.kind == "import" else self._detached_documentation(code_first)
        while first - 1 in self._comments:
            first = self._comments[first - 1]
        first = self._below_license(first, code_first)
        before = self._lines[start - 1][: whole.range().start.column].strip()
        is_decorated_inline = start in self._decorators and before.startswith(("@", "#["))
        shares_lines = bool(before and not is_decorated_inline) or not _TRAILER.fullmatch(self._rest_of_line(whole))
        kind = "method" if named.kind == "function" and parent and parent.kind in _TYPES else named.kind
        # A test's title is a sentence already, and `module.exports` is not how anyone names what it holds.
        is_qualified = parent and kind not in ("test", "import") and parent.name != "module.exports"
        name = f"{parent.name}.{named.name}" if parent and is_qualified else named.name
        line = named.node.range().start.line + 1
        symbol = Symbol(name, kind, first, code_first, line, last, parent, shares_lines)
        self.found.append(symbol)
        self._open.append((symbol, node.range().end.index))

    def _below_license(self, first: int, code_first: int) -> int:
        """Return where a definition's comments start, without a license header, which belongs to the file."""
        if self.found or not _LICENSE.search("\n".join(self._lines[first - 1 : code_first - 1])):
            return first
        # A header made of line comments has no visible end, so only a `/** */` comment below it is kept.
        start = self._comments.get(code_first - 1, code_first)
        nearest = "\n".join(self._lines[start - 1 : code_first - 1]).lstrip()
        return start if nearest.startswith("/**") and not _LICENSE.search(nearest) else code_first

    def _detached_documentation(self, line: int) -> int:
        """Return the first line of a `/** */` comment that is one blank line above a definition, or else `line`."""
        first = self._comments.get(line - 2)
        if first is None or self._lines[line - 2].strip():
            return line
        comment = "\n".join(self._lines[first - 1 : line - 2]).lstrip()
        is_file_header = all(not text.strip() or text.startswith(("#!", "<?")) for text in self._lines[: first - 1])
        return first if comment.startswith("/**") and not is_file_header and not _STANDS_ALONE.search(comment) else line

    def _with_wrappers(self, node: SgNode) -> SgNode:
        """Return the outermost node that holds this definition and no other."""
        while (parent := node.parent()) and parent.kind() in self._grammar.wrappers:
            neighbours = (node.prev(), node.next())
            is_one_of_several = any(other and other.kind() in (",", "(") for other in neighbours)
            is_in_group = (second := parent.child(1)) is not None and second.kind() == "("
            if is_one_of_several or is_in_group:
                break
            node = parent
        return node

    def _first_decorator(self, node: SgNode, start: int) -> int:
        """Return the first line of the decorators before a node, or `start` if it has none."""
        previous = node.prev() if self._grammar.decorators else None
        while previous and previous.kind() in (*self._grammar.decorators, *self._grammar.comments):
            if previous.kind() in self._grammar.decorators:
                start = previous.range().start.line + 1
            previous = previous.prev()
        return start

    def _rest_of_line(self, node: SgNode) -> str:
        end = node.range().end
        return self._lines[end.line][end.column :] if end.column else ""


def _end_of_heredocs(node: SgNode, last: int) -> int:
    """Return a Ruby definition's last line with the text of its heredocs, which follows its node."""
    while True:
        following = node.next()
        if following is None and (parent := node.parent()) and _line_span(parent)[1] == last:
            node = parent
        elif following and following.kind() in ("heredoc_body", "comment") and _line_span(following)[0] == last:
            node, last = following, _line_span(following)[1]
        else:
            return last


def _line_span(node: SgNode) -> tuple[int, int]:
    """Return a node's first and last line, from 1. Some nodes end with a line break, which starts no further line."""
    extent = node.range()
    first = extent.start.line + 1
    return first, max(first, extent.end.line + 1 if extent.end.column else extent.end.line)
