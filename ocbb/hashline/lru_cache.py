"""A cache that keeps what was used last, up to a number of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class LruCache(Generic[T]):
    """A thread-safe cache of at most `capacity` bytes, which drops the least recently used values first."""

    def __init__(self, capacity: int) -> None:
        self._capacity = self._free = capacity
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            entry = self._entries.get(key)
            if entry is None:
                return None
            self._entries.move_to_end(key)
            return entry[0]

    def put(self, key: Hashable, value: T, size: int) -> None:
        """Store a value that takes about `size` bytes. One that is larger than the whole cache is not kept."""
        with self._lock:
            if key in self._entries:
                self._free += self._entries.pop(key)[1]
            if size <= self._capacity:
                self._entries[key] = (value, size)
                self._free -= size
            while self._free < 0:
                _, (_, dropped_size) = self._entries.popitem(last=False)
                self._free += dropped_size

    def take_all(self) -> list[tuple[Hashable, T]]:
        """Empty the cache, and return its keys and values."""
        with self._lock:
            entries, self._entries, self._free = self._entries, OrderedDict(), self._capacity
        return [(key, value) for key, (value, _) in entries.items()]
