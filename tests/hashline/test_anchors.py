"""Anchors over time: what outlives a change, and what is refused."""

import inspect
import json
import os
import re
import shlex
import sqlite3
import subprocess
import sys
import textwrap
from collections import Counter

import pytest

from ocbb.hashline import record
from tests.support import drift
from tests.support.tools import Box, anchors

FIVE = "one\ntwo\nthree\nfour\nfive\n"


def test_ids_are_four_letters_and_blind_to_returns_and_trailing_space(box):
    box.fill({"a": "x\n\ny z\n", "b": "\ufeffx \r\n\t\r\ny\r z", "c": " x\n\ny z\n"})
    assert re.fullmatch(r"1#[a-z]{4}\|x\n2#[a-z]{4}\|\n3#[a-z]{4}\|y z", box.text("read", filePath="a"))
    assert box.read("a") == box.read("b")
    assert not set(box.read("a").values()) & set(box.read("c").values())


def test_like_changes_to_neighbouring_lines_do_not_cancel(box):
    box.fill({"a": "a = 1\na = 1 + 2\nend\n", "b": "b = 1\nb = 1 + 2\nend\n"})
    assert box.read("a")[3] != box.read("b")[3]


def test_anchors_of_one_read_outlive_many_edits_among_twins(box):
    box.write("a", "}\n" * 60)
    at = box.read("a")
    for line in range(1, 61):
        box.edit("a", {"pos": at[line], "lines": [f"{line}", "}"]})
    assert box.bytes("a").decode() == "".join(f"{line}\n}}\n" for line in range(1, 61))


def test_anchors_outlive_own_and_other_changes_in_turn_across_processes(box):
    box.write("a", FIVE)
    at = anchors(box.cli("tool", "grep", "t|f", "--output-mode", "content").stdout)
    box.edit("a", {"pos": at[2], "lines": ["2", "2b"]})
    box.write("a", b"zero\n" + box.bytes("a"))
    assert box.cli("tool", "hashline_edit", "a", "--pos", at[3], "--lines", "3").returncode == 0
    box.write("a", box.bytes("a").replace(b"one\n", b""))
    box.edit("a", {"pos": at[4], "end": at[5], "lines": "45"})
    assert box.bytes("a") == b"zero\n2\n2b\n3\n45\n"


def test_a_reply_gives_anchors_that_mix_with_older_ones(box):
    box.write("a", FIVE)
    at = box.read("a")
    fresh = anchors(box.edit("a", {"op": "prepend", "pos": at[2], "lines": ["x", "y"]}))
    box.edit("a", {"pos": fresh[2], "lines": "X"}, {"pos": fresh[4], "end": at[4], "lines": "middle"})
    assert box.bytes("a") == b"one\nX\ny\nmiddle\nfive\n"


def test_a_newer_search_does_not_vouch_for_a_ranges_interior(box):
    box.write("a", FIVE)
    at = box.read("a")
    box.write("a", FIVE.replace("three", "3"))
    box.text("grep", pattern="two", output_mode="content")
    assert "Stale" in box.refused_edit("a", {"pos": at[2], "end": at[4], "lines": None})


def test_a_refusal_has_fresh_anchors_around_the_spot_that_work(box):
    box.write("a", FIVE)
    at = box.read("a")
    box.write("a", "new\n" * 30 + FIVE.replace("four", "FOUR"))
    message = box.refused_edit("a", {"pos": at[4], "lines": "4"})
    assert message.startswith("Edit refused; nothing was written.")
    assert "|FOUR" in message
    box.edit("a", {"pos": anchors(message)[34], "lines": "4"})
    assert box.bytes("a").endswith(b"three\n4\nfive\n")


@pytest.mark.parametrize(
    ("before", "line", "changed"),
    [
        ("@cache\ndef f():\n", 1, "@cache\ndef new():\n@cache\ndef f():\n"),
        ("def a():\n y\n return\n\ndef b():\n", 3, "def a():\n y\n return 1\n\ndef n():\n y\n return\n\ndef b():\n"),
        ("def a():\n return\n\ndef b():\n", 2, "def a():\n return 1\n\ndef n():\n return\n\ndef b():\n"),
        ("a\nx\nx\nb\n", 2, "a\nx\nb\n"),
        ("f() {\n a;\n}\n\ng() {\n", 3, "h() {\n b;\n c;\n}\n\ng() {\n"),
        ("top\na\nb\nc\nd\nend\n", 3, "top\nA\nb\nc\nd\na\nb\nc\nd\nend\n"),
    ],
    ids=["twin-above", "rewritten-and-copied", "rewritten", "twin-deleted", "function-replaced", "copied-and-changed"],
)
def test_a_place_in_doubt_is_refused(box, before, line, changed):
    box.write("a", before)
    at = box.read("a")
    box.write("a", changed)
    assert "Stale" in box.refused_edit("a", {"pos": at[line], "lines": "EDIT"})


@pytest.mark.parametrize(
    ("changed", "after"),
    [
        ("one\ntwo\nnew\nthree\nfour\nfive\n", "one\ntwo\nnew\n3\nfour\nfive\n"),
        ("one\nthree\nfour\nfive\n", "one\n3\nfour\nfive\n"),
        ("one\nTWO\nthree\nFOUR\nfive\n", "one\nTWO\n3\nFOUR\nfive\n"),
        ("zero\none\nTWO\nthree\nfour\nfive\n", "zero\none\nTWO\n3\nfour\nfive\n"),
        ("one\r\ntwo\r\nthree\r\nfour\r\nfive\r\n", "one\r\ntwo\r\n3\r\nfour\r\nfive\r\n"),
        ("one\ntwo\nthree\n", "one\ntwo\n3\n"),
    ],
)
def test_an_unchanged_target_is_found_beside_changes(box, changed, after):
    box.write("a", FIVE)
    at = box.read("a")
    box.write("a", changed)
    box.edit("a", {"pos": at[3], "lines": "3"})
    assert box.bytes("a").decode() == after


def test_a_moved_function_keeps_its_anchors(box):
    small, large = "def a():\n x\n y\n z\n", "".join(f"line {n}\n" for n in range(20))
    box.write("a", small + large)
    at = box.read("a")
    box.write("a", large + small)
    box.edit("a", {"pos": at[3], "lines": " Y"})
    assert box.bytes("a").decode() == large + small.replace("y", "Y")


def test_anchors_follow_a_rename(box):
    box.write("a", FIVE)
    at = box.read("a")
    box.edit("a", {"pos": at[1], "lines": None}, rename="b")
    box.edit("b", {"pos": at[5], "lines": "5"})
    assert box.bytes("b") == b"two\nthree\nfour\n5\n"


@pytest.mark.parametrize("remembered", [True, False])
@pytest.mark.parametrize(
    ("op", "line", "lines"),
    [("append", 2, ["x"]), ("append", None, ["x"]), ("prepend", None, ["x"]), ("replace", 2, ["two", "x"])],
)
def test_the_same_edit_is_not_applied_twice(box, monkeypatch, tmp_path, remembered, op, line, lines):
    box.write("a", FIVE)
    edit = {"op": op, "pos": box.read("a").get(line), "lines": lines}
    box.edit("a", edit)
    if remembered:
        box.write("a", box.bytes("a").replace(b"four", b"4"))
        box.read("a")
    else:
        monkeypatch.setenv("OCBB_CACHE_DIR", str(tmp_path / "another cache"))
    assert "already" in Box(box.root).refused_edit("a", edit)


def test_an_edit_can_be_made_again_once_undone_and_a_twin_deleted_after_a_read(box):
    box.write("a", "a\nx\nx\nx\n")
    delete = {"pos": box.read("a")[2], "lines": None}
    box.edit("a", delete)
    assert "already" in box.refused_edit("a", delete)
    box.read("a")
    box.edit("a", delete)
    append = {"op": "append", "pos": box.read("a")[1], "lines": "b"}
    box.edit("a", append)
    box.write("a", "a\nx\n")
    box.edit("a", append)
    assert box.bytes("a") == b"a\nb\nx\n"


def test_the_record_is_private_bounded_and_holds_no_text(box, home, monkeypatch):
    monkeypatch.setattr(record, "MAX_BYTES", 400_000)
    for number in range(200):
        box.write(f"{number % 3}", "".join(f"top secret {number} {line}\n" for line in range(3000)))
        box.edit(f"{number % 3}", {"pos": box.read(f"{number % 3}", limit=1)[1], "lines": "more secret"})
    files = list((home / "cache/record").iterdir())
    assert (home / "cache/record").stat().st_mode & 0o077 == 0
    assert not any(b"secret" in file.read_bytes() for file in files)
    with sqlite3.connect(home / "cache/record/anchors-1.db") as db:
        assert db.execute("SELECT sum(length(hashes)) FROM contents").fetchone()[0] <= 400_000


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_edits_go_on_when_the_record_cannot_be_used(box, home, fault):
    box.write("a", FIVE)
    if fault == "damaged":
        os.makedirs(home / "cache/record")
        (home / "cache/record/anchors-1.db").write_bytes(b"not a database" * 100)
    else:
        (home / "cache").write_text("a file where the directory should be")
    at = box.read("a")
    box.edit("a", {"pos": at[1], "lines": None})
    box.edit("a", {"pos": at[3], "lines": "3"})
    assert box.bytes("a") == b"two\n3\nfour\nfive\n"


def test_no_edit_lands_wrongly_after_changes_behind_the_callers_back(box):
    outcomes = Counter(drift.trial(box, seed) for seed in [*range(2000), 2002975])
    assert not [state for outcome, state in outcomes if outcome in ("wrong", "retyped")]
    assert outcomes["right", "untouched"] >= 0.95 * (outcomes["right", "untouched"] + outcomes["refused", "untouched"])


def test_no_edit_lands_on_a_copy_when_changes_are_piled_on_the_target(box):
    once_wrong = [162, 258, 772, 2167, 3937, 4999, 8283, 12633, 17248, 18116, 24257, 49799, 79316, 115023, 119584]
    outcomes = {drift.trial(box, seed, piled=True)[0] for seed in [*range(600), *once_wrong]}
    assert "right" in outcomes
    assert "wrong" not in outcomes


def test_an_anchor_is_refused_when_its_line_now_stands_at_two_depths(box):
    box.write("a.py", "def f():\n    start()\n    store(rows)\n    finish()\n")
    anchor = box.read("a.py")[3]
    box.write("a.py", "def f():\n    start()\n    if a:\n        store(rows)\n    store(rows)\n    finish()\n")
    box.refused_edit("a.py", {"pos": anchor, "lines": "    store(rows, 1)"})


def test_no_edit_lands_in_a_pasted_copy_of_a_real_function(box):
    modules = [drift.functions(inspect.getsource(module)) for module in (json.decoder, shlex, textwrap)]
    assert "wrong" not in {drift.pasted_trial(box, seed, modules[seed % 3])[0] for seed in range(600)}


@pytest.mark.parametrize("meanwhile", ["resend", "another process reads"])
def test_a_stale_anchor_never_lands_on_a_new_twin(box, meanwhile):
    box.write("a", "@cache\ndef f():\n")
    edit = {"pos": box.read("a")[1], "lines": "@other"}
    box.write("a", "@cache\ndef new():\n@cache\ndef f():\n")
    if meanwhile == "resend":
        box.refused_edit("a", edit)
    else:
        assert box.cli("tool", "read", "a").returncode == 0
    fresh = anchors(box.refused_edit("a", edit))
    Box(box.root).edit("a", {"pos": fresh[1], "lines": "@first"}, {"pos": fresh[3], "lines": "@second"})
    assert box.bytes("a") == b"@first\ndef new():\n@second\ndef f():\n"


def test_an_edit_can_be_made_again_after_a_checkout(box):
    committed = "def a():\n    return False\ndef b():\n    return True\nx = 1\n"
    box.write("a", committed)
    box.edit("a", {"pos": box.read("a")[5], "lines": "x = 2"})
    box.edit("a", {"pos": box.read("a")[2], "lines": "    return True"})
    box.write("a", committed)
    box.edit("a", {"pos": box.read("a")[2], "lines": "    return True"})
    assert box.bytes("a").decode() == committed.replace("False", "True")


@pytest.mark.parametrize("read_again", [False, True])
@pytest.mark.parametrize("formatted", ['log("x", 1)', 'log(\n    "x",\n    1,\n)'])
def test_a_resend_does_not_double_a_line_that_a_formatter_changed(box, formatted, read_again):
    box.write("a", FIVE)
    edit = {"op": "append", "pos": box.read("a")[2], "lines": "log('x',1)"}
    box.edit("a", edit)
    box.write("a", FIVE.replace("three", f"{formatted}\nthree"))
    if read_again:
        box.read("a")
    assert "already" in box.refused_edit("a", edit)


def test_a_resend_finishes_an_edit_of_many_files_that_was_killed(box):
    names = [f"{number:03}" for number in range(200)]
    box.fill(dict.fromkeys(names, FIVE))
    files = [{"filePath": name, "edits": [{"op": "append", "pos": box.read(name)[2], "lines": "x"}]} for name in names]
    killed_halfway = (
        "import os, runpy, signal; replace = os.replace\n"
        "os.replace = lambda a, b: os.kill(os.getpid(), signal.SIGKILL) if b.endswith('100') else replace(a, b)\n"
        "runpy.run_module('ocbb', run_name='__main__')"
    )
    command = [sys.executable, "-c", killed_halfway, "tool", "hashline_edit", "--input", "-"]
    subprocess.run(command, cwd=box.root, input=json.dumps({"files": files}), text=True, check=False)
    assert len(os.listdir(box.root)) == 300
    box.edit("other", {"op": "create", "lines": "x"})
    assert sorted(os.listdir(box.root)) == [*names, "other"]
    box.call("hashline_edit", files=files)
    assert {box.bytes(name).decode() for name in names} == {FIVE.replace("three", "x\nthree")}
    assert "already" in box.refused("hashline_edit", files=files)
