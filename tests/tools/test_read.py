import os
import re

from tests.support.tools import anchors


def test_pages(box):
    box.write("a", "".join(f"{n}\n" for n in range(1, 2501)))
    assert box.text("read", filePath="a").endswith("|2000\n[lines 1-2000 of 2500; continue with offset=2001]")
    assert box.read("a", offset=7, limit=2) == {n: box.read("a")[n] for n in (7, 8)}
    assert box.text("read", filePath="a", offset=2500).endswith("|2500")
    assert "has 2500 lines" in box.refused("read", filePath="a", offset=2501)


def test_long_lines_keep_their_anchors_and_pages_stay_bounded(box):
    box.write("a", ("x" * 13_000 + "\n") * 100 + "é" * 30_000)
    assert re.match(r"2#\w+\|x{13000}\n\[lines", box.text("read", filePath="a", offset=2, limit=1))
    assert box.text("read", filePath="a", offset=101).endswith("[line 101 is cut; grep shows the text around a match]")
    text = box.text("read", filePath="a")
    assert re.match(r"1#\w+\|x{10000}\[…3000 chars\]\n", text)
    assert "[line 1 is cut; offset=1 limit=1 shows more]" in text
    assert len(text) < 65_000
    assert f"offset={len(anchors(text)) + 1}]" in text


def test_what_is_no_text_file(box):
    box.fill({"empty": "", "dir/a": "", ".env": "KEY=1\n"})
    os.mkfifo(box.root / "pipe")
    (box.root / "alias").symlink_to(".env")
    assert box.text("read", filePath="empty") == "[empty file]"
    assert "directory" in box.refused("read", filePath="dir")
    assert "not a regular file" in box.refused("read", filePath="pipe")
    assert "does not exist" in box.refused("read", filePath="missing")
    assert "secrets" in box.refused("read", filePath="alias")
