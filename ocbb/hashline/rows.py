"""Showing lines as `LINE#ID|text`, or in another of the forms in `style`."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ocbb.hashline import style
from ocbb.hashline.document import Document

READ_WIDTH = 10_000
CUT_MARK = re.compile(r"\[…\d+ chars\]")


class Row(NamedTuple):
    """One line as it is shown."""

    line: int
    anchor: str
    text: str

    def __str__(self) -> str:
        return f"{style.prefix(self.anchor)}|{self.text}"


def rows(
    document: Document, lines: Sequence[int], width: int = READ_WIDTH, columns: Mapping[int, int] | None = None
) -> Iterator[Row]:
    """Rows for ascending line numbers. A long line is cut around its offset in `columns`, in UTF-8 bytes."""
    for line, name in zip(lines, document.version.ids(lines), strict=True):
        yield Row(line, f"{line}#{name}", cut(document.text(line - 1), width, columns.get(line, 0) if columns else 0))


def cut(text: str, width: int, column: int) -> str:
    """Cut a long text to `width` characters around an offset in UTF-8 bytes."""
    return text if len(text) <= width else window(text, width, len(text.encode()[:column].decode(errors="ignore")))


def window(text: str, width: int, focus: int = 0) -> str:
    """Cut a long text to `width` characters around the offset `focus`, and mark how much is left out."""
    if len(text) <= width:
        return text
    start = 0 if focus < width // 2 else min(focus - width // 4, len(text) - width)
    rest = len(text) - start - width
    before = f"[…{start} chars]" if start else ""
    after = f"[…{rest} chars]" if rest else ""
    return before + text[start : start + width] + after


def around(lines: Iterable[int], context: int, total: int) -> list[int]:
    """The line numbers within `context` of any of `lines`, ascending."""
    near: set[int] = set()
    for line in lines:
        near.update(range(max(1, line - context), min(total, line + context) + 1))
    return sorted(near)
