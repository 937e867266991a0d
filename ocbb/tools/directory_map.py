"""A short map of a directory: its entries, what its folders hold, and what its source files define."""

import os
from collections.abc import Callable, Sequence

from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.hashline import document as documents
from ocbb.symbols import outline
from ocbb.tools import paging
from ocbb.workspace import printable

_ENTRIES_PER_PAGE = 200
_DETAIL_CHARS = 2400  # for the names after all entries together, so that a larger directory gets fewer for each
_MIN_DETAIL_CHARS = 40
_MAX_DETAIL_CHARS = 160
_PARSED_BYTES = 1 << 20  # files beyond this much are listed by name alone, to bound the time
_UNOPENED = ("node_modules", "__pycache__", "venv", "target", "dist", "build", "vendor")


def render(context: Context, path: str, offset: int, limit: int) -> Result:
    """Map a directory that the caller may list, from entry number `offset` on. Links are never followed."""
    withholds = context.access.search()
    entries = _entries(path)
    if not entries:
        return Result("[empty directory]", {"path": context.workspace.label(path), "entries": [], "total": 0})
    start = max(offset, 1) - 1
    if start >= len(entries):
        raise OcbbError(f"Entry {offset} is past the end: the last one is number {len(entries)}.")
    chosen = entries[start : start + (limit or paging.size(context, _ENTRIES_PER_PAGE, len(entries) - start))]
    describer = _Describer(lambda entry: withholds(context.workspace.name(entry.path)), len(chosen))
    rows = paging.fit(map(describer.row, chosen))
    stop = start + len(rows)
    following = stop + 1 if stop < len(entries) else None
    data = {"path": context.workspace.label(path), "entries": rows, "total": len(entries), "next_offset": following}
    result = Result("\n".join(rows), data)
    if following:
        return result.with_footer(f"[entries {start + 1}-{stop} of {len(entries)}; {paging.continuation(following)}]")
    return result


class _Describer:
    """Writes the rows of one map, within its budgets for text and for parsing."""

    def __init__(self, is_withheld: Callable[[os.DirEntry[str]], bool], count: int) -> None:
        self._is_withheld = is_withheld
        self._width = min(_DETAIL_CHARS // count, _MAX_DETAIL_CHARS)
        self._parsed_room = _PARSED_BYTES

    def row(self, entry: os.DirEntry[str]) -> str:
        name = _name(entry)
        if self._width < _MIN_DETAIL_CHARS or entry.name.startswith(".") or self._is_withheld(entry):
            return name
        try:
            if entry.is_dir(follow_symlinks=False) and entry.name not in _UNOPENED:
                inner = (child for child in _entries(entry.path) if child.name != "__pycache__")
                return name + self._listed([_name(child) for child in inner if not self._is_withheld(child)])
            if entry.is_file(follow_symlinks=False) and outline.supports(entry.name):
                return name + self._source(entry)
        except (OSError, OcbbError):
            pass  # the entry is listed by name alone; a read of it reports the error
        return name

    def _source(self, entry: os.DirEntry[str]) -> str:
        """Describe a source file by its length and its top-level definitions, the longest first."""
        size = entry.stat().st_size
        if size > self._parsed_room:
            return ""
        self._parsed_room -= size
        document = documents.load(entry.path, entry.name)
        top = [symbol for symbol in outline.of(document).symbols if not symbol.parent and symbol.kind != "variable"]
        names = dict.fromkeys(symbol.name for symbol in sorted(top, key=lambda symbol: -len(symbol.lines)))
        return f" ({plural(len(document.lines), 'line')}){self._listed(list(map(printable, names)))}"

    def _listed(self, names: Sequence[str]) -> str:
        """Join as many names as one row has room for, and count the rest."""
        shown = paging.fit(names, self._width)
        rest = [f"+{len(names) - len(shown)}"] if len(shown) < len(names) else []
        return f": {', '.join([*shown, *rest])}" if names else ""


def _entries(path: str) -> list[os.DirEntry[str]]:
    with os.scandir(path) as found:
        return sorted(found, key=lambda entry: (not entry.is_dir(follow_symlinks=False), entry.name))


def _name(entry: os.DirEntry[str]) -> str:
    return printable(entry.name) + ("/" if os.path.isdir(entry.path) else "")
