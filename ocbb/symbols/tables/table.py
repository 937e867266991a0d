"""One file's line table, and the document that is shown from it."""

import bisect
import itertools
import time
from array import array
from collections.abc import Iterable, Iterator, Sequence

import msgspec

from ocbb.errors import OcbbError
from ocbb.hashline.anchors import ID_LENGTH, Version
from ocbb.hashline.document import Document, Shown, bare
from ocbb.symbols import outline
from ocbb.symbols.symbol import Symbol

PARSED_BYTES = 1 << 20  # a larger file gets no definitions
_MOST_BYTES = 8 << 20
_FEW_BYTES = 8 << 10  # hashing the lines of a shorter file takes no longer than reading its table
_SECONDS, _SECONDS_PER_BYTE = 1.0, 2e-6  # for one table; the usual time is a fifth of the second part
_decode_symbol = msgspec.msgpack.Decoder(Symbol | None).decode


class LineTable(msgspec.Struct, array_like=True):
    """The ID, hash, offset and definition of each line. Hashes, offsets and lines are arrays of 32-bit numbers.

    A run is a stretch of lines with one definition. Those are encoded one by one, since a search needs few of them.
    """

    ids: str
    hashes: bytes
    line_offsets: bytes  # of each line in the file, and of the file's end
    run_lines: bytes  # the first line of each run
    run_offsets: bytes  # of each run's entry in `definitions`, and of their end
    definitions: bytes
    has_outline: bool  # false for a language in which no definitions are looked for

    @property
    def size(self) -> int:
        """About how many bytes it takes in memory."""
        return 600 + 3 * len(self.hashes) + 2 * len(self.run_lines) + len(self.definitions)


def is_worth_one(name: str, length: int) -> bool:
    """Return whether a table would save time for a file of this name and length."""
    return length <= _MOST_BYTES and (length > _FEW_BYTES or outline.supports(name))


def make(document: Document) -> LineTable:
    """Make the table of a UTF-8 document, or raise if that takes too long."""
    run_lines, entries, line = [], [], 1
    for definition, run in itertools.groupby(_definitions(document)):
        run_lines.append(line)
        entries.append(msgspec.msgpack.encode(definition))
        line += len(list(run))
    line_offsets = itertools.accumulate(map(len, document.lines), initial=len(document.bom))
    run_offsets = itertools.accumulate(map(len, entries), initial=0)
    version = document.version
    ids = "".join(version.ids(range(1, len(version) + 1)))
    return LineTable(
        ids=ids,
        hashes=version.hashes,
        line_offsets=_packed(line_offsets),
        run_lines=_packed(run_lines),
        run_offsets=_packed(run_offsets),
        definitions=b"".join(entries),
        has_outline=outline.supports(document.path),
    )


def _definitions(document: Document) -> Iterator[Symbol | None]:
    """Yield the definition that places each line, exactly as a search without a table finds it.

    In a generated file with one huge statement, each line can cost a pass over all the others. Hence the time limit.
    """
    from ocbb.symbols.nearby import reading

    if len(document.data) > PARSED_BYTES or not document.lines:
        yield None
        return
    deadline = time.process_time() + _SECONDS + _SECONDS_PER_BYTE * len(document.data)
    for definition in reading.definitions(document, range(1, len(document.lines) + 1)):
        if time.process_time() > deadline:
            raise OcbbError(f"The definitions in {document.label} take too long to find.")
        yield definition


def _packed(numbers: Iterable[int]) -> bytes:
    return array("I", numbers).tobytes()


class TabledDocument(Document):
    """A UTF-8 document that can show any of its lines without splitting or hashing the others."""

    is_utf8 = True
    is_legacy = False

    def __init__(self, data: bytes, label: str, path: str, table: LineTable) -> None:
        # The parent's constructor would only check again that this is text.
        self._offsets = memoryview(table.line_offsets).cast("I")
        self.data, self.label, self.path, self.given = data, label, path, ""
        self.bom = data[: self._offsets[0]]
        self.version = Version(table.hashes)
        self.has_outline = table.has_outline
        self._table = table

    def shown(self, lines: Sequence[int]) -> Shown:
        data, offsets, ids = self.data, self._offsets, self._table.ids
        count, found = len(offsets) - 1, []
        for line in lines:
            if line <= count:
                text = bare(data[offsets[line - 1] : offsets[line]]).decode()
                found.append((line, ids[(line - 1) * ID_LENGTH : line * ID_LENGTH], text))
        return found

    def placing(self, lines: Sequence[int]) -> list[Symbol | None]:
        """Return the definition that places each line."""
        table = self._table
        run_lines, offsets = memoryview(table.run_lines).cast("I"), memoryview(table.run_offsets).cast("I")
        found: list[Symbol | None] = []
        previous, definition = 0, None
        for line in lines:
            run = bisect.bisect_right(run_lines, line)
            if run != previous:
                previous, definition = run, _decode_symbol(table.definitions[offsets[run - 1] : offsets[run]])
            found.append(definition)
        return found
