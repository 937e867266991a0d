"""Python's imports, and the files that its module names mean."""

import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ast_grep_py import SgNode

from ocbb import dirs
from ocbb.rewrite import python_names
from ocbb.rewrite.imports.module import PYTHON, Module
from ocbb.rewrite.imports.statement import Item, Statement, on_one_line
from ocbb.rewrite.occurrences import Occurrence, field_text, first_word, is_field
from ocbb.search.syntax_trees import Span, span
from ocbb.workspace import contains

_STATEMENTS = ("import_statement", "import_from_statement", "future_import_statement")
_FUTURE = "__future__"


class PythonModule(Module):
    FUNCTIONS = ("function_definition", "lambda")
    GROUP_GAP = 1

    def _find_statements(self) -> Iterator[Statement]:
        for node in self.tree.find_all(any=[{"kind": kind} for kind in _STATEMENTS]):
            if own := self._own_lines(node):
                yield _statement(node, *own)

    def _order(self, statement: Statement) -> tuple[Any, ...]:
        module = statement.module or statement.items[0].name
        name = module.lstrip(".")
        if name != module:
            group = 4
        elif module == _FUTURE:
            group = 0
        elif first_word(module) in sys.stdlib_module_names:
            group = 1
        else:
            group = 3 if self.locate(first_word(module)) else 2
        first_name = statement.items[0].name if statement.items else ""
        return group, statement.form == "from", len(name) - len(module), name.lower(), first_name.lower()

    def _is_header(self, node: SgNode) -> bool:
        if node.kind() != "comment":
            return node.kind() == "expression_statement" and node.children()[0].kind() == "string"
        following = next((line for line in self.lines[node.range().end.line + 1 :] if not line.startswith("#")), "")
        is_special = re.match(r"#!|#.*coding[:=]", node.text())
        return bool(is_special or not following.strip() or re.match(r"""r?["']""", following))

    def system(self) -> str:
        return PYTHON

    def prefers_one_name_a_line(self) -> bool:
        listing = [each for each in self.statements if each.form == "from" and not each.is_nested]
        repeats = Counter((each.module, each.guard) for each in listing)
        return max(repeats.values(), default=0) > 1 and all(len(each.items) <= 1 for each in listing)

    def locate(self, module: str) -> str | None:
        if module.startswith("."):
            return self._file(self._relative(module))
        files = (self._file(os.path.join(root, *module.split("."))) for root in self._roots() if module)
        return next(filter(None, files), None)

    def files_of(self, statement: Statement) -> set[str]:
        # An item may be a module itself, as in `import a.b` and `from a import b`.
        prefix = f"{statement.module}." if statement.module.strip(".") else statement.module
        found = {self.locate(prefix + item.name) or self.locate(statement.module) for item in statement.items}
        return {path for path in found if path} or super().files_of(statement)

    def spell(self, path: str, model: Module, like: str = "") -> str | None:
        stem = os.path.splitext(path)[0].removesuffix(f"{os.sep}__init__")
        return self._spell(stem, is_relative=like.startswith(".") if like else self._prefers_relative(model))

    def rebase(self, module: str, origin: Module) -> str | None:
        assert isinstance(origin, PythonModule)
        if not module.startswith(".") or os.path.dirname(origin.path) == os.path.dirname(self.path):
            return module
        return self._spell(origin._relative(module), is_relative=True)

    def new_import(self, home: Module, name: str, module: str, model: Module, *, reexport: bool) -> str:
        return f"from {module} import {name} as {name}" if reexport else f"from {module} import {name}"

    def exported_name(self, name: str) -> str | None:
        return name if self.binds(name) else None

    def export(self, name: str, model: Module) -> str | None:
        return name

    def reassigns(self, name: str) -> bool:
        return any(each.defines and self.is_deferred(each) for each in self.globals(name))

    def uses_implicitly(self, name: str, code: str) -> bool:
        word = rf"(?<![\w.]){re.escape(name)}\b"
        if re.search(rf"# type:(?! ignore).*{word}", code):
            return True
        return bool(re.search(rf"""["'].*{word}""", code)) and python_names.is_in_quoted_type(self.tree, name)

    def value_uses(self, name: str) -> list[Occurrence]:
        uses = self.uses(name)
        if not uses:
            return []
        are_annotations_lazy = any(each.module == _FUTURE for each, _ in self.imports_of("annotations"))
        unevaluated = ("string_content", "type") if are_annotations_lazy else ("string_content",)
        spans = [span(node) for node in self.tree.find_all(any=[{"kind": kind} for kind in unevaluated])]
        return [each for each in uses if not any(start <= each.span[0] < stop for start, stop in spans)]

    def adopt_settings(self, origin: Module, *, is_new: bool) -> None:
        for statement in origin.statements:
            missing = [item for item in statement.items if not self.imports_of(item.local)]
            if statement.module == _FUTURE and missing:
                self.add(statement.keeping(missing), origin)

    def defer(self, statements: Sequence[Statement]) -> bool:
        bodies = [body for node in self.tree.find_all(kind="function_definition") if (body := node.field("body"))]
        added: dict[tuple[int, str], list[str]] = defaultdict(list)
        for statement in statements:
            needs: dict[tuple[int, str], list[Item]] = defaultdict(list)
            for item in statement.items:
                for use in self.uses(item.local):
                    # The outermost function comes first, and those inside it see its names.
                    body = next((each for each in bodies if span(each)[0] <= use.span[0] < span(each)[1]), None)
                    place = self._start_of(body) if body else None
                    if place is None:
                        return False
                    needs[place].append(item)
            for place, items in needs.items():
                added[place].append(on_one_line(statement.keeping(items)))
        for (index, indent), texts in sorted(added.items(), reverse=True):
            lines = [indent + line for text in texts for line in text.split("\n")]
            self.replace_lines(index, index, [*lines, ""] if self.lines[index].strip() else lines)
        texts = [statement.text for statement in statements]
        self.remove(lambda statement, item: not statement.is_nested and statement.text in texts)
        return True

    def _start_of(self, body: SgNode) -> tuple[int, str] | None:
        """Return the line index and the indentation for an import at the start of a function, if one can go there."""
        first = next(node for node in body.children() if node.kind() != "comment")
        own = self._own_lines(first)
        if not own or body.find(kind="global_statement"):
            return None
        index = first.range().start.line
        indent = self.lines[index][: first.range().start.column]
        if self._is_header(first):  # the docstring
            return first.range().end.line + 1, indent
        while self.lines[index - 1].lstrip().startswith("#"):
            index -= 1
        return index, indent

    def _relative(self, module: str) -> str:
        """Return the path, without a suffix, that a relative module name means."""
        name, directory = module.lstrip("."), self.path
        for _ in range(len(module) - len(name)):
            directory = os.path.dirname(directory)
        return os.path.join(directory, *name.split(".")) if name else directory

    def _roots(self) -> list[str]:
        """Return the directories in which absolute names are likely to be looked up, nearest first."""
        above = [each for each in dirs.ancestors(os.path.dirname(self.path)) if contains(self.layout.root, each)]
        top = self._top_package(self.path)
        outside = [each for each in above if not (top and contains(top, each))]
        roots = [root for each in outside for root in (each, os.path.join(each, "src"))]
        return [os.path.dirname(top), *roots] if top else roots

    def _spell(self, stem: str, *, is_relative: bool) -> str | None:
        package = self._top_package(self.path)
        if is_relative and contains(package or os.path.dirname(self.path), stem):
            parts = [part for part in os.path.relpath(stem, os.path.dirname(self.path)).split(os.sep) if part != "."]
            dots = "".join("." for part in parts if part == "..") + "."
            parts = [part for part in parts if part != ".."]
        else:
            top = self._top_package(os.path.join(stem, "__init__.py"))
            roots = [os.path.dirname(top)] if top else [root for root in self._roots() if contains(root, stem)]
            if not roots:
                return None
            dots, parts = "", os.path.relpath(stem, max(roots, key=len)).split(os.sep)
        return dots + ".".join(parts) if all(map(str.isidentifier, parts)) else None

    def _file(self, stem: str) -> str | None:
        return next(filter(self.layout.has, (os.path.join(stem, "__init__.py"), f"{stem}.py")), None)

    def _top_package(self, path: str) -> str | None:
        """Return the outermost package around a file. A directory with no `__init__.py` may lie between them."""
        top = None
        for depth, directory in enumerate(dirs.ancestors(os.path.dirname(path))):
            if self.layout.has(os.path.join(directory, "__init__.py")):
                top = directory
            elif top or depth > 1:
                break
        return top

    def _prefers_relative(self, model: Module) -> bool:
        """Whether this file imports from the project by relative names, or else the model does."""
        for module in (self, model):
            own = [each.module for each in module.statements if each.form == "from" and module.locate(each.module)]
            if own:
                return any(name.startswith(".") for name in own)
        return self._top_package(self.path) is not None


def _statement(node: SgNode, text: str, first: int, offset: int) -> Statement:
    def within(part: SgNode) -> Span:
        return span(part)[0] - offset, span(part)[1] - offset

    is_plain = node.kind() == "import_statement"
    items = []
    for item in node.field_children("name"):
        name = field_text(item, "name") or item.text()
        items.append(Item(name, field_text(item, "alias") or first_word(name), within(item), is_listed=not is_plain))
    module = node.field("module_name")
    guard = _guard(node)
    return Statement(
        text,
        first,
        "import" if is_plain else "from",
        module.text() if module else "" if is_plain else _FUTURE,
        within(module) if module else (0, 0),
        tuple(items),
        is_star=node.find(kind="wildcard_import") is not None,
        guard=guard,
        is_nested=not guard and len(node.ancestors()) > 1,
    )


def _guard(node: SgNode) -> str:
    """Return the condition of the top-level `if TYPE_CHECKING:` that holds a statement directly."""
    ancestors = node.ancestors()
    if len(ancestors) != 3 or not is_field(ancestors[1], "consequence", ancestors[0]):
        return ""
    condition = field_text(ancestors[1], "condition")
    # With an `else`, the name has a value at run time too.
    has_else = ancestors[1].field("alternative") is not None
    return condition if re.fullmatch(r"(\w+\.)?TYPE_CHECKING", condition) and not has_else else ""
