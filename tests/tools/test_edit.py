"""hashline_edit: files as a whole, bad requests, and the reply."""

import os

import pytest

from tests.support.diffs import apply_reply
from tests.support.samples import SAMPLES
from tests.support.tools import anchors

APPEND = {"op": "append", "lines": "new"}


def test_the_reply(box):
    box.write("src/a.txt", "one\ntwo\nthree\nfour\n")
    at = box.read("src/a.txt")
    reply = box.edit("src/a.txt", {"pos": at[2], "end": at[3], "lines": ["three", "two"]})
    new = box.read("src/a.txt")
    assert reply.split("\n") == [
        "Updated `src/a.txt`: 1 edit, +1 -1",
        "```diff",
        "@@ -1,4 +1,4 @@",
        f" {new[1]}|one",
        "-two",
        f" {new[2]}|three",
        f"+{new[3]}|two",
        f" {new[4]}|four",
        "```",
    ]


def test_a_long_diff_is_cut_at_200_lines_with_true_counts(box):
    files = [{"filePath": name, "edits": [{"op": "create", "lines": list(map(str, range(150)))}]} for name in "abc"]
    reply = box.text("hashline_edit", files=files)
    assert sum(line[0] in "+@" for line in reply.split("\n")) == 200
    assert "Created `c`: 1 edit, +150 -0\n[Diff cut." in reply


def test_create(box):
    assert box.edit("a/b/c.txt", {"op": "create", "lines": ["x", "é"]}).startswith("Created `a/b/c.txt`")
    assert box.bytes("a/b/c.txt") == "x\né\n".encode()
    assert "already exists" in box.refused_edit("a/b/c.txt", {"op": "create", "lines": "y"})
    assert box.edit("d", APPEND).startswith("Created")
    assert "already applied" in box.refused_edit("d", APPEND)
    box.edit("empty", {"op": "create", "lines": ""})
    box.edit("dos", {"op": "create", "lines": "a\r\nb\r\n"})
    assert (box.bytes("empty"), box.bytes("dos")) == (b"", b"a\r\nb\r\n")
    assert "not a directory" in box.refused_edit("d/e", APPEND)


def test_delete(box):
    box.fill({"a": "a\n", "image": b"\0\1", "dir/b": "b\n"})
    (box.root / "link").symlink_to("a")
    assert box.edit("link", delete=True) == "Deleted `link`"
    assert box.bytes("a") == b"a\n"
    assert box.edit("image", delete=True) == "Deleted `image`"
    assert "directory" in box.refused_edit("dir", delete=True)
    assert "does not exist" in box.refused_edit("image", delete=True)
    assert "takes no edits" in box.refused_edit("a", APPEND, delete=True)
    assert sorted(os.listdir(box.root)) == ["a", "dir"]


def test_rename(box):
    box.fill({"dir/a": "a\n", "b": "b\n"})
    (box.root / "dir/a").chmod(0o700)
    os.link(box.root / "b", box.root / "b-link")
    assert "itself" in box.refused_edit("dir/a", rename="dir/./a")
    assert "itself" in box.refused_edit(str(box.root / "dir/a"), rename="dir/a")
    assert "already exists" in box.refused_edit("dir/a", rename="b")
    assert "already exists" in box.refused_edit("b", rename="b-link")
    assert "already exists" in box.refused_edit("b", APPEND, rename="dir")
    assert box.edit("dir/a", rename="new/c") == "Renamed `dir/a` to `new/c`"
    assert (box.root / "new/c").stat().st_mode & 0o777 == 0o700
    assert box.edit("new/c", APPEND, rename="new/../new/c").startswith("Updated")
    assert box.edit("new/c", {"op": "prepend", "lines": "0"}, rename="d").startswith("Renamed `new/c` to `d`: 1 edit")
    assert box.bytes("d") == b"0\na\nnew\n"
    assert "clashes" in box.refused("hashline_edit", files=[{"filePath": name, "rename": "e"} for name in "bd"])


def test_paths_are_the_workspaces_and_stay_inside_it(box, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "outside").write_text("old\n")
    (box.root / "door").symlink_to(tmp_path / "outside")
    box.edit("..notes", APPEND)
    assert box.bytes("..notes") == b"new\n"
    for name in ("../outside", "door", str(tmp_path / "project-2/a")):
        assert "outside the workspace" in box.refused_edit(name, APPEND)
    assert "outside the workspace" in box.refused_edit("..notes", rename="../moved")


def test_several_files_are_all_or_nothing(box):
    box.fill({"a": "a\n", "b": "b\n"})
    files = [{"filePath": name, "edits": [{"pos": box.read(name)[1], "lines": name * 2}]} for name in "ab"]
    box.write("b", "changed\n")
    assert "Stale" in box.refused("hashline_edit", files=files)
    assert box.bytes("a") == b"a\n"
    box.write("b", "b\n")
    box.call("hashline_edit", files=[*files, {"filePath": "./a", "edits": [APPEND]}])
    assert (box.bytes("a"), box.bytes("b")) == (b"aa\nnew\n", b"bb\n")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"pos": 1}, "no lines"),
        ({"pos": "1", "lines": "x"}, "not an anchor"),
        ({"pos": "1#VK", "lines": "x"}, "not an anchor"),
        ({"pos": "99#bbbb", "lines": "x"}, "The file has 2 lines"),
        ({"pos": 1, "lines": "a"}, "changes nothing"),
        ({"pos": 2, "end": 1, "lines": "x"}, "reversed"),
        ({"op": "append", "pos": 1, "end": 2, "lines": "x"}, "one anchor"),
        ({"op": "append", "lines": None}, "at least one line"),
        ({"op": "insert", "lines": "x"}, "$.edits[0].op"),
        ({"pos": 1, "colour": "x"}, "unknown field `colour`"),
    ],
)
def test_a_bad_edit_names_its_cause(box, edit, cause):
    box.write("a", "a\nb\n")
    at = box.read("a")
    assert cause in box.refused_edit("a", {k: at[v] if isinstance(v, int) else v for k, v in edit.items()})


def test_an_insertion_inside_a_replaced_range_is_an_overlap(box):
    box.write("a", "a\nb\nc\n")
    at = box.read("a")
    assert "overlap" in box.refused_edit("a", {"pos": at[1], "end": at[3], "lines": "x"}, APPEND | {"pos": at[2]})


def test_text_copied_from_a_read_is_refused(box):
    box.write("a", "a\n" + "x" * 30_000 + "\n")
    first, cut, _notice = box.text("read", filePath="a").split("\n")
    assert "anchor prefix" in box.refused_edit("a", {"pos": first, "lines": ["b", first + "!"]})
    assert "shown cut" in box.refused_edit("a", {"pos": cut, "lines": cut.partition("|")[2] + "!"})


def test_a_repeated_neighbour_is_written_and_pointed_out(box):
    box.write("a", "one\ntwo\nthree\nfour\n\n")
    at = box.read("a")
    assert "line 4 repeats" in box.edit("a", {"pos": at[2], "lines": ["2", "three"]})
    assert box.bytes("a") == b"one\n2\nthree\nthree\nfour\n\n"
    box.write("b", "one\ntwo\nthree\nfour\n\n")
    at = box.read("b")
    assert "lines 3-4 repeat" in box.edit("b", {"pos": at[3], "lines": ["one", "two", "3"]})
    assert "Warning" not in box.edit("b", {"op": "append", "pos": at[4], "lines": ["5", ""]})


@pytest.mark.parametrize("language", [language for language in SAMPLES if language != "html"])
def test_a_file_that_stops_parsing_is_pointed_out(box, language):
    sample = SAMPLES[language]
    box.write(sample.file, sample.source)
    assert "Warning" not in box.edit(sample.file, {"op": "append", "lines": ""})
    assert "no longer parses" in box.edit(sample.file, {"op": "append", "lines": sample.breakage})
    assert "Warning" not in box.edit(sample.file, {"op": "prepend", "lines": ""})


@pytest.mark.parametrize(
    ("name", "before", "line"),
    [
        ("a.py", "if a:\n    b()\n    c()\n", "      b2()"),
        ("a.c", "void f() {\n  int x = 1;\n  g();\n}\n", "  int x = 2"),
        ("a.ts", "function f() {\n  a();\n}\n", "  if (a) {"),
    ],
    ids=["indent", "semicolon", "brace"],
)
def test_slips_that_a_parser_recovers_from_are_pointed_out(box, name, before, line):
    box.write(name, before)
    assert "no longer parses" in box.edit(name, {"pos": box.read(name)[2], "lines": line})


def test_an_edit_lands_even_if_the_syntax_check_cannot_run(box, monkeypatch):
    monkeypatch.setenv("OCBB_AST_GREP", "/no/such/program")
    assert "syntax was not checked" in box.edit("a.js", APPEND)
    assert box.bytes("a.js") == b"new\n"


def test_renaming_a_function_in_six_files_takes_two_calls(box):
    users = {f"use{n}.py": f"from lib import old_name\n\nx = old_name({n})\n" for n in range(5)}
    box.fill({"lib.py": "def old_name(a):\n    return a\n", **users})
    hits = box.call("grep", pattern=r"\bold_name\b", output_mode="content").data["files"]
    files = [
        {
            "filePath": file["path"],
            "edits": [{"pos": row["anchor"], "lines": row["text"].replace("old_", "new_")} for row in file["lines"]],
        }
        for file in hits
    ]
    reply = box.text("hashline_edit", files=files)
    assert apply_reply(["def old_name(a):", "    return a"], reply) == ["def new_name(a):", "    return a"]
    assert anchors(reply)
    assert all(box.bytes(name).decode() == text.replace("old_", "new_") for name, text in users.items())


def test_an_empty_insertion_among_other_edits_is_skipped(box):
    box.fill({"a": "a\n", "b": "b\n"})
    reply = box.edit("a", {"pos": box.read("a")[1], "lines": "x"}, {"filePath": "b", "op": "prepend", "lines": []})
    assert "Updated `a`" in reply
    assert "Skipped an insertion with no lines in b." in reply


def test_a_refusal_names_the_edit_at_fault(box):
    box.write("a", "a\nb\n")
    at = box.read("a")
    refusal = box.refused_edit("a", {"pos": at[1], "lines": "x"}, {"pos": at[2]})
    assert f"The edit at fault: replace at {at[2]} in a." in refusal
