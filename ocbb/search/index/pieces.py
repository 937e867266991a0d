"""A bitmap for each piece of a large file, so that a search reads only the pieces that may hold its text.

Taken whole, a file of a megabyte holds every gram of most words, and reading a few such files is most of a search.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ocbb.search import content
from ocbb.search.index import grams
from ocbb.watch import status


class Pieces(NamedTuple):
    """A packed bitmap for each of a file's `content.chunks`, and the file's stamp from before they were read."""

    bitmaps: list[bytes]
    stamp: status.Stamp

    def all_lack(self, path: str, literal: bytes, holds: Callable[[bytes, bytes], bool]) -> bool:
        """Return true only if the file is known to lack a literal. `holds` tests some bytes for it."""
        try:
            is_found = any(holds(piece, literal) for piece in self._read_possible(path, literal))
        except OSError:
            return False
        # A change since the bitmaps were made may have moved the literal to a piece that was not read.
        return not is_found and status.stamp(path) == self.stamp

    def _read_possible(self, path: str, literal: bytes) -> Iterator[bytes]:
        """Yield the parts of the file in which the literal may start."""
        hashes = grams.probes(literal[: content.OVERLAP + 1])  # so few bytes always lie within one piece
        for number, bitmap in enumerate(self.bitmaps):
            shift = grams.shift_for(len(bitmap) * 8)
            for value in hashes:
                byte, bit = divmod(value >> shift, 8)
                if not bitmap[byte] & (1 << bit):
                    break
            else:
                start = max(number * content.CHUNK - content.OVERLAP, 0)
                yield content.read_part(path, start, content.OVERLAP + content.CHUNK + len(literal))
