"""The definitions around a search's hits: labels that name them, and the choice of those to show whole."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.symbols import outline
from ocbb.symbols.nearby import reading
from ocbb.symbols.nearby.source import UnsureError
from ocbb.workspace import printable

if TYPE_CHECKING:
    from ocbb.tools.hits import Hit

_PARSED_BYTES = 1 << 20  # files beyond this much get no labels, to bound the time that one search spends parsing
# In `definitions` mode, the lines of whole definitions in one reply, and the longest of each sort that is shown whole.
_ASKED_LINES = 200
_LONGEST_CLASS = 100
_LONGEST_UNNAMED = 50  # for a definition whose name did not match
_EXCERPT_AROUND = 3
_MOST_MEMBERS = 40
# Unasked, definitions are shown for this many hits at most, and up to this many lines in all.
_FEW_HITS = 3
_UNASKED_LINES = 80


def attach(context: Context, hits: "Sequence[Hit]") -> "list[Hit]":
    """Give each hit the definition that encloses it. The hits of one file must be adjacent."""
    attached: list[Hit] = []
    room = _PARSED_BYTES
    for name, group in itertools.groupby(hits, lambda hit: hit.name):
        context.cancel.check()
        own = list(group)
        if outline.supports(name):
            try:
                document = documents.load(context.workspace.absolute(name), printable(name))
                if len(document.data) <= room:
                    room -= len(document.data)
                    own = _placed(own, document)
            except OcbbError:
                pass  # the hits are shown without labels, or with the reason why the file cannot be read
        attached += own
    return attached


def with_whole_definitions(hits: "Sequence[Hit]") -> "list[Hit]":
    """Mark the definitions to show whole, within a budget, and give the other hits an excerpt.

    Definitions whose name matched come first, and then the shortest.
    """
    hits = list(map(_with_members, hits))
    is_only_one = len({(hit.name, hit.definition) for hit in hits}) == 1
    chosen, room = set(), _ASKED_LINES
    for hit in sorted(hits, key=lambda hit: (not _is_on_name(hit), _length(hit))):
        if _is_on_name(hit):
            longest = _LONGEST_CLASS if hit.members and not is_only_one else _ASKED_LINES
        else:
            is_only_function = is_only_one and hit.definition and hit.definition.is_callable
            longest = _ASKED_LINES if is_only_function else _LONGEST_UNNAMED
        if (hit.name, hit.definition) not in chosen and 0 < _length(hit) <= min(longest, room):
            chosen.add((hit.name, hit.definition))
            room -= _length(hit)
    return [
        hit._replace(is_whole=True) if (hit.name, hit.definition) in chosen else hit._replace(excerpt=_excerpt(hit))
        for hit in hits
    ]


def with_likely_definitions(hits: "Sequence[Hit]") -> "list[Hit]":
    """Mark the definitions that the caller would most likely read next, if they are few and short.

    Those are the definitions of all hits if there are very few, and otherwise those whose own name line is a hit.
    """
    defining = [hit for hit in hits if _is_on_name(hit)]
    likely = hits if len(hits) <= _FEW_HITS else defining
    if len(likely) > _FEW_HITS:
        return list(hits)
    chosen, room = set(), _UNASKED_LINES
    for hit in sorted(likely, key=lambda hit: hit not in defining):
        if (hit.name, hit.definition) not in chosen and 0 < _length(hit) <= room:
            chosen.add((hit.name, hit.definition))
            room -= _length(hit)
    return [hit._replace(is_whole=(hit.name, hit.definition) in chosen) for hit in hits]


def _placed(hits: "list[Hit]", document: documents.Document) -> "list[Hit]":
    """Return one file's hits with their definitions. The whole file is parsed only if the text near them won't do."""
    lines = [hit.first for hit in hits]
    try:
        definitions = reading.placing(document, lines)
    except UnsureError:
        definitions = list(map(outline.of(document).placing, lines))
    return [hit._replace(definition=one, document=document) for hit, one in zip(hits, definitions, strict=True)]


def _with_members(hit: "Hit") -> "Hit":
    """Return a hit on the name of a class or the like with the lines that name its members."""
    if not (hit.definition and hit.document and _is_on_name(hit)) or hit.definition.is_callable:
        return hit
    found = outline.of(hit.document)
    definition = found.placing(hit.first)
    return hit._replace(members=tuple(member.line for member in found.members(definition))) if definition else hit


def _is_on_name(hit: "Hit") -> bool:
    return hit.definition is not None and hit.definition.line == hit.first


def _excerpt(hit: "Hit") -> tuple[int, ...]:
    """Return a class's outline, or else the line that names the definition and the lines around the hit."""
    if hit.members or not hit.definition:
        return hit.members[:_MOST_MEMBERS]
    nearby = range(hit.first - _EXCERPT_AROUND, hit.first + _EXCERPT_AROUND + 1)
    return (hit.definition.line, *(line for line in nearby if line in hit.definition.lines))


def _length(hit: "Hit") -> int:
    return len(hit.definition.lines) if hit.definition else 0
