"""Proving which changes a thread's edit tools made.

The server's snapshots show what changed during a step, whoever changed it: a shell command, the user, or a new
`.gitignore` that made an old file visible. So a change counts as the tools' only if their own records account for
every byte of it, from the file as it is now back to the snapshot.
"""

import contextlib
import functools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import receipts
from ocbb.hosts.opencode.receipts import Receipt, blob_id
from ocbb.hosts.opencode.server.api import ServerApi
from ocbb.hosts.opencode.threads import history, patches
from ocbb.hosts.opencode.threads.timeline import patches_of
from ocbb.hosts.opencode.v2 import wire
from ocbb.install import files
from ocbb.workspace import Workspace

_WHOLE_FILE = 10_000_000  # lines of context


class Overwrite(NamedTuple):
    """A call of the host's `write` tool."""

    content: bytes


# What a tool call recorded of one file: ocbb's tools leave receipts, and the host's `edit` and `patch` leave patches.
Evidence = Receipt | Overwrite | wire.Patch


class _UnprovenError(Exception):
    """The tools' records do not account for a file's content."""


class ToolWrites:
    """What the edit tools wrote in these steps. Files are named relative to `root`, the repository."""

    def __init__(self, api: ServerApi, session: wire.Session, root: Workspace, steps: history.Messages) -> None:
        self._root = root
        self._steps = sorted(steps, key=lambda step: step.time.created)
        self._changed_in = [set(step.snapshot.files if step.snapshot else ()) for step in self._steps]
        self._patches = functools.cache(
            lambda index: {
                patch.file: patch for patch in history.between(api, session.id, [self._steps[index]], _WHOLE_FILE)
            }
        )
        self._evidence: dict[str, dict[int, list[Evidence]]] = defaultdict(lambda: defaultdict(list))
        self._moves: list[tuple[str, str]] = []
        here = Workspace(session.location.directory)
        for index, step in enumerate(self._steps):
            for path, evidence in _evidence_in(step):
                file = root.name(here.resolve(path))
                self._evidence[file][index].append(evidence)
                if isinstance(evidence, Receipt) and evidence.moved_from:
                    self._moves.append((root.name(evidence.moved_from), file))

    @property
    def written(self) -> set[str]:
        return set(self._evidence)

    def lost_mode(self, file: str) -> int | None:
        """Return the permissions that the file had when a tool first moved or deleted it, if one did."""
        calls = (call for step in self._evidence[file].values() for call in step)
        return next((call.mode for call in calls if isinstance(call, Receipt) and call.mode is not None), None)

    def reversals(self, original_blobs: dict[str, str | None]) -> dict[str, files.Write]:
        """Plan the write that restores each file which only the tools changed.

        `original_blobs` has the id of each file's content before the first dropped turn, where that is known.
        """
        planned = {}
        for file in self._evidence:
            with contextlib.suppress(_UnprovenError, OcbbError, OSError):
                write = self._reversal(file)
                if not (blob := original_blobs.get(file)) or _has_blob(write.after, blob):
                    planned[file] = write
        # A moved file stays where it is unless it can be put back where it was.
        while stranded := [target for source, target in self._moves if target in planned and source not in planned]:
            del planned[stranded[0]]
        return planned

    def _reversal(self, file: str) -> files.Write:
        """Plan the write that restores one file, by undoing the steps from the last to the first."""
        path = os.path.join(self._root.root, file)
        if os.path.realpath(path) != invocation.abspath(path):
            raise _UnprovenError
        content = now = files.read(path)
        mode = ""
        # A step's snapshots lack the file if the call changed nothing, or if git ignores it.
        steps = [index for index in self._evidence[file] if file in self._changed_in[index]]
        if not steps:
            raise _UnprovenError
        for index in reversed(steps):
            evidence = self._evidence[file][index]
            if not (patch := self._patches(index).get(file)):
                raise _UnprovenError
            if patch.status == "added" and isinstance(evidence[-1], Overwrite) and self._changed_ignore_rules(index):
                raise _UnprovenError  # it may have been there all along
            content = _before_step(patch, evidence, content)
            mode = "executable" if now is None and "\ndeleted file mode 100755\n" in patch.patch else mode
        if self.lost_mode(file) is not None:
            mode = "private"  # until the rewind gives it its own
        files.check([write := files.Write(path, now, content, mode)])
        return write

    def _changed_ignore_rules(self, index: int) -> bool:
        changed = self._patches(index).values()
        return any(os.path.basename(patch.file) == ".gitignore" and patch.status != "added" for patch in changed)


def _evidence_in(step: wire.HistoryRecord) -> Iterator[tuple[str, Evidence]]:
    """Yield each file that a step's finished tool calls wrote, with what the call recorded of it."""
    for part in step.content:
        if not (state := part.state) or state.status != "completed":
            continue
        if receipts.KEY in state.metadata:
            with contextlib.suppress(msgspec.ValidationError):  # another plugin's key
                for receipt in msgspec.convert(state.metadata[receipts.KEY], list[Receipt]):
                    yield receipt.path, receipt
        elif part.name == "write":
            yield state.input["path"], Overwrite(state.input["content"].encode(errors="replace"))
        else:
            yield from ((patch.file, patch) for patch in patches_of(state))


def _before_step(snapshot: wire.Patch, evidence: Sequence[Evidence], content: bytes | None) -> bytes | None:
    """Return a file's content before a step, provided that the step's calls turned that into `content`."""
    if (content is None) != (snapshot.status == "deleted") or "mode 120000\n" in snapshot.patch.partition("@@")[0]:
        raise _UnprovenError
    if snapshot.status == "added":
        candidates: list[bytes | None] = [None]
    else:
        # With `text` in .gitattributes, the snapshot has LF where the file has CRLF.
        data = content or b""
        before = patches.undo(snapshot.patch, data)
        candidates = [before]
        if before is None and (before := patches.undo(snapshot.patch, data.replace(b"\r\n", b"\n"))) is not None:
            candidates = [before.replace(b"\n", b"\r\n"), before]
        if before is None or not _has_blob(before, patches.old_blob(snapshot.patch) or blob_id(b"")):
            raise _UnprovenError
    for candidate in candidates:
        if _accounts_for(evidence, candidate, content):
            return candidate
    raise _UnprovenError


def _accounts_for(evidence: Sequence[Evidence], before: bytes | None, after: bytes | None) -> bool:
    """Tell whether these calls, undone from the last to the first, lead from `after` back to `before`."""
    content, blob = after, _blob(after)
    for call in reversed(evidence):
        if isinstance(call, Overwrite):
            return blob == blob_id(call.content)
        if isinstance(call, Receipt):
            if call.after != blob:
                return False
            # The content of a deleted file may be unknown. Putting it back overwrites nothing.
            content, blob = None, _blob(before) if call.before == "" else call.before
            continue
        if (content is None and blob is not None) or (content := patches.undo(call.patch, content or b"")) is None:
            return False
        if call.status == "added" and not content:
            content = None
        blob = _blob(content)
    return blob == _blob(before)


def _blob(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)


def _has_blob(data: bytes | None, short_id: str) -> bool:
    """Tell whether content has this shortened git id, as it is or with LF endings. An id of zeros means no file."""
    if data is None:
        return not short_id.strip("0")
    return any(blob_id(form).startswith(short_id) for form in (data, data.replace(b"\r\n", b"\n")))
