"""Per-file bitmaps of hashed four-byte sequences, all in one arena. A clear bit proves that a file lacks a text.

Four bytes, because a large source file holds nearly every three-byte piece of any likely name.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

ARENA_BYTES = 128 << 20
Rows = NDArray[np.intp]
_MULTIPLIER = 0x9E3779B1
_FOLD = 0x20202020  # setting this bit in each byte turns ASCII letters to lower case
_SMALLEST, _LARGEST = 9, 17  # bitmap sizes, as powers of two
# The only other characters that match an ASCII letter when case is ignored: the Kelvin sign and long s.
_FOLDS_TO_ASCII = (("\u212a".encode(), b"k"), ("\u017f".encode(), b"s"))
_MOST_PROBES = 24


def size_for(length: int) -> int:
    """Return the size of a file's bitmap in bits, as a power of two.

    A text's distinct grams grow about with the square root of its length.
    """
    return min(max((length.bit_length() + 13) // 2, _SMALLEST), _LARGEST)


class Arena:
    """One block of memory that holds every file's bitmap. A slot is a bitmap's offset in it.

    Slot 0 has every bit set. It stands for any file that is unread, or that found no room.
    """

    UNKNOWN = 0, _SMALLEST

    def __init__(self) -> None:
        self._bytes = np.zeros(ARENA_BYTES, np.uint8)  # the system commits pages only as they are written
        self._used = 1 << (_SMALLEST - 3)
        self._bytes[: self._used] = 255
        self._free: defaultdict[int, list[int]] = defaultdict(list)

    def add(self, chunks: Iterable[bytes], length: int, *, binary: bool = False) -> tuple[int, int]:
        """Store a file's bitmap and return its slot and size.

        Of a binary file only the printable ASCII is kept, since the rest would set every bit.
        """
        size = size_for(length)
        bits = np.zeros(1 << size, np.bool_)
        for chunk in chunks:
            _mark(bits, chunk, size, binary)
            if not chunk.isascii() and any(character in chunk for character, _ in _FOLDS_TO_ASCII):
                _mark(bits, chunk.replace(*_FOLDS_TO_ASCII[0]).replace(*_FOLDS_TO_ASCII[1]), size, binary)
        bitmap_bytes = 1 << (size - 3)
        if self._free[size]:
            slot = self._free[size].pop()
        elif self._used + bitmap_bytes <= len(self._bytes):
            slot, self._used = self._used, self._used + bitmap_bytes
        else:
            return self.UNKNOWN
        self._bytes[slot : slot + bitmap_bytes] = np.packbits(bits, bitorder="little")
        return slot, size

    def release(self, slot: int, size: int) -> None:
        """Free a bitmap's slot for another bitmap of the same size."""
        if slot:
            self._free[size].append(slot)

    def filter(self, text: bytes, rows: Rows, slots: NDArray[np.int64], sizes: NDArray[np.int64]) -> Rows:
        """Return those of `rows` whose files may hold the text."""
        starts = range(len(text) - 3)
        # Grams that share no byte rule out the most files, so they go first.
        order = [start for last in (-1, -3, -2, -4) for start in starts[last::-4]][:_MOST_PROBES]
        slots, shifts = slots[rows], 32 - sizes[rows]
        for start in order:
            if not len(rows):
                break
            gram = int.from_bytes(text[start : start + 4], "little") | _FOLD
            bit = ((gram * _MULTIPLIER) & 0xFFFFFFFF) >> shifts
            keep = np.flatnonzero(self._bytes.take(slots + (bit >> 3)) >> (bit & 7) & 1)
            rows, slots, shifts = rows.take(keep), slots.take(keep), shifts.take(keep)
        return rows


def _mark(bits: NDArray[np.bool_], data: bytes, size: int, only_printable: bool) -> None:
    """Set the bit of each four-byte sequence in `data`."""
    if len(data) >= 4:
        windows: NDArray[np.uint32] = np.ndarray(len(data) - 3, "<u4", data, strides=(1,))
        if only_printable:
            printable = np.frombuffer(data, np.uint8) - np.uint8(32) < 95
            windows = windows[printable[:-3] & printable[1:-2] & printable[2:-1] & printable[3:]]
        hashes = windows | np.uint32(_FOLD)
        hashes *= np.uint32(_MULTIPLIER)
        hashes >>= np.uint32(32 - size)
        bits[hashes.astype(np.intp)] = True
