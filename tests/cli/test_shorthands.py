import json
import shlex

import pytest
from click.testing import CliRunner

from ocbb import registry
from ocbb.cli import usage
from ocbb.cli.main import cli
from tests.support.tools import anchors


@pytest.fixture
def ocbb(box, monkeypatch):
    monkeypatch.chdir(box.root)
    return lambda words: CliRunner().invoke(cli, shlex.split(words))


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("a.py:50", 30, 70),
        ("a.py:3:7:", 1, 23),
        ("a.py:95#abcd", 75, 100),
        ("a.py:50-52", 50, 52),
        ("a.py:50 --limit 2", 50, 51),
        ("b:2", 1, 1),
    ],
)
def test_a_place_after_a_files_name(ocbb, box, words, first, last):
    box.fill({"a.py": "x\n" * 100, "b:2": "a file of that name\n"})
    assert list(anchors(ocbb(f"read {words}").stdout)) == list(range(first, last + 1))


def test_a_place_past_the_end_is_an_error(ocbb, box):
    box.write("a.py", "x\n" * 100)
    for words in ("a.py:200", "a.py:5-3", "a.py:5 --offset 9"):
        assert ocbb(f"read {words}").exit_code == 2


def test_a_place_for_a_language_server():
    typed = usage.values(registry.named("lsp_rename"), {"words": ("a.py:12:5",), "new_name": "b"}, [])
    assert typed == {"filePath": "a.py", "line": "12", "character": 5, "newName": "b"}


def test_several_files_are_read_at_once(ocbb, box):
    box.fill({"a": "one\n", "b": "x\ntwo\n"})
    expected = f"a\n{box.read('a')[1]}|one\nb\n{box.read('b')[2]}|two\n"
    assert ocbb("read a b:2-2").stdout == expected
    partly = ocbb("read a missing b:2-2")
    assert (partly.exit_code, partly.stdout, "missing does not exist" in partly.stderr) == (2, expected, True)
    assert [file["path"] for file in json.loads(ocbb("read a b --json").stdout)["files"]] == ["a", "b"]


def test_the_language_is_that_of_the_files(ocbb, box):
    box.fill({"py/a.py": "f(1)\n", "py/b.py": "\n", "py/c.yml": "a: 1\n", "ts/a.ts": "f(2)\n", "ts/b.tsx": "f(3)\n"})
    box.fill({"py/d.py": "\n", "text/a.txt": "f(4)\n"})
    assert ocbb("ast-grep 'f($A)' py/a.py").output.endswith("|f(1)\n")
    assert ocbb("ast-grep 'f($A)' ts").stdout.count("|f(") == 2
    assert ocbb("ast-grep 'f($A)' -g '*.tsx'").stdout.endswith("|f(3)\n")
    assert "not searched: 2 typescript files, 1 yaml file (taken as --lang python)" in ocbb("ast-grep 'f($A)'").stderr
    assert "--lang" in ocbb("ast-grep 'f($A)' text").stderr
    assert "several languages" in ocbb("ast-grep-replace 'f($A)' 'g($A)' --apply").stderr
    assert ocbb("ast-grep-replace 'f($A)' 'g($A)' py --apply").exit_code == 0
    assert (box.bytes("py/a.py"), box.bytes("ts/a.ts")) == (b"g(1)\n", b"f(2)\n")
