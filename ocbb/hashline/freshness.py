"""Whether the caller knows some lines as they are now. An edit by anchors proves that itself; one by a name cannot."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ocbb.hashline import align
from ocbb.hashline.anchors import Version
from ocbb.hashline.document import Document
from ocbb.hashline.record import Record, RecordedEdit, Span


class Knowledge(NamedTuple):
    is_outdated: bool  # somebody else changed some of the lines, and they have not been shown since
    unseen: int  # how many of the lines, blank ones aside, were never shown or written by an edit


def of(record: Record, path: str, document: Document, lines: range) -> Knowledge:
    """Follow lines, counted from 0, back through the recorded versions until each was shown or written by an edit."""
    steps = record.steps(path)
    unseen = {index: index for index in lines}  # from a line's index in the version at hand to its index now
    versions = _versions(record, path, document)
    for (newer, views), (older, _) in itertools.pairwise([*versions, (None, [])]):
        unseen = {at: now for at, now in unseen.items() if not any(low <= at + 1 <= high for low, high in views)}
        if not unseen or newer is None or older is None:
            break
        is_own = any(_leads_to(step, older, newer) for step in steps)
        # These hunks lead backwards, from the newer version to the older one.
        hunks = align.hunks(memoryview(newer.hashes).cast("I"), memoryview(older.hashes).cast("I"))
        earlier = {at: align.follow(hunks, at, at + 1) for at in unseen}
        lost_lines = any(hunk.start == hunk.stop and hunk.start - 1 in unseen for hunk in hunks)
        if not is_own and (lost_lines or None in earlier.values()):
            return Knowledge(True, len(unseen))
        unseen = {before: unseen[at] for at, before in earlier.items() if before is not None}
    return Knowledge(False, sum(bool(document.lines[index].strip()) for index in unseen.values()))


def _versions(record: Record, path: str, document: Document) -> list[tuple[Version | None, Sequence[Span]]]:
    """Return the file's versions from the current one back, each with the lines that were shown of it."""
    seen = record.seen(path)
    # What another process showed may have gone to someone else. In a shell, though, each call is a process.
    has_own_views = any(record.own_views(path, shown.key) for shown in seen)
    versions: list[tuple[Version | None, Sequence[Span]]] = [
        (record.version(shown.key), record.own_views(path, shown.key) if has_own_views else shown.views or [])
        for shown in seen
    ]
    is_recorded = bool(seen) and seen[0].key == document.version.key
    return versions if is_recorded else [(document.version, []), *versions]


def _leads_to(step: RecordedEdit, older: Version, newer: Version) -> bool:
    """Whether an edit, or the formatter that ran after it, turned one version into the other."""
    if step.after != older.key:
        return (step.before, step.after) == (older.key, newer.key)
    # The record has the edit's new lines as the formatter left them.
    added = msgspec.msgpack.decode(step.added, type=list[bytes])
    return all(lines in newer.hashes for lines in added) and not all(lines in older.hashes for lines in added)
