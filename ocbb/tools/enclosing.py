"""The definitions around a search's hits: labels that name them, and the choice of those to show whole."""

from collections.abc import Mapping, Sequence

from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.process import Cancel
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol
from ocbb.symbols.tables.table import PARSED_BYTES, TabledDocument
from ocbb.tools.hits import Hit, by_file

# In `definitions` mode, the lines of whole definitions in one reply, and the longest of each sort that is shown whole.
_ASKED_LINES = 200
_LONGEST_CLASS = 100
_LONGEST_UNNAMED = 50  # for a definition whose name did not match
_EXCERPT_AROUND = 3
_MOST_MEMBERS = 40
# Later hits are shown whole or as one row, so that a long list still fits in one short reply.
_HITS_WITH_EXCERPTS = 10
# Unasked, definitions are shown for this many hits at most, and up to this many lines in all.
_FEW_HITS = 3
_UNASKED_LINES = 80


def attach(hits: Sequence[Hit], loaded: Mapping[str, Document], cancel: Cancel) -> None:
    """Give each hit in a `loaded` file the definition that encloses it. The hits of one file must be adjacent."""
    room = PARSED_BYTES  # files beyond this much get no labels, to bound the time that one search spends parsing
    for name, own in by_file(hits):
        document = loaded.get(name)
        if document is None or len(document.data) > room:
            continue
        lines = [hit.first for hit in own]
        if isinstance(document, TabledDocument) and document.has_outline:
            found: Sequence[Symbol | None] = document.placing(lines)
        elif outline.supports(name):
            found = _placing(document, lines, cancel)
        else:
            continue
        room -= len(document.data)
        for hit, definition in zip(own, found, strict=True):
            hit.definition = definition


def mark_whole_definitions(hits: Sequence[Hit], loaded: Mapping[str, Document]) -> None:
    """Mark the definitions to show whole, within a budget, and give the other hits an excerpt.

    Definitions whose name matched come first, and then the shortest.
    """
    for hit in hits:
        hit.members = _members(hit, loaded)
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
    for number, hit in enumerate(hits):
        hit.is_whole = (hit.name, hit.definition) in chosen
        if not hit.is_whole and number < _HITS_WITH_EXCERPTS:
            hit.excerpt = _excerpt(hit)


def mark_likely_definitions(hits: Sequence[Hit]) -> None:
    """Mark the definitions that the caller would most likely read next, if they are few and short.

    Those are the definitions of all hits if there are very few, and otherwise those whose own name line is a hit.
    """
    defining = list(filter(_is_on_name, hits))
    likely = hits if len(hits) <= _FEW_HITS else defining
    if not 0 < len(likely) <= _FEW_HITS:
        return
    chosen, room = set(), _UNASKED_LINES
    for hit in sorted(likely, key=_is_on_name, reverse=True):
        if (hit.name, hit.definition) not in chosen and 0 < _length(hit) <= room:
            chosen.add((hit.name, hit.definition))
            room -= _length(hit)
    for hit in hits:
        hit.is_whole = (hit.name, hit.definition) in chosen


def _placing(document: Document, lines: list[int], cancel: Cancel) -> Sequence[Symbol | None]:
    """Return the definitions around some lines of a file that has no table."""
    from ocbb.symbols.nearby import reading

    cancel.check()
    try:
        return list(reading.definitions(document, lines))
    except OcbbError:  # it cannot be parsed
        return [None] * len(lines)


def _members(hit: Hit, loaded: Mapping[str, Document]) -> tuple[int, ...]:
    """Return the lines that name the members of a class or the like, if the hit is on its name."""
    if not (hit.definition and _is_on_name(hit)) or hit.definition.is_callable:
        return ()
    found = outline.of(loaded[hit.name])
    definition = found.placing(hit.first)
    return tuple(member.line for member in found.members(definition)) if definition else ()


def _is_on_name(hit: Hit) -> bool:
    return hit.definition is not None and hit.definition.line == hit.first


def _excerpt(hit: Hit) -> tuple[int, ...]:
    """Return a class's outline, or else the line that names the definition and the lines around the hit."""
    if hit.members or not hit.definition:
        return hit.members[:_MOST_MEMBERS]
    nearby = range(hit.first - _EXCERPT_AROUND, hit.first + _EXCERPT_AROUND + 1)
    return (hit.definition.line, *(line for line in nearby if line in hit.definition.lines))


def _length(hit: Hit) -> int:
    return len(hit.definition.lines) if hit.definition else 0
