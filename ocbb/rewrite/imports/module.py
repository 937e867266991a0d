"""A source file whose imports can be read and changed. A subclass supplies what is particular to its language."""

import abc
import functools
import itertools
import os
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.rewrite import renaming
from ocbb.rewrite.imports.statement import Item, Statement, on_one_line
from ocbb.rewrite.occurrences import Occurrence
from ocbb.search import syntax_trees
from ocbb.search.syntax_trees import Span

# The ways in which a file can import.
PYTHON, ES_MODULES, COMMONJS = "Python", "ES modules", "CommonJS"


class Layout(NamedTuple):
    """The files among which imports are looked up."""

    root: str  # the workspace
    new: frozenset[str]  # those that are about to be created

    def has(self, path: str) -> bool:
        return path in self.new or os.path.isfile(path)


class Module(abc.ABC):
    """The text of one file, with plain line breaks. `label` names the file in notes."""

    FUNCTIONS: tuple[str, ...]  # the kinds of node whose body runs later, and not as the file loads
    GROUP_GAP: int  # the blank lines between two groups of imports

    def __init__(self, path: str, label: str, text: str, language: Language, layout: Layout) -> None:
        self.path, self.label, self.text, self.language, self.layout = path, label, text, language, layout
        self._occurrences: dict[str, list[Occurrence]] = {}

    # What a language supplies.

    @abc.abstractmethod
    def _find_statements(self) -> Iterator[Statement]:
        """Yield the imports and re-exports."""

    @abc.abstractmethod
    def _order(self, statement: Statement) -> tuple[Any, ...]:
        """Return the key by which imports are usually sorted. It starts with the number of the statement's group."""

    @abc.abstractmethod
    def _is_header(self, node: SgNode) -> bool:
        """Whether a node at the top of the file stays above the imports."""

    @abc.abstractmethod
    def system(self) -> str:
        """Name the way in which the file imports, or return nothing if it shows none."""

    @abc.abstractmethod
    def locate(self, module: str) -> str | None:
        """Return the file that a module's name means here, if it is one of the project's."""

    @abc.abstractmethod
    def spell(self, path: str, model: "Module", like: str = "") -> str | None:
        """Return the name by which this file can import another, in the manner of the name `like` or of the model."""

    @abc.abstractmethod
    def rebase(self, module: str, origin: "Module") -> str | None:
        """Return the name here for what a module's name means in another file."""

    @abc.abstractmethod
    def new_import(self, home: "Module", name: str, module: str, model: "Module", *, reexport: bool) -> str:
        """Write the statement that takes a name from its home, in the style of the model."""

    @abc.abstractmethod
    def exported_name(self, name: str) -> str | None:
        """Return the name by which other files can import a top-level name."""

    @abc.abstractmethod
    def export(self, name: str, model: "Module") -> str | None:
        """Export a top-level definition unless it is exported. Return its exported name, or None if that fails."""

    @abc.abstractmethod
    def reassigns(self, name: str) -> bool:
        """Whether the file gives a top-level variable a new value, which an import would not share."""

    @abc.abstractmethod
    def uses_implicitly(self, name: str, code: str) -> bool:
        """Whether some of the file's `code` needs a name without having it as an identifier, as a quoted type does."""

    @abc.abstractmethod
    def value_uses(self, name: str) -> list[Occurrence]:
        """Return the uses of a top-level name that are evaluated, as opposed to those that only name a type."""

    @abc.abstractmethod
    def adopt_settings(self, origin: "Module", *, is_new: bool) -> None:
        """Take over the lines of another file that change what its code means."""

    def prefers_one_name_a_line(self) -> bool:
        return False

    def is_hoisted(self, name: str) -> bool:
        """Whether a definition can be used from the top of its file."""
        return False

    def defer(self, statements: Sequence[Statement]) -> bool:
        """Move imports into the functions that use their names, all or none. Return whether that was done."""
        return False

    def stay_a_module(self, old: "Module") -> None:
        """Keep the file a module, if the loss of its last import or export would make it a script."""
        return

    # Reading.

    def with_text(self, text: str) -> Self:
        return type(self)(self.path, self.label, text, self.language, self.layout)

    @functools.cached_property
    def tree(self) -> SgNode:
        return syntax_trees.parse(self.text, self.language)

    @functools.cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @functools.cached_property
    def statements(self) -> list[Statement]:
        return sorted(self._find_statements(), key=lambda statement: statement.first)

    @functools.cached_property
    def _bodies(self) -> list[Span]:
        functions = self.tree.find_all(any=[{"kind": kind} for kind in self.FUNCTIONS])
        return [syntax_trees.span(body) for function in functions if (body := function.field("body"))]

    def outer_words(self) -> set[str]:
        """Return the words outside the bodies of functions. Every top-level name is among them."""
        pieces, done = [], 0
        for start, stop in self._bodies:
            pieces.append(self.text[done:start])
            done = max(done, stop)
        return words(" ".join([*pieces, self.text[done:]]))

    def imports_of(self, name: str) -> list[tuple[Statement, Item]]:
        """Return the top-level imports that bind a name."""
        binding = (each for each in self.statements if not each.is_nested and each.form != "export")
        return [(statement, item) for statement in binding for item in statement.items if item.local == name]

    def definitions(self, name: str) -> list[Occurrence]:
        """Return where the file defines a top-level name."""
        return [each for each in self.globals(name) if each.defines and not self.is_deferred(each)]

    def defines(self, name: str) -> bool:
        """Whether the name is the file's own. One that it imports on a condition counts too."""
        nested = (each for each in self.statements if each.is_nested and any(item.local == name for item in each.items))
        return bool(self.definitions(name)) or any(not self._is_in_function(self._offset(each)) for each in nested)

    def binds(self, name: str) -> bool:
        return bool(self.imports_of(name)) or self.defines(name)

    def uses(self, name: str) -> list[Occurrence]:
        """Return the uses of a top-level name."""
        return [each for each in self.globals(name) if not each.defines]

    def early_uses(self, name: str) -> list[Occurrence]:
        """Return the uses that are evaluated as the file loads, before any definition of the name in it."""
        if self.is_hoisted(name):
            return []
        defined_at = min((each.span[0] for each in self.definitions(name)), default=len(self.text))
        return [each for each in self.value_uses(name) if each.span[0] < defined_at and not self.is_deferred(each)]

    def needs(self, name: str) -> bool:
        return bool(self.uses(name)) or self.uses_implicitly(name, self.text)

    def only_names(self, name: str) -> bool:
        """Whether the file needs a name only for types that are never evaluated, in quotation marks or in comments."""
        is_quoted = all(self.text.endswith(('"', "'"), 0, each.span[0]) for each in self.uses(name))
        is_listed = re.search(rf"""__all__[^=]*=[^\])]*["']{re.escape(name)}["']""", self.text)
        return is_quoted and not is_listed and self.uses_implicitly(name, self.text)

    def globals(self, name: str) -> list[Occurrence]:
        """Return the occurrences of a top-level name, apart from those in imports."""
        if name not in self._occurrences:
            found = renaming.occurrences(self.tree, name, self.language) if name in self.text else []
            imports = [(self._offset(each), len(each.text.lstrip())) for each in self.statements] if found else []
            self._occurrences[name] = [
                each
                for each in found
                if each.role == "global"
                and (each.is_shorthand or not each.is_export)
                and not any(start <= each.span[0] < start + length for start, length in imports)
            ]
        return self._occurrences[name]

    def is_deferred(self, each: Occurrence) -> bool:
        """Whether an occurrence is in a function, and so is not evaluated as the file loads."""
        return self._is_in_function(each.span[0])

    def line_of(self, each: Occurrence) -> int:
        return self.text.count("\n", 0, each.span[0])

    def loaded(self) -> set[str]:
        """Return the project's files that loading this one loads directly."""
        eager = filter(self._runs_on_import, self.statements)
        return {path for statement in eager for path in self.files_of(statement)} - {self.path}

    def _runs_on_import(self, statement: Statement) -> bool:
        if not statement.is_nested:
            return not (statement.guard or statement.is_type)
        header = next((line for line in reversed(self.lines[: statement.first]) if re.match(r"[^\s#]", line)), "")
        is_skipped = re.search(r"TYPE_CHECKING|__main__|require\.main", header)
        return not is_skipped and not self._is_in_function(self._offset(statement))

    def files_of(self, statement: Statement) -> set[str]:
        """Return the project's files that a statement imports."""
        path = self.locate(statement.module)
        return {path} if path else set()

    def _is_in_function(self, offset: int) -> bool:
        return any(start <= offset < stop for start, stop in self._bodies)

    def _offset(self, statement: Statement) -> int:
        return sum(map(len, self.lines[: statement.first])) + statement.first + len(statement.indent)

    def _own_lines(self, node: SgNode) -> tuple[str, int, int] | None:
        """Return a node's lines, the index of the first and their offset, unless they hold other code too."""
        start, stop = syntax_trees.span(node)
        line_start = self.text.rfind("\n", 0, start) + 1
        rest = self.text[stop:].partition("\n")[0]
        if self.text[line_start:start].strip() or (rest.strip() and not rest.lstrip().startswith(("#", "//"))):
            return None
        return self.text[line_start:stop] + rest, node.range().start.line, line_start

    # Changing.

    def replace_lines(self, start: int, stop: int, texts: Sequence[str]) -> None:
        self.text = "\n".join([*self.lines[:start], *texts, *self.lines[stop:]])
        self._occurrences = {}
        for cached in ("tree", "lines", "statements", "_bodies"):
            vars(self).pop(cached, None)

    def remove(self, is_unwanted: Callable[[Statement, Item], bool]) -> None:
        """Take names out of the imports. A statement or a guard that is left empty goes too."""
        for statement in reversed(self.statements):
            kept = [item for item in statement.items if not is_unwanted(statement, item)]
            if len(kept) == len(statement.items):
                continue
            if kept:
                text = statement.keeping(kept)
                # Python's formatters leave a list on several lines, and JavaScript's join it.
                self.replace_lines(
                    statement.first, statement.stop, [text if statement.form == "from" else on_one_line(text)]
                )
            else:
                self._remove_statement(statement)

    def _remove_statement(self, statement: Statement) -> None:
        start, stop = statement.first, statement.stop
        if statement.indent and statement.form in ("from", "import"):
            above = [index for index in range(start) if _is_code(self.lines[index])]
            below = next(filter(_is_code, self.lines[stop:]), "")
            if (
                above
                and not self.lines[above[-1]].startswith(statement.indent)
                and not below.startswith(statement.indent)
            ):
                if not statement.guard or below.startswith(("else:", "elif ")):
                    self.replace_lines(start, stop, [f"{statement.indent}pass"])
                    return
                start = above[-1]
        blanks_above, blanks_below = self._blanks_above(start), self._blanks_below(stop)
        if start == 0 or self.lines[start - 1].rstrip().endswith(":"):
            stop += blanks_below
        self.replace_lines(start - min(blanks_above, blanks_below), stop, [])

    def redirect(self, statement: Statement, items: Sequence[Item], module: str) -> None:
        """Take some of a statement's names from another module."""
        text = on_one_line(statement.keeping(items, module))
        if statement.is_nested:
            kept = [item for item in statement.items if item not in items]
            self.replace_lines(statement.first, statement.stop, [statement.keeping(kept), text] if kept else [text])
            return
        self.add(text, self, guard=statement.guard, beside=statement)
        self.remove(lambda other, item: other.text == statement.text and not other.is_nested and item in items)

    def add(self, text: str, model: "Module", *, guard: str = "", beside: Statement | None = None) -> None:
        """Add an import to a statement for the same module, or else in its place among the others."""
        text = textwrap.dedent(text)
        [new] = self.with_text(f"{text}\n").statements
        peers = self._peers(new, guard, beside)
        if self.prefers_one_name_a_line() or model.prefers_one_name_a_line() or not self._merge(new, peers):
            self._insert(new, peers, guard, beside)

    def _peers(self, new: Statement, guard: str, beside: Statement | None) -> list[Statement]:
        """Return the statements next to which a new one is early enough."""
        peers = [each for each in self.statements if not each.is_nested and bool(each.guard) == bool(guard)]
        if beside:
            runs: list[list[Statement]] = []
            for each in peers:
                if not runs or runs[-1][-1].stop != each.first:
                    runs.append([])
                runs[-1].append(each)
            return next(run for run in runs if beside in run)
        if guard or new.form == "export":
            return peers
        uses = [each.span[0] for item in new.items for each in self.uses(item.local)]
        limit = min([*uses, *(start for start, _ in self._bodies[:1]), len(self.text)])
        return [each for each in peers if each.form != "export" and self._offset(each) < limit]

    def _merge(self, new: Statement, peers: Sequence[Statement]) -> bool:
        if not new.items or not all(item.is_listed for item in new.items) or new.text.count("#") + new.text.count("//"):
            return False
        names = [new.text[slice(*item.span)] for item in new.items]
        for peer in peers:
            is_alike = (peer.form, peer.module, peer.is_type) == (new.form, new.module, new.is_type)
            if is_alike and (merged := peer.with_names(names)):
                self.replace_lines(peer.first, peer.stop, [merged])
                return True
        return False

    def _insert(self, new: Statement, peers: Sequence[Statement], guard: str, beside: Statement | None) -> None:
        if not peers:
            text = f"if {guard}:\n{textwrap.indent(new.text, '    ')}" if guard else new.text
            earlier = self._peers(new, "", None) if guard else []
            self.insert_apart(earlier[-1].stop if earlier else self.header_end(), text)
            return
        key, text = self._order(new), textwrap.indent(new.text, peers[0].indent)
        group = [each for each in peers if self._order(each)[0] == key[0]]
        gap = [] if group or beside else list(itertools.repeat("", self.GROUP_GAP))
        is_sorted = all(self._order(one) <= self._order(two) for one, two in itertools.pairwise(group))
        if beside and (not group or not is_sorted or self._order(beside) == key):
            earlier = [beside]
        else:
            earlier = [each for each in group or peers if self._order(each) <= key or not is_sorted]
        following = (group or peers)[0]
        # A comment above a statement may be an instruction about that statement.
        has_comment = following.first > 0 and self.lines[following.first - 1].lstrip().startswith(("#", "/"))
        if earlier or (has_comment and key[0]):
            at = (earlier[-1] if earlier else following).stop
            self.replace_lines(at, at, [*gap, text])
        else:
            self.replace_lines(following.first, following.first, [text, *gap])

    def header_end(self) -> int:
        """Return the index of the line below the file's header: its license, docstring and the like."""
        header = list(itertools.takewhile(self._is_header, self.tree.children()))
        return header[-1].range().end.line + 1 if header else 0

    def insert_apart(self, at: int, text: str) -> None:
        """Insert text with blank lines around it."""
        blanks = self._blanks_below(at)
        following = self.lines[at + blanks] if at + blanks < len(self.lines) else ""
        is_definition = following.startswith(("def ", "async def ", "class ", "@", "#"))
        wanted = 2 if is_definition and self.language.name == "python" else 1
        below = itertools.repeat("", wanted - blanks if following else 0)
        self.replace_lines(at, at, ["", text, *below] if at else [text, *below])

    def _blanks_above(self, index: int) -> int:
        return sum(1 for _ in itertools.takewhile(_is_blank, reversed(self.lines[:index])))

    def _blanks_below(self, index: int) -> int:
        # The last item of `lines` is what follows the final line break.
        return sum(1 for _ in itertools.takewhile(_is_blank, self.lines[index:-1]))


def words(text: str) -> set[str]:
    return set(re.findall(r"[\w$]+", text))


def _is_blank(line: str) -> bool:
    return not line.strip()


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith("#")
