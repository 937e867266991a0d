"""The forms in which a row starts. An entry point chooses one for the call that it serves.

full       12#bkqz|text   for shells
compact    12bkqz|text    for models: the same anchor, and about one token less
numbered   12|text        for agents that cannot edit
"""

import contextlib
import contextvars
import itertools
from collections.abc import Iterable, Iterator
from typing import Literal

Style = Literal["full", "compact", "numbered"]

_ROWS = {"full": "{0}#{1}|{2}", "compact": "{0}{1}|{2}", "numbered": "{0}|{2}"}
_current: contextvars.ContextVar[Style] = contextvars.ContextVar("row style", default="full")


@contextlib.contextmanager
def using(style: Style) -> Iterator[None]:
    """Show rows in this style during the block."""
    token = _current.set(style)
    try:
        yield
    finally:
        _current.reset(token)


def current() -> Style:
    return _current.get()


def prefix(anchor: str) -> str:
    """Return what stands before the bar in the row of a `LINE#ID` anchor."""
    line, _, name = anchor.partition("#")
    return _ROWS[_current.get()].format(line, name, "").removesuffix("|")


def rows(lines: Iterable[tuple[int, str, str]]) -> list[str]:
    """Return the rows for some lines, given the number, the ID and the text of each."""
    return list(itertools.starmap(_ROWS[_current.get()].format, lines))
