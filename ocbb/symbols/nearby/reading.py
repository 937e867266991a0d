"""Choosing the reader for a file, and asking it about some lines."""

import functools
from collections.abc import Callable, Iterator, Sequence

from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.nearby import braces
from ocbb.symbols.nearby.source import UnsureError
from ocbb.symbols.symbol import Symbol


def definitions(document: Document, lines: Sequence[int]) -> Iterator[Symbol | None]:
    """Yield the definition that places each line, with no `parent`. The file is parsed only for lines in doubt.

    The answer for a line does not depend on which others are asked about.
    """
    if outline.obstacle(document):
        yield from [None] * len(lines)
        return
    whole = functools.cache(lambda: outline.of(document))
    around, starts = reader(document), line_starts(document, lines)
    for line in lines:
        try:
            yield around(starts[line]) if line in starts else None
        except UnsureError:
            symbol = whole().placing(line)
            yield symbol and symbol._replace(parent=None)


def reader(document: Document) -> Callable[[int], Symbol | None]:
    """Return the function from one of `line_starts` to that line's definition. It raises `UnsureError` if in doubt."""
    data = document.data.removeprefix(document.bom)
    language = outline.language_of(document.path or document.label, data) if document.is_utf8 else None
    if language and language.name == "python":
        from ocbb.symbols.nearby.python import PythonReader

        return PythonReader(data).around
    if language and language.name in braces.SYNTAXES:
        return braces.BraceReader(data, language).around
    return _always_unsure


def _always_unsure(_offset: int) -> Symbol | None:
    raise UnsureError


def line_starts(document: Document, lines: Sequence[int]) -> dict[int, int]:
    """Return the offset in a `Source` of each of these lines that the document has."""
    texts = document.top(max(lines)).lines
    starts, previous, offset = {}, 1, 1
    for line in sorted(line for line in lines if line <= len(texts)):
        offset += len(b"".join(texts[previous - 1 : line - 1]))
        starts[line], previous = offset, line
    return starts
