"""The program that makes a tree's missing line tables.

Its argument is the store's folder, and its input is the files' paths, each ended by NUL. It is a process of its own
because the parser holds Python's global lock, and would hold up every call of a server.
"""

import contextlib
import os
import sys

import psutil

from ocbb import log
from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.search import content
from ocbb.symbols.tables import table
from ocbb.symbols.tables.store import Store


def fill(store: Store, paths: list[str]) -> None:
    """Give each file a table if it is UTF-8 text, and then trim the store. Raises OSError if it cannot write."""
    with store.lock():
        for path in paths:
            if not (data := _read(path)):
                continue
            place = store.place(path, data)
            if store.load(place):
                os.utime(place)  # it is in use, so it is trimmed last
            elif made := _make(path, data):
                store.save(place, made)
        store.trim()


def _read(path: str) -> bytes | None:
    """Return a file's bytes, unless it has gone, grown too large or become a link since it was listed."""
    try:
        length = os.lstat(path).st_size
    except OSError:
        return None
    return content.read(path, length) if table.is_worth_one(path, length) else None


def _make(path: str, data: bytes) -> table.LineTable | None:
    try:
        document = Document(data, path, path=path)
        return table.make(document) if document.is_utf8 else None
    except OcbbError:  # it is not text, or takes too long
        return None
    except Exception as error:  # or else this file would keep all later ones from their tables
        log.bug(error)
        return None


def _give_way() -> None:
    """Take the lowest priority."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.IDLE_PRIORITY_CLASS)
    else:
        psutil.Process().nice(19)
    # Linux shares the processor between sessions first, so a session of its own must be lowered too (see sched(7)).
    if sys.platform == "linux" and os.getsid(0) == os.getpid():
        with contextlib.suppress(OSError), open("/proc/self/autogroup", "wb", buffering=0) as group:
            group.write(b"19")


if __name__ == "__main__":
    _give_way()
    fill(Store(sys.argv[1]), os.fsdecode(sys.stdin.buffer.read()).split("\0")[:-1])
