"""hashline_edit: edits that name a symbol, and moves."""

from pathlib import Path

import pytest

from tests.tools.test_brief_replies import as_model

HEAD = "import os\n\nLIMIT = 1\n\n\n"
F = "# About f.\n@cache\ndef f():\n    return os.sep * LIMIT\n"
M = '    def m(self):\n        """Doc.\n\n        More.\n        """\n        return """a\n    b"""\n'
N = "    def n(self):\n        return f()\n"
A = f"class A:\n{M}\n{N}"
SOURCE = f"{HEAD}{F}\n\n{A}"
G = "def g():\n    pass\n"


@pytest.fixture
def read(box):
    box.write("a.py", SOURCE)
    return box.read("a.py")


def text(box, name="a.py"):
    return box.bytes(name).decode()


@pytest.mark.parametrize(
    ("edits", "old", "new", "note"),
    [
        ([{"symbol": "f", "lines": "def f(): ..."}], F, "# About f.\n@cache\ndef f(): ...\n", "Kept @cache"),
        ([{"symbol": "f", "lines": "@x\ndef f(): ..."}], F, "# About f.\n@x\ndef f(): ...\n", "no longer has @cache"),
        ([{"symbol": "f", "lines": "# New.\ndef f(): ..."}], F, "# New.\n@cache\ndef f(): ...\n", "comment above f"),
        ([{"symbol": "A.n", "lines": "def n(s):\n    pass"}], N, "    def n(s):\n        pass\n", "indented like"),
        ([{"symbol": "f", "lines": []}], F + "\n\n", "", "with the comments and decorators"),
        ([{"symbol": "n", "op": "delete"}], "\n" + N, "", ""),
        ([{"symbol": "f", "lines": []}, {"symbol": "A", "lines": []}], f"\n\n{F}\n\n{A}", "", ""),
        ([{"symbol": "f", "op": "prepend", "lines": G}], F, f"{G}\n\n{F}", ""),
        ([{"symbol": "f", "op": "append", "lines": "\n" + G}], F, f"{F}\n\n{G}", ""),
        ([{"symbol": "A", "op": "append", "lines": "    def o(s): ..."}], N, f"{N}\n    def o(s): ...\n", ""),
        ([{"symbol": "LIMIT", "op": "append", "lines": "B = 2"}], "= 1\n", "= 1\nB = 2\n", ""),
        ([{"symbol": "n", "before": "m"}], f"{M}\n{N}", f"{N}\n{M}", ""),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_edits(box, edits, old, new, note, ending):
    box.write("a.py", SOURCE.replace("\n", ending))
    box.read("a.py")
    assert note in box.edit("a.py", *edits)
    assert text(box) == SOURCE.replace(old, new).replace("\n", ending)


@pytest.mark.parametrize("changed", ["        return f() + 1\n", "        return f()\n        more()\n"])
@pytest.mark.parametrize("lines", [["    def n(self): ..."], []])
def test_a_symbol_that_changed_is_shown_and_not_overwritten(box, read, changed, lines):
    box.write("a.py", SOURCE.replace("        return f()\n", changed))
    box.call("grep", pattern="def n", output_mode="content")
    box.edit("a.py", {"symbol": "LIMIT", "lines": "LIMIT = 2"})
    message = box.refused_edit("a.py", {"symbol": "n", "lines": lines})
    assert "changed since you saw it" in message and changed.split("\n")[-2] in message
    box.edit("a.py", {"symbol": "n", "lines": lines})


def test_lines_that_somebody_removed_count_as_a_change(box, read):
    box.write("a.py", SOURCE.replace("        More.\n", ""))
    assert "changed since" in box.refused_edit("a.py", {"symbol": "m", "lines": "    def m(s): ..."})


def test_own_edits_and_their_formatting_need_no_new_read(box, read):
    def formatter(path):
        Path(path).write_text(Path(path).read_text().replace("1+1", "1 + 1"))
        return []

    for body in ("1+1", "2", "3"):
        as_model(box, "hashline_edit", formatter, filePath="a.py", symbol="n", lines=f"    def n(s):\n        {body}")
    assert text(box).endswith("        3\n")


def test_refusals(box):
    box.fill({"a.py": SOURCE, "b.py": "def f(): ...\n", "c.py": "class C:\n    def only(s): ...\n"})
    assert "have not read" in box.refused_edit("a.py", {"symbol": "f", "lines": "def f(): ..."})
    assert "other code before f" in box.refused_edit("a.py", {"symbol": "f", "lines": G + "def f(): ..."})
    assert "no symbol" in box.refused_edit("a.py", {"symbol": "zzz", "lines": []})
    assert "already defines f" in box.refused_edit("a.py", {"symbol": "f", "to": "b.py"})
    assert "no symbol" in box.refused_edit("a.py", {"symbol": "A", "to": "b.py", "after": "zzz"})
    assert "Stale" in box.refused_edit("a.py", {"pos": "1#bbbb", "to": "b.py"})
    assert "no longer parses" in box.refused_edit("c.py", {"symbol": "only", "to": "new.py"})
    assert "outside" in box.refused_edit("a.py", {"symbol": "f", "to": "../new.py"})
    at = box.read("a.py")
    assert "decorators of f" in box.refused_edit("a.py", {"pos": at[8], "end": at[9], "to": "new.py"})
    insertion = {"symbol": "f", "op": "append", "lines": G}
    box.edit("a.py", insertion)
    assert "already applied" in box.refused_edit("a.py", insertion)


def test_a_move_to_a_new_file_says_what_is_left_to_do(box, read):
    box.fill({"b.py": "from a import f\nf()\n", "c.py": "import a\na.f()\n", "d.py": "from other import f\n"})
    reply = box.edit("a.py", {"symbol": "f", "to": "pkg/new.py"})
    assert text(box) == f"from pkg.new import f\n\nLIMIT = 1\n\n\n{A}"
    moved = F.replace("    return", "    from a import LIMIT\n\n    return")
    assert text(box, "pkg/new.py") == f"import os\n\n\n{moved}"
    assert (text(box, "b.py"), text(box, "d.py")) == ("from pkg.new import f\nf()\n", "from other import f\n")
    assert "pkg/new.py imports LIMIT inside the moved functions" in reply and "Warning" not in reply
    assert reply.endswith(f"Still taken from a.py:\nc.py\n{box.read('c.py')[2]}|a.f()")


def test_moves_and_their_imports_in_one_call(box, read):
    moves = [{"symbol": name, "to": "new.py"} for name in ("LIMIT", "f")]
    imports = [{"pos": read[1], "lines": "from new import f"}, {"filePath": "new.py", "lines": "import os"}]
    reply = box.edit("a.py", *moves, *imports)
    assert text(box) == f"from new import f\n\n\n{A}"
    assert text(box, "new.py") == f"import os\n\n\nLIMIT = 1\n\n\n{F}"
    assert "lacks" not in reply and "still" not in reply


def test_a_move_is_reindented_but_its_strings_are_not(box, read):
    box.write("b.py", (G + "\n\nx = 1\n").replace("\n", "\r\n"))
    box.edit("a.py", {"symbol": "A.m", "to": "b.py", "after": "g"})
    moved = 'def m(self):\n    """Doc.\n\n    More.\n    """\n    return """a\n    b"""\n'
    assert text(box, "b.py") == f"{G}\n\n{moved}\n\nx = 1\n".replace("\n", "\r\n")


def test_a_range_moves_beside_an_anchor_in_any_file(box):
    box.fill({"a.txt": "1\n  2\n3\n", "b.txt": "x\ny"})
    at = box.read("a.txt")
    box.edit("a.txt", {"pos": at[2], "end": at[3], "to": "b.txt", "after": box.read("b.txt")[1]})
    assert (text(box, "a.txt"), text(box, "b.txt")) == ("1\n", "x\n  2\n3\ny")


def test_a_typescript_move_in_the_shell(box):
    f = "/** Doc. */\nexport function f(a: T) {\n  return `a\n b`\n}\n"
    box.fill(
        {"a.ts": f"import {{ T }} from './t'\n\n{f}\nexport const z = 1\n", "b.ts": "import { f } from './a.js'\n"}
    )
    reply = box.cli("tool", "hashline_edit", "a.ts", "--symbol", "f", "--to", "new.ts").stdout
    assert text(box, "new.ts") == f"import {{ T }} from './t'\n\n{f}"
    assert text(box, "b.ts") == "import { f } from './new.js'\n" and "```diff" in reply


def test_a_move_shows_the_imports_that_it_leaves_unused(box):
    box.fill({"a.go": 'package a\n\nimport "os"\n\nfunc f() { os.Exit(1) }\n', "b.go": "package a\n"})
    reply = box.edit("a.go", {"symbol": "f", "to": "b.go"})
    assert "b.go lacks names that the moved code uses: os." in reply
    assert reply.endswith(f'Imports that only the moved code used:\na.go\n{box.read("a.go")[3]}|import "os"')


@pytest.mark.parametrize(
    ("comment", "moves"), [("/** Adds. */", True), ("/** @typedef {1} A */", False), ("// x", False)]
)
def test_a_move_takes_documentation_from_across_a_blank_line(box, comment, moves):
    box.write("a.js", f"const a = 1;\n\n{comment}\n\nfunction f() {{}}\n")
    box.edit("a.js", {"symbol": "f", "to": "new.js"})
    assert (comment in text(box, "new.js"), comment in text(box, "a.js")) == (moves, not moves)
