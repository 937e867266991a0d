"""Choosing the reader for a file, and asking it about some lines."""

import itertools
from collections.abc import Sequence

from ocbb import charsets
from ocbb.hashline.document import Document
from ocbb.symbols import outline
from ocbb.symbols.nearby import braces
from ocbb.symbols.nearby.source import UnsureError
from ocbb.symbols.symbol import Symbol


def placing(document: Document, lines: Sequence[int]) -> list[Symbol | None]:
    """Return what `Outline.placing` gives for each line, but with no `parent`. Raises `UnsureError` if in doubt."""
    if outline.obstacle(document) or not (document.data.isascii() or charsets.fits(document.data, "utf-8")):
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
    starts = list(itertools.accumulate(map(len, document.top(max(lines)).lines), initial=1))
    return [around(starts[line - 1]) if line < len(starts) else None for line in lines]
