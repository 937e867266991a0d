"""Working out what an operation changes, and carrying out exactly that. A dry run shows the same plan."""

import contextlib
import os
from collections.abc import Mapping
from typing import Literal, NamedTuple

from ocbb import dirs
from ocbb.errors import OcbbError
from ocbb.hashline.writer import PartlyAppliedError
from ocbb.install import backups, files, ledger, slots
from ocbb.install.files import Write
from ocbb.install.ledger import Kind, LedgerEntry
from ocbb.install.scope import Companion, InstallScope
from ocbb.workspace import contains

FORCE = "Pass --force to go ahead; a backup is then kept."
State = Literal["installed", "outdated", "edited", "missing", "unowned"]


class RefusedError(OcbbError):
    """The change would cost somebody else's work. `force` allows it, and keeps a backup."""


class Item(NamedTuple):
    """Something to install: a plugin, hook, block of instructions, MCP server or skill.

    `modes` has each part's `Write.mode`.
    """

    kind: Kind
    name: str
    parts: Mapping[str, bytes]
    modes: Mapping[str, str] = {}
    runs_ocbb: bool = False
    notes: tuple[str, ...] = ()


class Plan:
    """The changes to one scope's files and ledger. `add` and `remove` only collect them, and `commit` writes them."""

    def __init__(self, scope: InstallScope, *, owner: str = ledger.OWNER, force: bool = False) -> None:
        self.scope, self._owner, self._force = scope, owner, force
        self._stored = files.read(scope.ledger)
        self.ledger = ledger.parse(self._stored, scope.ledger, scope.reserved_names)
        self._recorded = self.ledger.dump()
        self._intent: bytes | None = None
        self._files: dict[str, Write] = {}
        self.backups: dict[str, bytes] = {}
        self.subjects: list[tuple[Kind, str]] = []
        self.notes: list[str] = []

    @property
    def writes(self) -> list[Write]:
        return [write for write in self._files.values() if write.before != write.after or write.mode]

    @property
    def record(self) -> Write | None:
        """The change to the ledger."""
        after = self.ledger.dump()
        return None if after == self._recorded else Write(self.scope.ledger, self._stored, after)

    def state(self, kind: Kind, name: str, entry: LedgerEntry) -> State:
        """Compare an item's files with its entry in the ledger."""
        found = self._hashes(kind, name, self._parts(kind, name))
        if _edited_parts(entry, found):
            return "edited"
        return "installed" if found == entry.hashes else "missing"

    def add(self, item: Item) -> None:
        """Plan to install an item, or to update the one of the same name."""
        kind, name, entry = item.kind, item.name, self.ledger.get(item.kind, item.name)
        ledger.check_name(kind, name, self.scope.reserved_names)
        self._take_over(kind, name)
        wanted = {part: ledger.digest(content) for part, content in item.parts.items()}
        found = self._hashes(kind, name, [*wanted, *(self._parts(kind, name) if entry else ())])
        # A part that was edited into just what is wanted loses nothing.
        self._check_ownership(
            kind, name, {part: digest for part, digest in found.items() if not entry or digest != wanted.get(part)}
        )
        for part in found.keys() - wanted.keys():
            self._erase_part(kind, name, part)
        for part, content in item.parts.items():
            slot = self.scope.locate(kind, name, part)
            write, mode = self._file(slot.path), item.modes.get(part, "")
            if found.get(part) != wanted[part]:
                self._files[slot.path] = write._replace(after=slot.write(write.after, content, self.ledger), mode=mode)
            elif mode == "executable" and not os.access(slot.path, os.X_OK):
                self._files[slot.path] = write._replace(mode=mode)
            if write.before is None:
                self._record_created(slot.path, itself=not isinstance(slot, slots.File))
                if companion := self.scope.needed_companion(_stored_as(kind, part)):
                    self._add_companion(companion)
        self._record_created(self.scope.ledger, itself=False)
        # Both versions count as ours until the files are written, so a kill in between leaves nothing "edited".
        ours = {part: digest for part, digest in found.items() if entry and not _edited_parts(entry, {part: digest})}
        named = self.ledger.entries.setdefault(kind, {})
        previous = {part: digest for part, digest in ours.items() if digest != wanted.get(part)}
        named[name] = LedgerEntry(self._owner, wanted, previous, item.runs_ocbb)
        self._intent = self.ledger.dump()
        named[name] = LedgerEntry(self._owner, wanted, runs_ocbb=item.runs_ocbb)
        self.subjects.append((kind, name))
        self.notes += item.notes

    def remove(self, kind: Kind, name: str) -> None:
        """Plan to remove an item, if it is there."""
        ledger.check_name(kind, name, self.scope.reserved_names)
        parts = self._parts(kind, name)
        found = self._hashes(kind, name, parts)
        is_foreign = self._take_over(kind, name)
        if not found and not is_foreign and not self.ledger.get(kind, name):
            return
        self._check_ownership(kind, name, found)
        for part in parts:
            self._erase_part(kind, name, part)
        self.ledger.entries.get(kind, {}).pop(name, None)
        self.subjects.append((kind, name))

    def commit(self) -> None:
        """Write the backups, then a ledger that accepts old and new content, then the files, then the final ledger.

        In this order, a kill at any point leaves nothing that looks edited.
        """
        path, stored = self.scope.ledger, self._stored
        backups.keep(self.backups)
        if self._intent and self._intent != self._recorded:
            files.commit([Write(path, stored, self._intent)])
            stored = self._intent
        try:
            files.commit(self.writes)
        except (OcbbError, OSError) as error:
            if stored != self._stored and not isinstance(error, PartlyAppliedError):
                files.commit([Write(path, stored, self._stored)])
                self._prune(path)
            raise
        for write in self._files.values():
            if write.after is None:
                self._prune(write.path)
        if self.record or stored != self._stored:
            files.commit([Write(path, stored, self.ledger.dump())])
            self._prune(path)

    def _add_companion(self, companion: Companion) -> None:
        slot = companion.slot
        write = self._file(slot.path)
        if slot.read(write.after):
            return
        self._files[slot.path] = write._replace(after=slot.write(write.after, companion.content, self.ledger))
        if write.before is None:
            self._record_created(slot.path, itself=True)
        self.notes.append(companion.note)

    def _file(self, path: str) -> Write:
        """Return a file's planned write. The file is read on first use."""
        if path not in self._files:
            data = files.read(path)
            self._files[path] = Write(path, data, data)
        return self._files[path]

    def _parts(self, kind: Kind, name: str) -> list[str]:
        if entry := self.ledger.get(kind, name):
            return list(entry.hashes | entry.previous)
        return [slots.SKILL_FILE if kind == "skill" else slots.CONTENT]

    def _hashes(self, kind: Kind, name: str, parts: list[str]) -> dict[str, str]:
        """Return the hash of each of these parts that is there now."""
        located = {part: self.scope.locate(kind, name, part) for part in parts}
        contents = {part: slot.read(self._file(slot.path).after) for part, slot in located.items()}
        return {part: ledger.digest(content) for part, content in contents.items() if content is not None}

    def _check_ownership(self, kind: Kind, name: str, found: dict[str, str]) -> None:
        """Refuse to touch what is not this owner's to lose, or with `force` keep a backup of it."""
        entry = self.ledger.get(kind, name)
        foreign = entry and entry.owner != self._owner
        parts = _edited_parts(entry, found) if entry and not foreign else list(found)
        paths = [self.scope.locate(kind, name, part).path for part in parts]
        if (paths or foreign) and not self._force:
            if entry and foreign:
                cause = f"belongs to {entry.owner!r}"
            else:
                cause = f"at {paths[0]} " + ("was edited" if entry else "was not put there by ocbb")
            raise RefusedError(f"The {kind} {name!r} {cause}. {FORCE}")
        for path in paths:
            self._back_up(path)

    def _take_over(self, kind: Kind, name: str) -> bool:
        """Refuse a name that another installer holds, or with `force` erase its traces. Returns whether one held it."""
        item = None if self.ledger.get(kind, name) else self.scope.foreign(kind).get(name)
        if not item:
            return False
        if not self._force:
            raise RefusedError(f"The {kind} {name!r} belongs to {item.owner!r}, as {item.path} shows. {FORCE}")
        for trace in item.traces:
            self._back_up(trace.path)
            self._erase(trace)
            self.notes.append(f"What {item.owner} had for {name!r} in {trace.path} goes.")
        return True

    def _back_up(self, path: str) -> None:
        data = self._file(path).before or b""
        self.backups[backups.location(self.scope, path, data)] = data

    def _erase_part(self, kind: Kind, name: str, part: str) -> None:
        """Plan to erase one part of an item, and the companion of its file if that file goes."""
        slot = self.scope.locate(kind, name, part)
        self._erase(slot)
        is_deleted = self._file(slot.path).after is None
        if is_deleted and (companion := self.scope.recorded_companion(_stored_as(kind, part), self.ledger)):
            self._erase(companion)

    def _erase(self, slot: slots.Erasable) -> None:
        """Plan to empty a slot. A file that ocbb created is deleted once nothing is left in it."""
        write, name = self._file(slot.path), self.scope.relative(slot.path)
        folders = [
            folder for folder in dirs.ancestors(slot.path)[1:] if contains(self.scope.skills, os.path.dirname(folder))
        ]
        links = filter(os.path.islink, folders)
        # What lies behind such a link is somebody's source, or whatever a repository's ledger chose to name.
        if write.before is not None and (link := next(links, None)):
            raise OcbbError(f"{link} is a link, and ocbb deletes nothing through one. Remove the link first.")
        after = None if write.after is None else slot.erase(write.after, self.ledger)
        if not after and name in self.ledger.created and not os.path.islink(slot.path):
            self.ledger.created.remove(name)
            after = None
        self._files[slot.path] = write._replace(after=after)

    def _record_created(self, path: str, *, itself: bool) -> None:
        """Record the missing directories above a path, and with `itself` the missing file, as ocbb's."""
        candidates = dirs.ancestors(path if itself else os.path.dirname(path))
        new = [candidate for candidate in candidates if not os.path.lexists(candidate)]
        self.ledger.created.update(map(self.scope.relative, new))

    def _prune(self, path: str) -> None:
        """Remove the directories above a deleted file that ocbb made and that are empty now."""
        for directory in dirs.ancestors(path)[1:]:
            name = self.scope.relative(directory)
            if name in self.ledger.created and (not self.scope.project or contains(self.scope.config, directory)):
                with contextlib.suppress(OSError):
                    os.rmdir(directory)
                if not os.path.lexists(directory):
                    self.ledger.created.remove(name)


def _stored_as(kind: Kind, part: str) -> Kind:
    """Return the kind whose file holds a part. A hook's rules share the file of the instructions."""
    return "instructions" if (kind, part) == ("hook", slots.RULES) else kind


def _edited_parts(entry: LedgerEntry, found: dict[str, str]) -> list[str]:
    """Return the parts whose content is neither version that the ledger knows."""
    return [part for part, digest in found.items() if digest not in (entry.hashes.get(part), entry.previous.get(part))]
