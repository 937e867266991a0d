"""Secrets stay out of memory, and out of what a store of version 1 gives to later sessions."""

import contextlib
import sqlite3

from ocbb import redaction, secret_files
from ocbb.core.host import ToolUse
from ocbb.features.memory import store
from tests.features.test_memory import on_disk

LONG = "zebra filler\n" * 100


def shell(command, output):
    return ToolUse("bash", {"command": command}, output, False)


def fill(repo, past):
    """Every secret holds `hunter`, and every passage worth keeping holds `zebra`."""
    repo.write("MEMORY.md", "zebra note: the password is hunter1")
    uses = [
        shell("grep -r SHOP .", "./.env:SHOP=hunter2\n./a.py:zebra_search = SHOP"),
        shell("grep -rh SHOP .", "SHOP=hunter3"),
        shell("cat .npmrc", LONG + "hunter4"),
        shell("mysql -uroot -phunter5 shop", "zebra_rows"),
        shell("cat ~/.*", "machine a.invalid login me password hunter6\ndb:5432:shop:me:hunter7"),
        ToolUse("read", {"filePath": "id_rsa"}, "hunter8", False),
        ToolUse("grep", {"pattern": "S"}, ".env-prod\n" + "1:S=hunter9\n" * 100, False),
    ]
    past.say("ses_1", "zebra_message: the password is hunter10", tools=uses)
    past.say("ses_2", LONG)


def assert_clean(repo, past):
    reply = past.call_tool("memory_search", query="zebra shop password", limit=30).text
    assert all(word in reply for word in ("zebra note", "zebra_search", "zebra_rows", "zebra_message", "zebra filler"))
    assert "hunter" not in reply


def test_secrets_are_neither_stored_nor_read_back(repo, past):
    fill(repo, past)
    assert_clean(repo, past)
    assert b"hunter" not in on_disk(repo)
    assert "hunter" not in past.call_tool("session_read", session_id="ses_1").text
    assert not past.call_tool("session_search", query="hunter").found


def test_a_store_of_version_1_loses_its_secrets_and_nothing_else(repo, past, monkeypatch):
    fill(repo, past)
    with monkeypatch.context() as released:
        released.setattr(redaction, "scrub", str)
        released.setattr(redaction, "mask_variables", str)
        released.setattr(secret_files, "named_in", lambda text: False)
        assert "hunter" in past.call_tool("memory_search", query="password").text
    untouched = "SELECT * FROM entries WHERE source = 'ses_2'"
    with contextlib.closing(sqlite3.connect(store.location(str(repo.root)))) as db:
        db.execute("PRAGMA user_version = 1")
        before = db.execute(untouched).fetchall()
    assert_clean(repo, past)
    assert not any(b"hunter%d" % number in on_disk(repo) for number in range(2, 11))
    with store.opened(str(repo.root)) as memory:
        assert memory.db.execute("PRAGMA user_version").fetchone() == (2,)
        assert memory.db.execute(untouched).fetchall() == before
