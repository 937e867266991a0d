"""Telling what each occurrence of a name is in JavaScript and TypeScript, by their rules of scope."""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from ocbb.rewrite.occurrences import Occurrence, field_text, first_word, is_field, lies_in, nearest, set_owner
from ocbb.search.syntax_trees import span

_FUNCTIONS = (
    *("function_declaration", "function_expression", "generator_function", "generator_function_declaration"),
    *("arrow_function", "method_definition", "method_signature", "abstract_method_signature", "function_signature"),
    *("function_type", "call_signature", "construct_signature", "constructor_type", "index_signature"),
)
_BLOCKS = ("statement_block", "for_statement", "for_in_statement", "switch_body")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_CONTAINERS = (*_CLASSES, "interface_declaration", "type_alias_declaration", "enum_declaration")
_DECLARATIONS = (
    *("function_declaration", "generator_function_declaration", "function_signature", "internal_module"),
    *("class_declaration", "abstract_class_declaration", "interface_declaration", "type_alias_declaration"),
    "enum_declaration",
)
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_FIELDS = ("field_definition", "public_field_definition", "property_signature", "enum_body", "enum_assignment")
_UNPACKING = ("object_pattern", "array_pattern", "rest_pattern")
# The field in which each part of a pattern holds the name that it binds.
_PATTERN_FIELDS = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_REQUIRE = re.compile(r"""\(?(?:await\s+)?(?:require|import)\(\s*["']([^"']+)["']\s*\)\)?(?:\.[\w$]+)*""")
_EXPORTS = ("exports", "module.exports")


def imports(root: SgNode) -> dict[str, str]:
    """Return the module that each imported or required name comes from."""
    found = {}
    for statement in root.find_all(kind="import_statement"):
        for name in statement.find_all(kind="identifier"):
            parent = name.parent()
            if not (field_text(parent, "alias") and is_field(parent, "name", name)):
                found[name.text()] = field_text(statement, "source")[1:-1]
    for declarator in root.find_all(kind="variable_declarator", regex=r"(require|import)\("):
        target, required = declarator.field("name"), _REQUIRE.fullmatch(field_text(declarator, "value"))
        if target and required:
            names = target.find_all(any=[{"kind": "identifier"}, {"kind": "shorthand_property_identifier_pattern"}])
            found |= dict.fromkeys((name.text() for name in names), required[1])
    return found


def classify(root: SgNode, nodes: Sequence[SgNode]) -> list[Occurrence]:
    """Describe the nodes, which are all the occurrences of one name in a file."""
    imported = imports(root)
    bound_in = {span(node): scope for node in nodes if (scope := _binding_scope(node, root))}
    # The root is told by its lack of a parent, since its kind is ERROR where the grammar gives up on a file.
    binders = {span(scope) for scope in bound_in.values() if scope.parent()}
    found = []
    for node in nodes:
        if node.kind() == "property_identifier" or _is_qualified_type(node):
            found.append(_member(node, imported))
            continue
        each = Occurrence(span(node), "global", defines=span(node) in bound_in)
        is_own_name = is_field(parent := node.parent(), "name", node) and parent and parent.kind() in _DECLARATIONS
        around = [ancestor for ancestor in node.ancestors()[1 if is_own_name else 0 :] if ancestor.parent()]
        if scope := next((ancestor for ancestor in around if span(ancestor) in binders), None):
            each.role, each.scope = "local", span(scope)
        elif statement := nearest(node, ("import_statement", "export_statement")):
            each.source = field_text(statement, "source")[1:-1] or None
        if each.role == "global" and not each.defines:
            each.source = each.source or imported.get(node.text())
        if node.kind().startswith("shorthand"):
            each.is_shorthand, each.is_export = True, _is_export_key(node, imported)
        elif each.defines and parent and _is_parameter_property(parent):
            each.role, each.is_data, each.receiver = "member", True, "this"
            set_owner(each, nearest(node, _CLASSES))
        found.append(each)
    is_bound = any(each.role == "global" and (each.defines or each.source) for each in found)
    for each in found:
        each.is_unbound = each.role == "global" and bool(imported) and not is_bound
    return found


def _is_parameter_property(node: SgNode) -> bool:
    """Whether a node is a constructor's parameter that also declares a field, as `private size` does."""
    is_parameter = node.kind() in ("required_parameter", "optional_parameter")
    return is_parameter and any(child.kind() in ("accessibility_modifier", "readonly") for child in node.children())


def _is_qualified_type(node: SgNode) -> bool:
    parent = node.parent()
    return parent is not None and parent.kind() == "nested_type_identifier" and is_field(parent, "name", node)


def _member(node: SgNode, imported: dict[str, str]) -> Occurrence:
    """Describe a property: its use after a dot, its definition in a class or a type, or a key."""
    parent, found = node.parent(), Occurrence(span(node), "member")
    assert parent is not None
    holder = parent.parent()
    if receiver := field_text(parent, "object") or field_text(parent, "module"):
        required = _REQUIRE.fullmatch(receiver)
        found.receiver, found.is_export = receiver, receiver in _EXPORTS
        found.source = required[1] if required else imported.get(first_word(receiver))
        if holder and holder.kind() == "assignment_expression" and is_field(holder, "left", parent):
            if found.is_export:
                found.role = "global"
                found.defines = not field_text(holder, "right").endswith(node.text())
            elif receiver == "this":
                set_owner(found, nearest(node, _CLASSES) or nearest(node, _FUNCTIONS))
                found.is_data = True
            elif receiver.endswith(".prototype"):
                found.defines, found.owner = True, first_word(receiver)
    elif parent.kind() in (*_METHODS, *_FIELDS) and not (holder and holder.kind() == "object"):
        set_owner(found, nearest(node, _CONTAINERS) or holder)
        found.is_data, found.receiver = parent.kind() in _FIELDS, "this"
    else:
        found.is_key, found.is_export = True, _is_export_key(node, imported)
        if parent.kind() == "method_definition":
            found.defines, found.owner = True, "an object"
    return found


def _is_export_key(node: SgNode, imported: dict[str, str]) -> bool:
    """Whether a key is in `module.exports = {...}`, or unpacks a module."""
    literal = nearest(node, ("object", "object_pattern"))
    holder = literal.parent() if literal else None
    value = field_text(holder, "value")
    return field_text(holder, "left") in _EXPORTS or value in imported or bool(_REQUIRE.fullmatch(value))


def _binding_scope(node: SgNode, root: SgNode) -> SgNode | None:
    """Return the node in which a declared name is visible, or None if this is not its declaration."""
    parent = node.parent()
    if parent and parent.kind() in ("import_specifier", "export_specifier"):
        return root if is_field(parent, "alias", node) and field_text(parent, "name") != "default" else None
    while parent and (parent.kind() in _UNPACKING or _is_bound_part(parent, node)):
        node, parent = parent, parent.parent()
    if parent is None:
        return None
    kind = parent.kind()
    if kind == "formal_parameters":
        return parent.parent()
    if kind in ("arrow_function", "catch_clause") and is_field(parent, "parameter", node):
        return parent
    if kind == "for_in_statement" and parent.field("kind") and lies_in(parent, "left", node):
        return parent
    if kind == "variable_declarator" and is_field(parent, "name", node):
        if _REQUIRE.fullmatch(field_text(parent, "value")):
            return None
        declaration = parent.parent()
        is_var = declaration is not None and declaration.kind() == "variable_declaration"
        return nearest(parent, _FUNCTIONS if is_var else _BLOCKS) or root
    if kind in _DECLARATIONS and is_field(parent, "name", node):
        block = nearest(parent, _BLOCKS)
        # What a namespace declares can be reached from outside it.
        return block if block and nearest(block, _FUNCTIONS) else root
    return None


def _is_bound_part(parent: SgNode, node: SgNode) -> bool:
    return parent.kind() in _PATTERN_FIELDS and is_field(parent, _PATTERN_FIELDS[parent.kind()], node)
