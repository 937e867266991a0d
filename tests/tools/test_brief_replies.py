"""The replies that a model gets for its writes."""

from pathlib import Path

from ocbb import registry
from ocbb.core.context import Context
from ocbb.process import Cancel
from tests.support.tools import anchors


def as_model(box, tool, formatter=None, **arguments):
    context = Context(box.project, box.access, Cancel(), formatter, for_model=True)
    return registry.named(tool).call(arguments, context).full_text


def test_an_edit_gives_the_ends_of_the_new_text(box):
    box.write("a.txt", "one\ntwo\n")
    lines = [f"line {number}" for number in range(50)]
    reply = as_model(box, "hashline_edit", filePath="a.txt", pos=box.read("a.txt")[2], lines=lines)
    at = box.read("a.txt")
    assert reply == f"Updated `a.txt`: 1 edit, +50 -1\n{at[2]}|line 0\n{at[51]}|line 49"
    assert as_model(box, "hashline_edit", filePath="b", op="create", lines=lines) == "Created `b`: 1 edit, +50 -0"


def test_a_formatters_changes_are_told(box):
    def formatter(path):
        Path(path).write_text(Path(path).read_text().replace("b=2", "b = 2"))
        return []

    box.write("a.py", "a = 1\n")
    reply = as_model(box, "hashline_edit", formatter, filePath="a.py", op="append", lines=["b=2", "c = 3"])
    assert f"-b=2\n+{box.read('a.py')[2]}|b = 2" in reply.partition("The formatter then changed:")[2]


def test_a_rewrite_gives_counts_three_samples_and_what_it_left(box):
    box.fill({f"{number}.py": "f(1, 2)\npass\n" * 30 for number in range(40)} | {"z.py": "f(a,  # why\n  b)\n"})
    call = {"pattern": "f($A, $B)", "rewrite": "g($B, $A)", "lang": "python"}
    for reply in (as_model(box, "ast_grep_replace", dryRun=dry, **call) for dry in (True, False)):
        assert "1200 replacements in 40 files; 1 match left alone" in reply and "z.py:1" in reply
        assert reply.count("g(2, 1)") == 3 and len(reply) < 700
    assert anchors(reply)[1] == box.read("0.py")[1]
