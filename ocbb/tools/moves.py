"""Moving a symbol or a range of lines to another place, in this file or another, without retyping it."""

from collections.abc import Sequence
from typing import NamedTuple

from ocbb import wording
from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import anchors, edits
from ocbb.hashline.document import Document, bare
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol
from ocbb.tools import edit_calls, edit_layout, move_places, symbol_edits
from ocbb.tools.edit import LineEdit
from ocbb.tools.symbol_edits import SymbolEdits


class Move(NamedTuple):
    """Lines `start:stop` of a document, counted from 0, on their way to the file `edit.to`."""

    edit: LineEdit
    source: Document
    start: int
    stop: int
    label: str
    symbols: Sequence[Symbol]  # the outermost definitions among the lines

    @property
    def lines(self) -> list[str]:
        return symbol_edits.texts(self.source, self.start, self.stop)

    @property
    def names(self) -> list[str]:
        """The names of the top-level definitions among the lines."""
        return [symbol.name for symbol in self.symbols if not symbol.parent and symbol.kind != "test"]

    @property
    def is_definitions(self) -> bool:
        """Whether the lines start with a definition and end with one, and so take the usual blank lines."""
        return bool(self.symbols) and self.symbols[0].first - 1 <= self.start and self.symbols[-1].last == self.stop


def locate(context: Context, document: Document, edit: LineEdit) -> Move:
    """Find the lines that an edit moves."""
    if edit.op not in ("", "move", "replace") or edit.old_string or bool(edit.symbol) == bool(edit.pos):
        raise OcbbError(f"A move takes either {wording.argument('symbol')}, or pos and end, and no op.")
    if edit.before and edit.after:
        raise OcbbError(f"Give a move either {wording.argument('before')} or {wording.argument('after')}.")
    if edit.symbol:
        symbol = symbol_edits.find(document, edit.symbol)
        start, stop, label = symbol.first - 1, symbol.last, symbol.name
    else:
        first, last = edit_calls.line_range(edit)
        start, stop = _place(context, document, edits.Edit("replace", first, last, ()))
        label = f"lines {start + 1}-{stop}"
    if any(document.encode(document.text(index)) != bare(document.lines[index]) for index in range(start, stop)):
        raise OcbbError(f"Cannot move {label} of {document.label}: some bytes are not valid text.")
    inside = [symbol for symbol in _symbols(document) if start < symbol.code_first and symbol.last <= stop]
    outermost = [symbol for symbol in inside if not symbol.parent or symbol.parent.code_first <= start]
    for symbol in _symbols(document):
        if symbol.code_first <= start < symbol.line and symbol.last <= stop:
            raise OcbbError(f"The range leaves the decorators of {symbol.name} behind. Move it as a symbol.")
    return Move(edit, document, start, stop, label, outermost)


def take_out(move: Move, source: SymbolEdits) -> None:
    """Delete the moved lines from their file, or put the edit's own lines in their place."""
    if left_behind := edit_calls.texts(move.edit):
        source.swap(move.start, move.stop, edits.split_text(left_behind), move.label)
    elif move.is_definitions:
        by_name = bool(move.edit.symbol) and symbol_edits.is_plain_name(move.edit.symbol)
        source.remove(move.start, move.stop, move.label, by_name=by_name)
    else:
        source.swap(move.start, move.stop, (), move.label)


def put_in(context: Context, move: Move, document: Document, target: SymbolEdits, notes: list[str]) -> None:
    """Insert the moved lines into a document: beside a symbol or an anchor, or else at its end."""
    beside = move.edit.after or move.edit.before
    is_below = not move.edit.before
    neighbour = None
    own = edit_layout.first_indent(move.lines)
    if not beside:
        names = move.names if document.path != move.source.path else ()
        at = move_places.default_place(document, move.lines, names) if move.is_definitions else len(document.lines)
        indent = "" if outline.supports(document.path) else own
    elif anchor := _as_anchor(beside):
        start, stop = _place(context, document, edits.Edit("replace", anchor, None, ()))
        at = stop if is_below else start
        indent = _indent_at(document, at, own) if outline.supports(document.path) else own
    else:
        neighbour = symbol_edits.find(document, beside)
        at = neighbour.last if is_below else neighbour.first - 1
        indent = edit_layout.indent_of(document.text(neighbour.code_first - 1))
    if any(symbol.code_first <= at < symbol.line for symbol in _symbols(document)):
        raise OcbbError(f"That place in {document.label} lies between a decorator and its definition. Name the symbol.")
    if move.is_definitions:
        move_places.check_is_code(document, at, move.lines)
    lines = edit_layout.reindent(move.lines, indent, move.source.path)
    if indent != own:
        notes.append(f"Re-indented {move.label} for its new place.")
    if document.path != move.source.path and not indent:
        _check_names_are_free(move, document)
    last = neighbour or next((symbol for symbol in _symbols(document) if symbol.last == at), None)
    target.insert(at, lines, move.label, target.gap(lines, last) if move.is_definitions else None)


def _symbols(document: Document) -> list[Symbol]:
    return [] if outline.obstacle(document) else outline.of(document).symbols


def _as_anchor(text: str) -> anchors.Anchor | None:
    try:
        return anchors.parse(text)
    except OcbbError:
        return None


def _place(context: Context, document: Document, edit: edits.Edit) -> tuple[int, int]:
    return edits.place(document, document.path, edit, context.project.record)


def _indent_at(document: Document, at: int, own: str) -> str:
    """Return the indentation for code inserted at an index. Where several would fit, only its `own` is certain."""
    top, bottom = edit_layout.blanks_around(document, at, at)
    above = edit_layout.indent_of(document.text(top - 1)) if top else ""
    below = edit_layout.indent_of(document.text(bottom)) if bottom < len(document.lines) else ""
    if len(below) >= len(above):
        return below
    if len(below) <= len(own) <= len(above):
        return own
    raise OcbbError(f"A block ends at that place in {document.label}, so the indentation is unclear. Name a symbol.")


def _check_names_are_free(move: Move, document: Document) -> None:
    """Refuse a move that would silently override a definition. Other languages have overloads, or a compiler."""
    if document.path.endswith((".py", ".js", ".mjs", ".cjs", ".jsx", ".rb", ".lua", ".sh")):
        taken = {symbol.name for symbol in _symbols(document) if not symbol.parent}
        for symbol in move.symbols:
            if symbol.kind != "test" and (name := symbol.name.rpartition(".")[2]) in taken:
                raise OcbbError(f"{document.label} already defines {name}. Delete or rename one of the two first.")
