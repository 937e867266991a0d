"""The name and kind of the definition that a syntax node makes, if it makes one."""

import re
from typing import NamedTuple

from ast_grep_py import SgNode

FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "lambda")
# Functions with no name, whose variables are local although no symbol encloses them.
_CLOSURES = (*FUNCTION_VALUES, "func_literal", "closure_expression", "do_block", "lambda_literal")
TEST_CALL = r"^(describe|context|suite|it|test)(\.(only|skip|serial|concurrent))?$"
_REQUIRE = re.compile(r"require\([^()]*\)[\w.]*")
_PATH = re.compile(r"[\w$#.]+")
_TYPE_ARGUMENTS = re.compile(r"(?<!operator)(?<!<)<[^<>]*>")
_OWNER = re.compile(r"^(this|module\.exports|exports)\.|(?<=\.)prototype\.")
_NAME_FIELDS = ("name", "declarator", "left", "property", "key")


class DefinitionName(NamedTuple):
    """A definition's own name, which has dots if it names its owner too, and the node that spells it."""

    name: str
    kind: str
    node: SgNode


def identify(node: SgNode, kind: str, language: str) -> DefinitionName | None:
    """Name a node that the language's grammar lists as a definition of this kind. None if it is not one after all."""
    if kind == "call":
        return _test_case(node)
    if kind == "export":
        value = node.field("value")
        return DefinitionName("default", _kind_of_value(value) or "variable", node) if value else None
    if node.kind().endswith("_specifier") and not node.field("body"):  # `struct point` as the type of something else
        return None
    if node.kind() == "function_expression" and _is_bound(node):
        return None
    spelled = node.field("type") if kind == "impl" else _name_node(node)
    if spelled is None:
        return None
    name = _dotted(spelled.text())
    if receiver := node.field("receiver"):
        owner = receiver.find(kind="type_identifier")
        name = f"{owner.text()}.{name}" if owner else name
    if kind in ("variable", "property"):
        return _binding(node, DefinitionName(name, kind, spelled), language)
    return DefinitionName(name, kind, spelled)


def is_in_closure(node: SgNode) -> bool:
    return any(ancestor.kind() in _CLOSURES for ancestor in node.ancestors())


def _binding(node: SgNode, named: DefinitionName, language: str) -> DefinitionName | None:
    """Name a variable, an assignment or an object's member after what it holds."""
    value = node.field("value") or node.field("right")
    while value and value.kind() == "assignment_expression":
        value = value.field("right")
    if value and _REQUIRE.fullmatch(value.text()):
        return named._replace(kind="import")
    if language in ("c", "cpp"):
        declarator = node.field("declarator")
        return named._replace(kind="prototype") if declarator and _declares_function(declarator) else named
    if not _PATH.fullmatch(named.name):
        return None
    if kind := _kind_of_value(value):
        is_method = kind == "function" and (named.kind == "property" or ".prototype." in named.name)
        return DefinitionName(_OWNER.sub("", named.name), "method" if is_method else kind, named.node)
    if named.kind == "property" or (language in ("python", "ruby") and "." in named.name):
        return None
    # `exports.Table = Table` keeps its prefix, so that `Table` still means the class alone.
    return named._replace(name=named.name.replace(".prototype.", ".").removesuffix(".prototype"))


def _declares_function(declarator: SgNode) -> bool:
    inner = declarator.field("declarator")
    return declarator.kind() == "function_declarator" or (inner is not None and _declares_function(inner))


def _kind_of_value(value: SgNode | None) -> str | None:
    """Return `function` or `class` if the value is one. A function may be wrapped, as in `memo(() => {})`."""
    if value is None:
        return None
    if value.kind() == "call_expression" and (arguments := value.field("arguments")):
        callee = value.field("function")
        wraps = callee and re.fullmatch(r"(React\.|_\.)?(memo|forwardRef|useCallback|debounce|throttle)", callee.text())
        return _kind_of_value(arguments.child(1)) if wraps else None
    if value.kind() in FUNCTION_VALUES:
        return "function"
    return "class" if value.kind() == "class" else None


def _is_bound(function: SgNode) -> bool:
    """Whether a function expression is the value of something that gives it a name."""
    parent = function.parent()
    holders = ("variable_declarator", "assignment_expression", "pair", "export_statement")
    return parent is not None and (parent.kind() in holders or parent.kind().endswith("field_definition"))


def _test_case(call: SgNode) -> DefinitionName | None:
    """Name a call such as `it("adds a row", () => {})` by its title."""
    arguments = call.field("arguments")
    title = arguments.child(1) if arguments else None
    if not arguments or not title or "string" not in title.kind():
        return None
    if not any(argument.kind() in FUNCTION_VALUES for argument in arguments.children()):
        return None
    return DefinitionName(" ".join(title.text()[1:-1].split()), "test", title)


def _name_node(node: SgNode) -> SgNode | None:
    """Return the node that spells a definition's name. In C it lies at the bottom of nested declarators."""
    found = next(filter(None, map(node.field, _NAME_FIELDS)), None)
    if found is None:
        # Kotlin's grammar has no fields, and C# keeps a field's name two levels down.
        for child in node.children():
            if child.kind() in ("simple_identifier", "type_identifier", "init"):
                return child
            if child.kind() == "variable_declaration":
                found = child.find(kind="variable_declarator")
    while found and found.kind().endswith("declarator"):
        named_children = (child for child in found.children() if child.is_named())
        found = found.field("declarator") or found.field("name") or next(named_children, None)
    return found


def _dotted(spelled: str) -> str:
    """Write a name with dots between its parts, and with no quotes or type arguments."""
    count = 1
    while count and "<" in spelled:
        spelled, count = _TYPE_ARGUMENTS.subn("", spelled)
    return " ".join(re.sub(r"::?", ".", spelled).strip("'\"&").split())
