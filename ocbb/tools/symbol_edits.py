"""Edits that name a `symbol` in place of anchors. Each becomes an edit of that definition's present lines."""

import itertools
import re
from collections.abc import Sequence

from ocbb import wording
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import freshness, rows
from ocbb.hashline.document import Document
from ocbb.hashline.edits import Edit
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol
from ocbb.tools import edit_calls, edit_layout, paging
from ocbb.tools.edit import LineEdit

_COMMENT = re.compile(r"\s*(?:#(?!\[|\w)|//|/\*|--)")
_DECORATOR = re.compile(r"\s*((?:@|#\[|\[(?=[A-Z]))[\w.]+)")
_CHAINED_ASSIGNMENT = re.compile(r"[\w$.\s]+=\s*([\w$.]+)\s*=(?![=>~])")
_ENDS_IN_COMMA = re.compile(r",\s*(//.*)?$")
# Words that a definition can lose without a syntax error.
_MODIFIER = re.compile(r"\s*(export(?: default)?(?= )|pub\b(?! *=)|template(?= *<))")


def find(document: Document, name: str, *, with_overloads: bool = True) -> Symbol:
    """Return the one definition with this name, if its lines hold nothing else. Overloads can count as one."""
    found = outline.of(document)
    namesakes = found.matching(name)
    if with_overloads and len(namesakes) > 1 and _are_overloads(document, namesakes):
        shares_lines = namesakes[0].shares_lines or namesakes[-1].shares_lines
        symbol = namesakes[0]._replace(last=namesakes[-1].last, shares_lines=shares_lines)
    else:
        symbol = found.resolve(name)
    if symbol.shares_lines:
        raise OcbbError(f"{symbol.name} shares a line with other code in {document.label}. Edit it by anchors.")
    return symbol


def is_plain_name(name: str) -> bool:
    """Whether a symbol is given by its name alone, and not by a line too, as in `add_row@120`."""
    return "@" not in name


def _are_overloads(document: Document, namesakes: Sequence[Symbol]) -> bool:
    """Whether definitions are the overloads of one TypeScript or Python function, with nothing else between them."""
    for one, following in itertools.pairwise(namesakes):
        header = "\n".join(texts(document, one.code_first - 1, one.line))
        if document.path.endswith((".py", ".pyi")):
            is_overload = re.search(r"@(\w+\.)?overload\b", header) is not None
        else:
            is_typescript = document.path.endswith((".ts", ".tsx", ".mts", ".cts"))
            is_overload = is_typescript and not re.search(r"\b[gs]et +[\w$#]+ *\(", header)
        is_same = (one.name, one.parent, one.kind) == (following.name, following.parent, following.kind)
        between = texts(document, one.last, following.first - 1)
        is_adjacent = all(not line.strip() or _COMMENT.match(line) for line in between)
        if not (is_overload and one.is_callable and is_same and is_adjacent):
            return False
    return True


def texts(document: Document, start: int, stop: int) -> list[str]:
    return [document.text(index) for index in range(start, stop)]


class SymbolEdits:
    """Collects one file's edits of whole definitions. What the caller could not foresee is added to `notes`."""

    def __init__(self, context: Context, document: Document, notes: list[str]) -> None:
        self._context, self._document, self._notes = context, document, notes
        self._edits: list[Edit] = []
        self._removed: dict[tuple[int, int], tuple[str, bool]] = {}  # a label, and whether it was found by name

    def add(self, edit: LineEdit) -> None:
        if edit.pos or edit.end or edit.old_string or edit.op in ("create", "move"):
            raise OcbbError(
                f"An edit with {wording.argument('symbol')} takes no anchors. To move it, give a file as to."
            )
        lines = edit_calls.new_lines(edit)
        has_text = any(line.strip() for line in lines)
        # New text could be meant for one overload or for all, so a replacement has to name one.
        symbol = find(self._document, edit.symbol, with_overloads=not has_text or edit.op in ("append", "prepend"))
        if edit.op in ("append", "prepend"):
            if not has_text:
                raise OcbbError(f"{edit.op} beside a symbol takes at least one line of text.")
            self._add_beside(symbol, lines, below=edit.op == "append")
        elif has_text:
            self._replace(symbol, lines)
        else:
            _check_stands_alone(self._document, symbol)
            self._check_known(symbol, symbol.first, needs_all=False)
            self.remove(symbol.first - 1, symbol.last, edit.symbol, by_name=is_plain_name(edit.symbol))
            if symbol.first < symbol.line:
                self._notes.append(f"Deleted {symbol.name} with the comments and decorators above it.")

    def remove(self, start: int, stop: int, label: str, *, by_name: bool) -> None:
        """Delete a definition's lines, and the blank lines that would be left over."""
        self._removed[start, stop] = (label, by_name)

    def swap(self, start: int, stop: int, lines: Sequence[str], label: str) -> None:
        """Replace exactly these lines."""
        self._edits.append(Edit("replace", None, None, tuple(lines), (start, stop), label))

    def insert(self, at: int, lines: Sequence[str], label: str, gap: int | None) -> None:
        """Insert lines at an index, set apart by `gap` blank lines if that is given."""
        if gap is not None:
            follows_new = any(edit.span == (at, at) for edit in self._edits)
            lines = edit_layout.padded(self._document, at, lines, gap, follows_new=follows_new)
        self._edits.append(Edit("prepend", None, None, tuple(lines), (at, at), label))

    def gap(self, lines: Sequence[str], neighbour: Symbol | None) -> int:
        """Return the blank lines to leave around new lines. One-line definitions stand together."""
        if neighbour and len(lines) == 1 and neighbour.code_first == neighbour.last:
            return 0
        return edit_layout.usual_gap(self._document, edit_layout.first_indent(lines))

    def edits(self) -> list[Edit]:
        """Return the collected edits, with the deletions last."""
        deletions = []
        for start, stop in edit_layout.removals(self._document, list(self._removed)):
            within = [removed for span, removed in self._removed.items() if start <= span[0] < stop]
            label, by_name = ", ".join(label for label, _ in within), all(by_name for _, by_name in within)
            deletions.append(Edit("replace", None, None, (), (start, stop), label, by_name))
        return [*self._edits, *deletions]

    def _add_beside(self, symbol: Symbol, lines: Sequence[str], *, below: bool) -> None:
        indent = edit_layout.indent_of(self._document.text(symbol.code_first - 1))
        # Deeper lines below a symbol may be meant as the end of its body, as a class's last method is.
        if not (below and len(edit_layout.first_indent(lines)) > len(indent)):
            lines = self._indented(symbol, lines)
        self.insert(symbol.last if below else symbol.first - 1, lines, symbol.name, self.gap(lines, symbol))

    def _indented(self, symbol: Symbol, lines: Sequence[str]) -> list[str]:
        indent = edit_layout.indent_of(self._document.text(symbol.code_first - 1))
        if edit_layout.first_indent(lines) != indent:
            self._notes.append(f"The new lines were indented like {symbol.name}.")
        return edit_layout.reindent(lines, indent, self._document.path)

    def _replace(self, symbol: Symbol, given: Sequence[str]) -> None:
        """Replace a definition. Its comments and its decorators stay, unless the new text brings its own."""
        document = self._document
        lines = list(itertools.dropwhile(lambda line: not line.strip(), self._indented(symbol, given)))
        comments, code = _split_comments(lines)
        old_code = texts(document, symbol.code_first - 1, symbol.last)
        old_decorators = old_code[: symbol.line - symbol.code_first] if _DECORATOR.match(old_code[0]) else []
        is_decorated = bool(code and _DECORATOR.match(code[0]))
        kept_decorators = [] if is_decorated or not code else old_decorators
        keeps_comments = not comments and symbol.first < symbol.code_first
        self._check_known(symbol, symbol.first if comments else symbol.code_first, needs_all=True)
        if (kept_decorators or keeps_comments) and not is_decorated:
            _check_starts_with(symbol, code, symbol.line - symbol.code_first - len(old_decorators) + 1)
        new = [*comments, *kept_decorators, *code]
        if code and _lacks_comma(document, symbol, code):
            new[-1] += ","
            self._notes.append(f"Kept the comma after {symbol.name}.")
        self.swap((symbol.first if comments else symbol.code_first) - 1, symbol.last, new, symbol.name)
        if kept := _decorator_names(kept_decorators):
            self._notes.append(f"Kept {', '.join(kept)} on {symbol.name}.")
        header = old_code[: symbol.line - symbol.code_first + 1]
        if lost := [name for name in _decorator_names(header) if name not in _decorator_names(new)]:
            self._notes.append(f"Warning: {symbol.name} no longer has {', '.join(lost)}.")
        for modifier in filter(None, map(_MODIFIER.match, header)):
            if code and not any(modifier[1] in line for line in code):
                self._notes.append(f"Warning: {symbol.name} no longer has `{modifier[1]}`.")
        if comments and texts(document, symbol.first - 1, symbol.code_first - 1) not in ([], comments):
            self._notes.append(f"The comment above {symbol.name} was replaced too.")

    def _check_known(self, symbol: Symbol, first: int, *, needs_all: bool) -> None:
        """Refuse to overwrite lines that the caller does not know, and show them, so that a second try succeeds."""
        document, record = self._document, self._context.project.record
        lines = range(first - 1, symbol.last)
        known = freshness.of(record, document.path, document, lines)
        filled = sum(bool(document.lines[index].strip()) for index in lines)
        has_seen_enough = known.unseen == 0 if needs_all else known.unseen < filled
        if has_seen_enough and not known.is_outdated:
            return
        shown = paging.fit(map(str, rows.rows(document, symbol.lines)), paging.MAX_BYTES - 1000)
        record.show(document.path, document.version, [(symbol.first, symbol.first + len(shown) - 1)])
        cause = "changed since you saw it" if known.is_outdated else "has lines that you have not read"
        rest = [] if len(shown) == len(symbol.lines) else [f"[Read the rest, up to line {symbol.last}.]"]
        raise OcbbError("\n".join([f"{symbol.name} in {document.label} {cause}. Check it and resend:", *shown, *rest]))


def _split_comments(lines: list[str]) -> tuple[list[str], list[str]]:
    """Split lines into the comments at their start, and the rest."""
    is_in_block = False
    for index, line in enumerate(lines):
        if not is_in_block and not _COMMENT.match(line):
            return lines[:index], lines[index:]
        is_in_block = (is_in_block or line.lstrip().startswith("/*")) and "*/" not in line
    return lines, []


def _check_stands_alone(document: Document, symbol: Symbol) -> None:
    """Refuse to delete a variable whose lines another variable needs."""
    line = document.text(symbol.line - 1)
    if chained := _CHAINED_ASSIGNMENT.match(line):
        raise OcbbError(f"{symbol.name} shares a line with an assignment to {chained[1]}. Edit it by anchors.")
    follows_comma = symbol.first > 1 and document.text(symbol.first - 2).rstrip().endswith(",")
    if follows_comma and re.match(r"\s*[\w$]+\s*=", line) and not _ENDS_IN_COMMA.search(document.text(symbol.last - 1)):
        raise OcbbError(f"{symbol.name} ends a list of declarations in {document.label}. Edit it by anchors.")


def _lacks_comma(document: Document, symbol: Symbol, code: Sequence[str]) -> bool:
    """Whether the old definition ends in `},`, as an object's method does, and the new one in a bare brace."""
    return document.text(symbol.last - 1).rstrip().endswith("},") and code[-1].strip() == "}"


def _decorator_names(lines: Sequence[str]) -> list[str]:
    return [found[1] for line in lines if (found := _DECORATOR.match(line))]


def _check_starts_with(symbol: Symbol, code: Sequence[str], header_lines: int) -> None:
    """Refuse new text in which other code comes first, and would get the symbol's comments and decorators."""
    name, indent = re.escape(symbol.name.rpartition(".")[2]), edit_layout.first_indent(code)
    outermost = (index for index, line in enumerate(code) if edit_layout.indent_of(line) == indent)
    if next((index for index in outermost if re.search(rf"\b{name}\b", code[index])), 0) >= header_lines:
        raise OcbbError(
            f"The new text has other code before {symbol.name}, which would get its comments and decorators. "
            "Add that code with an edit of its own, with op prepend."
        )
