"""A file's outline, and looking up its definitions by name or by line."""

import bisect
import difflib
import hashlib
import math
import os
import re
from collections.abc import Sequence

from ocbb import languages
from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.hashline.lru_cache import LruCache
from ocbb.languages import Language
from ocbb.search import embedded
from ocbb.symbols.grammars import GRAMMARS
from ocbb.symbols.symbol import Symbol

IMPORTS = "imports"  # the name that stands for a file's imports
MAX_BYTES = 4 << 20
_MINIFIED_LINE_BYTES = 1000  # a file whose lines are longer than this on average is taken to be minified
_CANDIDATES = 12
_CPP_ONLY = re.compile(rb"\n[ \t]*+(?:class \w|namespace\b|template\s*<)")
_SUFFIXES = frozenset(languages.MARKUP_SUFFIXES).union(*(languages.LANGUAGES[name].suffixes for name in GRAMMARS))
_BYTES_PER_OBJECT = 300  # a rough size of a symbol or a cache entry in memory
_recent: "LruCache[tuple[Symbol, ...]]" = LruCache(8 << 20)


class Outline:
    """The definitions and the imports of one file, in the order of its text. `label` names the file in errors."""

    def __init__(self, found: Sequence[Symbol], label: str) -> None:
        self.symbols = [symbol for symbol in found if symbol.kind != "import"]
        self.imports = [symbol for symbol in found if symbol.kind == "import"]
        self._label = label

    def matching(self, name: str) -> list[Symbol]:
        """Return every definition that a name can mean, or raise an error that lists the nearest names.

        A name may leave out its owners (`add_row`), and may end in a line of the definition (`add_row@120`).
        """
        wanted, pool = name.strip(), self.symbols
        if place := re.search(r"@(\d{1,9})$", wanted):
            wanted = wanted[: place.start()]
            pool = [symbol for symbol in pool if int(place[1]) in symbol.lines]
        dotted = re.sub(r"::|(?<=\w)[#:]|\.prototype\.", ".", wanted).removesuffix("()")
        found = [symbol for symbol in pool if symbol.name in (wanted, dotted)]
        found = found or [symbol for symbol in pool if symbol.name.endswith((f".{wanted}", f".{dotted}"))]
        if not found and wanted == IMPORTS:
            found = self.imports
            if not found:
                raise OcbbError(f"No imports were found in {self._label}.")
        if not found:
            raise OcbbError(f"{self._label} has no symbol {name!r}. {self._suggestion(dotted)}")
        return found

    def resolve(self, name: str) -> Symbol:
        """Return the one definition that a name means, or raise an error that lists the candidates."""
        found = self.matching(name)
        if len(found) > 1:
            raise OcbbError(f"{name!r} is ambiguous in {self._label}. Name one of: {self._listed(found)}.")
        return found[0]

    def enclosing(self, line: int) -> Symbol | None:
        """Return the innermost definition that holds a line."""
        index = bisect.bisect_right(self.symbols, line, key=lambda symbol: symbol.first)
        symbol = self.symbols[index - 1] if index else None
        while symbol and line not in symbol.lines:
            symbol = symbol.parent
        return symbol

    def placing(self, line: int) -> Symbol | None:
        """Return the definition that best places a line: its function or type, rather than a one-line field of it."""
        symbol = self.enclosing(line)
        while symbol and symbol.parent and symbol.line == symbol.last and not symbol.is_callable:
            symbol = symbol.parent
        return symbol

    def members(self, symbol: Symbol) -> list[Symbol]:
        """Return what is defined directly inside a class or the like, without its fields. A function has no members."""
        if symbol.is_callable:
            return []
        start = bisect.bisect_left(self.symbols, symbol.first, key=lambda other: other.first)
        stop = bisect.bisect_right(self.symbols, symbol.last, key=lambda other: other.first)
        return [other for other in self.symbols[start:stop] if other.parent == symbol and other.kind != "variable"]

    def unique_name(self, symbol: Symbol) -> str:
        """Return a name that `resolve` takes for this definition alone."""
        is_unique = sum(other.name == symbol.name for other in self.symbols) == 1
        return symbol.name if is_unique else f"{symbol.name}@{symbol.line}"

    def _suggestion(self, name: str) -> str:
        if not self.symbols:
            return "No definitions were found in it."
        own = name.rpartition(".")[2].lower()
        own_names = [symbol.name.rpartition(".")[2].lower() for symbol in self.symbols]
        close = difflib.get_close_matches(own, set(own_names), _CANDIDATES)
        near = [symbol for symbol, other in zip(self.symbols, own_names, strict=True) if other in close or own in other]
        if near:
            return f"Nearest: {self._listed(near)}."
        return f"It has: {self._listed([symbol for symbol in self.symbols if not symbol.parent])}."

    def _listed(self, symbols: Sequence[Symbol]) -> str:
        names = ", ".join(map(self.unique_name, symbols[:_CANDIDATES]))
        return f"{names} and {len(symbols) - _CANDIDATES} more" if len(symbols) > _CANDIDATES else names


def of(document: Document) -> Outline:
    """Return a document's outline, or raise an error that says why it has none."""
    if reason := obstacle(document):
        raise OcbbError(f"Symbols cannot be found in {document.label}: {reason}. Use line numbers or grep.")
    name = document.path or document.label
    key = (os.path.splitext(name)[1], document.charset.name, hashlib.sha256(document.data).digest())
    found = _recent.get(key)
    if found is None:
        from ocbb.symbols import extract

        parts = _code(document.decode(b"".join(document.lines)), name)
        symbols = (symbol for text, language in parts for symbol in extract.symbols(text, language))
        found = tuple(sorted(symbols, key=lambda symbol: symbol.first))
        _recent.put(key, found, _BYTES_PER_OBJECT + sum(_BYTES_PER_OBJECT + len(symbol.name) for symbol in found))
    return Outline(found, document.label)


def obstacle(document: Document) -> str | None:
    """Return the reason why a document has no outline, or None if it has one."""
    if not supports(document.path or document.label):
        return "its file type is not supported"
    if len(document.data) > MAX_BYTES:
        return f"it is over the limit of {MAX_BYTES >> 20} MiB"
    fewest_lines = math.ceil(len(document.data) / _MINIFIED_LINE_BYTES)
    if fewest_lines > 10 and len(document.top(fewest_lines).lines) < fewest_lines:
        return "it is minified"
    return None


def supports(path: str) -> bool:
    """Whether files with this name's suffix have outlines."""
    return os.path.splitext(path)[1] in _SUFFIXES


def language_of(name: str, data: bytes) -> Language | None:
    """Return the language of a file that is all code. A `.h` file may be C or C++."""
    if name.endswith(".h") and _CPP_ONLY.search(b"\n" + data):
        return languages.LANGUAGES["cpp"]
    return languages.of_file(name)


def _code(text: str, name: str) -> list[tuple[str, Language]]:
    """Return a file's code in each of its languages. Markup around scripts is blanked, so lines keep their numbers."""
    if name.endswith(languages.MARKUP_SUFFIXES):
        blocks = list(embedded.blocks(text, name))
        used = dict.fromkeys(block.language for block in blocks if block.language and block.language.name in GRAMMARS)
        return [(embedded.only(text, [block for block in blocks if block.language == one]), one) for one in used]
    language = language_of(name, text.encode())
    if language and language.name == "c":
        from ocbb.symbols.nearby.braces import without_c_bodies

        text = without_c_bodies(text)
    return [(text, language)] if language else []
