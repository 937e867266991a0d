"""What the record tells of one file: where old anchors point now, and whether an edit has been applied already."""

import functools
import re
import time
from collections.abc import Iterator, Sequence

import msgspec

from ocbb.hashline import align
from ocbb.hashline.anchors import Anchor, Version
from ocbb.hashline.document import Document
from ocbb.hashline.record import Record, RecordedEdit, ShownVersion, Span
from ocbb.hashline.relocate import Relocation, Texts
from ocbb.hashline.splice import Revision


class History:
    """The recorded versions of one file, set against its current content."""

    def __init__(self, record: Record, path: str, document: Document, lines: Sequence[int]) -> None:
        """`lines` are the line numbers of the anchors that will be asked about."""
        self._record = record
        self._path = path
        self._texts = Texts(document)
        self._current = current = document.version
        self._lines = lines
        self._seen = [seen for seen in record.seen(path) if seen.views is not None]
        self._versions: dict[bytes, Version | None] = {current.key: current}
        self._relocations: dict[tuple[bytes, bytes], Relocation] = {}
        current.learn(lines)

    @property
    def empty(self) -> bool:
        """Whether no version of the file is known to have been shown."""
        return not self._seen

    def place(self, first: Anchor, last: Anchor) -> tuple[int, int] | None:
        """Return the current indexes, `start:stop`, of the lines from `first` to `last`, or None if not certain."""
        # The ID of `last` covers the lines above it, and so those in between. Its version therefore decides.
        places = set()
        read_elsewhere = False
        for seen, version in self._versions_with(last):
            if read_elsewhere and not (_covers(seen.views, last.line) and self._is_repeated(version, last.line)):
                continue
            start = first.line - 1 if _gives_anchor(version, first) else self._start_in(seen, first, last)
            at = None if start is None or start >= last.line else self._follow(seen, start, last.line)
            places.add(None if at is None or start is None else (at, at + last.line - start))
            # Versions that differ only below a line give it the same ID. The caller may hold any of them,
            # back to the last one in which it read this line. Another process's read may be someone else's,
            # so past that the older versions still count wherever an equal line could be taken for the line.
            if _covers(self._record.own_views(self._path, seen.key), last.line):
                break
            read_elsewhere = read_elsewhere or _covers(seen.views, last.line)
        if places:
            return places.pop() if len(places) == 1 else None
        valid = first.line <= last.line and self._current.has(first) and self._current.has(last)
        return (first.line - 1, last.line) if valid else None

    def guess(self, anchor: Anchor) -> int:
        """Estimate an anchor's line number now, to show fresh anchors around. It is not safe to edit at."""
        for _, version in self._versions_with(anchor):
            changes = align.hunks(memoryview(version.hashes).cast("I"), memoryview(self._current.hashes).cast("I"))
            above = [hunk for hunk in changes if hunk.stop < anchor.line]
            return anchor.line + (above[-1].new_stop - above[-1].stop if above else 0)
        return anchor.line

    def knows(self, anchor: Anchor) -> bool:
        """Return whether the anchor belongs to the current version or to a recorded one."""
        return self._current.has(anchor) or any(self._versions_with(anchor))

    def certain_anchor(self, anchor: Anchor) -> Anchor:
        """An anchor of the current version, with an ID of its own if an older version's line has the same one."""
        if self.place(anchor, anchor) == (anchor.line - 1, anchor.line):
            return anchor
        return Anchor(anchor.line, _version_id(self._current, anchor.line))

    def _is_repeated(self, version: Version, line: int) -> bool:
        """Return whether another line, in that version or the current one, has the same text."""
        line_hash = version.part(line - 1, line)
        return version.hashes.count(line_hash) > 1 or self._current.hashes.count(line_hash) > 1

    @functools.cached_property
    def _steps(self) -> list[RecordedEdit]:
        return self._record.steps(self._path)

    def _versions_with(self, anchor: Anchor) -> Iterator[tuple[ShownVersion, Version]]:
        """Yield the recorded versions that have the anchor, the last shown first."""
        for seen in self._seen:
            version = self._version(seen.key)
            if version is not None and _gives_anchor(version, anchor):
                yield seen, version

    def _version(self, key: bytes) -> Version | None:
        if key not in self._versions:
            self._versions[key] = version = self._record.version(key)
            if version is not None:
                version.learn(self._lines)
        return self._versions[key]

    def _start_in(self, seen: ShownVersion, first: Anchor, last: Anchor) -> int | None:
        """For a range whose ends come from different versions: its start in the version of `last`."""
        start, end = self.place(first, first), self._follow(seen, last.line - 1, last.line)
        if start is None or end is None or not 0 <= end - start[0] < last.line:
            return None
        return last.line - 1 - (end - start[0])

    def _follow(self, seen: ShownVersion, start: int, stop: int) -> int | None:
        """Track lines through ocbb's own edits, which are known, and others', which are inferred."""
        if seen.key == self._current.key:
            return start
        key, size = seen.key, stop - start
        at: int | None = start
        for step in self._steps:
            if step.time < seen.time or at is None:
                continue
            at = self._infer(key, step.before, at, size)
            if at is not None:
                at = align.follow(msgspec.msgpack.decode(step.hunks), at, at + size)
                if at is None:
                    return None
                key = step.after
        if at is not None:
            at = self._infer(key, self._current.key, at, size)
        elif key == seen.key:
            # The next edit was made to something else, such as another branch.
            at = self._infer(seen.key, self._current.key, start, size)
        return at

    def _infer(self, old_key: bytes, new_key: bytes, start: int, size: int) -> int | None:
        """Work out where lines went in a change that ocbb did not make, or return None if not certain."""
        if old_key == new_key:
            return start
        if (old_key, new_key) not in self._relocations:
            old, new = self._version(old_key), self._version(new_key)
            if old is None or new is None:
                return None
            self._relocations[old_key, new_key] = Relocation(old, new, self._texts)
        return self._relocations[old_key, new_key].place(start, start + size)


def _covers(spans: Sequence[Span] | None, line: int) -> bool:
    return any(low <= line <= high for low, high in spans or ())


def _gives_anchor(version: Version, anchor: Anchor) -> bool:
    """Return whether a version gives the anchor's line that ID, in a read or in a refusal."""
    return version.has(anchor) or (anchor.line <= len(version) and anchor.id == _version_id(version, anchor.line))


def _version_id(version: Version, line: int) -> str:
    """An ID that depends on the whole version. Only a refusal gives one out, and only the record can check it."""
    seed = Version(version.key + line.to_bytes(4))
    return next(seed.ids([len(seed)]))


def note_intent(record: Record, path: str, request: bytes, edit: Revision) -> None:
    """Record an edit before it is written, so that a resend after a kill is known for what it is."""
    with record.batch():
        record.show(path, edit.before.version, None)
        record.show(path, edit.after.version, None)
        _add_step(record, path, request, edit, edit)


def note_edit(record: Record, path: str, request: bytes, edit: Revision, final: Revision) -> None:
    """Record an edit that landed. `final` is what a formatter made of it, or else the edit itself."""
    with record.batch():
        record.show(path, edit.before.version, None)
        _add_step(record, path, request, edit, final)
        if final is not edit:
            record.show(path, edit.after.version, None)
        record.show(path, final.after.version, [])


def _add_step(record: Record, path: str, request: bytes, edit: Revision, final: Revision) -> None:
    before, after, shown = edit.before.version, edit.after.version, final.after.version
    added = [shown.part(start, min(stop, start + 8)) for _, _, start, stop in final.hunks[:32] if stop > start]
    encode = msgspec.msgpack.encode
    record.drop_step(path, request, before.key)
    record.add_step(
        path, RecordedEdit(time.time_ns(), request, before.key, after.key, encode(edit.hunks), encode(added))
    )


def already_applied(record: Record, path: str, document: Document, request: bytes, text: Sequence[str]) -> bool:
    """Return whether this very request, which adds the lines `text`, was applied before and its effect still stands.

    That tells a request that is sent twice from one that is made again after its effect was undone.
    """
    step = next(reversed(record.steps(path, request)), None)
    current = document.version
    if not step or current.key == step.before:
        return False
    read_since = any(seen.views and seen.time > step.time for seen in record.seen(path))
    added = msgspec.msgpack.decode(step.added, type=list[bytes])
    if not added:
        # Deleting the next of several equal lines takes the same request again, after a new read.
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


def _hunks(step: RecordedEdit) -> list[align.Hunk]:
    return [align.Hunk(*hunk) for hunk in msgspec.msgpack.decode(step.hunks)]


def _changes_at(hunk: align.Hunk, changes: Sequence[align.Hunk]) -> list[align.Hunk]:
    """The changes at the place of `hunk`. Among like lines, a diff can put an insertion a little further on."""
    if hunk.start < hunk.stop:
        return [change for change in changes if change.start < hunk.stop and change.stop > hunk.start]
    reach = hunk.new_stop - hunk.new_start
    return [change for change in changes if change.start <= hunk.stop + reach and change.stop >= hunk.start - reach]


def _gained(lines: bytes, before: Version, current: Version) -> bool:
    """Return whether a run of line hashes occurs more often now than before."""
    return current.hashes.count(lines) > before.hashes.count(lines)


def _share_most_words(first: Sequence[str], second: Sequence[str]) -> bool:
    one, two = (set(re.findall(r"\w+", "\n".join(lines).lower())) for lines in (first, second))
    return 2 * len(one & two) > min(len(one), len(two))
