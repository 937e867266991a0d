"""The imports and exports of JavaScript and TypeScript, as ES modules or with CommonJS's `require`."""

import os
import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode

from ocbb.rewrite.imports.module import COMMONJS, ES_MODULES, Module
from ocbb.rewrite.imports.statement import DEFAULT, WHOLE_MODULE, Item, Statement
from ocbb.rewrite.occurrences import Occurrence, field_text
from ocbb.search.syntax_trees import Span, span

_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
# TypeScript imports a file by the suffix that it has once it is compiled.
_COMPILED = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}
_REQUIRE = re.compile(r"""require\(\s*["']([^"']+)["']\s*\)((?:\.[\w$]+)*)""")
_DIRECTIVE = re.compile(r"""["']use [\w ]+["'];?""")
_FILE_COMMENT = re.compile(r"(?i)^///|copyright|license|@(file|module|flow|jsx|ts-check|ts-nocheck)|eslint-disable\s")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_TYPES = ("interface_declaration", "type_alias_declaration")
_HOISTED = ("function_declaration", "generator_function_declaration", "function_signature")


class JavaScriptModule(Module):
    FUNCTIONS = (
        *("function_declaration", "function_expression", "generator_function", "generator_function_declaration"),
        *("arrow_function", "method_definition"),
    )
    GROUP_GAP = 0

    def _find_statements(self) -> Iterator[Statement]:
        for node in self.tree.children():
            source = node.field("source") if node.kind() in ("import_statement", "export_statement") else None
            if source and (own := self._own_lines(node)):
                yield _es_statement(node, source, *own)
        for declarator in self.tree.find_all(
            kind="variable_declarator", has={"field": "value", "regex": r"^require\("}
        ):
            declaration = declarator.parent()
            if declaration and (own := self._own_lines(declaration)) and (found := _required(declarator, *own)):
                yield found

    def _order(self, statement: Statement) -> tuple[Any, ...]:
        # Modules load in the order of their imports, so these are not sorted by name.
        return 1, statement.form == "export", statement.is_type, statement.module.startswith(".")

    def _is_header(self, node: SgNode) -> bool:
        if node.kind() != "comment":
            return node.kind() == "hash_bang_line" or bool(_DIRECTIVE.fullmatch(node.text()))
        following = next((each for each in node.next_all() if each.kind() != "comment"), None)
        if _FILE_COMMENT.search(node.text()) or (following and _DIRECTIVE.fullmatch(following.text())):
            return True
        below = next((line for line in self.lines[node.range().end.line + 1 :] if not line.startswith("//")), "")
        return not below.strip() and not node.text().startswith("/**")

    def system(self) -> str:
        kinds = {node.kind() for node in self.tree.children()}
        if self.path.endswith(".cjs"):
            return COMMONJS
        if self.path.endswith((".mjs", ".mts")) or kinds & {"import_statement", "export_statement"}:
            return ES_MODULES
        return COMMONJS if self.statements or re.search(r"\bexports(\.[\w$]+)? *=", self.text) else ""

    def locate(self, module: str) -> str | None:
        if not _is_relative(module):
            return None
        path = os.path.normpath(os.path.join(os.path.dirname(self.path), module))
        stem, suffix = os.path.splitext(path)
        files = [path, *(stem + source for source, compiled in _COMPILED.items() if compiled == suffix)]
        files += [start + each for start in (path, os.path.join(path, "index")) for each in _SUFFIXES]
        return next(filter(self.layout.has, files), None)

    def spell(self, path: str, model: Module, like: str = "") -> str | None:
        stem, suffix = os.path.splitext(path)
        samples = (each.module for module in (self, model) for each in module.statements if module.locate(each.module))
        sample = like or next((name for name in samples if not name.endswith((".json", ".css"))), "")
        sample_suffix = os.path.splitext(sample)[1]
        if sample_suffix in _COMPILED:
            return self._relative(path)
        # Node needs the suffix in an ES module, and takes it in any other.
        has_suffix = sample_suffix in _SUFFIXES if sample else suffix not in _COMPILED
        if has_suffix or suffix.startswith((".m", ".c")):
            return self._relative(stem + _COMPILED.get(suffix, suffix))
        return self._relative(stem)

    def rebase(self, module: str, origin: Module) -> str | None:
        if not _is_relative(module) or os.path.dirname(origin.path) == os.path.dirname(self.path):
            return module
        return self._relative(os.path.normpath(os.path.join(os.path.dirname(origin.path), module)))

    def new_import(self, home: Module, name: str, module: str, model: Module, *, reexport: bool) -> str:
        assert isinstance(home, JavaScriptModule)
        quote, end = _punctuation(self, model)
        exported, source = home.exported_name(name), f"{quote}{module}{quote}"
        if (self.system() or model.system()) == COMMONJS:
            names = name if exported == name else f"{exported}: {name}"
            return f"const {name if exported == WHOLE_MODULE else f'{{ {names} }}'} = require({source}){end}"
        keyword = "export" if reexport else "import"
        if all(node.kind() in _TYPES for node in home._declarations(name) or [home.tree]):
            keyword += " type"
        if exported == DEFAULT:
            return f"{keyword} {'{ default }' if reexport else name} from {source}{end}"
        return f"{keyword} {{ {name if exported == name else f'{exported} as {name}'} }} from {source}{end}"

    def exported_name(self, name: str) -> str | None:
        found = []
        for node in self.tree.children():
            if node.kind() == "export_statement":
                is_default = any(child.kind() == "default" for child in node.children())
                if field_text(node, "value") == name or name in _declared(node.field("declaration")):
                    found.append(DEFAULT if is_default else name)
                elif not node.field("declaration"):
                    listed = (
                        each for each in node.find_all(kind="export_specifier") if field_text(each, "name") == name
                    )
                    found += [field_text(each, "alias") or name for each in listed]
        word = re.escape(name)
        found += re.findall(rf"(?m)^(?:module\.)?exports\.([\w$]+) *= *{word} *;?$", self.text)
        if value := self._module_exports():
            if value.text() == name:
                found.append(WHOLE_MODULE)
            elif any(child.text() in (name, f"{name}: {name}") for child in value.children()):
                found.append(name)
        return name if name in found else next(iter(found), None)

    def export(self, name: str, model: Module) -> str | None:
        if exported := self.exported_name(name):
            return exported
        end = _punctuation(self, model)[1]
        if (self.system() or model.system()) == ES_MODULES:
            nodes = self._declarations(name)
            if nodes and all(_is_simple_declaration(node) for node in nodes):
                for index in [node.range().start.line for node in nodes]:
                    self.replace_lines(index, index + 1, [f"export {self.lines[index]}"])
            else:
                self._append(f"export {{ {name} }}{end}")
        elif (value := self._module_exports()) is None:
            self._append(f"exports.{name} = {name}{end}")
        elif value.kind() == "object":
            self._append(f"module.exports.{name} = {name}{end}")
        else:
            return None
        return name

    def reassigns(self, name: str) -> bool:
        changes = self.tree.find_all(any=[{"kind": kind, "regex": re.escape(name)} for kind in _ASSIGNMENTS])
        targets = {span(target) for change in changes if (target := change.field("left") or change.field("argument"))}
        return any(each.span in targets for each in self.uses(name))

    def uses_implicitly(self, name: str, code: str) -> bool:
        if name == "React" and re.search(r"/>|</[\w.]*>", code):
            return True
        return bool(re.search(rf"@(?!link)\w+ +\{{[^}}\n]*(?<![\w$.]){re.escape(name)}(?![\w$])", code))

    def value_uses(self, name: str) -> list[Occurrence]:
        uses = self.uses(name)
        if not uses or self.language.name == "javascript":
            return uses
        kinds = ("type_identifier", "nested_type_identifier", "type_query", "export_specifier")
        spans = [span(node) for node in self.tree.find_all(any=[{"kind": kind} for kind in kinds])]
        return [each for each in uses if not any(start <= each.span[0] < stop for start, stop in spans)]

    def is_hoisted(self, name: str) -> bool:
        return any(node.kind() in _HOISTED for node in self._declarations(name))

    def stay_a_module(self, old: Module) -> None:
        if self.path.endswith((".ts", ".tsx")) and old.system() == ES_MODULES and not self.system():
            line = f"export {{}}{_punctuation(old)[1]}"
            if self.text.strip():
                self._append(line)
            else:
                self.replace_lines(0, len(self.lines) - 1, [line])

    def adopt_settings(self, origin: Module, *, is_new: bool) -> None:
        if is_new and not _directives(self) and (found := _directives(origin)):
            self.insert_apart(self.header_end(), "\n".join(found))

    def _relative(self, path: str) -> str:
        name = os.path.relpath(path, os.path.dirname(self.path)).replace(os.sep, "/")
        return name if _is_relative(name) else f"./{name}"

    def _declarations(self, name: str) -> list[SgNode]:
        """Return the top-level declarations of a name, without their `export`."""
        nodes = (node.field("declaration") or node for node in self.tree.children())
        return [node for node in nodes if name in _declared(node)]

    def _module_exports(self) -> SgNode | None:
        """Return what is assigned to `module.exports`."""
        found = self.tree.find(kind="assignment_expression", has={"field": "left", "regex": r"^module\.exports$"})
        return found.field("right") if found else None

    def _append(self, line: str) -> None:
        at = len(self.text.rstrip().split("\n"))
        is_export = re.match(r"(module\.)?exports\.|export \{", self.lines[at - 1])
        self.replace_lines(at, at, [line] if is_export else ["", line])


def _es_statement(node: SgNode, source: SgNode, text: str, first: int, offset: int) -> Statement:
    items = []
    for part in node.find_all(any=[{"kind": "import_specifier"}, {"kind": "export_specifier"}]):
        name = field_text(part, "name")
        items.append(Item(name, field_text(part, "alias") or name, _within(part, offset)))
    clause = node.find(kind="import_clause")
    for part in clause.children() if clause else ():
        if part.kind() in ("identifier", "namespace_import"):
            name = DEFAULT if part.kind() == "identifier" else WHOLE_MODULE
            items.append(Item(name, part.text().split()[-1], _within(part, offset), is_listed=False))
    start, stop = _within(source, offset)
    kinds = [child.kind() for child in node.children()]
    return Statement(
        text,
        first,
        "export" if node.kind() == "export_statement" else "import",
        source.text()[1:-1],
        (start + 1, stop - 1),
        tuple(sorted(items, key=lambda item: item.span)),
        is_star="*" in kinds,
        is_type="type" in kinds,
    )


def _required(declarator: SgNode, text: str, first: int, offset: int) -> Statement | None:
    """Describe a declaration of plain names from one `require`."""
    target, value, declaration = declarator.field("name"), declarator.field("value"), declarator.parent()
    required = _REQUIRE.fullmatch(value.text()) if value else None
    if not (target and value and declaration and required) or any(
        each.kind() == "," for each in declaration.children()
    ):
        return None
    items = []
    if target.kind() == "identifier":
        items.append(Item(required[2][1:] or WHOLE_MODULE, target.text(), _within(target, offset), is_listed=False))
    for part in target.children():
        if part.is_named() and part.kind() != "comment":
            if not (names := re.fullmatch(r"([\w$]+)(?:\s*:\s*([\w$]+))?", part.text())):
                return None
            name = f"{required[2]}.{names[1]}"[1:]
            items.append(Item(name, names[2] or names[1], _within(part, offset), is_listed=not required[2]))
    start = _within(value, offset)[0]
    module_span = (start + required.start(1), start + required.end(1))
    is_nested = len(declaration.ancestors()) > 1
    return Statement(text, first, "require", required[1], module_span, tuple(items), is_nested=is_nested)


def _within(node: SgNode, offset: int) -> Span:
    start, stop = span(node)
    return start - offset, stop - offset


def _declared(node: SgNode | None) -> list[str]:
    """Return the names that a statement declares."""
    if node is None:
        return []
    variables = [field_text(child, "name") for child in node.children() if child.kind() == "variable_declarator"]
    return variables or [field_text(node, "name")]


def _is_simple_declaration(node: SgNode) -> bool:
    """Whether `export` at the start of a declaration's line would export its one name."""
    return len(_declared(node)) == 1 and node.range().start.column == 0 and not node.text().startswith("@")


def _directives(module: Module) -> list[str]:
    return [node.text() for node in module.tree.children() if _DIRECTIVE.fullmatch(node.text())]


def _is_relative(module: str) -> bool:
    return module in (".", "..") or module.startswith(("./", "../"))


def _punctuation(*modules: Module) -> tuple[str, str]:
    """Return the quotation mark and the end of a statement, as the first of these files with an import writes them."""
    for module in modules:
        for statement in module.statements[:1]:
            quote, rest = statement.text[statement.module_span[0] - 1], statement.text[statement.module_span[1] :]
            return quote, ";" if ";" in rest else ""
    text = "\n".join(module.text for module in modules)
    return '"' if text.count('"') > text.count("'") else "'", ";" if ";\n" in text else ""
