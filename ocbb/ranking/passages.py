"""Dividing a file into the passages that are ranked: its definitions, and runs of the lines between them."""

import hashlib
from collections import Counter
from typing import NamedTuple

from ocbb.hashline.document import Document
from ocbb.hashline.lru_cache import LruCache
from ocbb.ranking import words
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol

_RUN_LINES = 30
_BYTES_PER_TERM = 50


class Passage(NamedTuple):
    """A definition without the definitions inside it, or some lines that belong to none."""

    symbol: Symbol | None
    lines: list[int]
    text: str  # of those lines, in lower case
    counts: Counter[str]  # of its terms
    length: int  # in terms
    is_entire: bool  # whether it is a definition with no other passage inside it

    @property
    def own_name(self) -> str:
        """The definition's name without those of its owners."""
        return self.symbol.name.rpartition(".")[2] if self.symbol else ""


_recent: LruCache[list[Passage]] = LruCache(32 << 20)


def of(document: Document) -> list[Passage]:
    """Return a document's passages. They are cached by its content."""
    key = (document.path, document.charset.name, hashlib.sha256(document.data).digest())
    found = _recent.get(key)
    if found is None:
        found = _divide(document)
        size = sum(500 + len(passage.text) + _BYTES_PER_TERM * len(passage.counts) for passage in found)
        _recent.put(key, found, size + 40 * len(document.lines))
    return found


def _divide(document: Document) -> list[Passage]:
    texts = document.decode(b"".join(document.lines)).split("\n")
    # Each line's owner is the position of a definition in `symbols`, or a negative number for a run of other lines.
    owners = [-1 - index // _RUN_LINES for index in range(len(document.lines))]
    symbols = [] if outline.obstacle(document) else list(filter(_stands_alone, outline.of(document).symbols))
    for position, symbol in enumerate(symbols):
        owners[symbol.first - 1 : symbol.last] = [position] * len(symbol.lines)
    owned: dict[int, list[int]] = {}
    for line, (owner, text) in enumerate(zip(owners, texts, strict=False), 1):
        if text.strip():
            owned.setdefault(owner, []).append(line)
    found = []
    for owner, lines in owned.items():
        text = "\n".join(texts[line - 1] for line in lines)
        terms = words.of_text(text)
        own = symbols[owner] if owner >= 0 else None
        is_entire = own is not None and set(owners[own.first - 1 : own.last]) == {owner}
        found.append(Passage(own, lines, text.lower(), Counter(terms), len(terms), is_entire))
    return found


def _stands_alone(symbol: Symbol) -> bool:
    """Return whether a definition is a result of its own. A field or a short local function is part of its owner."""
    if symbol.is_local:
        return len(symbol.lines) > _RUN_LINES // 2
    return not (symbol.parent and symbol.kind == "variable")
