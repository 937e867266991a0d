"""Telling what each occurrence of a name is in Python, by the language's rules of scope."""

import builtins
import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from ocbb.rewrite.occurrences import SELF, Occurrence, field_text, first_word, is_field, lies_in, nearest, set_owner
from ocbb.search.syntax_trees import Span, span

_FUNCTIONS = ("function_definition", "lambda")
_COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_CLASS = "class_definition"
_IMPORTS = ("import_statement", "import_from_statement")
_UNPACKING = (
    *("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "dictionary_splat_pattern"),
    "as_pattern_target",
)
# The field in which each kind of node binds a name.
_BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "augmented_assignment", "for_statement", "for_in_clause"), "left"),
    **dict.fromkeys(("function_definition", _CLASS, "named_expression"), "name"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
    **dict.fromkeys(("as_pattern", "aliased_import"), "alias"),
}
# The start of an expression outside annotations in which a string is a type, such as `t.cast(` or `Union[`.
_TAKES_TYPES = re.compile(r"(\w+\.)*(cast\(|TypeVar\(|(?!Literal|Annotated)([A-Z][a-z]\w*|list|dict|tuple|type)\[)")


def imports(root: SgNode) -> dict[str, str]:
    """Return the module that each imported name comes from."""
    found = {}
    for statement in root.find_all(any=[{"kind": kind} for kind in _IMPORTS]):
        for item in statement.field_children("name"):
            original = field_text(item, "name") or item.text()
            found[field_text(item, "alias") or first_word(original)] = field_text(statement, "module_name") or original
    return found


def quoted_names(root: SgNode, name: str) -> list[SgNode]:
    """Return the strings that are the name itself: in `__all__`, and as a type in an annotation."""
    found = []
    for content in root.find_all(kind="string_content", regex=f"^{name}$"):
        statement = nearest(content, ("assignment", "augmented_assignment"))
        annotation = [ancestor.text() for ancestor in content.ancestors() if ancestor.kind() == "type"]
        is_type = bool(annotation) and not any(word in annotation[-1] for word in ("Literal", "Annotated", "("))
        if is_type or field_text(statement, "left") == "__all__":
            found.append(content)
    return found


def is_in_quoted_type(root: SgNode, name: str) -> bool:
    """Whether a quoted type uses the name, perhaps as a part of it, as `"list[te.Deque]"` uses `te`."""
    word = re.compile(rf"(?<![\w.]){re.escape(name)}\b")
    for content in root.find_all(kind="string_content", regex=re.escape(name)):
        holder = nearest(content, ("subscript", "generic_type", "call"))
        start = holder.text() if holder else ""
        is_value = re.match(r"[\w.]*(Literal\[|\()", start)
        is_type = (nearest(content, ("type",)) and not is_value) or _TAKES_TYPES.match(start)
        if is_type and word.search(content.text()):
            return True
    return False


def classify(root: SgNode, nodes: Sequence[SgNode]) -> list[Occurrence]:
    """Describe the nodes, which are all the occurrences of one name in a file."""
    imported = imports(root)
    binding = {span(node) for node in nodes if _binds(node)}
    binders = {span(scope) for node in nodes if span(node) in binding for scope in _scopes(node)[:1]}
    for node in nodes:
        if (parent := node.parent()) and parent.kind() in ("global_statement", "nonlocal_statement"):
            binders -= {span(scope) for scope in _scopes(node)[:1]}
    found = [_qualified(node, imported) or _plain(node, binders, span(node) in binding, imported) for node in nodes]
    if nodes and hasattr(builtins, nodes[0].text()):
        is_bound = nodes[0].text() in imported or any(each.role == "global" and each.defines for each in found)
        for each in found:
            each.is_unbound = each.role == "global" and not is_bound
    return found


def _qualified(node: SgNode, imported: dict[str, str]) -> Occurrence | None:
    """Describe an attribute, a keyword argument or a part of an import. These do not depend on the scope."""
    parent = node.parent()
    if parent is None:
        return None
    if parent.kind() == "attribute" and is_field(parent, "attribute", node):
        receiver = field_text(parent, "object")
        found = Occurrence(span(node), "member", receiver=receiver, source=imported.get(first_word(receiver)))
        if SELF.fullmatch(receiver) and _binds(parent):
            set_owner(found, nearest(node, (_CLASS,)))
            found.is_data = True
        return found
    if parent.kind() == "keyword_argument" and is_field(parent, "name", node):
        callee = field_text(nearest(node, ("call",)), "function")
        return Occurrence(span(node), "keyword", receiver=callee, source=imported.get(first_word(callee)))
    if parent.kind() == "keyword_pattern" and span(parent)[0] == span(node)[0]:
        return Occurrence(span(node), "member", is_key=True)
    if parent.kind() == "dotted_name":
        if statement := nearest(node, _IMPORTS):
            if statement.kind() == "import_statement" or lies_in(statement, "module_name", node):
                return Occurrence(span(node), "module")
            return Occurrence(span(node), "global", source=field_text(statement, "module_name"))
        if span(parent)[0] < span(node)[0]:
            receiver = parent.text().rpartition(".")[0]
            return Occurrence(span(node), "member", receiver=receiver, source=imported.get(first_word(receiver)))
    return None


def _plain(node: SgNode, binders: set[Span], defines: bool, imported: dict[str, str]) -> Occurrence:
    """Describe a plain name by the innermost scope that binds it."""
    scope = next((scope for scope in _scopes(node) if span(scope) in binders), None)
    if scope is None:
        return Occurrence(span(node), "global", defines, source=None if defines else imported.get(node.text()))
    if scope.kind() == _CLASS:
        found = Occurrence(span(node), "member", receiver="self")
        if defines:
            set_owner(found, scope)
            found.is_data = not is_field(node.parent(), "name", node)
        return found
    function = field_text(scope, "name")
    if function in ("__init__", "__new__"):
        function = field_text(nearest(scope, (_CLASS,)), "name")
    return Occurrence(span(node), "local", defines, function, scope=span(scope))


def _binds(node: SgNode) -> bool:
    """Whether a name or an attribute is given a value here."""
    parent = node.parent()
    while parent and parent.kind() in _UNPACKING:
        node, parent = parent, parent.parent()
    if parent is None:
        return False
    if parent.kind() in ("parameters", "lambda_parameters", "typed_parameter"):
        return True
    if parent.kind() == "aliased_import" and field_text(parent, "name") == node.text():
        return False  # `import a as a` only marks a name as exported.
    field = _BINDING_FIELDS.get(parent.kind())
    return field is not None and is_field(parent, field, node)


def _scopes(node: SgNode) -> list[SgNode]:
    """Return the scopes in which a name is looked up, innermost first, without the module's."""
    scopes: list[SgNode] = []
    for ancestor in node.ancestors():
        kind = ancestor.kind()
        if kind in _COMPREHENSIONS:
            first_clause = next(child for child in ancestor.children() if child.kind() == "for_in_clause")
            is_inside = not lies_in(first_clause, "right", node)
        elif kind in _FUNCTIONS:
            # A default value or an annotation belongs to the scope around the function.
            is_inside = lies_in(ancestor, "body", node) or (lies_in(ancestor, "parameters", node) and _binds(node))
        else:
            is_inside = kind == _CLASS and not scopes and lies_in(ancestor, "body", node)
        if is_inside:
            scopes.append(ancestor)
    return scopes
