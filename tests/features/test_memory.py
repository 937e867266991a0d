import contextlib
import os
import random
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from ocbb.core.host import ToolUse
from ocbb.features.memory import entries, ranking, store, transcripts
from ocbb.features.memory.entries import KINDS, MemoryEntry
from tests.support.tools import OCBB, Box, git

TOKEN = "ghp_" + "a1B2" * 9


def on_disk(box):
    return b"".join(path.read_bytes() for path in Path(store.location(str(box.root))).parent.iterdir())


def places(result):
    return [hit.get("path") or hit["session"] for hit in result.data["hits"]]


def test_scopes_and_types(repo, past, home):
    repo.fill(
        {"MEMORY.md": "zebra a", ".opencode/memory/n.md": "zebra b", ".opencode/memory/checkpoints/1.md": "zebra c"}
    )
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/MEMORY.md").write_text("zebra d")
    past.say("ses_1", "zebra e", tools=[ToolUse("bash", {"command": "ls"}, "zebra f", False)])
    past.say("ses_1", "zebra g", "summary")
    past.say("ses_1", "zebra h", "synthetic")
    past.say("ses_far", "zebra i", directory=home)

    def letters(**filters):
        hits = past.call_tool("memory_search", query="zebras", **filters).data["hits"]
        return "".join(sorted(hit["text"][-1] for hit in hits))

    assert letters() == "abcdefg"
    assert [letters(scope=scope) for scope in ("project", "global", "sessions")] == ["abc", "d", "efg"]
    assert [letters(type=kind) for kind in ("memory", "note", "checkpoint", "message", "tool")] == [
        "ad",
        "b",
        "cg",
        "e",
        "f",
    ]
    assert "has no type tool" in repo.refused("memory_search", query="x", scope="global", type="tool")


def test_notes_follow_their_files(repo):
    path = repo.write("MEMORY.md", "\ufeff# Café\r\n\r\n" + "filler line\r\n" * 100 + "\r\n# Ports\r\nUse 8443.\r\n")
    assert "[MEMORY.md:1, project memory]\n# Café\n" in repo.text("memory_search", query="CAFE")
    hit = repo.call("memory_search", query="8443").data["hits"][0]
    assert path.read_text().split("\n")[hit["line"] - 1] == hit["text"].split("\n")[0]
    path.write_text("Use 9443.")
    assert not repo.call("memory_search", query="8443").found
    (repo.root / "src").mkdir()
    assert Box(repo.root / "src").call("memory_search", query="9443").found
    path.unlink()
    assert not repo.call("memory_search", query="9443").found


def test_files_that_cannot_be_used_are_named(repo, tmp_path):
    (tmp_path / "private").write_text("zebra")
    (repo.root / "MEMORY.md").symlink_to(tmp_path / "private")
    repo.fill({".opencode/memory/wide.md": "zebra".encode("utf-16"), ".env": "zebra"})
    (repo.root / ".opencode/memory/env.md").symlink_to(repo.root / ".env")
    os.mkfifo(repo.root / ".opencode/memory/pipe.md")
    result = repo.call("memory_search", query="zebra")
    assert not result.found
    for cause in ("MEMORY.md is a link out", "wide.md is not UTF-8", "pipe.md is not a regular"):
        assert cause in result.full_text


def test_any_query_is_just_text(repo):
    repo.write("MEMORY.md", 'Call load_config() in c++; NOT "near" x-ray.\n\n' + "x " * 400 + "数据库迁移失败了")
    for query in ("load_config()", "NOT", '"near', "x-ray*", "text:c++", "NEAR(a b) near", "迁移", "为什么迁移失败"):
        assert repo.call("memory_search", query=query).found, query
    repo.write(".opencode/memory/n.md", "parseHTTPHeader, _read_user_file, हिन्दी, Ünïcode")
    for query in ("http", "parse_http", "PARSEHTTPHEADER", "user", "readUser", "हिन्दी", "unicode", "库"):
        assert repo.call("memory_search", query=query).found, query
    assert not repo.call("memory_search", query="user_read").found
    assert "数据库迁移失败了" in repo.text("memory_search", query="迁移")
    chance = random.Random(3)
    pieces = [*"\"'()*^:-+{}\0\\;%é\u200b\u0345😀库 ", "AND", "OR", " NOT ", "NEAR"]
    for _ in range(200):
        assert repo.call("memory_search", query="".join(chance.choices(pieces, k=8)) + " load_config").found
    assert "no word" in repo.refused("memory_search", query=" * ")
    assert "limit is 64" in repo.refused("memory_search", query=" ".join(map(str, range(99))))


def test_passages_lose_nothing():
    chance = random.Random(5)
    for _ in range(100):
        text = "".join(chance.choices(["word", " ", "\n", "\n\n", "\n# ", ". ", "y" * 300], k=chance.randrange(300)))
        found = list(entries.passages(text))
        assert "".join("".join(body for _, body in found).split()) == "".join(text.split())
        for line, body in found:
            assert len(body) <= entries.PASSAGE and body.split("\n")[0] in text.split("\n")[line - 1]


def test_secrets_are_not_stored_and_the_store_is_private(repo, past, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "onlyinenvironment")
    key = "-----BEGIN PRIVATE KEY-----\n" + "keymaterial\n" * 200 + "-----END PRIVATE KEY-----"
    repo.write("MEMORY.md", f"deploy with {TOKEN}")
    uses = [
        ToolUse("bash", {"command": "deploy", "password": "swordfish"}, f"onlyinenvironment\n{key}", False),
        ToolUse("read", {"filePath": "app/.env.local"}, "deploy dotenvtext", False),
        ToolUse("bash", {"command": "cat '.env'; ls"}, "deploy dotenvtext", False),
    ]
    past.say("ses_1", f"deploy {TOKEN} \ud800\0", tools=uses)
    assert len(places(past.call_tool("memory_search", query="deploy"))) == 3
    for secret in (b"a1B2", b"a1b2", b"swordfish", b"onlyinenviron", b"keymateri", b"dotenvtext"):
        assert secret not in on_disk(repo)
    path = Path(store.location(str(repo.root)))
    assert (path.stat().st_mode & 0o777, path.parent.stat().st_mode & 0o777) == (0o600, 0o700)


def test_read_rules_cover_past_output(repo, past, monkeypatch):
    past.say("ses_1", "", tools=[ToolUse("read", {"path": name}, f"zebra in {name}", False) for name in ("a", "b")])
    monkeypatch.setattr(repo.access, "search", lambda: lambda name: name == "a")
    text = past.text("memory_search", query="zebra")
    assert "zebra in b" in text and "zebra in a" not in text


def test_only_changed_sessions_are_read_again(repo, past):
    for number in range(40):
        past.say(f"ses_{number}", f"word{number}")
    assert places(past.call_tool("memory_search", query="word0")) == ["ses_0"]
    past.fetched.clear()
    past.say("ses_3", "later")
    past.say("ses_now", "later still")
    assert places(past.call_tool("memory_search", query="later")) == past.fetched == ["ses_3"]
    for number in range(40, 80):
        past.say(f"ses_{number}", f"word{number}")
    del past.infos["ses_5"], past.transcripts["ses_70"]
    result = past.call_tool("memory_search", query="word5 word40")
    assert places(result) == ["ses_40"] and "ses_70: The host failed" in result.full_text


def test_a_long_backlog_is_owned_up_to(past, monkeypatch):
    past.say("ses_1", "zebra")
    with monkeypatch.context() as patch:
        patch.setattr(transcripts, "_SECONDS", -1)
        assert "1 older session not indexed yet" in past.text("memory_search", query="zebra")
    assert past.call_tool("memory_search", query="zebra").found


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_undone_messages_go_but_compacted_ones_stay(past, version):
    past.play_host(version)
    past.say("ses_1", "zebra")
    assert past.call_tool("memory_search", query="zebra").found
    past.transcripts["ses_1"].clear()
    past.say("ses_1", "in short", "summary")
    assert past.call_tool("memory_search", query="zebra").found == (version == "v2")


def test_forgetting_erases_and_lasts(repo, past):
    note = repo.write("MEMORY.md", "Quagga  Plan")
    past.say("ses_1", "x " * 345 + "the quagga plan is qqunique")
    past.say("ses_1", "kept okapi")
    past.say("ses_2", "an ibex qqsecond")
    assert places(past.call_tool("memory_search", query="qqunique")) == ["ses_1"]
    assert repo.cli("memory", "forget", "QUAGGA plan").stdout == (
        f"Forgot 2 passages of past sessions.\n{note} holds the text. Edit that file to remove it.\n"
    )
    assert "Forgot 1 passage" in repo.cli("memory", "forget", "--session", "ses_2").stdout
    past.say("ses_1", "more")
    past.say("ses_2", "afterwards", now=time.time() + 1)
    assert places(past.call_tool("memory_search", query="qqunique ibex")) == []
    assert b"qquniqu" not in on_disk(repo) and b"second" not in on_disk(repo)
    assert len(places(past.call_tool("memory_search", query="okapi afterwards"))) == 2
    assert "kept okapi" in repo.cli("memory", "search", "okapi").stdout
    assert repo.cli("memory", "forget", "--all").returncode == 0
    past.say("ses_1", "again")
    assert places(past.call_tool("memory_search", query="okapi quagga")) == ["MEMORY.md"]
    assert repo.cli("memory", "search", "okapi").returncode == 1
    for arguments in ([], ["x", "--all"], [" "], ["--session", "ses_none"]):
        assert repo.cli("memory", "forget", *arguments).returncode == 2


def test_forget_names_a_note_whose_secret_the_index_never_held(repo):
    note = repo.write("MEMORY.md", f"deploy with {TOKEN}")
    assert f"{note} holds the text" in repo.cli("memory", "forget", TOKEN).stdout


def test_dotfiles_in_git_do_not_join_the_projects_in_a_home(home):
    git(home, "init", "-q")
    one, two = Box(home / "one"), Box(home / "two")
    one.write("MEMORY.md", "zebra")
    two.write("MEMORY.md", "okapi")
    assert [checkout.call("memory_search", query="zebra").found for checkout in (one, two)] == [True, False]


def test_another_format_or_a_damaged_file_is_refused_untouched(repo):
    repo.call("memory_search", query="x")
    path = store.location(str(repo.root))
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 3")
    assert "has format 3, and this ocbb reads format 2" in repo.refused("memory_search", query="x")
    Path(path).write_bytes(b"junk" * 500)
    assert "Delete the file" in repo.refused("memory_search", query="x")
    os.remove(path)
    assert not repo.call("memory_search", query="x").found


def test_several_processes_share_a_new_store(repo):
    repo.fill({f".opencode/memory/{number}.md": f"zebra {number}" for number in range(40)})
    command = [*OCBB, "memory", "search", "zebra", "--limit", "50"]
    children = [subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE) for _ in range(5)]
    assert [child.communicate()[0].count(b"zebra") for child in children] == [40] * 5
    with store.opened(str(repo.root)) as memory:
        assert memory.db.execute("SELECT count(*) FROM words WHERE words MATCH 'zebra'").fetchone() == (40,)
        assert memory.db.execute("SELECT count(*) FROM entries").fetchone() == (40,)


def test_common_words_still_rank_and_notes_outlast_the_cut(repo, monkeypatch):
    repo.write("MEMORY.md", "alpha alpha")
    chance = random.Random(7)
    texts = [" ".join([f"n{n}", *chance.choices(["alpha", "beta", "x", "y", "z"], k=4)]) for n in range(900)]
    texts[:20] = [f"rare {text}" for text in texts[:20]]
    texts[20] = "alpha " * 7 + "alpha"
    with store.opened(str(repo.root)) as memory:
        memory.update("ses_1", "v1", "", {("msg_1", 0): [MemoryEntry(KINDS[1], text, 0) for text in texts]})
        query = "SELECT -bm25(words) FROM words WHERE words MATCH 'rare OR alpha OR beta' ORDER BY rank LIMIT 8"
        exact = [score for (score,) in memory.db.execute(query)]
        whole = ranking.search(memory, "alpha", KINDS[1:2], 1, lambda _: True)
        assert whole.hits[0].entry.text == texts[20] and not whole.newest_only
        for name, size in {"_MAX_EXACT_MATCHES": 100, "_MAX_SCORED": 50, "_MAX_RARE_MATCHES": 30}.items():
            monkeypatch.setattr(ranking, name, size)
        found = ranking.search(memory, "rare alpha beta", KINDS, 8, lambda _: True)
    assert [hit.score for hit in found.hits] == pytest.approx(exact) and not found.newest_only
    result = repo.call("memory_search", query="alpha")
    assert "MEMORY.md" in places(result) and "only their newest matches" in result.full_text
