"""Renames, with real servers."""

from ocbb.tools import edit_reply
from tests.support.servers import PYTHON, TYPESCRIPT

GREET = {"line": 1, "symbol": "greet", "newName": "hail"}


def renamed(before):
    return {path: data and data.replace(b"greet", b"hail") for path, data in before.items()}


def test_a_preview_writes_nothing_and_applying_keeps_every_other_byte(box):
    use = 'from lib import greet; x = "😀" + greet("é")'
    box.fill(PYTHON | {"bom.py": f"\ufeff{use}\r\n# end", "cr.py": f"# a\r{use}\n", "a dir/é #%.py": use})
    box.write("latin.py", f"# coding: latin-1\n{use}\n".replace("😀", "ÿé").encode("latin-1"))
    before = box.snapshot()
    preview = box.call("lsp_rename", filePath="lib.py", **GREET)
    assert preview.text.startswith("Preview, nothing written: `greet` becomes `hail` at 11 places in 6 files.")
    assert box.snapshot() == before
    done = box.call("lsp_rename", filePath="lib.py", apply=True, **GREET)
    assert box.snapshot() == renamed(before)
    assert len(done.changes) == 6 and done.data["new_errors"] == [] and not done.data["warnings"]
    assert "```diff" in preview.text and "```diff" not in done.text


def test_what_a_rename_refuses_and_what_it_warns_of(box):
    box.fill(PYTHON | {"README.md": "Call greet.\n", "other.py": "print(1)\n"})
    before = box.snapshot()
    for name in ("", "two words", "1st", "a\nb", "greet"):
        assert "nothing was written" in box.refused("lsp_rename", filePath="lib.py", **GREET | {"newName": name})
    assert "cannot rename" in box.refused("lsp_rename", filePath="other.py", **GREET | {"symbol": "print"})
    assert "keyword" in box.refused("lsp_rename", filePath="lib.py", apply=True, **GREET | {"newName": "class"})
    clash = box.text("lsp_rename", filePath="lib.py", **GREET | {"newName": "text"})
    assert "`text` already stands in app.py" in clash and "`greet` remains in README.md" in clash
    (box.root / "lib.py").chmod(0o444)
    assert "read-only" in box.refused("lsp_rename", filePath="lib.py", apply=True, **GREET)
    assert box.snapshot() == before


def test_typescript_is_renamed_from_a_use_across_projects_and_only_as_previewed(box):
    use = 'import { greet } from "../core/lib"\nconst s = "\u2028😀" + greet("")\n'
    box.fill({"core/tsconfig.json": "{}", "core/lib.ts": TYPESCRIPT["lib.ts"], "package.json": "{}"})
    box.fill({"web/tsconfig.json": "{}", "web/a.ts": use, "loose/b.js": f"\ufeff{use}"})
    at_use = GREET | {"filePath": "web/a.ts", "line": 2}
    box.call("lsp_rename", **at_use)
    box.write("web/late.ts", use)
    before = box.snapshot()
    assert "changed since the preview" in box.refused("lsp_rename", apply=True, **at_use)
    assert box.snapshot() == before
    box.call("lsp_rename", apply=True, **at_use)
    assert box.snapshot() == renamed(before)
    box.write("core/short.ts", "const size = 1\nexport const box = { size }\n")
    box.call("lsp_rename", filePath="core/short.ts", line=1, symbol="size", newName="n", apply=True)
    assert box.bytes("core/short.ts") == b"const n = 1\nexport const box = { size: n }\n"
    assert "cannot rename" in box.refused("lsp_rename", filePath="core/lib.ts", **GREET | {"symbol": "function"})


def test_the_first_rename_in_a_large_project_misses_no_file(box, monkeypatch):
    box.fill(PYTHON | {f"d{n // 10}/m{n}.py": "" if n % 100 else PYTHON["app.py"] for n in range(2000)})
    before = box.snapshot()
    monkeypatch.setattr(edit_reply, "DIFF_LINES", 9)
    preview = box.text("lsp_rename", filePath="lib.py", **GREET)
    assert "43 places in 22 files" in preview and "[Diff cut. lsp_find_references lists" in preview
    box.call("lsp_rename", filePath="lib.py", apply=True, **GREET)
    assert box.snapshot() == renamed(before)


def test_files_that_pyrights_config_leaves_out_are_renamed_too(box):
    box.fill({"pyrightconfig.json": '{"include": ["src"]}', "src/lib.py": PYTHON["lib.py"]})
    box.fill({"tests/test_a.py": PYTHON["app.py"], "tests/other.py": "def greet(): ...\n"})
    assert box.call("lsp_find_references", filePath="src/lib.py", line=1, symbol="greet").data["total"] == 3
    text = box.text("lsp_rename", filePath="src/lib.py", apply=True, **GREET)
    assert box.bytes("tests/test_a.py").decode() == PYTHON["app.py"].replace("greet", "hail")
    assert "`greet` remains in tests/other.py." in text
