"""A reply from line tables is the reply without them, and a table is never used for other bytes than its own."""

import os
import random
import re
from pathlib import Path

import psutil
import pytest

from ocbb import process, registry
from ocbb.core.context import Context
from ocbb.symbols.tables import filling, store, table
from ocbb.symbols.tables.store import Store
from ocbb.tools import enclosing, line_tables
from ocbb.tools.line_tables import LineTables
from tests.support.indexed import IndexedBox
from tests.support.opencode import wait_for
from tests.support.tools import ROOT, Box, anchors

SOURCE = "class Café:\n    def needle(self):  \n        return 'é'\n\n\ndef other():\n    return needle\n"


def ask(box, pattern, **arguments):
    """Search as a model does."""
    if isinstance(box, IndexedBox):
        box.settle()
    context = Context(box.project, box.access, process.Cancel(), for_model=True)
    return registry.named("grep").call({"pattern": pattern, **arguments}, context).full_text


def fill(box):
    filling.fill(Store(), [str(path) for path in box.root.rglob("*") if path.is_file()])


def tables():
    return sorted(entry.path for entry in os.scandir(Store().folder) if "-" in entry.name)


@pytest.fixture
def indexed(box):
    with IndexedBox(box.root) as indexed:
        yield indexed
        indexed.project.close()


@pytest.fixture
def every_tree_is_filled(monkeypatch):
    monkeypatch.setattr(line_tables, "FEWEST_BYTES", 0)


def test_replies_on_real_code_are_the_same_with_tables_and_need_no_parser(indexed, monkeypatch):
    rng = random.Random(os.environ.get("SEED", "tables"))
    sources = [*sorted((ROOT / "ocbb/search").glob("*.py")), *sorted(ROOT.glob("ocbb/hosts/opencode/plugin/*.ts"))]
    indexed.fill({path.name: path.read_bytes() for path in sources})
    indexed.write("notes.txt", (ROOT / "CHANGELOG.md").read_bytes())
    words = sorted(set(re.findall(r"\w{5,}", "".join(path.read_text("utf-8") for path in sources))))
    asked = [
        (word, {"context": rng.choice([0, 0, 2]), "output_mode": rng.choice(["", "", "definitions"])})
        for word in [*rng.sample(words, 80), "return", r"def \w+\(self", "^}"]
    ]
    expected = [ask(indexed, word, **options) for word, options in asked]
    assert sum("\n[" in reply for reply in expected) > 40
    fill(indexed)
    monkeypatch.setattr(enclosing, "_placing", None)
    assert [ask(indexed, word, **options) for word, options in asked] == expected


@pytest.mark.parametrize(
    "content",
    [
        SOURCE.encode(),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.encode("utf-8-sig"),
        SOURCE.rstrip().encode(),
        SOURCE.replace("return needle", "return needle\r# more").encode(),
        SOURCE.encode("utf-16"),
        SOURCE.encode("latin-1"),
        b"needle = '" + b"x" * 20_000 + b"'\n",
    ],
    ids=["plain", "CRLF", "BOM", "no last newline", "lone return", "UTF-16", "Latin-1", "minified"],
)
def test_a_file_as_people_save_it_is_shown_the_same(indexed, content):
    indexed.write("a.py", content)
    fill(indexed)
    for options in ({}, {"context": 9}):
        assert ask(indexed, "needle", **options) == ask(Box(indexed.root), "needle", **options)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "def a(x y):\n  needle\n def b():\n    needle = = 1\nclass\ndef c():\n    return needle\n"),
        (
            "a.c",
            "int a(void)\n{\n#define B 1\n\tfor_each(i)\n\t\tf(i)->needle = 1;\n}\n\nint c(void)\n{\n\tneedle;\n}\n",
        ),
        ("a.h", "struct a {\n\tint needle __packed(1);\n} __aligned(8);\nBEGIN_DECLS\nint needle(void) __pure;\n"),
    ],
)
def test_code_that_derails_the_parser_is_shown_the_same(indexed, name, text):
    indexed.write(name, text)
    fill(indexed)
    assert len(tables()) == 1
    assert ask(indexed, "needle") == ask(Box(indexed.root), "needle")


def test_a_file_that_takes_too_long_gets_no_table(box, monkeypatch):
    monkeypatch.setattr(table, "_SECONDS", -1)
    box.fill({"a.py": SOURCE, "long.txt": "text\n" * 300_000})
    fill(box)
    assert tables() == [Store().place("long.txt", box.bytes("long.txt"))]


def test_an_anchor_from_a_table_survives_a_change_above_it(indexed):
    indexed.write("a.py", SOURCE)
    fill(indexed)
    anchor = anchors(ask(indexed, "return needle"))[7]
    indexed.write("a.py", "import os\n" + SOURCE)
    indexed.call("hashline_edit", filePath="a.py", edits=[{"op": "replace", "pos": anchor, "lines": "    return 1"}])
    assert indexed.bytes("a.py").decode() == "import os\n" + SOURCE.replace("return needle", "return 1")


def test_a_change_that_keeps_the_size_and_the_time_is_shown(indexed):
    path = indexed.write("a.py", SOURCE)
    fill(indexed)
    assert "[other 6-7]" in ask(indexed, "return needle")
    before = path.stat()
    indexed.write("a.py", SOURCE.replace("other", "fresh"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ask(indexed, "return needle") == ask(Box(indexed.root), "return needle")
    assert "[fresh 6-7]" in ask(indexed, "return needle")


def test_equal_files_share_a_table_unless_their_languages_differ(indexed):
    indexed.fill({"a.py": SOURCE, "copy/b.py": SOURCE, "c.go": SOURCE})
    fill(indexed)
    assert len(tables()) == 2
    assert ask(indexed, "needle") == ask(Box(indexed.root), "needle")


def test_a_damaged_table_is_passed_over_and_made_again(indexed):
    indexed.write("a.py", SOURCE)
    fill(indexed)
    expected, (path,) = ask(Box(indexed.root), "needle"), tables()
    with open(path, "rb") as file:
        whole = file.read()
    for damaged in (b"", whole[:-3], whole[:20] + bytes(8) + whole[28:]):
        with open(path, "wb") as file:
            file.write(damaged)
        assert Store().find("a.py", SOURCE.encode()) is None
        assert ask(indexed, "needle") == expected
    fill(indexed)
    assert Store().load(path)


def test_a_search_starts_the_program_once_and_protected_files_get_no_table(indexed, every_tree_is_filled, monkeypatch):
    long_secret = "KEY=needle\n" * 2000
    indexed.fill({"a.py": SOURCE, "private/b.py": SOURCE + "x = 1\n", ".env": long_secret, "short.txt": "needle"})
    monkeypatch.setattr(indexed.access, "search", lambda: lambda name: name.startswith("private/"))
    part = indexed.project.part(LineTables)
    ask(indexed, "other")
    part.wait(60)
    assert tables() == [Store().place("a.py", SOURCE.encode())]
    indexed.write("new.py", "other = 1\n")
    ask(indexed, "other")
    part.wait(60)
    assert len(tables()) == 1


def test_a_small_tree_and_a_shell_start_no_program(indexed, monkeypatch):
    indexed.write("a.py", SOURCE)
    part = indexed.project.part(LineTables)
    with monkeypatch.context() as patched:
        patched.setattr(line_tables, "FEWEST_BYTES", 0)
        indexed.call("grep", pattern="needle", output_mode="content")
        part.wait(60)
    ask(indexed, "needle")
    part.wait(60)
    assert tables() == []


def test_only_the_first_part_of_a_large_tree_gets_tables(indexed, every_tree_is_filled, monkeypatch):
    indexed.fill({f"{number}.py": f"needle = {number}\n" for number in range(5)})
    monkeypatch.setattr(line_tables, "MOST_BYTES", 25)
    ask(indexed, "needle")
    indexed.project.part(LineTables).wait(60)
    assert tables() == sorted(Store().place("a.py", indexed.bytes(name)) for name in ("0.py", "1.py"))


def test_the_program_has_the_lowest_priority_and_ends_with_its_project(indexed, every_tree_is_filled):
    indexed.write("a.py", SOURCE)

    def program():
        children = psutil.Process().children()
        return next((child for child in children if filling.__name__ in child.cmdline() and child.nice() == 19), None)

    with Store().lock():
        ask(indexed, "needle")
        running = wait_for(program)
        if (group := Path(f"/proc/{running.pid}/autogroup")).exists():
            wait_for(lambda: group.read_text().endswith("nice 19\n"))
        indexed.project.close()
        wait_for(lambda: not running.is_running())
    assert tables() == []


def test_the_tables_that_were_used_longest_ago_make_room(box, monkeypatch):
    paths = [str(box.write(f"{number}.py", f"x = {number}\n")) for number in range(4)]
    places = [Store().place(path, box.bytes(path)) for path in paths]
    filling.fill(Store(), paths[:3])
    for number, place in enumerate(places[:3]):
        os.utime(place, (number, number))
    monkeypatch.setattr(store, "MAX_BYTES", 3 * 4096)
    filling.fill(Store(), [paths[0], paths[3], str(box.root / "gone.py")])
    assert tables() == sorted([places[0], places[2], places[3]])


def test_a_cache_that_cannot_be_used_changes_no_reply(indexed, home):
    indexed.write("a.py", SOURCE)
    (home / "cache").mkdir(exist_ok=True)
    (home / "cache/line-tables").write_text("a file in the folder's place")
    assert ask(indexed, "needle") == ask(Box(indexed.root), "needle")
