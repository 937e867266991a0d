"""Exactly the text given is written, every other byte is kept, and the reply is true."""

import os
import random

import pytest

from ocbb.hashline import align, document
from ocbb.hashline.lru_cache import LruCache
from tests.support.diffs import apply_reply
from tests.support.tools import anchors


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (b"a\nb", {"op": "append", "lines": "c"}, b"a\nb\nc"),
        (b"a\r\nb", {"op": "append", "pos": 2, "lines": ["c", "d"]}, b"a\r\nb\r\nc\r\nd"),
        (b"a\nb", {"pos": 2, "lines": None}, b"a"),
        (b"a\nb", {"pos": 2, "lines": ["b", ""]}, b"a\nb\n"),
        (b"a", {"pos": 1, "lines": None}, b""),
        (b"", {"op": "append", "lines": "a"}, b"a\n"),
        (b"a\n", {"pos": 1, "lines": "x\ny\n"}, b"x\ny\n"),
        (b"a\r\n", {"pos": 1, "lines": "x\r\ny"}, b"x\r\ny\r\n"),
        (b"a\r\n", {"pos": 1, "lines": ["x\r"]}, b"x\r\n"),
        (b"a\r\nb\nc\r\n", {"pos": 1, "end": 3, "lines": ["new", "a", "b", "C"]}, b"new\r\na\r\nb\nC\r\n"),
        (b"\xef\xbb\xbfa\n", {"pos": 1, "lines": "é"}, b"\xef\xbb\xbf\xc3\xa9\n"),
        (b"a\n", {"pos": 1, "lines": "\ufeffa"}, b"\xef\xbb\xbfa\n"),
        (b"# coding: latin-1\na\n", {"pos": 2, "lines": "é"}, b"# coding: latin-1\n\xe9\n"),
        (b"# coding: sjis\n\x95\\\n", {"op": "append", "lines": "日"}, b"# coding: sjis\n\x95\\\n\x93\xfa\n"),
        (b"encoding: latin-1\na\n", {"pos": 2, "lines": "é"}, b"encoding: latin-1\n\xc3\xa9\n"),
        ("a\r\n".encode("utf-16"), {"op": "append", "lines": "😀"}, "a\r\n😀\r\n".encode("utf-16")),
        (b"a\n", {"pos": 1, "lines": ["12#VK|x", "1#bbbb|y"]}, b"12#VK|x\n1#bbbb|y\n"),
    ],
)
def test_bytes(box, before, edit, after):
    box.write("f", before)
    at = box.read("f")
    box.edit("f", edit | {key: at[edit[key]] for key in ("pos", "end") if key in edit})
    assert box.bytes("f") == after


@pytest.mark.parametrize(
    ("before", "text", "cause"),
    [
        (b"caf\xe9\n", "é", "does not declare its encoding"),
        (b"caf\xe9\n", "caf\ufffd", "does not declare its encoding"),
        (b"a\n", "\ud800", "cannot hold"),
        (b"a\n", "a\0b", "NUL"),
        (b"a\0\1b\n", "x", "binary"),
        ("a\n".encode("utf-16-le"), "x", "UTF-16 without a BOM"),
        ("a\n".encode("utf-32"), "x", "binary"),
        (b"\xff\xfea", "x", "damaged"),
    ],
)
def test_what_cannot_be_written_with_certainty_is_refused(box, before, text, cause):
    box.write("f", before)
    assert cause in box.refused_edit("f", {"op": "append", "lines": [text]})


def test_a_change_that_keeps_size_and_time_is_seen(box):
    path = box.write("f", "a\n")
    at, info = box.read("f"), path.stat()
    path.write_text("b\n")
    os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns))
    assert "Stale" in box.refused_edit("f", {"pos": at[1], "lines": "x"})


def test_the_cache_keeps_what_was_used_last_within_its_room():
    cache = LruCache(10)
    for key, size in (("a", 4), ("b", 4), ("a", 5), ("huge", 11)):
        cache.put(key, size, size)
    assert list(map(cache.get, ("huge", "a", "b"))) == [None, 5, 4]
    cache.put("c", 6, 6)
    assert list(map(cache.get, "abc")) == [None, 4, 6]


def test_files_past_the_limits_are_refused(box):
    with box.write("big").open("wb") as file:
        file.truncate(document.MAX_BYTES + 1)
    box.write("long", b"\n" * (document.MAX_LINES + 1))
    assert "128 MiB" in box.refused("read", filePath="big")
    assert "4,000,000 lines" in box.refused("read", filePath="long")


def test_random_batches_match_a_plain_model_and_report_a_true_diff(box):
    for seed in range(400):
        rng, name = random.Random(seed), str(seed)
        words = ["", "}", "a", "b", " c", "+d", "é", "```"]
        lines = [*rng.choices(words, k=rng.randint(0, 14)), "end"]
        ending, final, bom = rng.choice(["\n", "\r\n"]), rng.random() < 0.7, rng.choice(["", "\ufeff"])
        ending = ending if final or len(lines) > 1 else "\n"
        encoding = rng.choice(["utf-8", "utf-16-le", "utf-16-be"]) if bom else "utf-8"
        box.write(name, (bom + ending.join(lines) + ending * final).encode(encoding))
        at, edits, expected, line = box.read(name), [], [], 1
        while line <= len(lines):
            op, new = rng.choice(["keep", "keep", "replace", "append", "prepend"]), [*rng.choices(words, k=2), "new"]
            new = new[rng.randint(0, 2 + (op == "replace" and line < len(lines) - 2)) :]
            last = min(len(lines), line + rng.randint(0, 2)) if op == "replace" else line
            own = lines[line - 1 : last]
            expected += {"keep": own, "replace": new, "append": own + new, "prepend": new + own}[op]
            edits += [{"op": op, "pos": at[line], "end": at[last], "lines": new}] * (op != "keep")
            line = last + 1
        if expected == lines:
            continue
        rng.shuffle(edits)
        reply = box.edit(name, *edits)
        assert box.bytes(name) == (bom + ending.join(expected) + ending * final).encode(encoding), seed
        assert apply_reply(lines, reply) == expected, seed
        marks = [row[:1] for row in reply.split("\n")]
        assert f"+{marks.count('+')} -{marks.count('-')}\n" in reply
        assert anchors(reply).items() <= box.read(name).items()


def test_the_diff_of_random_lists_is_true():
    for seed in range(500):
        rng = random.Random(seed)
        old, new = (rng.choices(range(rng.choice([2, 9, 400])), k=rng.choice([0, 5, 30, 600])) for _ in range(2))
        rebuilt = list(old)
        for start, stop, new_start, new_stop in reversed(align.hunks(old, new)):
            rebuilt[start:stop] = new[new_start:new_stop]
        assert rebuilt == new
