"""The part of a rename's reply that shows, as anchored rows, where the old name still stands and what is in doubt."""

import contextlib
import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.core.context import Context
from ocbb.errors import OcbbError, plural
from ocbb.hashline import align, splice
from ocbb.hashline import document as documents
from ocbb.hashline.writer import Change
from ocbb.languages import Language
from ocbb.search import names
from ocbb.tools import hits
from ocbb.workspace import printable

_TEXT = "Strings and comments"
OUTSIDE = "Outside the paths, globs or rule"
_OTHER_FILES = "Other kinds of file"
_ROWS = 8  # under one heading
_TEXT_ROWS = 25  # These are the rows that the caller will most likely edit.
_FILES = 8
_RECEIVERS = 8
_RECEIVER_WIDTH = 30


class Place(NamedTuple):
    file: str
    line: int


@dataclasses.dataclass
class Findings:
    """What a rename found besides its changes."""

    name: str  # the old one
    holders: list[str]  # every file of the workspace that holds it as a word
    parsed: set[str]
    language: Language
    reasons: dict[Place, str] = dataclasses.field(default_factory=dict)  # why code keeps the name
    doubts: dict[str, list[Place]] = dataclasses.field(default_factory=dict)
    receivers: Counter[str] = dataclasses.field(default_factory=Counter)  # of the renamed members
    has_unread_files: bool = False  # whether the read rules kept source files from being searched


def doubts(context: Context, findings: Findings) -> list[str]:
    """Return each doubt with its rows."""
    return [line for doubt, places in findings.doubts.items() for line in section(context, doubt, places, _ROWS)]


def remains(context: Context, findings: Findings, changes: Sequence[Change]) -> list[str]:
    """Return the lines that hold the old name after the changes, under a heading for each reason."""
    word = re.compile(names.word_regex(findings.name))
    changed = {change.path: change for change in changes}
    groups = defaultdict(list)
    for name in findings.holders:
        context.cancel.check()
        path = context.workspace.absolute(name)
        change = changed.get(path)
        with contextlib.suppress(OcbbError):  # The search has said which files cannot be read.
            document = change.writes.after if change and change.writes else documents.load(path, printable(name))
            # The reasons go by the line numbers before a formatter ran.
            shifts = splice.compare(document, change.unformatted).hunks if change and change.unformatted else []
            for index in range(len(document.lines)):
                if word.search(document.text(index)):
                    earlier = align.follow(shifts, index, index + 1)
                    reason = findings.reasons.get(Place(name, (index if earlier is None else earlier) + 1))
                    groups[reason or _heading(findings, name)].append(Place(name, index + 1))
    lines = _receivers(findings.receivers)
    for heading, places in groups.items():
        limit = _TEXT_ROWS if heading in (_TEXT, _OTHER_FILES) else _ROWS
        lines += section(context, f"{heading}, not renamed", places, limit)
    if groups or not changes or findings.has_unread_files:
        return lines
    return [*lines, f"`{findings.name}` is left nowhere else."]


def _heading(findings: Findings, name: str) -> str:
    if name in findings.parsed:
        return _TEXT
    return OUTSIDE if name.endswith(findings.language.suffixes + findings.language.related_suffixes) else _OTHER_FILES


def _receivers(counts: Counter[str]) -> list[str]:
    """Name what the renamed members were taken from. Types are unknown here, so only the caller can spot a stranger."""
    shown = [" ".join(text.split())[-_RECEIVER_WIDTH:] for text, _ in counts.most_common(_RECEIVERS)]
    more = f" and {len(counts) - len(shown)} more" if len(counts) > len(shown) else ""
    return [f"Members were matched by name, on: {', '.join(shown)}{more}."] if shown else []


def section(context: Context, heading: str, places: Sequence[Place], limit: int) -> list[str]:
    """Return a heading and the first places as anchored rows. The rest are counted for each file."""
    places = sorted(set(places))
    listing = hits.render(context, [hits.Hit(file, line, line, 0) for file, line in places[:limit]], 0)
    lines = [f"{heading}:", *listing.rows]
    if rest := Counter(file for file, _ in places[listing.shown :]):
        files = ", ".join(f"{printable(file)} ({count})" for file, count in rest.most_common(_FILES))
        lines.append(f"[{plural(rest.total(), 'more line')} in {files}{', ...' if len(rest) > _FILES else ''}]")
    return lines
