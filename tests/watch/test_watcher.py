"""One watcher serves the index, the gates and the language servers, and none of them misses a change."""

import contextlib
import errno
import os
import random
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ocbb import watch
from ocbb.features.lsp import changes, table
from ocbb.policy.gates.snapshot import Contents
from ocbb.process import Cancel
from ocbb.watch import cursor as cursor_module
from tests.support.indexed import IndexedBox
from tests.support.opencode import wait_for

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="inotify is Linux's")
PYRIGHT = next(server for server in table.BUILT_IN if server.name == "pyright")


def opened(root, *directories):
    cursor = watch.open_cursor(str(root))
    cursor.cover({"", *directories})
    return contextlib.closing(cursor)


def watches_on(directory):
    """How many inotify watches this process has on a directory, as the kernel reports them."""
    count = 0
    for info in Path("/proc/self/fdinfo").iterdir():
        with contextlib.suppress(OSError):
            count += info.read_text().count(f" ino:{directory.stat().st_ino:x} ")
    return count


def server_files(root):
    return contextlib.closing(changes.Changes(PYRIGHT, str(root)))


def look(files):
    return files.look(SimpleNamespace(cancel=Cancel()))


@on_linux
def test_three_readers_put_one_watch_on_a_directory(repo):
    repo.write("src/a.py", "hay\n")
    source = repo.root / "src"
    with contextlib.closing(Contents(repo.project)) as gates, server_files(repo.root) as files:
        before = gates.snapshot()
        assert watches_on(source) == 1
        with IndexedBox(repo.root) as box:
            look(files)
            assert watches_on(source) == 1
            repo.write("src/a.py", "needle\n")
            assert box.names("grep", pattern="needle") == ["src/a.py"]
            assert list(gates.changes(before, gates.snapshot())) == ["src/a.py"]
            assert look(files) == {str(source / "a.py"): changes.CHANGED}
        gates.close()
        assert watches_on(source) == 1
    assert watches_on(source) == 0


@on_linux
def test_each_cursor_reads_at_its_own_pace_and_from_its_own_root(repo):
    repo.fill({"a": "", "src/b": "", "src/c": ""})
    with opened(repo.root, "src") as outer, opened(repo.root / "src") as inner:
        repo.fill({"a": "1", "src/b": "1"})
        assert outer.drain() == {"a", "src/b"}
        repo.write("src/c", "1")
        assert outer.drain() == {"src/c"}
        outer.close()
        assert outer.drain() is None
        assert inner.drain() == {"b", "c"}
        repo.write("src/b", "2")
        assert inner.drain() == {"b"}


@on_linux
def test_a_cursor_that_falls_far_behind_is_told_so(repo, monkeypatch):
    monkeypatch.setattr(cursor_module, "MAX_BACKLOG", 3)
    with opened(repo.root) as busy, opened(repo.root) as idle:
        for name in "abcd":
            repo.write(name, "")
            assert busy.drain() == {name}
        assert idle.drain() is None
        assert idle.drain() == set()


@on_linux
def test_an_overflow_reaches_every_cursor(repo):
    repo.fill({"loud/a": "", "loud/b": "", "quiet/c": ""})
    with opened(repo.root / "loud") as loud, opened(repo.root / "quiet") as quiet:
        for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 10):
            os.utime(repo.root / "loud" / "ab"[number % 2])
        repo.write("quiet/c", "lost")
        assert (loud.drain(), quiet.drain()) == (None, None)


@on_linux
def test_an_event_is_named_by_where_its_directory_is_now(repo):
    repo.write("old/a", "")
    with opened(repo.root, "old") as cursor, opened(repo.root) as other:
        (repo.root / "old").rename(repo.root / "new")
        assert cursor.drain() == {"old", "new"}
        repo.write("new/a", "1")
        other.drain()
        assert cursor.cover({"", "new"})
        assert cursor.drain() == {"new/a"}


@on_linux
def test_a_language_servers_files_are_not_walked_for_an_edit(repo, monkeypatch):
    repo.write("src/a.py", "")
    with server_files(repo.root) as files:
        look(files), look(files)
        monkeypatch.setattr(changes, "MAX_DIRECTORIES", 0)  # any walk now fails
        repo.write("src/a.py", "changed")
        assert look(files) == {str(repo.root / "src/a.py"): changes.CHANGED}


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("link", ["project/link.txt", "outside.txt"])
def test_a_write_through_a_new_hard_link_reaches_a_language_server(tmp_path, monkeypatch, link, is_large):
    monkeypatch.setattr(changes, "MAX_ALWAYS_CHECKED", 0 if is_large else 1)
    source = tmp_path / "project/a.py"
    source.parent.mkdir()
    source.write_text("")
    with server_files(source.parent) as files:
        wait_for(lambda: look(files) == {} and all(files.sources.values()))
        look(files)
        (tmp_path / link).hardlink_to(source)
        (tmp_path / link).write_text("changed")
        if is_large and link == "outside.txt":  # no event tells of it, so it takes the periodic walk
            monkeypatch.setattr(changes, "WALK_EVERY_SECONDS", 0)
        assert look(files) == {str(source): changes.CHANGED}


def _change(rng, root, outside):
    def name():
        return root.joinpath(*rng.choices(["src", "lib"], k=rng.randint(0, 2)), rng.choice("abc") + ".py")

    kind, path = rng.choice(["write"] * 6 + ["remove", "move", "link", "outside", "outside", "root"]), name()
    with contextlib.suppress(OSError):
        if kind == "write":
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(str(rng.random()))
        elif kind == "remove":
            path.unlink()
        elif kind == "move":
            (root / "src").rename(root / rng.choice(["lib", "lib/src"]))
        elif kind == "link":
            rng.choice([path.symlink_to, path.hardlink_to])(outside)
        elif kind == "outside":
            outside.write_text(str(rng.random()))
        elif rng.random() < 0.3:
            shutil.rmtree(root)
            root.mkdir()


@pytest.mark.parametrize(
    "kind", [pytest.param("inotify", marks=on_linux), "stat", pytest.param("limit", marks=on_linux)]
)
def test_a_language_server_hears_of_every_change(tmp_path, monkeypatch, kind):
    def exhausted(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("OCBB_WATCH", "inotify" if kind == "limit" else kind)
    monkeypatch.setattr(changes, "MAX_ALWAYS_CHECKED", 0)  # so that it rests on the events
    rng, root, outside = random.Random(kind), tmp_path / "project", tmp_path / "outside.py"
    root.mkdir()
    outside.write_text("")
    heard = {}
    with server_files(root) as files:
        look(files)
        for step in range(300):
            if kind == "limit" and step == 100:
                monkeypatch.setattr("inotify_simple.INotify.add_watch", exhausted)
            _change(rng, root, outside)
            for path, event in look(files).items():
                if event == changes.DELETED:
                    del heard[path]
                else:
                    heard[path] = Path(path).read_text()
            assert heard == {str(path): path.read_text() for path in root.rglob("*.py")}
