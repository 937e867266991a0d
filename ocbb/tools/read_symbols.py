"""Choosing the lines that `read` shows for named symbols and for an outline."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol

_NAMESAKE_LINES = 200  # definitions that share a name are all shown, if together they are no longer than this
_JOINED_GAP = 3  # a gap of up to this many lines between two symbols is shown, so that they read as one piece
_LONG_CLASS_LINES = 100
_MANY_ENTRIES = 150  # a longer outline leaves out the variables
_MAX_OUTLINE_SHARE = 0.5  # of a file's lines: beyond this, the outline saves too little to be shown unasked


class SymbolLines(NamedTuple):
    """The lines to show for some names, and a notice for each name that failed."""

    lines: list[int]
    failures: list[str]
    ends: dict[int, int]  # for each definition that is shown by its name's line alone, its last line


def named_lines(document: Document, names: Sequence[str], most_bytes: int | None) -> SymbolLines:
    """Choose the lines of the named symbols, or raise if no name is found.

    If they are larger than `most_bytes`, the long classes among them are given as outlines.
    """
    found = outline.of(document)
    lines: set[int] = set()
    named: list[Symbol] = []
    failures = []
    for name in _separated(names, found):
        try:
            symbols = found.matching(name)
            own = {line for symbol in symbols for line in symbol.lines}
            if len(own) > _NAMESAKE_LINES and symbols[0].kind != "import":
                found.resolve(name)  # raises if there are several
            lines |= own
            named += symbols
        except OcbbError as error:
            failures.append(str(error))
    if not lines:
        raise OcbbError("\n".join(failures) or "The symbol's name is empty. Give one such as Table.add_row.")
    ends: dict[int, int] = {}
    if most_bytes is not None and sum(len(document.lines[line - 1]) for line in lines) > most_bytes:
        lines, ends = _with_classes_outlined(named, found)
    for line, following in itertools.pairwise(sorted(lines)):
        if following - line - 1 <= _JOINED_GAP:
            lines.update(range(line, following))
    return SymbolLines(sorted(lines.union(ends)), failures, ends)


def _with_classes_outlined(named: Sequence[Symbol], found: outline.Outline) -> tuple[set[int], dict[int, int]]:
    """Return the lines of the symbols that stay whole, and the outline entries of the long classes."""
    lines: set[int] = set()
    ends: dict[int, int] = {}
    for symbol in named:
        if len(symbol.lines) > _LONG_CLASS_LINES and len(members := found.members(symbol)) > 1:
            ends |= {each.line: each.last for each in (*members, symbol)}
        else:
            lines.update(symbol.lines)
    return lines, {line: last for line, last in ends.items() if line not in lines}


def outline_entries(document: Document) -> dict[int, int]:
    """Return the last line of each definition that an outline lists, by the line of its name."""
    symbols = [symbol for symbol in outline.of(document).symbols if _is_listed(symbol)]
    if len(symbols) > _MANY_ENTRIES:
        symbols = [symbol for symbol in symbols if symbol.kind not in ("variable", "macro")] or symbols
    entries: dict[int, int] = {}
    for symbol in symbols:
        entries.setdefault(symbol.line, symbol.last)
    return dict(sorted(entries.items()))


def is_worth_outlining(document: Document) -> bool:
    """Whether an outline can stand in for a file: it is much shorter, and its definitions hold most of the lines."""
    if outline.obstacle(document):
        return False
    entries, total = outline_entries(document), len(document.lines)
    covered = sum(len(symbol.lines) for symbol in outline.of(document).symbols if not symbol.parent)
    return 2 < len(entries) <= total * _MAX_OUTLINE_SHARE and covered >= total / 2


def _is_listed(symbol: Symbol) -> bool:
    """Whether an outline lists a symbol. It leaves out one-line fields, and short functions inside functions."""
    if symbol.is_local:
        return symbol.last - symbol.line >= 10
    is_field = symbol.kind == "variable" and symbol.parent is not None and symbol.parent.kind != "module"
    return not is_field or symbol.last > symbol.line


def _separated(names: Sequence[str], found: outline.Outline) -> list[str]:
    """Split names at commas, except one that is a whole name with its commas, as the title of a test can be."""
    known = {symbol.name for symbol in found.symbols}
    parts: list[str] = []
    for name in names:
        parts += [name] if name in known else name.split(",")
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))
