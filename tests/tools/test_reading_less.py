"""Symbols, outlines and maps in `read`; labels and whole definitions in `grep`; finishing a small remainder."""

import re

import pytest

from ocbb import registry
from ocbb.core.context import Context
from ocbb.process import Cancel
from tests.support.tools import anchors

TABLE = """\
import os
from a import b

LIMIT = 3


class Table:
    # Rows are added last.
    @checked
    def add_row(self, row):
        self.rows.append(row)

    def clear(self):
        self.rows = []


def clear(table):
    table.rows.clear()
"""
LONG = "".join(f"def step_{n}(x):\n" + "    x = compute_something(x, 1)\n" * 20 + "\n" for n in range(40))


@pytest.fixture
def model(box):
    """Call a tool as a model does, and return the reply without the ids of its anchors."""
    box.fill({"table.py": TABLE, "long.py": LONG})

    def call(tool, **arguments):
        context = Context(box.project, box.access, Cancel(), for_model=True)
        return re.sub(r"(?m)^(\d+)#\w+\|", r"\1|", registry.named(tool).call(arguments, context).full_text)

    return call


def numbers(text):
    return [int(number) for number in re.findall(r"(?m)^(\d+)\|", text)]


@pytest.mark.parametrize("symbol", ["add_row, imports", ["imports", "Table.add_row"], '["imports", "add_row"]'])
def test_read_shows_symbols_with_their_comments_and_decorators(model, symbol):
    text = model("read", filePath="table.py", symbol=symbol)
    assert numbers(text) == [1, 2, 8, 9, 10, 11]
    assert "\n--\n8|" in text


def test_a_failed_name_does_not_cost_the_others(model, box):
    text = model("read", filePath="table.py", symbol="LIMIT,add_rows")
    assert text == "4|LIMIT = 3\n[table.py has no symbol 'add_rows'. Nearest: Table.add_row.]"
    assert "Nearest: Table.add_row" in box.refused("read", filePath="table.py", symbol="addrow")


def test_namesakes_are_all_shown_unless_they_are_long(model, box):
    box.write("short.py", "def f(): pass\ndef f(): pass\n")
    box.write("twice.py", ("def f():\n" + "    pass\n" * 150) * 2)
    assert numbers(model("read", filePath="short.py", symbol="f")) == [1, 2]
    assert "f@1, f@152" in box.refused("read", filePath="twice.py", symbol="f")


def test_a_long_symbol_continues_by_offset(model):
    assert "continue with offset=28" in model("read", filePath="long.py", symbol="step_1", limit=5)
    assert numbers(model("read", filePath="long.py", symbol="step_1", offset=28)) == list(range(28, 44))


def test_a_model_gets_the_outline_of_a_long_source_file(model, box):
    text = model("read", filePath="long.py")
    assert text.startswith("1|def step_0(x): …21\n23|def step_1(x): …43\n")
    assert "offset=1 for all" in text
    assert len(numbers(model("read", filePath="long.py", offset=1))) == len(box.read("long.py")) == 880
    assert len(numbers(model("read", filePath="table.py"))) == 18


@pytest.mark.parametrize("name", ["notes.txt", "script.py"])
def test_a_long_file_that_is_not_mostly_definitions_comes_whole(model, box, name):
    box.write(name, TABLE + "print('a line of a long script')\n" * 900)
    assert len(numbers(model("read", filePath=name))) == 918


def test_an_outlines_anchors_can_be_edited(model, box):
    shown = anchors(box.text("read", filePath="table.py", outline=True))
    assert list(shown) == [4, 7, 10, 13, 17]
    box.edit("table.py", {"pos": shown[17], "lines": ["def wipe(table):"]})
    assert box.bytes("table.py").decode() == TABLE.replace("def clear(table)", "def wipe(table)")


def test_a_directory_gives_a_map_that_keeps_secrets(model, box, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.py"
    outside.write_text("def hidden(): pass\n")
    box.fill({"pkg/table.py": TABLE, "pkg/sub/a.txt": "", "pkg/prod.env": "hidden() { :; }\n"})
    (box.root / "pkg/link.py").symlink_to(outside)
    assert model("read", filePath="pkg") == "sub/: a.txt\nlink.py\nprod.env\ntable.py (18 lines): Table, clear"
    assert model("read", filePath="pkg", offset=2, limit=1) == "link.py\n[entries 2-2 of 4; continue with offset=3]"


def test_grep_shows_a_model_the_lines_under_their_definitions(model, box):
    assert model("grep", pattern="rows|LIMIT").split("\n") == [
        "table.py",
        "4|LIMIT = 3",
        "[Table.add_row 8-11]",
        "11|        self.rows.append(row)",
        "[Table.clear 13-14]",
        "14|        self.rows = []",
        "[clear 17-18]",
        "18|    table.rows.clear()",
    ]
    assert model("grep", pattern="rows", output_mode="files_with_matches") == box.text("grep", pattern="rows")
    assert "[" not in box.text("grep", pattern="append", output_mode="content")
    assert "[Table.add_row 8-11]" in box.text("grep", pattern="append", labels=True)


def test_grep_shows_a_few_short_definitions_unasked(model, box):
    assert numbers(model("grep", pattern="def add_row")) == [8, 9, 10, 11]
    assert numbers(model("grep", pattern="def add_row", context=1)) == [9, 10, 11]
    box.write("big.py", "def big():\n" + "    pass\n" * 100)
    assert model("grep", pattern="def big") == "big.py\n[big 1-101]\n1|def big():"
    assert len(numbers(model("grep", pattern="def big", output_mode="definitions"))) == 101


def test_a_definition_that_no_reply_holds_is_shown_by_its_hit(model, box):
    box.write("wide.py", "def wide():\n" + f"    f('{'x' * 220}')\n" * 290)
    assert numbers(model("grep", pattern="def wide", output_mode="definitions")) == [1, 2, 3, 4]


def test_definitions_mode_keeps_to_a_budget_and_prefers_matching_names(model):
    shown = numbers(model("grep", pattern=r"def step_\d\(", output_mode="definitions"))
    assert len(shown) == 9 * 21 + 4


def test_definitions_mode_shortens_long_classes_and_functions(model, box):
    body = "        pass\n" * 60
    box.write("c.py", f"class Big:\n    def a(self):\n{body}    def b(self):\n{body}        needle()\n")
    shown = numbers(model("grep", pattern="class Big|needle", output_mode="definitions"))
    assert shown == [1, 2, 63, 121, 122, 123, 124]


def test_a_model_gets_a_very_long_class_as_an_outline(model, box):
    box.write("c.py", "class Big:\n" + "".join(f"    {line}\n" for line in LONG.splitlines()))
    reply = model("read", filePath="c.py", symbol="Big,Big.step_1")
    assert "2|    def step_0(x): …22" in reply
    assert len(numbers(reply)) == 1 + 39 + 21
    assert len(numbers(model("read", filePath="c.py", symbol="Big", offset=1))) == 880


@pytest.mark.parametrize(("total", "shown"), [(75, 75), (76, 50)])
def test_a_model_gets_a_small_remainder_of_hits(model, box, total, shown):
    box.write("a.txt", "needle\n" * total)
    assert len(numbers(model("grep", pattern="needle"))) == shown
    assert len(numbers(model("grep", pattern="needle", head_limit=70))) == 70
    assert len(anchors(box.text("grep", pattern="needle", output_mode="content"))) == 50


def test_a_model_gets_a_small_remainder_of_files_and_lines(model, box):
    box.fill({f"many/{n}.md": "" for n in range(120)} | {"a.txt": "x\n" * 2100})
    assert len(model("glob", pattern="*.md").split("\n")) == 120
    assert len(numbers(model("read", filePath="a.txt"))) == 2100
    assert len(box.read("a.txt")) == 2000
