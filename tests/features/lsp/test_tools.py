"""The reading tools, with real servers."""

import json
import subprocess
import sys

import pytest

from tests.support.servers import PYTHON, TYPESCRIPT, places, running
from tests.support.tools import anchors, git


@pytest.mark.parametrize(("files", "kind", "column"), [(PYTHON, "py", 15), (TYPESCRIPT, "ts", 21)], ids=["py", "ts"])
def test_answers_are_right_past_emoji_and_about_the_disk_as_it_is_now(box, files, kind, column):
    box.fill(files)
    app, lib, other = f"app.{kind}", f"lib.{kind}", f"deep/other.{kind}"

    def errors(name):
        return places(box.call("lsp_diagnostics", filePath=name, severity="error"), "diagnostics")

    assert box.text("lsp_diagnostics", filePath=app).startswith("No errors or warnings in 1 file")
    # The server has never been given this file, and the change keeps its size.
    for _ in range(3):
        box.write(lib, files[lib].replace("name: str)", "name: int)").replace("string", "number"))
        assert errors(app)[-1] == (app, 3, column + 6)
        box.write(lib, files[lib])
        assert errors(app) == []
    (box.root / lib).unlink()
    assert errors(app)[0][:2] == (app, 1)
    box.fill({lib: files[lib], other: files[app].replace("./", "../")})
    assert errors(app) == []
    assert other in {
        place[0] for place in places(box.call("lsp_find_references", filePath=lib, line=1, symbol="greet"))
    }
    (box.root / other).unlink()

    uses = box.call("lsp_find_references", filePath=lib, line=1, symbol="greet")
    assert [place[:2] for place in places(uses)] == [(app, 1), (app, 3), (lib, 1)]
    assert places(uses)[1][2] == column
    assert (
        len(places(box.call("lsp_find_references", filePath=lib, line=1, symbol="greet", includeDeclaration=False))) < 3
    )
    anchor = uses.data["locations"][1]["anchor"]
    for where in ({"line": anchor, "symbol": "greet"}, {"line": "3", "character": column + 4}):
        assert places(box.call("lsp_goto_definition", filePath=app, **where)) == places(uses)[2:]
    assert box.text("lsp_prepare_rename", filePath=app, line=3, symbol="greet").startswith(
        f"`greet` at column {column} can be renamed."
    )
    assert not box.call("lsp_prepare_rename", filePath=lib, line=2, symbol="return").found
    assert box.edit(app, {"pos": anchor, "lines": ["greet('x')"]}).startswith("Updated")
    assert len(running()) == 1


def test_diagnostics_of_a_directory_with_several_languages(box):
    box.fill({"a.py": "1 + 1\n", "b.py": "x: int = ''\n" * 250, "c.ts": "let x: number = ''\n", "d.go": "package d\n"})
    box.fill(
        {"ignored.py": "nope\n", ".gitignore": "ignored.py\n", "binary.py": bytes(range(8)), "big.py": "#" * (5 << 20)}
    )
    first = box.call("lsp_diagnostics")
    assert first.text.startswith("251 errors, 1 warning in 3 files (pyright, typescript).\nb.py\n1#")
    assert "\n  1:10 error: " in first.text
    assert "gopls is not installed" in first.warnings[0] and "big.py is over the limit" in first.full_text
    rest = box.call("lsp_diagnostics", offset=first.data["next_offset"])
    assert places(rest, "diagnostics")[-2:] == [("c.ts", 1, 5), ("a.py", 1, 1)]
    assert box.call("lsp_diagnostics", filePath="a.py", severity="error").data["total"] == 0
    assert box.call("lsp_diagnostics", filePath="ignored.py", severity="error").data["total"] == 1
    assert "NUL bytes" in box.refused("lsp_diagnostics", filePath="binary.py")


def test_symbols(box):
    box.write(
        "a.py", "LIMIT = 1\nclass Parser:\n    def parse(self, text):\n        local = text\n        return local\n"
    )
    box.fill(
        {"b.ts": "export function parse() {}\n", "a.ts": "class Reparse {}\n// parse\n", "c.sh": "parse_all() { :; }\n"}
    )
    outline = box.call("lsp_symbols", filePath="a.py")
    assert [symbol["name"] for symbol in outline.data["symbols"]] == ["LIMIT", "Parser", "parse"]
    assert "|    def parse(self, text):\n  method Parser.parse, to line 5" in outline.text
    assert anchors(outline.text).items() <= box.read("a.py").items()
    found = box.call("lsp_symbols", query="parse").data["symbols"]
    assert [symbol["name"] for symbol in found] == ["Parser", "parse", "parse", "Reparse", "parse_all"]
    assert not box.call("lsp_symbols", query="absent").found
    assert "Give query" in box.refused("lsp_symbols")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"line": 9, "symbol": "f"}, "There is no line 9"),
        ({"line": 0, "symbol": "f"}, "There is no line 0"),
        ({"line": "1#bbbb", "symbol": "f"}, "has no line 1#bbbb now"),
        ({"line": "first", "symbol": "f"}, "is not an anchor"),
        ({"line": 1, "symbol": "g"}, "`g` is not on line 1.\n1#"),
        ({"line": 1, "symbol": "f"}, "Set character to one of 1, 3"),
        ({"line": 1, "character": 2}, "There is no name at column 2"),
        ({"line": 1}, "Give symbol"),
        ({"line": 1, "symbol": "f", "filePath": "gone.py"}, "does not exist"),
        ({"line": 1, "symbol": "f", "filePath": "a.zig"}, "No language server is set up for .zig"),
        ({"line": 1, "symbol": "f", "filePath": "a.go"}, "Get it with `go install"),
        ({"line": 1, "symbol": "f", "filePath": "../a.py"}, "outside the workspace"),
        ({"line": 1, "symbol": "f", "filePath": ".env.py"}, "may hold secrets"),
    ],
)
def test_a_bad_place_is_refused_before_any_server_starts(box, arguments, words):
    box.fill(dict.fromkeys(["a.py", "a.zig", "a.go", ".env.py"], "f(f, ff)\n"))
    assert words in box.refused("lsp_goto_definition", **{"filePath": "a.py", **arguments})
    assert not running()


def test_protected_and_outside_files_are_not_shown(box):
    box.fill(
        TYPESCRIPT
        | {".env.d/keys.ts": 'import { greet } from "../lib"\nexport const hunter2: number = greet("hunter2")\n'}
    )
    box.write("n.ts", "parseInt('1')\n")
    uses = box.text("lsp_find_references", filePath="lib.ts", line=1, symbol="greet")
    assert "read rules protect are left out" in uses
    shown = uses + box.text("lsp_diagnostics") + box.text("lsp_symbols", query="hunter")
    assert "hunter2" not in shown and "keys" not in shown
    before = box.snapshot()
    for apply in (False, True):
        refusal = box.refused("lsp_rename", filePath="lib.ts", line=1, symbol="greet", newName="hail", apply=apply)
        assert "may hold secrets" in refusal and "hunter2" not in refusal
    assert box.snapshot() == before
    library = box.text("lsp_goto_definition", filePath="n.ts", line=1, symbol="parseInt")
    assert "lib.es5.d.ts\n(line " in library and "declare function" not in library


def test_the_projects_environment_and_config_are_followed(box):
    box.write("a.py", "import shiny\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", box.root / ".venv"], check=True)
    assert "shiny" in box.text("lsp_diagnostics", filePath="a.py", severity="error")
    (next(box.root.glob(".venv/lib/*/site-packages")) / "shiny.py").write_text("")
    assert box.text("lsp_diagnostics", filePath="a.py").startswith("No errors")
    box.write("pyrightconfig.json", '{"typeCheckingMode": "strict"}')
    assert "reportUnusedImport" in box.text("lsp_diagnostics", filePath="a.py")


def test_the_command_line_sees_the_whole_repository_from_a_subdirectory(box):
    git(box.root, "init", "-q")
    box.fill({"pkg/lib.py": PYTHON["lib.py"], "app.py": "from pkg.lib import greet\n"})
    root, box.root = box.root, box.root / "pkg"
    rename = ["tool", "lsp_rename", "lib.py", "1", "greet", "hail", "--apply"]
    refused = box.cli(*rename)
    assert refused.returncode == 2 and "--allow-outside" in refused.stderr
    assert json.loads(box.cli(*rename, "--allow-outside", "--json").stdout)["written"]
    assert (root / "app.py").read_text() == "from pkg.lib import hail\n"
