"""Telling what each occurrence of a name is in the other languages, by the names that their grammars share.

Scopes are not followed here. Every definition counts, so that a rename of several is known to be ambiguous.
"""

import re
from collections.abc import Sequence

from ast_grep_py import SgNode

from ocbb.rewrite.occurrences import Occurrence, field_text, first_word, is_field, set_owner
from ocbb.search.syntax_trees import span

_DECLARATION = re.compile(
    r"declarat|definition|_item$|_spec$|_elem$|_def$|variant$|enumerator|parameter$|^(?:singleton_)?method$|^class$|^module$"
)
_CONTAINER = re.compile(
    r"^(?:class|interface|struct|enum|trait|impl|record|object|protocol)(?:_(?:declaration|definition|item|specifier))?$|^type_spec$"
)
_FUNCTION = re.compile(r"^(?:function|method|constructor)_(?:declaration|definition|item)$|^method$")
_QUALIFIER = re.compile(r"((?:[\w$]+(?:\.|::|->))*[\w$]+|[)\]\"])\s*(?:\??\.|::|->)\s*$")
_STANDARD_LIBRARIES = ("std", "core", "alloc", "System", "java")


def imports(root: SgNode) -> dict[str, str]:
    """Return the packages that a Go file imports, by the name that it uses for each."""
    found = {}
    for declaration in root.children():
        if declaration.kind() == "import_declaration":
            for alias, path in re.findall(r'(?:(?!import\b)\b(\w+)[ \t]+)?"([^"]+)"', declaration.text()):
                found[alias or path.rpartition("/")[2]] = path
    return found


def classify(root: SgNode, nodes: Sequence[SgNode]) -> list[Occurrence]:
    """Describe the nodes, which are all the occurrences of one name in a file."""
    imported = imports(root) | {name: name for name in _STANDARD_LIBRARIES}
    return [_describe(node, imported) for node in nodes]


def _describe(node: SgNode, imported: dict[str, str]) -> Occurrence:
    parent, found = node.parent(), Occurrence(span(node), "global")
    assert parent is not None
    before = parent.text()[: span(node)[0] - span(parent)[0]]
    if qualifier := _QUALIFIER.search(before[-200:]):
        found.role, found.receiver = "member", qualifier[1]
        found.source = imported.get(first_word(found.receiver))
    found.is_shorthand = node.kind() == "shorthand_field_identifier" or parent.kind() == "shorthand_field_initializer"
    if not _declares(parent, node):
        return found
    found.defines = True
    for ancestor in node.ancestors():
        if _FUNCTION.search(ancestor.kind()):
            if not _is_name_of(ancestor, node):
                found.role, found.owner = "local", f"line {ancestor.range().start.line + 1}"
                break
            if receiver := re.findall(r"\w+", field_text(ancestor, "receiver").partition("[")[0]):
                found.role, found.owner = "member", receiver[-1]
                break
        elif _CONTAINER.search(ancestor.kind()) and not is_field(ancestor, "name", node):
            found.role = "member"
            set_owner(found, ancestor)
            break
    return found


def _declares(parent: SgNode, node: SgNode) -> bool:
    holder = parent.parent()
    if holder and holder.kind() in ("short_var_declaration", "range_clause"):
        return is_field(holder, "left", parent)
    if parent.kind().endswith("_specifier"):
        return bool(parent.field("body")) and is_field(parent, "name", node)
    if parent.kind() == "assignment":
        return is_field(parent, "left", node)
    fields = ("name", "declarator", "pattern")
    return bool(_DECLARATION.search(parent.kind())) and any(is_field(parent, field, node) for field in fields)


def _is_name_of(function: SgNode, node: SgNode) -> bool:
    """Whether the node names the function. In C, the name lies at the end of a chain of declarators."""
    name = function.field("name") or function.field("declarator")
    while name and (inner := name.field("declarator")):
        name = inner
    return name is not None and span(name) == span(node)
