"""Symbol edits, moves and renames whose result would parse, but would mean something else."""

import pytest

PYTHON = "def f():\n    pass\n"
PHP = "function f() {\n}\n"
SCRIPT = "function f() {\n}\n"
SOURCES = {"a.py": PYTHON, "a.php": f"<?php\n{PHP}", "a.js": SCRIPT, "a.go": "package p\n\nfunc f() {\n}\n"}


def edit(box, name, source, **fields):
    box.write(name, source)
    box.read(name)
    return box.text("hashline_edit", filePath=name, edits=[fields])


@pytest.mark.parametrize(
    ("source", "target", "above", "below"),
    [
        ("a.py", "b.py", "x = 1\n\n\n", '# Run it.\nif __name__ == "__main__":\n    f()\n'),
        ("a.php", "b.php", "<?php\n$x = '<?xml ?>';\n", "?>\n"),
        ("a.js", "b.vue", "<script>\nlet x\n", "</script>\n<style>\np {}\n</style>\n"),
        ("a.js", "b.astro", "---\nlet x\n", "---\n<p></p>\n"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_definition_moves_to_the_end_of_the_code(box, source, target, above, below, ending):
    box.write(target, (above + below).replace("\n", ending))
    edit(box, source, SOURCES[source], symbol="f", to=target)
    after = box.bytes(target).decode().replace(ending, "\n")
    assert after.startswith(above)
    assert after.endswith(below)
    assert "f()" in after[len(above) : -len(below)]


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [("a.php", "b.php", "<?php"), ("a.go", "b.go", "package"), ("a.js", "b.vue", "script")],
)
def test_a_definition_does_not_move_to_where_it_is_not_code(box, source, target, cause):
    box.write(source, SOURCES[source])
    before = box.snapshot()
    assert cause in box.refused("hashline_edit", filePath=source, edits=[{"symbol": "f", "to": target}])
    assert box.snapshot() == before


@pytest.mark.parametrize(("suffix", "header"), [("php", "<?php"), ("go", "package p")])
def test_the_same_call_can_start_the_new_file(box, suffix, header):
    source, target = f"a.{suffix}", f"b.{suffix}"
    box.write(source, SOURCES[source])
    edits = [{"symbol": "f", "to": target}, {"filePath": target, "op": "create", "lines": header}]
    box.text("hashline_edit", filePath=source, edits=edits)
    assert box.bytes(target).decode().startswith(f"{header}\n\nfunc")


@pytest.mark.parametrize(
    ("name", "header", "code"),
    [
        ("a.py", "# Copyright 2020 The authors\n# All rights reserved.\n", PYTHON),
        ("a.js", "/** @license MIT */\n", f"/** About f. */\n{SCRIPT}"),
    ],
)
def test_a_license_header_outlives_the_first_definition(box, name, header, code):
    edit(box, name, header + code, symbol="f", lines=[])
    assert box.bytes(name).decode() == header


@pytest.mark.parametrize(("name", "source"), [("a.py", "a = b = 1\n"), ("a.js", "var a = b = 1\n")])
def test_deleting_a_variable_does_not_delete_another(box, name, source):
    box.write(name, source)
    box.read(name)
    assert "shares a line" in box.refused("hashline_edit", filePath=name, edits=[{"symbol": "a", "lines": []}])


def test_a_method_of_an_object_keeps_its_comma(box):
    source = "const o = {\n  a() {\n    return 1\n  },\n  b() {}\n}\n"
    edit(box, "a.js", source, symbol="o.a", lines="a() {\n  return 2\n}")
    assert box.bytes("a.js").decode() == source.replace("1", "2")


def test_a_lost_export_is_reported(box):
    assert "no longer has `export`" in edit(box, "a.js", f"export {SCRIPT}", symbol="f", lines=SCRIPT)
    assert "Warning" not in edit(box, "b.js", f"export {SCRIPT}", symbol="f", lines="export function f(x) {}")


def test_a_component_keeps_a_capitalized_name(box):
    box.write("a.tsx", "function Old() {}\nconst a = <Old />\ntype Kind = 1\nlet b: Array<Kind>\n")
    assert "HTML element" in box.refused("ast_grep_replace", pattern="Old", rewrite="fresh", lang="tsx", dryRun=False)
    box.text("ast_grep_replace", pattern="Kind", rewrite="kind", lang="tsx", dryRun=False)
    assert b"Array<kind>" in box.bytes("a.tsx")


def test_a_lost_template_line_is_reported(box):
    source = "template <typename T>\nT f(T a) {}\n"
    assert "no longer has `template`" in edit(box, "a.cpp", source, symbol="f", lines="T f(T b) {}")


def test_the_last_of_a_list_of_declarations_is_not_deleted(box):
    box.write("a.js", "let a = 1,\n  b = 2\nc = 3\n")
    box.read("a.js")
    assert "ends a list" in box.refused("hashline_edit", filePath="a.js", edits=[{"symbol": "b", "lines": []}])


@pytest.mark.parametrize(
    ("above", "below"), [("", "Y = 1\n"), ("", ""), ("class A\n", "end\n"), ("class A\nY = 1\n", "Z = 1\nend\n")]
)
@pytest.mark.parametrize("constant", ["X = <<~E\n  a\nE\n", "X = [<<~E, <<~F].freeze # Two.\n  a\nE\n  b\nF\n"])
def test_a_ruby_constant_goes_with_its_heredocs(box, above, below, constant):
    edit(box, "a.rb", above + constant + below, symbol="X", lines=[])
    assert box.bytes("a.rb").decode() == above + below


def test_a_move_carries_names_in_quoted_annotations(box):
    source = "import te\nimport os\n\n\ndef f(a: 'list[te.Deque]', b: Literal['os.sep']):\n    pass\n"
    edit(box, "a.py", source, symbol="f", to="b.py")
    assert box.bytes("b.py").startswith(b"import te\n\n\ndef f")


@pytest.mark.parametrize("left", ["from b import f", "from b import f as f"])
def test_a_move_does_not_call_exports_unused(box, left):
    source = "from c import g as g\n\n\ndef f():\n    g()\n"
    edit(box, "a.py", source, symbol="f", to="b.py", lines=left)
    assert box.bytes("a.py").decode() == f"from c import g as g\n\n\n{left}\n"


@pytest.mark.parametrize("before", [None, "first = 1\n"])
def test_lines_appended_after_a_move_go_below_it(box, before):
    box.fill({"a.py": "def moved():\n    pass\n"} | ({"b.py": before} if before else {}))
    box.read("a.py")
    header, footer = ({"filePath": "b.py", "op": "append", "lines": [line]} for line in ("import os", "last = moved"))
    box.edit("a.py", header, {"symbol": "moved", "to": "b.py"}, footer)
    assert box.bytes("b.py").decode().split() == f"{before or ''} import os def moved(): pass last = moved".split()


def test_a_use_through_the_package_is_not_reported_as_left_behind(box):
    box.fill(
        {"shop/types.py": "class Choice:\n    pass\n", "a.py": "import shop.types\nshop.Choice\nshop.types.Choice\n"}
    )
    box.read("shop/types.py")
    reply = box.edit("shop/types.py", {"symbol": "Choice", "to": "shop/choice.py"})
    assert "|shop.types.Choice" in reply and "|shop.Choice" not in reply


def test_a_definition_can_be_moved_again_after_it_came_back(box):
    box.fill({"a.py": "count = 0\n\n\ndef moved():\n    pass\n"})
    box.read("a.py")
    for source, target in (("a.py", "b.py"), ("b.py", "a.py")):
        box.edit(source, {"symbol": "moved", "to": target})
    box.edit("a.py", {"symbol": "count", "lines": "count = 1"})
    box.edit("a.py", {"symbol": "moved", "to": "b.py"})
    assert "has no symbol" in box.refused_edit("a.py", {"symbol": "moved", "to": "b.py"})
    assert (box.bytes("a.py").strip(), box.bytes("b.py").strip()) == (b"count = 1", b"def moved():\n    pass")
