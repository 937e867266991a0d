"""What the index holds: short passages, each of one kind."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

Scope = Literal["project", "global", "sessions"]
Type = Literal["memory", "note", "checkpoint", "message", "tool"]


class Kind(NamedTuple):
    scope: Scope
    type: Type


# An entry's id starts with its kind's place in this list. So a filter is a range of ids, and a search that cannot
# rank every match keeps the later kinds. The order is part of the stored format.
KINDS = (
    Kind("sessions", "tool"),
    Kind("sessions", "message"),
    Kind("sessions", "checkpoint"),
    Kind("global", "checkpoint"),
    Kind("global", "note"),
    Kind("global", "memory"),
    Kind("project", "checkpoint"),
    Kind("project", "note"),
    Kind("project", "memory"),
)
KIND_SHIFT = 40

PASSAGE = 700
_BREAKS = ("\n#", "\n\n", "\n", ". ", " ")


class MemoryEntry(NamedTuple):
    kind: Kind
    text: str
    time: float
    label: str = ""  # who said it, or the tool's name
    line: int = 0
    path: str = ""  # the file whose text this is, or may be


def passages(text: str) -> Iterator[tuple[int, str]]:
    """Split text into passages at the strongest nearby break, and yield each with its first line number."""
    start, line = 0, 1
    while start < len(text):
        end = start + PASSAGE
        if end < len(text):
            cuts = (text.rfind(mark, start + PASSAGE // 4, end) for mark in _BREAKS)
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        piece = text[start:end]
        if body := piece.lstrip("\n").rstrip():
            yield line + len(piece) - len(piece.lstrip("\n")), body
        start, line = end, line + piece.count("\n")
