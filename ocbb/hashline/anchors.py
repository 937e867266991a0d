"""`LINE#ID` anchors. An ID is a hash of its line and of every line above it."""

import functools
import re
from array import array
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple
from zlib import crc32

from ocbb.errors import OcbbError
from ocbb.hashline import style

# No vowels, so that no ID is a word. 20 ** 4 is 17.3 bits.
_LETTERS = "bcdfghjklmnpqrstvwxz"
ID_LENGTH = 4
_PAIRS = [first + second for first in _LETTERS for second in _LETTERS]
# What follows an anchor's line number. Without the `#`, only an ID's own letters count, so that no word passes for one.
ID_PATTERN = rf"(?:\#[A-Za-z]{{4}}|[{_LETTERS}{_LETTERS.upper()}]{{4}})"
_ANCHOR = re.compile(
    rf"""
    [\s>+*`"'\[-]* (?:[Ll]ine\ ?|L)?        # what models put before it: a diff's sign, a marker, quotes
    ([1-9]\d{{0,8}}) ({ID_PATTERN})
    [\s*`"'\]]* (?:[|:].*\n?)?              # the rest of its row
    """,
    re.VERBOSE,
)
WIDTH = array("I").itemsize  # the bytes in one line's hash


class Anchor(NamedTuple):
    """A line number, from 1, and the ID that the line had when it was shown."""

    line: int
    id: str

    def __str__(self) -> str:
        return f"{self.line}#{self.id}"


def parse(text: str) -> Anchor:
    """Read an anchor, with or without its `#`, alone or with the rest of its row."""
    if found := _ANCHOR.fullmatch(text):
        return Anchor(int(found[1]), found[2].removeprefix("#").lower())
    example = style.prefix("12#bkqz")
    raise OcbbError(f"{text[:40]!r} is not an anchor. Copy a row's start, like {example}, from read or grep output.")


def hash_lines(lines: Iterable[bytes]) -> bytes:
    """Return one packed hash for each line. Trailing whitespace does not count."""
    return array("I", map(crc32, map(bytes.rstrip, lines))).tobytes()


class Version:
    """A file's content at one time, reduced to the hashes of its lines.

    The chain over them is BLAKE2, not another CRC: CRCs are linear, so like changes to neighbouring
    lines could cancel out.
    """

    def __init__(self, hashes: bytes) -> None:
        self.hashes = hashes
        self._known: dict[int, str] = {}

    def __len__(self) -> int:
        return len(self.hashes) // WIDTH

    @functools.cached_property
    def key(self) -> bytes:
        """A digest of the whole version, by which the record stores it."""
        return blake2b(self.hashes, digest_size=12).digest()

    def part(self, start: int, stop: int) -> bytes:
        """Return the packed hashes of lines `start:stop`, counted from 0."""
        return self.hashes[start * WIDTH : stop * WIDTH]

    def ids(self, lines: Iterable[int]) -> Iterator[str]:
        """Yield the IDs of ascending line numbers, in one pass."""
        chain, done, hashes = blake2b(digest_size=8), 0, self.hashes
        for line in lines:
            stop = line * WIDTH
            chain.update(hashes[done:stop])
            done = stop
            value = int.from_bytes(chain.digest())
            yield _PAIRS[value % 400] + _PAIRS[value // 400 % 400]

    def learn(self, lines: Iterable[int]) -> None:
        """Work out many IDs at once, so that `has` need not start from the top for each."""
        wanted = sorted({line for line in lines if line <= len(self)} - self._known.keys())
        self._known.update(zip(wanted, self.ids(wanted), strict=True))

    def has(self, anchor: Anchor) -> bool:
        """Return whether this version gives the anchor's line the anchor's ID."""
        if anchor.line not in self._known:
            self.learn([anchor.line])
        return self._known.get(anchor.line) == anchor.id
