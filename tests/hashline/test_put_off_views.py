"""A search may write its record after its reply. An edit that follows at once must not be able to tell."""

import sqlite3
import threading

import pytest

from ocbb.hashline import record as record_module
from tests.support.indexed import IndexedBox
from tests.support.opencode import wait_for
from tests.support.tools import Box, anchors


@pytest.fixture
def held_back(monkeypatch):
    """Keeps the record's own thread from writing until the event is set."""
    release, write = threading.Event(), record_module.Record._write_put_off
    monkeypatch.setattr(record_module.Record, "_write_put_off", lambda record: release.wait() and write(record))
    yield release
    release.set()


def _search_and_shift(box):
    """Return a hit's anchor, which only the record can follow, since a line is then added above it."""
    anchor = anchors(box.text("grep", pattern="needle", output_mode="content"))[2]
    box.write("a.txt", "added\none\nneedle\nthree\n")
    return {"op": "replace", "pos": anchor, "lines": ["thread"]}


def test_an_edit_in_the_same_process(repo, held_back):
    repo.write("a.txt", "one\nneedle\nthree\n")
    with IndexedBox(repo.root) as box:
        box.edit("a.txt", _search_and_shift(box))
    assert repo.bytes("a.txt") == b"added\none\nthread\nthree\n"


def test_an_edit_through_another_connection_waits_for_the_views(repo, held_back):
    repo.write("a.txt", "one\nneedle\nthree\n")
    other = Box(repo.root)
    other.project.record.seen("opens the database")
    with IndexedBox(repo.root) as box:
        edit = _search_and_shift(box)
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            sqlite3.connect(record_module._location(), timeout=0).execute("BEGIN IMMEDIATE")
        # The views are written only once the edit has begun to ask the database.
        other.project.record._db.set_trace_callback(lambda _statement: held_back.set())
        other.edit("a.txt", edit)
    assert repo.bytes("a.txt") == b"added\none\nthread\nthree\n"


def test_the_views_are_written_with_no_further_call(repo):
    repo.write("a.txt", "needle\n")
    with IndexedBox(repo.root) as box:
        box.call("grep", pattern="needle", output_mode="content")
        database = sqlite3.connect(record_module._location())
        wait_for(lambda: database.execute("SELECT * FROM versions").fetchall())
