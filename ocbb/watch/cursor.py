"""What a reader of the file watcher holds: a cursor, and the changes that wait for it."""

from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar

# A reader that falls further behind than this is told to look at everything, which bounds the memory.
MAX_BACKLOG = 20_000
T = TypeVar("T", bound=Hashable)


class Cursor(Protocol):
    """One reader's place in the file events of a tree. Names are relative to its root, which is ""."""

    def cover(self, directories: set[str]) -> bool:
        """Follow these directories in place of the earlier ones, and return whether any is new to this cursor.

        A new directory may have changed before it was covered, so look at it afterwards. Raises OSError at the
        system's limit on watches.
        """

    def drain(self) -> set[str] | None:
        """Return every name that changed between the last call and this one, or None if events may have been lost."""

    def close(self) -> None:
        """Give up the watches that no other cursor needs. Any thread may call this; `drain` then returns None."""


class UnreadChanges(Generic[T]):
    """The changes that one cursor has not read yet. The watcher's lock guards it."""

    def __init__(self) -> None:
        self._changes: set[T] | None = set()

    def add(self, change: T) -> None:
        if self._changes is not None:
            self._changes.add(change)
            if len(self._changes) > MAX_BACKLOG:
                self.mark_lost()

    def mark_lost(self) -> None:
        self._changes = None

    def take(self) -> set[T] | None:
        """Empty the backlog and return its changes, or None if some were lost."""
        changes, self._changes = self._changes, set()
        return changes
