"""Choosing the reader for a file, and asking it about some lines."""

from collections.abc import Sequence

from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.nearby import braces
from ocbb.symbols.nearby.source import UnsureError
from ocbb.symbols.symbol import Symbol


def placing(document: Document, lines: Sequence[int]) -> list[Symbol | None]:
    """Return what `Outline.placing` gives for each line, but with no `parent`. Raises `UnsureError` if in doubt."""
    if outline.obstacle(document) or not document.is_utf8:
        raise UnsureError
    data = document.data.removeprefix(document.bom)
    language = outline.language_of(document.path or document.label, data)
    if language and language.name == "python":
        from ocbb.symbols.nearby.python import PythonReader

        around = PythonReader(data).around
    elif language and language.name in braces.SYNTAXES:
        around = braces.BraceReader(data, language).around
    else:
        raise UnsureError
    starts = _starts(document, lines)
    return [around(starts[line]) if line in starts else None for line in lines]


def _starts(document: Document, lines: Sequence[int]) -> dict[int, int]:
    """Return the offset in a `Source` of each of these lines that the document has."""
    texts = document.top(max(lines)).lines
    starts, previous, offset = {}, 1, 1
    for line in sorted(line for line in lines if line <= len(texts)):
        offset += len(b"".join(texts[previous - 1 : line - 1]))
        starts[line], previous = offset, line
    return starts
