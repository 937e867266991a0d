"""Parsing text in this process with ast-grep's library, and asking what lies where in the syntax tree."""

import bisect
import functools
import re
from collections.abc import Iterable, Iterator

from ast_grep_py import SgNode, SgRoot

from ocbb.languages import Language

Span = tuple[int, int]  # a start and a stop, in characters

_NOT_SPACE = re.compile(r"\S")
_STRING = re.compile(r"(?<!concatenated_)string|heredoc|nowdoc|sigil|charlist|regex|quasiquote|text_block|raw_text")
_DOLLARS = re.compile(r"\$\$\$|\$+(?=[A-Z_])")


def parse(text: str, language: Language) -> SgNode:
    """The top node of the text's syntax tree. The parsers take NUL for the end, so it is read as another control."""
    return SgRoot(text.replace("\0", "\x01"), language.name).root()


def parse_pattern(text: str, language: Language) -> SgNode:
    """The tree of a pattern. As in ast-grep, a letter stands in for `$` where no name may start with one."""
    return parse(_DOLLARS.sub(lambda found: language.dollar * len(found[0]), text), language)


def pattern_node(text: str, language: Language) -> SgNode:
    """The node that a pattern stands for: the innermost one that is all of it."""
    node = parse_pattern(text, language)
    while len(children := node.children()) == 1:
        node = children[0]
    return node


def span(node: SgNode) -> Span:
    """Where a node starts and stops, in characters."""
    extent = node.range()
    return extent.start.index, extent.end.index


def walk(node: SgNode) -> Iterator[SgNode]:
    """A node and all below it, in the order of the text."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending += reversed(current.children())


class Node:
    """A node whose children are fetched when they are first needed. Offsets count characters."""

    def __init__(self, inner: SgNode, parent: "Node | None", text: str, extent: Span) -> None:
        self.inner = inner
        self.parent = parent
        self.kind = inner.kind()
        self.start, self.end = extent
        self._text = text

    @functools.cached_property
    def children(self) -> list["Node"]:
        children = self.inner.children()
        spans = self._spans_by_text(children) or map(span, children)
        return [Node(child, self, self._text, extent) for child, extent in zip(children, spans, strict=True)]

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


class SyntaxTree:
    """A text and its syntax tree, for questions about ranges of the text."""

    def __init__(self, text: str, language: Language, parsed: SgNode | None = None) -> None:
        self.text = text
        self.language = language
        root = parsed or parse(text, language)
        self.root = Node(root, None, text, span(root))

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
        return sorted(map(span, skipped + invented))

    def strings(self, nodes: Iterable[Node]) -> list[Span]:
        """The strings in `nodes` that run over several lines. YAML's move with the indentation, and do not count."""
        if self.language.name == "yaml":
            return []
        found = (inner for node in nodes for inner in node.inner.find_all(regex="\n"))
        return [part for inner in found if _STRING.search(inner.kind()) for part in _own_text(inner)]


def _own_text(string: SgNode) -> list[Span]:
    """The parts of a string that lie outside the code interpolated in it."""
    start, end = span(string)
    code = [child for child in string.children() if child.kind() in ("template_substitution", "interpolation")]
    edges = [start, *(edge for child in code for edge in span(child)), end]
    return list(zip(edges[::2], edges[1::2], strict=True))
