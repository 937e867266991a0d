"""Which syntax nodes are definitions, imports, comments and decorators in each language."""

from collections.abc import Mapping
from typing import NamedTuple


class Grammar(NamedTuple):
    """Node kinds of one language, as its tree-sitter grammar spells them."""

    definitions: Mapping[str, str]  # the kind of symbol for each kind of node
    imports: tuple[str, ...] = ()
    comments: tuple[str, ...] = ("comment",)
    decorators: tuple[str, ...] = ()  # those that stand before a definition's node instead of inside it
    # Nodes that belong to the one definition that they hold, as `export` and `const` do.
    wrappers: tuple[str, ...] = ()


def _kinds(**nodes: str) -> dict[str, str]:
    """Build the table of definitions from the node kinds of each symbol kind, which are separated by spaces."""
    return {node: kind.rstrip("_") for kind, listed in nodes.items() for node in listed.split()}


_JAVASCRIPT = Grammar(
    _kinds(
        function="function_declaration generator_function_declaration function_expression",
        method="method_definition",
        class_="class_declaration",
        variable="variable_declarator assignment_expression field_definition",
        property="pair",
        call="call_expression",
        export="export_statement",
    ),
    imports=("import_statement",),
    decorators=("decorator",),
    wrappers=("export_statement", "lexical_declaration", "variable_declaration", "expression_statement"),
)
_TYPESCRIPT = _JAVASCRIPT._replace(
    definitions={node: kind for node, kind in _JAVASCRIPT.definitions.items() if node != "field_definition"}
    | _kinds(
        function="function_signature",
        method="method_signature abstract_method_signature",
        class_="abstract_class_declaration",
        interface="interface_declaration",
        type="type_alias_declaration",
        enum="enum_declaration",
        module="internal_module module",
        variable="public_field_definition",
    ),
    wrappers=(*_JAVASCRIPT.wrappers, "ambient_declaration"),
)
_C = Grammar(
    _kinds(
        function="function_definition",
        struct="struct_specifier union_specifier",
        enum="enum_specifier",
        type="type_definition",
        macro="preproc_def preproc_function_def",
        variable="declaration",
    ),
    imports=("preproc_include",),
)

GRAMMARS = {
    "python": Grammar(
        _kinds(
            function="function_definition",
            class_="class_definition",
            variable="assignment",
            type="type_alias_statement",
        ),
        imports=("import_statement", "import_from_statement", "future_import_statement"),
        wrappers=("decorated_definition", "expression_statement"),
    ),
    "javascript": _JAVASCRIPT,
    "typescript": _TYPESCRIPT,
    "tsx": _TYPESCRIPT,
    "go": Grammar(
        _kinds(
            function="function_declaration",
            method="method_declaration method_elem",
            type="type_spec type_alias",
            variable="const_spec var_spec",
        ),
        imports=("import_declaration",),
        wrappers=("type_declaration", "const_declaration", "var_declaration"),
    ),
    "rust": Grammar(
        _kinds(
            function="function_item function_signature_item",
            struct="struct_item union_item",
            enum="enum_item",
            interface="trait_item",
            impl="impl_item",
            module="mod_item",
            type="type_item",
            macro="macro_definition",
            variable="const_item static_item",
        ),
        imports=("use_declaration", "extern_crate_declaration"),
        comments=("line_comment", "block_comment"),
        decorators=("attribute_item",),
    ),
    "java": Grammar(
        _kinds(
            method="method_declaration constructor_declaration compact_constructor_declaration",
            class_="class_declaration record_declaration",
            interface="interface_declaration annotation_type_declaration",
            enum="enum_declaration",
            variable="field_declaration constant_declaration",
        ),
        imports=("import_declaration",),
        comments=("line_comment", "block_comment"),
    ),
    "csharp": Grammar(
        _kinds(
            method="method_declaration constructor_declaration",
            function="local_function_statement",
            class_="class_declaration record_declaration",
            struct="struct_declaration",
            interface="interface_declaration",
            enum="enum_declaration",
            type="delegate_declaration",
            variable="property_declaration field_declaration",
        ),
        imports=("using_directive",),
    ),
    "c": _C,
    "cpp": _C._replace(
        definitions={
            **_C.definitions,
            **_kinds(class_="class_specifier", module="namespace_definition", type="alias_declaration"),
            "field_declaration": "variable",
        },
        wrappers=("template_declaration",),
    ),
    "ruby": Grammar(_kinds(function="method singleton_method", class_="class", module="module", variable="assignment")),
    "php": Grammar(
        _kinds(
            function="function_definition",
            method="method_declaration",
            class_="class_declaration trait_declaration",
            interface="interface_declaration",
            enum="enum_declaration",
        ),
        imports=("namespace_use_declaration",),
    ),
    "kotlin": Grammar(
        _kinds(function="function_declaration", class_="class_declaration object_declaration"),
        imports=("import_header",),
        comments=("line_comment", "multiline_comment"),
    ),
    "swift": Grammar(
        _kinds(
            function="function_declaration init_declaration protocol_function_declaration",
            class_="class_declaration",
            interface="protocol_declaration",
            variable="property_declaration",
        ),
        imports=("import_declaration",),
        comments=("comment", "multiline_comment"),
    ),
    "scala": Grammar(
        _kinds(
            function="function_definition function_declaration",
            class_="class_definition object_definition",
            interface="trait_definition",
            enum="enum_definition",
        ),
        imports=("import_declaration",),
        comments=("comment", "block_comment"),
    ),
    "lua": Grammar(_kinds(function="function_declaration")),
    "bash": Grammar(_kinds(function="function_definition")),
}
