"""Keeps the index up to date with the project's and the user's Markdown notes."""

import contextlib
import os
import stat
import time
from collections.abc import Iterator

from ocbb import dirs, redaction
from ocbb.errors import OcbbError, explain
from ocbb.features.memory.entries import Kind, MemoryEntry, Scope, Type, passages
from ocbb.features.memory.store import MemoryStore
from ocbb.workspace import contains, printable

MEMORY = "MEMORY.md"
LARGEST = 4 << 20


def refresh(store: MemoryStore) -> list[str]:
    """Index what is new or changed, and drop what is gone. Returns why files were left out."""
    problems: list[str] = []
    known = store.stamps("file")
    for path, kind in _files(store.root, problems):
        try:
            info = os.stat(path)
            stamp = f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns}"
            if known.get(path) != stamp:
                parts = {("", 0): _entries(store.root, path, kind, info)}
                # A second write within one tick of the clock would leave the same stamp.
                store.update(path, "file", stamp if abs(time.time() - info.st_mtime) > 2 else "", parts)
            known.pop(path, None)
        except (OcbbError, OSError) as error:
            problems.append(explain(error))
    store.remove(known)
    return problems


def texts(root: str) -> Iterator[tuple[str, str]]:
    """Yield each usable note's path and original text, secrets included."""
    for path, kind in _files(root, []):
        with contextlib.suppress(OcbbError, OSError):
            yield path, _read(root, path, kind, os.stat(path))


def _files(root: str, problems: list[str]) -> Iterator[tuple[str, Kind]]:
    config = dirs.opencode_config()
    places: list[tuple[Scope, str, str]] = [
        ("project", root, os.path.join(root, ".opencode")),
        ("global", config, config),
    ]

    def failed(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            problems.append(explain(error))

    for scope, top, folder in places:
        if os.path.lexists(main := os.path.join(top, MEMORY)):
            yield main, Kind(scope, "memory")
        for directory, _, names in os.walk(notes := os.path.join(folder, "memory"), onerror=failed):
            for path in (os.path.join(directory, name) for name in names if name.lower().endswith(".md")):
                kind: Type = "checkpoint" if "checkpoint" in path[len(notes) :].lower() else "note"
                yield path, Kind(scope, kind)


def _entries(root: str, path: str, kind: Kind, info: os.stat_result) -> list[MemoryEntry]:
    text, real = redaction.scrub(_read(root, path, kind, info)), os.path.realpath(path)
    return [MemoryEntry(kind, passage, info.st_mtime, "", line, real) for line, passage in passages(text)]


def _read(root: str, path: str, kind: Kind, info: os.stat_result) -> str:
    real = os.path.realpath(path)
    if printable(path + real) != path + real:
        raise OcbbError(f"{printable(path)} has a name that is not plain text. Rename it.")
    # A repository chooses its own links, and could aim one at the user's private files.
    if kind.scope == "project" and not contains(root, real):
        raise OcbbError(f"{path} is a link out of the project.")
    if not stat.S_ISREG(info.st_mode) or info.st_size > LARGEST:
        raise OcbbError(f"{path} is not a regular file of at most {LARGEST >> 20} MiB.")
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise OcbbError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
