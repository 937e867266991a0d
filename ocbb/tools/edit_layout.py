"""Fitting whole definitions into a file: their indentation, and the blank lines around them. Lines count from 0."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ocbb import languages
from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.search.syntax_trees import SyntaxTree
from ocbb.symbols import outline

_CLOSER = re.compile(r"\s*(?:[)\]}]|end\b)")
_DOCSTRING = re.compile(r"""\s*[rR]?(?:\"\"\"|''')""")


def indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def first_indent(lines: Iterable[str]) -> str:
    """Return the indentation of the first line that is not blank."""
    return next((indent_of(line) for line in lines if line.strip()), "")


def reindent(lines: Sequence[str], new: str, path: str) -> list[str]:
    """Shift lines so that the first has the indentation `new`. Lines inside strings stay as they are."""
    old = first_indent(lines)
    if old == new:
        return list(lines)
    fixed = _lines_in_strings(lines, path)
    movable = [line for index, line in enumerate(lines) if line.strip() and index not in fixed]
    if not all(line.startswith(old) for line in movable):
        raise OcbbError("The code cannot be re-indented: a line in it is indented less than its first.")
    inner = "".join(indent_of(line)[len(old) :][:1] for line in movable if not line.lstrip().startswith("*"))
    if new and inner and new[0] not in inner:
        raise OcbbError("The code cannot be re-indented: one place uses tabs and the other spaces.")
    return [line if index in fixed or not line.strip() else new + line[len(old) :] for index, line in enumerate(lines)]


def _lines_in_strings(lines: Sequence[str], path: str) -> set[int]:
    """Return the lines that start inside a string. A docstring's do not count, as it moves with its code."""
    language = languages.of_file(path)
    if language is None or path.endswith(languages.MARKUP_SUFFIXES):
        raise OcbbError("The text would have to be re-indented, which is not safe in this kind of file.")
    text = "\n".join(lines)
    tree = SyntaxTree(f"<?php {text}" if language.name == "php" else text, language)
    fixed: set[int] = set()
    for start, end in tree.strings([tree.root]):
        first = tree.text.count("\n", 0, start)
        follows_header = first > 0 and lines[first - 1].rstrip().endswith(":")
        rest = range(first + 1, first + 1 + tree.text.count("\n", start, end))
        is_docstring = language.name == "python" and follows_header and _DOCSTRING.match(lines[first])
        fixed.update(index for index in rest if not (is_docstring and lines[index].startswith(first_indent(lines))))
    return fixed


def blanks_around(document: Document, start: int, stop: int) -> tuple[int, int]:
    """Return `start:stop` widened over the blank lines on both sides."""
    while start > 0 and not document.lines[start - 1].strip():
        start -= 1
    while stop < len(document.lines) and not document.lines[stop].strip():
        stop += 1
    return start, stop


def usual_gap(document: Document, indent: str) -> int:
    """Return the file's commonest number of blank lines before a function or a class with this indentation."""
    gaps: Counter[int] = Counter()
    symbols = [] if outline.obstacle(document) else outline.of(document).symbols
    for symbol in symbols:
        start = symbol.first - 1
        if symbol.kind != "variable" and indent_of(document.text(start)) == indent:
            top, _ = blanks_around(document, start, start)
            if top and len(indent_of(document.text(top - 1))) >= len(indent):
                gaps[start - top] += 1
    if gaps:
        return gaps.most_common(1)[0][0]
    return 2 if document.path.endswith((".py", ".pyi")) and not indent else 1


def padded(document: Document, at: int, lines: Sequence[str], gap: int, *, follows_new: bool = False) -> list[str]:
    """Return lines to insert at an index, with the blank lines that set them `gap` apart from their siblings.

    With `follows_new`, the same call inserts other lines just before these.
    """
    body = _without_blank_ends(lines)
    depth = len(first_indent(body))
    top, bottom = blanks_around(document, at, at)
    has_above = top > 0 and len(indent_of(document.text(top - 1))) >= depth
    following = document.text(bottom) if bottom < len(document.lines) else ""
    has_below = bool(following) and len(indent_of(following)) >= depth and not _CLOSER.match(following)
    above = gap - (at - top) if has_above else 0
    below = gap - (bottom - at) if has_below else 0
    if follows_new:
        above = gap - max(below, 0)
    return [*itertools.repeat("", above), *body, *itertools.repeat("", below)]


def _without_blank_ends(lines: Sequence[str]) -> Sequence[str]:
    filled = [index for index, line in enumerate(lines) if line.strip()]
    return lines[filled[0] : filled[-1] + 1] if filled else lines


def removals(document: Document, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return what to delete for some definitions, so that one gap is left where each run of them stood."""
    runs: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if runs and runs[-1][1] <= start <= blanks_around(document, *runs[-1])[1]:
            start = runs.pop()[0]
        runs.append((start, stop))
    return [_with_one_gap(document, start, stop) for start, stop in runs]


def _with_one_gap(document: Document, start: int, stop: int) -> tuple[int, int]:
    top, bottom = blanks_around(document, start, stop)
    if bottom == len(document.lines):
        return top, bottom
    depth = len(indent_of(document.text(start)))
    if len(indent_of(document.text(bottom))) < depth:
        return top, stop
    is_first = top == 0 or len(indent_of(document.text(top - 1))) < depth
    return (start, bottom) if is_first or start - top >= bottom - stop else (top, stop)
