"""Calls in the forms that models really send: clear ones are carried out, and ambiguous ones write nothing."""

import json
import random

import pytest

from ocbb import registry
from ocbb.core import schema
from ocbb.errors import OcbbError

COLOURS = "red\ngreen\nblue\n"


def with_anchors(value, anchors):
    text = json.dumps(value)
    for line, anchor in anchors.items():
        text = text.replace(f"@{line}", anchor)
    return json.loads(text)


@pytest.mark.parametrize(
    ("tool", "sent", "meant"),
    [
        ("grep", {"query": "a", "-i": True, "-C": "2"}, {"pattern": "a", "ignore_case": True, "context": 2}),
        ("grep", {"pattern": "a", "caseSensitive": False}, {"pattern": "a", "ignore_case": True}),
        (
            "grep",
            {"pattern": "a", "limit": 5, "mode": "Count"},
            {"pattern": "a", "head_limit": 5, "output_mode": "count"},
        ),
        ("grep", {"pattern": "a", "paths": '["b", "c"]', "type": ""}, {"pattern": "a", "path": ["b", "c"]}),
        ("grep", '{"pattern": "a"}', {"pattern": "a"}),
        ("grep", {"pattern": "a", "-n": True, "-A": 3, "-B": "1"}, {"pattern": "a", "context": 3}),
        ("grep", {"pattern": "a", "glob": "*.c", "exclude": '["b"]'}, {"pattern": "a", "include": ["*.c", "!b"]}),
        ("read", {"path": "a", "start_line": 5, "endLine": "7"}, {"filePath": "a", "offset": 5, "limit": 3}),
        ("read", {"path": "a", "view_range": [5, -1]}, {"filePath": "a", "offset": 5}),
        ("glob", {"glob": "*.py", "directory": ["src"]}, {"pattern": "*.py", "path": "src"}),
        ("read", {"path": "a", "filePath": "a", "file": ""}, {"filePath": "a"}),
        (
            "ast_grep_replace",
            {"pattern": "a", "replacement": "", "language": "c", "apply": True, "glob": "*.c"},
            {"pattern": "a", "rewrite": "", "lang": "c", "dryRun": False, "globs": ["*.c"]},
        ),
        ("web_browser", {"action": "snapshot"}, {"steps": [{"action": "snapshot"}]}),
        ("hashline_edit", {"path": "a", "delete": True, "lines": None, "pos": ""}, {"filePath": "a", "delete": True}),
    ],
)
def test_other_spellings_mean_the_declared_arguments(tool, sent, meant):
    assert registry.named(tool).parse(sent) == registry.named(tool).parse(meant)


@pytest.mark.parametrize(
    "sent", [{"offset": 2, "start_line": 3}, {"limit": 2, "view_range": [1, 9]}, {"start_line": 3, "end_line": 2}]
)
def test_a_line_range_that_contradicts_itself_is_refused(sent):
    with pytest.raises(OcbbError):
        registry.named("read").parse({"filePath": "a", **sent})


def test_glob_takes_a_list_of_patterns(box):
    box.fill(dict.fromkeys(["a.c", "deep/b.c", "src/c.h", "d.h"], ""))
    assert sorted(box.names("glob", pattern=["*.c", "src/*.h"])) == ["a.c", "deep/b.c", "src/c.h"]


def test_text_that_only_looks_like_json_stays_text():
    parsed = registry.named("grep").parse({"pattern": '["a"]', "path": "[1]"})
    assert (parsed.pattern, parsed.path) == ('["a"]', "[1]")


def test_two_names_with_different_values_are_refused():
    with pytest.raises(OcbbError, match="filePath is given twice"):
        registry.named("read").parse({"path": "a", "filePath": "b"})


@pytest.mark.parametrize(
    ("edit", "after"),
    [
        ({"anchor": "`@2`", "content": "lime"}, "red\nlime\nblue\n"),
        ({"pos": "- @2: green", "newString": "lime"}, "red\nlime\nblue\n"),
        ({"pos": "@1 - @2", "lines": []}, "blue\n"),
        ({"pos": ["@1", "@2"], "lines": "x"}, "x\nblue\n"),
        ({"pos": "@1", "end": "@2|green\n@3|blue\n", "lines": "x"}, "x\n"),
        ({"op": "insert_after", "pos": "@1|red\n@2|green", "lines": "x"}, "red\ngreen\nx\nblue\n"),
        ({"op": "insertBefore", "pos": "@2..@3", "lines": "x"}, "red\nx\ngreen\nblue\n"),
        ({"op": "delete", "pos": "@2"}, "red\nblue\n"),
        ({"op": "", "pos": "@2", "end": "", "lines": "x", "oldString": "", "newString": ""}, "red\nx\nblue\n"),
        ({"pos": "", "lines": [], "old_string": "ee", "new_string": ""}, "red\ngrn\nblue\n"),
        ({"oldString": "e", "newString": "E", "replaceAll": True}, "rEd\ngrEEn\nbluE\n"),
        ({"pos": "@2", "lines": '["a", "b"]\n'}, 'red\n["a", "b"]\nblue\n'),
        ({"pos": "@2", "lines": ['["a", "b"]']}, 'red\n["a", "b"]\nblue\n'),
        ({"pos": "@2", "lines": 'print(f"a\\n  b\\n")'}, 'red\nprint(f"a\\n  b\\n")\nblue\n'),
        ({"pos": "@2", "lines": "a\\nb\\nc\n"}, "red\na\\nb\\nc\nblue\n"),
        ({"filePath": "a", "pos": "@2", "lines": "x"}, "red\nx\nblue\n"),
    ],
)
def test_a_clear_edit_is_made(box, edit, after):
    box.write("a", COLOURS)
    box.edit("a", with_anchors(edit, box.read("a")))
    assert box.bytes("a") == after.encode()


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"pos": "@1|red\n@3|blue", "lines": "x"}, "one anchor each"),
        ({"pos": "@1|red\\n@2|green", "lines": "x"}, "one anchor each"),
        ({"pos": "@1|red\ngreen", "lines": "x"}, "'green' is not an anchor"),
        ({"pos": "@1..@2", "end": "@3", "lines": "x"}, "several lines"),
        ({"pos": "@2", "lines": "['a', 'b']"}, "written as text"),
        ({"pos": "@2", "lines": '["say("hi")", "b"]'}, "written as text"),
        ({"pos": "@2", "lines": "[]"}, "written as text"),
        ({"pos": "@2", "lines": "null"}, "written as text"),
        ({"pos": "@2", "lines": ["if a:\\n    b()"]}, "in place of line breaks"),
        ({"pos": "@2", "lines": "It's one.\\n\\nIt's two."}, "in place of line breaks"),
        ({"op": "delete", "pos": "@2", "lines": "x"}, "takes no lines"),
        ({"oldString": "e", "newString": "E"}, "more than once"),
        ({"oldString": "pink", "newString": "E"}, "is not in a"),
        ({"oldString": "red"}, "no newString"),
        ({"pos": "@2", "oldString": "red", "newString": "x"}, "both oldString"),
    ],
)
def test_an_ambiguous_edit_writes_nothing(box, edit, cause):
    box.write("a", COLOURS)
    assert cause in box.refused_edit("a", with_anchors(edit, box.read("a")))


def test_the_forms_of_other_tools_make_a_file_but_never_overwrite_one(box):
    box.call("hashline_edit", file_path="a", content="one\n")
    box.call("hashline_edit", path="b", oldString="", newString="two\n")
    assert "needs pos" in box.refused("hashline_edit", file_path="a", content="three\n")
    assert (box.bytes("a"), box.bytes("b")) == (b"one\n", b"two\n")


def test_quoted_text_is_replaced_as_a_string_would_be(box):
    chance = random.Random(1)
    for trial in range(300):
        ending = chance.choice(["\n", "\r\n"])
        before = "".join(chance.choices("ab\né", k=20)) + "\nend\n"
        start = chance.randrange(20)
        old, new = (
            before[start : start + chance.randint(1, 5)][: 21 - start],
            "".join(chance.choices("X\n", k=trial % 4)),
        )
        if old != new:
            box.write(str(trial), before.replace("\n", ending))
            box.edit(str(trial), {"oldString": old, "newString": new, "replaceAll": True})
            after = before.replace(old, new).removesuffix("\n") + "\n"  # An edit keeps a file's final line break.
            assert box.bytes(str(trial)).decode() == after.replace("\n", ending)


@pytest.mark.parametrize("name", registry.everything())
def test_a_schema_has_one_plain_type_for_each_field_and_no_alias(name):
    text = json.dumps(schema.of(registry.named(name)))
    assert not [word for word in ("anyOf", "oneOf", "$ref", "null", "replaceAll", "verbatim") if word in text]
