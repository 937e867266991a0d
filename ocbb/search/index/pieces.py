"""A bitmap for each piece of a large file, so that a search reads only the pieces that may hold its text.

Taken whole, a file of a megabyte holds every gram of most words, and reading a few such files is most of a search.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from ocbb.search import content

_FULLEST = 0.2  # a bitmap is halved for as long as no more than this share of its bits is set
_FEWEST_BITS = 1 << 10

Pieces = list[bytes]  # a packed bitmap for each of the file's `content.chunks`


def packed(bits: NDArray[np.bool_]) -> bytes:
    """Return a piece's bitmap, at the smallest size at which it still rules out most texts."""
    while len(bits) > _FEWEST_BITS and np.count_nonzero(bits) <= len(bits) * _FULLEST:
        bits = halved(bits)
    return np.packbits(bits, bitorder="little").tobytes()


def halved(bits: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Return a bitmap as it would be with hashes of one bit less."""
    smaller: NDArray[np.bool_] = bits.view(np.uint16) != 0
    return smaller


def holding(path: str, pieces: Pieces, hashes: Sequence[int], length: int) -> Iterator[bytes]:
    """Yield the parts of a file in which a text of `length` bytes may start. Raises OSError.

    `hashes` are those of the grams in its first `content.OVERLAP + 1` bytes, which always lie within one piece.
    """
    for number, bitmap in enumerate(pieces):
        shift = 30 - len(bitmap).bit_length()
        for value in hashes:
            bit = value >> shift
            if not bitmap[bit >> 3] >> (bit & 7) & 1:
                break
        else:
            start = max(number * content.CHUNK - content.OVERLAP, 0)
            yield content.read_part(path, start, content.OVERLAP + content.CHUNK + length)
