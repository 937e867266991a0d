import random

import pytest

from ocbb.ranking import files, shortlist, words
from ocbb.tools import code_search
from tests.support.tools import anchors

PROJECT = {
    "net/client.py": "import time\n\n\nclass Client:\n    def send(self, request):\n        return pipe(request)\n\n"
    "    def retry_request(self, request):\n        time.sleep(1)\n\n        return self.send(request)\n",
    "net/ports.go": 'func check(n int) error {\n\treturn wrap("%d is out of the allowed range", n)\n}\n',
    "net/ranges.go": "package net\n\n// Allowed range, range allowed, out.\nfunc width() int {\n\treturn 1\n}\n",
    "ui/table.ts": "export class RowCache {\n  clear() {}\n}\n\nexport function paint(rows) {\n  return rows.x\n}\n",
    "ui/view.ts": "function show() {\n  return [new RowCache(), new RowCache(), new RowCache()]\n}\n",
    "lib/mailer.ex": "defmodule Mailer do\n  def deliver(newsletter), do: :ok\nend\n",
    "tests/test_client.py": "def test_retry_request(client):\n    assert client.retry_request(request)\n",
    "words.py": "def greet():\n    return 'Déjà vu, 你好世界'\n",
}


def best(box, query, **arguments):
    first = box.call("code_search", query=query, **arguments).data["ranking"][0]
    return first["path"], first["symbol"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("where are requests retried?", ("net/client.py", "Client.retry_request")),
        ("RowCache", ("ui/table.ts", "RowCache")),
        ("Client.send", ("net/client.py", "Client.send")),
        ("It crashes\nerror: 70000 is out of the allowed range", ("net/ports.go", "check")),
        ('Crash\r\n  File "C:\\env\\net\\client.py", line 90, in send\r\n', ("net/client.py", "Client.send")),
        ("TypeError: oops\n    at /srv/app/ui/table.ts:6:15", ("ui/table.ts", "paint")),
        ("delivering newsletters", ("lib/mailer.ex", None)),
        ("ports", ("net/ports.go", "check")),
        ("déjà", ("words.py", "greet")),
        ("世界", ("words.py", "greet")),
    ],
)
def test_the_best_definition_comes_first(tree, query, expected):
    tree.fill(PROJECT)
    assert best(tree, query) == expected


def test_the_best_definition_is_whole_and_can_be_edited_with_no_read(tree):
    tree.fill(PROJECT)
    text = tree.text("code_search", query="retry_request", path="net")
    assert "[Client.retry_request 8-11]" in text and "tests/" not in text
    assert anchors(text).keys() >= {8, 9, 10, 11}
    tree.edit("net/client.py", {"op": "replace", "pos": anchors(text)[9], "lines": ["        back_off()"]})
    assert best(tree, "back_off") == ("net/client.py", "Client.retry_request")


def test_answers_follow_the_disk_and_nothing_is_written(tree):
    tree.write("a.py", "def aaaa():\n    pass\n")
    assert best(tree, "aaaa") == ("a.py", "aaaa")
    tree.write("a.py", "def bbbb():\n    pass\n")
    before = tree.snapshot()
    assert not tree.call("code_search", query="aaaa").found
    assert best(tree, "bbbb") == ("a.py", "bbbb")
    assert tree.snapshot() == before


def test_ignored_and_secret_files_are_left_out_unless_named(tree):
    code = "def unlock():\n    pass\n"
    tree.fill({".gitignore": "out/\n", "out/a.py": code, ".env": "unlock=hunter2\n", "notes.txt": "unlock\n"})
    result = tree.call("code_search", query="unlock")
    assert not result.found and "out/ (ignored; name the path)" in result.full_text
    assert best(tree, "unlock", path="out") == ("out/a.py", "unlock")
    assert best(tree, "unlock", path="notes.txt") == ("notes.txt", None)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_endings(tree, encoding):
    tree.write("a.py", "# café\r\n\r\ndef brew_coffee():\r\n    pass\r\n".encode(encoding))
    assert best(tree, "brewing") == ("a.py", "brew_coffee")


@pytest.mark.parametrize("query", ["retry requests", "RowCache", "ui", "at ui/table.ts:6:15"])
def test_a_large_scope_is_shortlisted_to_the_same_answer(tree, monkeypatch, query):
    tree.fill(PROJECT | {"ui/ui.py": "def ui():\n    pass\n"})
    expected = best(tree, query)
    monkeypatch.setattr(files, "_READ_ALL", 5)
    monkeypatch.setattr(shortlist, "_LENGTH", 4)
    assert best(tree, query) == expected


@pytest.mark.parametrize("read_all", [2, 1500])
def test_a_secret_file_is_left_out_of_any_scope_unless_named(tree, monkeypatch, read_all):
    monkeypatch.setattr(files, "_READ_ALL", read_all)
    tree.fill(PROJECT | {"conf/secrets.yml": "unlock: hunter2\n", ".gitignore": "out\n", "out/a.py": "unlock = 1\n"})
    for query in ("unlock", "unlock in conf/secrets.yml"):
        assert "hunter2" not in tree.text("code_search", query=query)
    assert best(tree, "unlock", path=[".", "out/a.py"]) == ("out/a.py", "unlock")


def test_the_page_is_bounded(box):
    body = "".join(f"    {word} = '{'x' * 400}'\n" for word in ("cookie", "charset") * 20)
    box.fill({f"m{number}.py": f"def parse_header():\n{body}" for number in range(30)})
    assert 2000 < len(box.text("code_search", query="parse header cookie charset")) < 8500


def test_bad_queries_and_unsearchable_files_are_named(box):
    assert "no word" in box.refused("code_search", query="?! 1")
    assert "over the limit" in box.refused("code_search", query="a" * (code_search.MAX_QUERY + 1))
    box.fill({"big.py": "needle = 1\n" * 400_000, "blob.py": b"needle\0\0\0\1\2"})
    text = box.text("code_search", query="needle")
    assert "big.py (over 4 MiB" in text and "blob.py is a binary file" in text


def test_any_query_gets_an_answer_and_stems_are_prefixes(box):
    box.fill(PROJECT | {"empty.py": ""})
    generator = random.Random(1)
    pieces = [*" ".join(PROJECT.values()).split(), *PROJECT, "empty.py", *"\n\"'`:(.\\\0", ":3", "Error: ", "queries"]
    for _ in range(40):
        query = "send " + generator.choice(["", " "]).join(generator.choices(pieces, k=12))
        assert box.call("code_search", query=query).found
        assert all(term in query.lower() for term in words.of_text(query))
