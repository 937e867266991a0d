"""One match on its way to being rewritten, and text that remembers which edit wrote which part."""

import dataclasses
import re
from collections.abc import Iterable
from typing import NamedTuple

from ocbb.rewrite.alignment import Alignment, Found
from ocbb.rewrite.strings import STRING_NEWLINE
from ocbb.rewrite.template import Template
from ocbb.search.syntax_trees import Node

WHOLE = -1


class LeftAloneError(Exception):
    """The reason why a match cannot be rewritten safely."""


@dataclasses.dataclass(eq=False)
class MatchEdit:
    found: Found
    template: Template
    alignment: Alignment | None
    inner: list["MatchEdit"] = dataclasses.field(default_factory=list)  # the matches directly inside this one
    leads_capture: bool = False  # it comes first in a capture of an outer match, which decides what it follows
    refusal: str | None = None
    parenthesized: set[int] = dataclasses.field(default_factory=set)  # tokens of the rewrite, or WHOLE
    dropped: set[Node] = dataclasses.field(default_factory=set)  # separators that have no place in the rewrite
    moved: set[int] = dataclasses.field(default_factory=set)  # gaps whose nodes did not fit beside the left token
    output: list["Fragment"] = dataclasses.field(default_factory=list)
    changes: bool = False  # the output differs from the match, apart from the matches inside it


class OutputPart(NamedTuple):
    """A stretch of output to be checked: a whole replacement, a capture in it, or a node that was kept."""

    edit: MatchEdit
    token: int  # of the rewrite, or WHOLE
    kept: Node | None = None


class Mark(NamedTuple):
    part: OutputPart
    opens: bool


class Placed(NamedTuple):
    part: OutputPart
    start: int
    end: int


Fragment = str | Mark


def reindent(fragments: Iterable[Fragment], old: str, new: str) -> list[Fragment]:
    """Move each line after the first from one indentation to another. Blank lines stay as they are."""
    if old == new:
        return list(fragments)

    def move(line: re.Match[str]) -> str:
        if line[1].startswith(old):
            return f"\n{new}{line[1][len(old) :]}"
        return f"\n{new[len(old) :]}{line[1]}" if new.startswith(old) else line[0]

    return [re.sub(r"\n([ \t]*+)(?![\r\n])", move, item) if isinstance(item, str) else item for item in fragments]


def plain(fragments: Iterable[Fragment]) -> str:
    return "".join(item for item in fragments if isinstance(item, str))


def flatten(fragments: list[Fragment]) -> tuple[str, list[Placed]]:
    """The finished text, and where each part lies in it. A part comes after those inside it."""
    placed, starts, offset = [], [], 0
    for item in fragments:
        if isinstance(item, str):
            offset += len(item)
        elif item.opens:
            starts.append(offset)
        else:
            placed.append(Placed(item.part, starts.pop(), offset))
    return plain(fragments).replace(STRING_NEWLINE, "\n"), placed
