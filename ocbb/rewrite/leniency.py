"""Code that a grammar reads as meant, but that the language itself rejects or reads otherwise."""

from ocbb.rewrite.source import JAVASCRIPT
from ocbb.search.masks import MISREAD_SWIFT_OPERATION
from ocbb.search.syntax_trees import Node

_PYTHON_OPERANDS = ("conditional_expression", "boolean_operator", "not_operator", "for_in_clause", "if_clause")
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}
_LOOSER_THAN_AS = {"||", "&&", "??", "|", "^", "&", "==", "!=", "===", "!=="}
_RUST_BLOCKS = ("block", "unsafe_block", "if_expression", "match_expression", "loop_expression")
_ONE_STATEMENT_BODIES = ("if_statement", "else_clause", "while_statement", "do_statement", "labeled_statement")


def needs_parentheses(node: Node, language: str) -> bool:
    parent = node.parent
    if not parent:
        return False
    if language == "python" and node.kind in ("conditional_expression", "lambda"):
        is_last_branch = parent.kind == "conditional_expression" and node.end == parent.end
        return parent.kind in _PYTHON_OPERANDS and not is_last_branch
    inner, outer = _operator(node), _operator(parent)
    if language == "csharp":  # In an interpolation, a colon starts the format.
        return node.kind == "conditional_expression" and parent.kind == "interpolation"
    if language == "rust":
        if node.kind in _RUST_BLOCKS and parent.kind in ("binary_expression", "type_cast_expression"):
            return _reads_as_statement(node)
        # Comparisons do not chain, and `x as T < y` opens a list of type arguments.
        return {inner, outer} <= _COMPARISONS or (node.kind == "type_cast_expression" and outer in ("<", "<<"))
    if language not in JAVASCRIPT:
        return False
    if outer == "**" and node.start == parent.start and node.kind in ("unary_expression", "await_expression"):
        return True
    if {inner, outer} in ({"??", "||"}, {"??", "&&"}):
        return True
    if parent.kind == "non_null_expression" and node.kind in ("binary_expression", "ternary_expression"):
        return True
    if parent.kind in ("as_expression", "satisfies_expression") and inner in _LOOSER_THAN_AS:
        return True
    if parent.kind == "array_type" and node.kind in ("index_type_query", "readonly_type"):
        return True
    if inner == "in" and _starts_a_loop(node):
        return True
    return node.kind in ("object", "function_expression", "class") and _reads_as_statement(node)


def is_misplaced_declaration(node: Node) -> bool:
    """Whether a JavaScript `let` or `const` stands where none may: after `export default`, or as a body."""
    parent, before = node.parent, node.inner.prev()
    if node.kind != "lexical_declaration" or not parent or not before:
        return False
    return parent.kind in _ONE_STATEMENT_BODIES or before.kind() in ("default", ")")


def is_misread(node: Node) -> bool:
    """Whether the grammar groups a Swift node's parts wrongly, so that what is captured in it cannot be trusted."""
    while node.children:
        if node.inner.matches(**MISREAD_SWIFT_OPERATION):
            return True
        node = node.children[0]
    return False


def _starts_a_loop(node: Node) -> bool:
    """Whether an expression is in the first clause of a `for`, with no brackets around it."""
    for ancestor in node.lineage()[1:]:
        if ancestor.kind == "for_statement":
            first = ancestor.inner.field("initializer")
            return bool(first and node.end <= first.range().end.index)
        if ancestor.children[0].kind in ("(", "[", "{"):
            break
    return False


def _operator(node: Node) -> str | None:
    operator = node.inner.field("operator") if node.kind == "binary_expression" else None
    return operator.text() if operator else None


def _reads_as_statement(node: Node) -> bool:
    """Whether an expression comes first in a statement, or an object first in an arrow function's body."""
    for ancestor in node.lineage()[1:]:
        if ancestor.start != node.start:
            if ancestor.kind == "block":  # the last expression of a Rust block
                return True
            return ancestor.kind == "arrow_function" and node.kind == "object"
        if ancestor.kind == "expression_statement":
            return True
    return False
