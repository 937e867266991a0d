"""Syntax trees, and questions about ranges of the text that they were parsed from."""

import bisect
import functools
import re
from collections.abc import Iterable

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.search import syntax_trees

Span = tuple[int, int]

# Stands for a newline inside a string, so that no change of indentation can reach it. No valid text holds a surrogate.
STRING_NEWLINE = "\ud800"
_NOT_SPACE = re.compile(r"\S")
_STRING = re.compile(r"(?<!concatenated_)string|heredoc|nowdoc|sigil|charlist|regex|quasiquote|text_block|raw_text")


class Node:
    """A node whose children are fetched when they are first needed. Offsets count characters."""

    def __init__(self, inner: SgNode, parent: "Node | None", text: str, span: Span) -> None:
        self.inner = inner
        self.parent = parent
        self.kind = inner.kind()
        self.start, self.end = span
        self._text = text

    @functools.cached_property
    def children(self) -> list["Node"]:
        children = self.inner.children()
        spans = self._spans_by_text(children) or map(syntax_trees.span, children)
        return [Node(child, self, self._text, span) for child, span in zip(children, spans, strict=True)]

    def _spans_by_text(self, children: list[SgNode]) -> list[Span] | None:
        """Where the children lie, if only white space is between them.

        The library counts the characters of a node's line each time it is asked, which is slow in minified code.
        """
        spans, end = [], self.start
        for child in children:
            following = _NOT_SPACE.search(self._text, end)
            text = child.text()
            if not following or not text or not self._text.startswith(text, following.start()):
                return None
            end = following.start() + len(text)
            spans.append((following.start(), end))
        return None if _NOT_SPACE.search(self._text, end, self.end) else spans

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_comment(self) -> bool:
        return "comment" in self.kind

    @property
    def is_string(self) -> bool:
        return bool(_STRING.search(self.kind)) and self.inner.is_named()

    def child_at(self, offset: int) -> "Node | None":
        index = bisect.bisect_right(self.children, offset, key=lambda child: child.start) - 1
        return self.children[index] if index >= 0 and offset < self.children[index].end else None

    def lineage(self) -> list["Node"]:
        """This node and its ancestors, innermost first."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes


class Tree:
    def __init__(self, text: str, language: Language, parsed: SgNode | None = None) -> None:
        self.text = text
        self.language = language
        root = parsed or syntax_trees.parse(text, language)
        self.root = Node(root, None, text, syntax_trees.span(root))

    def enclosing(self, start: int, end: int) -> Node:
        """The smallest node that holds a range."""
        node = self.root
        while (child := node.child_at(start)) and end <= child.end:
            node = child
        return node

    def quoting(self, start: int, end: int) -> Node | None:
        """The string or comment in whose own text a range lies. Code interpolated in a string is not its text."""
        node = self.enclosing(start, end)
        return node if node.is_string or node.is_comment else None

    def core(self, start: int, end: int) -> Span:
        """A range without the white space and comments at its ends, or a final semicolon."""
        while start < end:
            if self.text[start].isspace():
                start += 1
            elif self.text[end - 1].isspace() or self.text[end - 1] == ";":
                end -= 1
            elif (first := self.comment_at(start)) and start <= first.start and first.end <= end:
                start = first.end
            elif (last := self.comment_at(end - 1)) and start <= last.start and not self.text[end : last.end].strip():
                end = last.start
            else:
                break
        return start, end

    def comment_at(self, offset: int) -> Node | None:
        node, comment = self.enclosing(offset, offset + 1), None
        for candidate in (node, node.parent):
            if candidate and candidate.is_comment:
                comment = candidate
        return comment

    @functools.cached_property
    def errors(self) -> list[Span]:
        """Where the parser skipped text or invented a token."""
        skipped = self.root.inner.find_all(kind="ERROR")
        empty = self.root.inner.find_all(regex="^$")
        invented = [node for node in empty if not node.is_named() or "identifier" in node.kind()]
        return sorted(map(syntax_trees.span, skipped + invented))

    def strings(self, nodes: Iterable[Node]) -> list[Span]:
        """The strings in `nodes` that run over several lines. YAML's move with the indentation, and do not count."""
        if self.language.name == "yaml":
            return []
        found = (inner for node in nodes for inner in node.inner.find_all(regex="\n"))
        return [span for inner in found if _STRING.search(inner.kind()) for span in _own_text(inner)]


def _own_text(string: SgNode) -> list[Span]:
    """The parts of a string that lie outside the code interpolated in it."""
    start, end = syntax_trees.span(string)
    code = [child for child in string.children() if child.kind() in ("template_substitution", "interpolation")]
    edges = [start, *(edge for child in code for edge in syntax_trees.span(child)), end]
    return list(zip(edges[::2], edges[1::2], strict=True))


def protect(text: str, strings: Iterable[Span]) -> str:
    """The text with each newline in `strings` turned into `STRING_NEWLINE`."""
    parts, done = [], 0
    for start, end in sorted(strings):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], text[start:end].replace("\n", STRING_NEWLINE)]
            done = end
    return "".join([*parts, text[done:]])
