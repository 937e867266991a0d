"""Receipts for the files that a tool wrote. They are kept with the session, where `ocbb thread rewind` reads them."""

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence

import msgspec

from ocbb.hashline.writer import Change

KEY = "receipts"  # in a tool result's metadata, which the model is not sent


class Receipt(msgspec.Struct, frozen=True):
    """One file's content before and after a call, as git's blob ids. None stands for no file."""

    path: str
    before: str | None
    after: str | None
    moved_from: str | None = None
    mode: int | None = None  # the permissions of a file that was moved away or deleted


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def metadata(changes: Sequence[Change]) -> dict[str, object]:
    """Return the entry that a tool result with these changes has in its metadata."""
    return {KEY: msgspec.to_builtins([receipt for change in changes for receipt in _receipts(change)])}


def _receipts(change: Change) -> Iterator[Receipt]:
    before = after = None
    if change.revision:
        before, after = blob_id(change.revision.before.data), blob_id(change.revision.after.data)
    elif change.target and os.path.isfile(change.target):
        with contextlib.suppress(OSError), open(change.target, "rb") as file:
            before = after = blob_id(file.read())
    if change.delete or change.target:
        # An empty id is a file of unknown content.
        yield Receipt(change.entry, before or "", None, mode=change.mode)
    if change.target:
        yield Receipt(change.target, None, after or "", change.entry)
    if change.writes and change.final_path == change.path:
        yield Receipt(change.path, None if change.create else before, after)
