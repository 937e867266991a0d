"""Letting the pattern of a definition match whatever its optional parts.

To ast-grep, `def $F($$$): $$$` is a function with no return type, and `fn $F() { $$$ }` one that is not `pub`. Whoever
writes them means every function. The rule built here asks for each part that the pattern has, and allows more.
"""

import re
from typing import Any

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.search import syntax_trees

Rule = dict[str, Any]

_DEFINITION = re.compile(
    r"""(\w+_)?(function|method|constructor|class|struct|interface|enum|impl|trait|mod|object)
        _(definition|declaration|item|expression|statement)|arrow_function""",
    re.VERBOSE,
)
# Nodes that only hold a definition, as in `export const f = () => {}`.
_WRAPPERS = ("export_statement", "lexical_declaration", "variable_declarator", "decorated_definition")
_FIELDS = ("name", "type", "return_type", "result", "trait", "receiver", "parameters", "parameter", "value", "body")
# The other kinds of node that are written like a pattern's, apart from optional parts such as `*` and `public`.
_JAVASCRIPT_RELATIVES: dict[str, tuple[str, ...]] = {
    "function_declaration": ("generator_function_declaration", "function_expression", "generator_function"),
    "generator_function_declaration": ("generator_function",),
    "function_expression": ("generator_function",),
}
_RELATIVES: dict[str, dict[str, tuple[str, ...]]] = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), _JAVASCRIPT_RELATIVES),
    # Outside a class, a method parses as a function.
    "csharp": {"local_function_statement": ("method_declaration",)},
    "php": {"function_definition": ("method_declaration",)},
}
# In TypeScript, `useState($A)` also means `useState<string>("")`.
_CALLEES = {"call_expression": "function", "new_expression": "constructor"}


class _NotExpressibleError(Exception):
    """A part of the pattern cannot be asked for on its own."""


def relaxed_rule(text: str, language: Language) -> Rule | None:
    """The rule for a pattern that is a definition or a TypeScript call. None for any other pattern."""
    node = syntax_trees.pattern_node(text, language)
    builder = _Builder(text, language)
    try:
        if language.name in ("typescript", "tsx") and node.kind() in _CALLEES:
            return builder.call_with_type_arguments(node)
        return builder.definition(node) if _holds_definition(node) else None
    except _NotExpressibleError:
        return None


def _holds_definition(node: SgNode) -> bool:
    if node.kind() in _WRAPPERS:
        return any(map(_holds_definition, node.children()))
    return bool(_DEFINITION.fullmatch(node.kind()))


class _Builder:
    """Builds a rule from the syntax tree of one pattern."""

    def __init__(self, text: str, language: Language) -> None:
        self._text = text
        self._language = language

    def call_with_type_arguments(self, node: SgNode) -> Rule:
        """Return a rule for the same call with type arguments added."""
        field = _CALLEES[node.kind()]
        callee, arguments = node.field(field), node.field("arguments")
        if not callee or not arguments or node.field("type_arguments") or node.find(kind="optional_chain"):
            raise _NotExpressibleError
        own_arguments = {"context": f"f{self._source(arguments)}", "selector": arguments.kind()}
        parts = [
            {"kind": "type_arguments"},
            {"field": field, "pattern": self._source(callee)},
            {"field": "arguments", "pattern": own_arguments},
        ]
        return {"kind": node.kind(), "all": [{"has": part} for part in parts]}

    def definition(self, node: SgNode) -> Rule:
        """Return a rule for a definition that has each of the node's parts, and perhaps more."""
        children = node.children()
        # Swift has no node for a list of parameters, so only "any parameters" can be asked for there.
        if any(child.kind() == "(" for child in children) and not re.search(r"\(\s*\$\$\$\s*\)", self._source(node)):
            raise _NotExpressibleError
        parts = [{"has": part} for child in children if (part := self._part(node, child))]
        if relatives := _RELATIVES.get(self._language.name, {}).get(node.kind()):
            return {"any": [{"kind": kind} for kind in (node.kind(), *relatives)], "all": parts}
        return {"kind": node.kind(), "all": parts}

    def _part(self, parent: SgNode, child: SgNode) -> Rule | None:
        """What a match must have in place of one child. None for punctuation and for a bare `$$$`."""
        source = self._source(child)
        if source == "$$$" or (not child.is_named() and not source.isalpha()):
            return None
        if not child.is_named():
            return {"regex": f"^{source}$"}
        field = self._field(parent, child)
        if variable := re.fullmatch(r"\$(?:\$\$)?([A-Z_][A-Z0-9_]*)", source):
            if child.kind() == "ERROR":
                raise _NotExpressibleError
            return {"pattern": f"${variable[1]}", **(field or {"kind": child.kind()})}
        if _holds_definition(child) or child.kind() == "modifiers":
            return field | self.definition(child)
        if child.is_leaf() and re.fullmatch(r"\w+", source):
            return field | {"regex": f"^{source}$"} | ({} if field else {"kind": child.kind()})
        return field | {"pattern": {"context": self._context_for(parent, child), "selector": child.kind()}}

    def _field(self, parent: SgNode, child: SgNode) -> Rule:
        """Return the rule's `field` key for a child, or nothing if the child is in no known field."""
        for name in _FIELDS:
            held = parent.field(name)
            is_csharp_result = name == "type" and parent.kind() == "local_function_statement"  # `returns` in a method
            if held and syntax_trees.span(held) == syntax_trees.span(child) and not is_csharp_result:
                return {"field": name}
        return {}

    def _context_for(self, parent: SgNode, child: SgNode) -> str:
        """The pattern, changed if need be so that the child is the first node of its kind, which a selector takes."""
        contexts = [self._text]
        if receiver := parent.field("receiver"):  # In Go, a receiver is a list of parameters too.
            start, stop = syntax_trees.span(receiver)
            contexts.append(self._text[:start] + self._text[stop:])
        for context in contexts:
            first = syntax_trees.parse_pattern(context, self._language).find(kind=child.kind())
            if first and first.text() == child.text():
                return context
        raise _NotExpressibleError

    def _source(self, node: SgNode) -> str:
        start, stop = syntax_trees.span(node)
        return self._text[start:stop]
