"""Expressions that a grammar reads as meant, but that the language itself rejects or reads otherwise."""

from ocbb.rewrite.tree import Node

_JAVASCRIPT = ("javascript", "typescript", "tsx")
_PYTHON_OPERANDS = ("conditional_expression", "boolean_operator", "not_operator", "for_in_clause", "if_clause")
_COMPARISONS = {"==", "!=", "<", ">", "<=", ">="}


def needs_parentheses(node: Node, language: str) -> bool:
    parent = node.parent
    if not parent:
        return False
    if language == "python" and node.kind in ("conditional_expression", "lambda"):
        is_last_branch = parent.kind == "conditional_expression" and node.end == parent.end
        return parent.kind in _PYTHON_OPERANDS and not is_last_branch
    inner, outer = _operator(node), _operator(parent)
    if language == "rust":  # Comparisons do not chain, and `x as T < y` opens a list of type arguments.
        return {inner, outer} <= _COMPARISONS or (node.kind == "type_cast_expression" and outer in ("<", "<<"))
    if language not in _JAVASCRIPT:
        return False
    if outer == "**" and node.start == parent.start and node.kind in ("unary_expression", "await_expression"):
        return True
    if {inner, outer} in ({"??", "||"}, {"??", "&&"}):
        return True
    return node.kind in ("object", "function_expression", "class") and _reads_as_statement(node)


def _operator(node: Node) -> str | None:
    operator = node.inner.field("operator") if node.kind == "binary_expression" else None
    return operator.text() if operator else None


def _reads_as_statement(node: Node) -> bool:
    """Whether an expression comes first in a statement, or an object first in an arrow function's body."""
    for ancestor in node.lineage()[1:]:
        if ancestor.start != node.start:
            return ancestor.kind == "arrow_function" and node.kind == "object"
        if ancestor.kind == "expression_statement":
            return True
    return False
