"""Working out the changes of an `ast_grep_replace` call, and listing the matches that it leaves alone."""

import bisect
import io
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hashline import splice
from ocbb.hashline.document import Document
from ocbb.hashline.record import digest
from ocbb.hashline.writer import Change
from ocbb.languages import Language
from ocbb.rewrite import rewriter
from ocbb.rewrite.template import Template
from ocbb.search import structural
from ocbb.search.astgrep import AstGrep
from ocbb.search.scope import Scope
from ocbb.search.syntax_trees import SyntaxTree
from ocbb.tools import searching

if TYPE_CHECKING:
    from ocbb.tools.rename_report import Findings

_REASONS_LISTED = 12
_PLACES_LISTED = 20


class RewritePlan(NamedTuple):
    """The changes that a rewrite would make. `counts` has the number of replacements in each."""

    changes: list[Change]
    counts: list[int]
    digest: bytes  # of the matches, not their places, so that changes elsewhere do not void a preview
    matched: int
    left_alone: int
    warnings: list[str]
    rename: "Findings | None" = None  # only if the rewrite is a rename


class LeftAlone(NamedTuple):
    """A match that could not be rewritten safely."""

    place: str  # file and line
    reason: str


class Rewritten(NamedTuple):
    """The outcome of a rewrite in one file."""

    revision: splice.Revision
    matched: int
    replaced: int  # nested matches included
    texts: list[tuple[str, str]]  # each replaced text, and its replacement
    left_alone: list[LeftAlone]


def make(
    context: Context, scope: Scope, language: Language, pattern: str, rule: str | dict[str, Any], rewrite: str
) -> RewritePlan:
    """Find the matches in the scope, and work out the new contents of each file. Nothing is written."""
    astgrep, finder = AstGrep(context.workspace.root, context.cancel), searching.finder(context)
    search = structural.Search(astgrep, pattern, rule, language)
    file_rewriter = FileRewriter(search, rewrite)
    changes, counts, made, left_alone, matched = [], [], [], [], 0
    for name in dict.fromkeys(match.file for match in search.matches(search.files(finder, scope))):
        path = context.workspace.absolute(name)
        result = file_rewriter.rewrite(name, documents.load(path, context.workspace.label(path)))
        matched += result.matched
        left_alone += result.left_alone
        if result.revision.hunks:
            changes.append(Change(path, path, result.revision))
            counts.append(result.replaced)
            made.append((os.fsencode(name), result.texts))
    warnings = [*search.remarks(found=bool(matched)), *_left_alone_warnings(left_alone)]
    warnings += searching.skipped(finder.ripgrep.warnings | search.skipped)
    return RewritePlan(changes, counts, digest(made), matched, len(left_alone), warnings)


class FileRewriter:
    """Applies one rewrite to file after file, and builds its templates only once for each grammar."""

    def __init__(self, search: structural.Search, rewrite: str) -> None:
        self._search = search
        self._rewrite = rewrite
        self._templates: dict[Language, list[Template]] = {}

    def rewrite(self, name: str, document: Document) -> Rewritten:
        text = structural.text_of(document)
        starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
        replacements, left_alone, matched, count = [], [], 0, 0
        for grammar, parsed_text, root, nodes in self._search.nodes(name, text):
            if not nodes:
                continue
            tree = SyntaxTree(parsed_text, grammar, root)
            outcome = rewriter.rewrite(self._templates_for(grammar), tree, nodes)
            matched += len(nodes)
            count += len(outcome.made)
            replacements += outcome.replacements
            for found, reason in outcome.left_alone:
                left_alone.append(LeftAlone(f"{document.label}:{bisect.bisect_right(starts, found.start)}", reason))
        replacements.sort()
        texts = [(text[start:end], new) for start, end, new in replacements]
        return Rewritten(revise(document, text, starts, replacements), matched, count, texts, left_alone)

    def _templates_for(self, grammar: Language) -> list[Template]:
        if grammar not in self._templates:
            shapes = self._search.matcher(grammar).shapes
            self._templates[grammar] = [Template(shape, self._rewrite, grammar) for shape in shapes]
        return self._templates[grammar]


def _left_alone_warnings(left_alone: Sequence[LeftAlone]) -> list[str]:
    """Return a warning for each reason, with its places. What does not fit is counted."""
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


def revise(
    document: Document, text: str, starts: list[int], replacements: Sequence[tuple[int, int, str]]
) -> splice.Revision:
    """Turn replacements of text into a revision of whole lines. All other lines keep their bytes.

    `starts` has the offset of each line in `text`.
    """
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
    """Encode rewritten lines. An encoding that is only guessed can still give back the characters it read."""
    name = document.charset.name
    if old.encode(name, "replace") != b"".join(document.lines[first:stop]):
        raise OcbbError(f"{document.label}:{first + 1} has bytes that {name} cannot keep. Leave it out with globs.")
    if all(character.isascii() for character in set(new) - set(old)):
        return new.encode(name)
    return document.encode(new)
