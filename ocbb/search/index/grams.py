"""Per-file bitmaps of hashed four-byte sequences, all in one arena. A clear bit proves that a file lacks a text.

Four bytes, because a large source file holds nearly every three-byte piece of any likely name.

The bitmaps are stored transposed. A block holds those of 64 files of one size, and its word number N has bit N of each
of them. A query therefore reads one word for 64 files, and tests them all with one AND.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ocbb.search import content
from ocbb.search.literals import Need

ARENA_BYTES = 128 << 20
NO_SLOT = -1  # for a file that is unread, or that found no room
Rows = NDArray[np.intp]
_Words = NDArray[np.uint64]
_MULTIPLIER = 0x9E3779B1
_FOLD = 0x20202020  # setting this bit in each byte turns ASCII letters to lower case
_SMALLEST, _LARGEST = 9, 17  # bitmap sizes, as powers of two
_SMALLEST_PIECE = 10
_FULLEST_PIECE = 0.2  # a piece's bitmap is halved for as long as no more than this share of its bits is set
_MOST_PROBES = 32
_FILES_PER_BLOCK = 64
_ALL_FILES = np.uint64(2**_FILES_PER_BLOCK - 1)


class Bitmap(NamedTuple):
    """The grams of one file, and whether the file is all ASCII. A large text file also has those of each piece."""

    bits: NDArray[np.bool_]
    is_ascii: bool
    pieces: list[bytes]  # packed


def bitmap(chunks: Iterable[bytes], length: int, *, binary: bool = False) -> Bitmap:
    """Make a file's bitmap. Of a binary file only the printable ASCII is kept, since the rest would set every bit."""
    # A text's distinct grams grow about with the square root of its length.
    size = min(max((length.bit_length() + 13) // 2, _SMALLEST), _LARGEST)
    in_pieces = length > content.CHUNK and not binary
    marked_size = _LARGEST if in_pieces else size
    bits, is_ascii, found = np.zeros(1 << marked_size, np.bool_), not binary, []
    any_folds = False
    for chunk in chunks:
        own = np.zeros_like(bits) if in_pieces else bits
        _mark(own, chunk, marked_size, binary)
        if not chunk.isascii():
            is_ascii = False
            if content.folds_to_ascii(chunk):
                any_folds = True
                for character, letter in content.FOLDS_TO_ASCII.items():
                    chunk = chunk.replace(character, letter)
                _mark(own, chunk, marked_size, binary)
        if in_pieces:
            bits |= own
            found.append(_packed(own))
    while len(bits) > 1 << size:
        bits = _halved(bits)
    # A character that folds to ASCII is longer than the letter that it matches, so a match may fit in no one piece.
    return Bitmap(bits, is_ascii, [] if any_folds else found)


class Arena:
    """The memory that holds every file's bitmap. Slot S is bit `S % 64` in the words of block `S // 64`."""

    def __init__(self) -> None:
        self._bytes = np.zeros(ARENA_BYTES, np.uint8)  # the system commits pages only as they are written
        self._words = self._bytes.view(np.uint64)
        self._used = 0
        # For each block: its first word, and the shift that turns a hash into one of its words' numbers.
        self._starts = np.zeros(0, np.intp)
        self._shifts = np.zeros(0, np.intp)
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # the unused slots, by their blocks' length

    @property
    def slots(self) -> int:
        """How many slots there are, used or not."""
        return len(self._starts) * _FILES_PER_BLOCK

    def add(self, bits: NDArray[np.bool_]) -> int:
        """Store a bitmap and return its slot, or `NO_SLOT` if the arena is full."""
        free = self._free[len(bits)]
        if not free and not self._add_block(len(bits)):
            return NO_SLOT
        slot = free.pop()
        column, mask = self._column(slot)
        column |= bits.view(np.uint8) * np.uint8(mask)
        return slot

    def release(self, slot: int) -> None:
        """Clear a slot, and free it for another bitmap of the same size."""
        if slot != NO_SLOT:
            column, mask = self._column(slot)
            column &= np.uint8(255 - mask)
            self._free[len(column)].append(slot)

    def may_meet(self, need: Need) -> NDArray[np.bool_]:
        """Return, for each slot, whether its bitmap leaves the need possible. The entry for `NO_SLOT` is true."""
        found = np.unpackbits(self._may_meet(need).view(np.uint8), count=self.slots + 1, bitorder="little")
        found[NO_SLOT] = 1
        return found.view(np.bool_)

    def _may_meet(self, need: Need) -> _Words:
        """Return a word for each block, with a bit set for each file that may meet the need."""
        hashes = np.array([value for text in need.texts for value in probes(text.encode())], np.intp)
        probed = self._words.take((hashes[:, None] >> self._shifts) + self._starts)
        found: _Words = np.bitwise_and.reduce(probed, axis=0, initial=_ALL_FILES)
        for options in need.choices:
            found &= np.bitwise_or.reduce([self._may_meet(option) for option in options])
        return found

    def _add_block(self, length: int) -> bool:
        if self._used + length > len(self._words):
            return False
        self._free[length] += reversed(range(self.slots, self.slots + _FILES_PER_BLOCK))
        self._starts = np.append(self._starts, self._used)
        self._shifts = np.append(self._shifts, shift_for(length))
        self._used += length
        return True

    def _column(self, slot: int) -> tuple[NDArray[np.uint8], int]:
        """Return the byte of each of a block's words that holds a slot's bit, and that bit's mask."""
        block, place = divmod(slot, _FILES_PER_BLOCK)
        start, length = self._starts.item(block), 1 << (32 - self._shifts.item(block))
        return self._bytes[start * 8 + place // 8 : (start + length) * 8 : 8], 1 << (place % 8)


def probes(text: bytes) -> list[int]:
    """Return the hashes of a text's grams. Those of a long text are taken at even steps."""
    starts = range(0, len(text) - 3, len(text) // _MOST_PROBES + 1)
    return [(int.from_bytes(text[start : start + 4], "little") | _FOLD) * _MULTIPLIER & 0xFFFFFFFF for start in starts]


def shift_for(length: int) -> int:
    """Return the shift that turns a hash into a position in a bitmap of so many bits."""
    return 33 - length.bit_length()


def _packed(bits: NDArray[np.bool_]) -> bytes:
    """Return a piece's bitmap, at the smallest size at which it still rules out most texts."""
    while len(bits) > 1 << _SMALLEST_PIECE and np.count_nonzero(bits) <= len(bits) * _FULLEST_PIECE:
        bits = _halved(bits)
    return np.packbits(bits, bitorder="little").tobytes()


def _halved(bits: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return a bitmap as it would be with hashes of one bit less."""
    smaller: NDArray[np.bool_] = bits.view(np.uint16) != 0
    return smaller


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
