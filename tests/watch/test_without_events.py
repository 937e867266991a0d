"""On macOS and Windows no reader depends on file events, which come late and out of order there."""

import contextlib
import os
import random
import sys
from types import SimpleNamespace

import pytest

from ocbb import watch
from ocbb.features.lsp import changes, table
from ocbb.policy.gates.snapshot import Contents
from ocbb.process import Cancel
from ocbb.search.index import listing
from ocbb.watch import status
from tests.support.indexed import IndexedBox
from tests.support.opencode import wait_for

PYRIGHT = next(server for server in table.BUILT_IN if server.name == "pyright")


class LateCursor:
    """Passes on a real cursor's events as a busy macOS does: each after a random delay, so in any order."""

    def __init__(self, cursor):
        self.cover, self.close, self._drain = cursor.cover, cursor.close, cursor.drain
        self._random, self._held = random.Random(1), set()

    def drain(self):
        due = {name for name in sorted(self._held) if self._random.random() < 0.3}
        self._held = (self._held - due) | self._drain()
        return due


def readers_that_miss_a_change(repo):
    """Change files at random, and name the readers that do not know of a change right after it."""
    rng, names, missed = random.Random(2), [f"src/{letter}.py" for letter in "abcdef"], set()
    repo.fill(dict.fromkeys(names[:3], "hay\n"))
    with (
        IndexedBox(repo.root) as box,
        contextlib.closing(Contents(repo.project)) as gates,
        contextlib.closing(changes.Changes(PYRIGHT, str(repo.root))) as server_files,
    ):
        deadline = SimpleNamespace(cancel=Cancel())
        server_files.look(deadline)
        for step in range(20):
            before, name = gates.snapshot(), rng.choice(names)
            path = repo.write(name, f"needle{step:02}\n")
            if box.names("grep", pattern=f"needle{step:02}") != [name]:
                missed.add("index")
            if name not in gates.changes(before, gates.snapshot()):
                missed.add("gates")
            if str(path) not in server_files.look(deadline):
                missed.add("language servers")
        assert box.answered
    return missed


@pytest.mark.skipif(sys.platform != "linux", reason="the late events are made from inotify's")
@pytest.mark.parametrize(
    ("platform", "expected"), [("darwin", set()), ("win32", set()), ("linux", {"index", "gates", "language servers"})]
)
def test_late_events_mislead_only_where_events_are_trusted(repo, monkeypatch, platform, expected):
    from ocbb.watch import inotify

    open_cursor = inotify.open_cursor
    monkeypatch.setattr(inotify, "open_cursor", lambda root: LateCursor(open_cursor(root)))
    monkeypatch.setattr(watch, "sys", SimpleNamespace(platform=platform))
    assert readers_that_miss_a_change(repo) == expected


def test_a_write_that_keeps_the_size_and_the_modification_time_is_seen(repo, monkeypatch):
    monkeypatch.setenv("OCBB_WATCH", "stat")
    monkeypatch.setattr("ocbb.search.index.tree.IndexedTree.mark_unsettled", lambda tree: None)  # as for old files
    path = repo.write("a.txt", "noodle\n")
    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    os.utime(path, ns=times)
    with IndexedBox(repo.root) as box:
        indexed = status.lstat(str(path))

        def rewritten_at_a_later_tick():
            repo.write("a.txt", "needle\n")
            os.utime(path, ns=times)
            return status.lstat(str(path)).st_ctime_ns != indexed.st_ctime_ns

        wait_for(rewritten_at_a_later_tick)
        assert (box.names("grep", pattern="needle"), box.answered) == (["a.txt"], 1)


def test_the_tree_is_listed_again_only_when_its_names_change(repo, monkeypatch):
    monkeypatch.setenv("OCBB_WATCH", "stat")
    repo.fill({"a.py": "hay\n", "src/b.py": "hay\n", ".gitignore": "*.log\n", "src/old.log": ""})
    listings, list_tree = [], listing.list_tree
    with IndexedBox(repo.root) as box:
        monkeypatch.setattr(listing, "list_tree", lambda *arguments: listings.append(1) or list_tree(*arguments))
        for name in ("a.py", "src/b.py"):
            repo.write("staged", "needle\n").replace(repo.root / name)
        assert (box.names("grep", pattern="needle"), listings) == (["a.py", "src/b.py"], [])
        repo.write("src/c.py", "needle\n")
        assert (box.names("grep", pattern="needle"), listings) == (["a.py", "src/b.py", "src/c.py"], [1])
