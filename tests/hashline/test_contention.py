"""What edits do while a formatter runs, and while the anchor record's file is busy."""

import contextlib
import itertools
import pathlib
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from zlib import crc32

import pytest

from ocbb import log, registry
from ocbb.core.context import Context
from ocbb.errors import CancelledError
from ocbb.hashline import locks, record
from ocbb.hosts.opencode import formatters
from ocbb.hosts.opencode.hosts import V2
from ocbb.process import Cancel
from tests.support.opencode import wait_for


def cancelled():
    cancel = Cancel()
    cancel.set()
    return cancel


def test_narrowed_locks_hold_their_own_paths_and_no_others():
    def stripe(path):
        return crc32(path.encode()) % locks._STRIPES

    neighbour = next(f"/b/{n}" for n in itertools.count() if stripe(f"/b/{n}") == stripe("/a/file"))
    order = []

    def edit_same_file():
        with locks.lock_files(["/a/file"]):
            order.append("second edit")

    with locks.lock_files(["/a/file"]) as held:
        held.narrow()
        waiting = threading.Thread(target=edit_same_file)
        waiting.start()
        with locks.lock_files([neighbour]):
            order.append("neighbour")
        with pytest.raises(CancelledError), locks.lock_files([neighbour, "/a/file"], cancelled()):
            order.append("never")
        order.append("formatted")
    waiting.join()
    assert order == ["neighbour", "formatted", "second edit"]


def test_a_stuck_formatter_holds_up_no_other_file_and_a_cancel_keeps_the_edit(box, monkeypatch):
    monkeypatch.setattr(locks, "_STRIPES", 1)
    host, cancel = V2(str(box.root), str(box.root)), Cancel()
    setting = {
        "stuck": {"command": ["sh", "-c", ': > "$0"; touch started; sleep 1000; true', "$FILE"], "extensions": [".x"]}
    }
    context = Context(box.project, box.access, cancel, lambda path: formatters.run(host, setting, path, cancel))
    arguments = {"filePath": "a.x", "edits": [{"op": "create", "lines": ["kept"]}]}
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(registry.named("hashline_edit").call, arguments, context)
        try:
            wait_for((box.root / "started").exists)
            assert box.edit("b.txt", {"op": "create", "lines": ["free"]}).startswith("Created")
        finally:
            cancel.set()
    assert "formatter stuck was cancelled" in stuck.result().full_text
    assert box.bytes("a.x") == b"kept\n"


def test_a_killed_call_leaves_no_reservation_behind(home):
    code = (
        "import os; from ocbb.hashline import locks\nwith locks.lock_files(['/a']) as held: held.narrow(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
    reserved = home / "cache/locks/reserved"
    assert list(reserved.iterdir())
    with locks.lock_files(["/a"], cancelled()):
        assert not list(reserved.iterdir())


def test_a_busy_record_is_logged_and_goes_back_to_its_file(monkeypatch):
    monkeypatch.setattr(record, "BUSY_SECONDS", 0)
    monkeypatch.setattr(record, "RETRY_SECONDS", 0)
    log.logger.cache_clear()
    ours = record.Record()
    ours.set_preview(b"before", b"1")
    with contextlib.closing(sqlite3.connect(record._location(), isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        ours.set_preview(b"during", b"2")
        assert ours.preview(b"during") == b"2"
    assert ours.preview(b"before") == b"1"
    assert record.Record().preview(b"during") == b"2"
    logged = pathlib.Path(log.path()).read_text()
    assert logged.count("SQLITE_BUSY") == 1
    assert "in its file again" in logged
