"""Parsing text in this process, with ast-grep's library."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode, SgRoot

from ocbb.languages import Language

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


def span(node: SgNode) -> tuple[int, int]:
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
