"""What syntax alone tells of one place where a name occurs. Each language's module fills this in."""

import dataclasses
import re
from typing import Literal

from ast_grep_py import SgNode

from ocbb.search.syntax_trees import Span, span

Role = Literal[
    "global",  # a plain name that no function around it binds
    "local",  # a parameter or a local variable
    "member",  # a method, a field or an object's key
    "keyword",  # the name of a keyword argument
    "module",  # part of the path of an imported module
]
SELF = re.compile(r"(?:self|cls|this|super|Self)(?:\(.*\))?")


@dataclasses.dataclass
class Occurrence:
    span: Span
    role: Role
    defines: bool = False
    # For a definition: the class that has the member, the function that binds the local, or nothing at the top level.
    owner: str = ""
    bases: tuple[str, ...] = ()  # the names that the owner's header holds
    is_data: bool = False  # it defines a field, as opposed to a method
    is_key: bool = False  # it is a key in an object literal or pattern
    is_shorthand: bool = False  # it is both a variable and a key, as in `{name}`
    is_export: bool = False  # it is a key or a member that stands for a module's export
    is_unbound: bool = False  # its file neither defines nor imports it, and it may be one of the language's own names
    scope: Span | None = None  # where a local is visible
    # What a member is taken from, or what a keyword argument is passed to.
    receiver: str = ""
    # The module that the name, or the start of its receiver, is imported from.
    source: str | None = None


def is_field(parent: SgNode | None, field: str, node: SgNode) -> bool:
    """Whether `node` is in the named field of `parent`."""
    if parent is None:
        return False
    return any(span(child) == span(node) for child in parent.field_children(field))


def lies_in(parent: SgNode, field: str, node: SgNode) -> bool:
    """Whether `node` is anywhere inside the named field of `parent`."""
    child = parent.field(field)
    return child is not None and span(child)[0] <= span(node)[0] < span(child)[1]


def field_text(node: SgNode | None, field: str) -> str:
    child = node.field(field) if node else None
    return child.text() if child else ""


def nearest(node: SgNode, kinds: tuple[str, ...]) -> SgNode | None:
    """Return the innermost ancestor of one of the kinds."""
    return next((ancestor for ancestor in node.ancestors() if ancestor.kind() in kinds), None)


def first_word(text: str) -> str:
    found = re.match(r"[\w$]+", text)
    return found[0] if found else ""


def set_owner(occurrence: Occurrence, container: SgNode | None) -> None:
    """Mark an occurrence as the definition of a member of a class, an interface or the like."""
    occurrence.defines = True
    if container is not None:
        body = container.field("body")
        header = container.text()[: span(body)[0] - span(container)[0]] if body else container.text().partition("{")[0]
        name = field_text(container, "name") or field_text(container, "type")
        occurrence.owner = first_word(name) or f"line {container.range().start.line + 1}"
        occurrence.bases = tuple(re.findall(r"[\w$]+", header))
