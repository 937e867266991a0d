"""Turning the matches in one file into a revision, and listing the matches that were left alone."""

import bisect
import io
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.hashline import splice
from ocbb.hashline.document import Document
from ocbb.rewrite import rewriter
from ocbb.rewrite.template import Template
from ocbb.rewrite.tree import Tree
from ocbb.search import structural
from ocbb.search.languages import Language

_REASONS_LISTED = 12
_PLACES_LISTED = 20


class LeftAlone(NamedTuple):
    place: str  # file and line
    reason: str


class Rewritten(NamedTuple):
    revision: splice.Revision
    matched: int
    replaced: int  # nested matches included
    texts: list[tuple[str, str]]  # each replaced text, and its replacement
    left_alone: list[LeftAlone]


class FileRewriter:
    def __init__(self, search: structural.Search, rewrite: str) -> None:
        self._search = search
        self._rewrite = rewrite
        self._templates: dict[Language, list[Template]] = {}

    def rewrite(self, name: str, document: Document) -> Rewritten:
        text = structural.text_of(document)
        starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        replacements, left_alone, matched, count = [], [], 0, 0
        for grammar, parsed_text, nodes in self._search.nodes(name, text):
            if not nodes:
                continue
            tree = Tree(parsed_text, grammar, nodes[0].get_root().root())
            outcome = rewriter.rewrite(self._templates_for(grammar), tree, nodes)
            matched += len(nodes)
            count += len(outcome.made)
            replacements += outcome.replacements
            for found, reason in outcome.left_alone:
                left_alone.append(LeftAlone(f"{document.label}:{bisect.bisect_right(starts, found.start)}", reason))
        replacements.sort()
        texts = [(text[start:end], new) for start, end, new in replacements]
        return Rewritten(_revise(document, text, starts, replacements), matched, count, texts, left_alone)

    def _templates_for(self, grammar: Language) -> list[Template]:
        if grammar not in self._templates:
            shapes = self._search.matcher(grammar).shapes
            self._templates[grammar] = [Template(shape, self._rewrite, grammar) for shape in shapes]
        return self._templates[grammar]


def listing(left_alone: Sequence[LeftAlone]) -> list[str]:
    """A warning for each reason, with its places. What does not fit is counted."""
    places = defaultdict(list)
    for place, reason in left_alone:
        places[reason].append(place)
    warnings, reasons = [], list(places)
    for reason in reasons[:_REASONS_LISTED]:
        hidden = len(places[reason]) - _PLACES_LISTED
        more = f" and {hidden} more" if hidden > 0 else ""
        warnings.append(f"left alone, since {reason}: {', '.join(places[reason][:_PLACES_LISTED])}{more}")
    if rest := [place for reason in reasons[_REASONS_LISTED:] for place in places[reason]]:
        warnings.append(f"{len(rest)} more were left alone, first {', '.join(rest[:_PLACES_LISTED])}")
    return warnings


def _revise(
    document: Document, text: str, starts: list[int], replacements: Sequence[tuple[int, int, str]]
) -> splice.Revision:
    """`starts` has the offset of each line. The lines that no replacement touches keep their bytes."""
    lines = document.lines
    # Replacements that share a line form one group: its first line, its end, and its replacements.
    groups: list[tuple[int, int, list[tuple[int, int, str]]]] = []
    for start, end, new in replacements:
        first = min(bisect.bisect_right(starts, start), len(lines)) - 1
        stop = min(bisect.bisect_right(starts, end), len(lines))
        members: list[tuple[int, int, str]] = []
        if groups and first < groups[-1][1]:
            first, _, members = groups.pop()
        members.append((start, end, new))
        groups.append((first, stop, members))
    parts = []
    for first, stop, members in groups:
        limit = starts[stop] if stop < len(starts) else len(text)
        edges = [starts[first], *itertools.chain.from_iterable(member[:2] for member in members), limit]
        between = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        joined = between[0] + "".join(member[2] + after for member, after in zip(members, between[1:], strict=True))
        new_lines = io.BytesIO(_encode(document, text[starts[first] : limit], joined, first, stop)).readlines()
        if not new_lines and stop == len(lines) and not text.endswith("\n"):
            new_lines = [b""]  # A last line with no newline that was emptied still leaves the line above its own.
        parts.append((first, stop, new_lines))
    return splice.revise(document, parts)


def _encode(document: Document, old: str, new: str, first: int, stop: int) -> bytes:
    """The bytes of rewritten lines. An encoding that is only guessed can still give back the characters it read."""
    name = document.charset.name
    if old.encode(name, "replace") != b"".join(document.lines[first:stop]):
        raise OcbbError(f"{document.label}:{first + 1} has bytes that {name} cannot keep. Leave it out with globs.")
    if all(character.isascii() for character in set(new) - set(old)):
        return new.encode(name)
    return document.encode(new)
