"""Optional chains. In `a?.b.c()`, a null `a` skips all the rest, and so a rewrite must not move the chain's end."""

import re

from ocbb.rewrite.source import JAVASCRIPT
from ocbb.search.syntax_trees import Node, Span, SyntaxTree

# The languages in which an optional access skips the accesses after it. In Kotlin it does not.
LANGUAGES = (*JAVASCRIPT, "csharp", "swift", "php", "ruby")

_LINK = re.compile(r"call|invocation|member|subscript|access|navigation|element_reference|non_null")
_OPTIONAL = re.compile(r"\s*(?:\?\.|\?->|\?\[|&\.)")


def can_be_skipped(tree: SyntaxTree, node: Node) -> bool:
    """Whether an expression is a chain of accesses and calls of which one is optional."""
    while _LINK.search(node.kind) and node.children:
        node = node.children[0]
        if is_tested(tree, node):
            return True
    return False


def is_tested(tree: SyntaxTree, node: Node) -> bool:
    """Whether an optional access comes right after an expression."""
    return bool(_OPTIONAL.match(tree.text, node.end))


def skipped_with(tree: SyntaxTree, node: Node) -> Node | None:
    """The longer chain that goes on from an expression and relies on its `?.`, or None if nothing does."""
    if is_tested(tree, node):
        return None
    outermost = node
    while (parent := outermost.parent) and _LINK.search(parent.kind) and parent.start == node.start:
        outermost = parent
    return outermost if outermost.end > node.end else None


def covers(chain: Node, code: Span) -> bool:
    """Whether skipping a chain skips all of this code, apart from an `await` before it and a semicolon."""
    while (parent := chain.parent) and parent.kind in ("await_expression", "expression_statement"):
        chain = parent
    return chain.start <= code[0] and code[1] <= chain.end
