"""Telling a request that is sent again from one that is made again after its effect was undone."""

import re
from collections.abc import Sequence

import msgspec

from ocbb.hashline import align
from ocbb.hashline.anchors import Version
from ocbb.hashline.document import Document
from ocbb.hashline.record import Record, Step


def already_applied(record: Record, path: str, document: Document, request: bytes, text: Sequence[str]) -> bool:
    """Whether this very request, which adds the lines `text`, was applied before and its effect still stands."""
    step = next(reversed(record.steps(path, request)), None)
    current = document.version
    if not step or current.key == step.before:
        return False
    read_since = any(seen.views and seen.time > step.time for seen in record.seen(path))
    added = msgspec.msgpack.decode(step.added, type=list[bytes])
    if not added:
        # Deleting the next of several twins takes the same request again, after a new read.
        return not read_since
    before, after = record.version(step.before), record.version(step.after)
    if before is None or after is None or current.key == step.after:
        return all(lines in current.hashes for lines in added) or current.key == step.after
    changes = align.hunks(memoryview(before.hashes).cast("I"), memoryview(current.hashes).cast("I"))
    made = [hunk for hunk in _hunks(step) if hunk.new_stop > hunk.new_start]
    for hunk in made:
        lines = after.part(hunk.new_start, hunk.new_stop)
        there = _changes_at(hunk, changes)
        if _gained(lines, before, current) and (there or (hunk.start == hunk.stop and lines not in before.hashes)):
            return True
        # A formatter may have changed the new lines since, but it keeps most of their words.
        found = [document.text(index) for change in there for index in range(change.new_start, change.new_stop)]
        grew = len(found) > sum(change.stop - change.start for change in there)
        if hunk.start == hunk.stop and ((grew and not read_since) or _share_most_words(found, text)):
            return True
    return False


def _hunks(step: Step) -> list[align.Hunk]:
    return [align.Hunk(*hunk) for hunk in msgspec.msgpack.decode(step.hunks)]


def _changes_at(hunk: align.Hunk, changes: Sequence[align.Hunk]) -> list[align.Hunk]:
    """The changes at the place of `hunk`. Among like lines, a diff can put an insertion a little further on."""
    if hunk.start < hunk.stop:
        return [change for change in changes if change.start < hunk.stop and change.stop > hunk.start]
    reach = hunk.new_stop - hunk.new_start
    return [change for change in changes if change.start <= hunk.stop + reach and change.stop >= hunk.start - reach]


def _gained(lines: bytes, before: Version, current: Version) -> bool:
    return current.hashes.count(lines) > before.hashes.count(lines)


def _share_most_words(first: Sequence[str], second: Sequence[str]) -> bool:
    one, two = (set(re.findall(r"\w+", "\n".join(lines).lower())) for lines in (first, second))
    return 2 * len(one & two) > min(len(one), len(two))
