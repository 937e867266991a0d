"""Reading, searching and editing files that are not UTF-8."""

import sys

import pytest

from tests.support.tools import anchors

SAMPLES = [
    ("gbk", "计算订单的总价格，并且返回结果", "订单"),  # noqa: RUF001
    ("cp932", "注文の合計を計算して表示する", "表示"),
    ("cp1251", "Вычислить сумму заказа", "сумму"),
    ("cp1250", "Zażółć gęślą jaźń", "gęślą"),
    ("cp1252", "una señal “débil”", "señal"),
]


@pytest.mark.parametrize(("encoding", "comment", "word"), SAMPLES)
def test_read_and_grep_show_the_text_with_the_same_anchors(tree, encoding, comment, word):
    tree.write("a.c", f"int n;\r\n// begin {comment} end\r\n".encode(encoding))
    page = tree.text("read", filePath="a.c")
    assert comment in page
    assert "not UTF-8" in page
    for pattern in (word, "begin.*end$", f"begin .{{{len(comment)}}} end", r"[^\x00-\x7f]", "begin"):
        reply = tree.text("grep", pattern=pattern, output_mode="content")
        assert comment in reply
        assert anchors(reply) == {2: anchors(page)[2]}
    assert tree.names("grep", pattern=word.upper(), ignore_case=True) == ["a.c"]
    assert not tree.call("grep", pattern="\\", literal=True).found  # the second byte of 表 is a backslash


@pytest.mark.parametrize(("encoding", "comment", "word"), SAMPLES)
def test_the_detector_for_systems_without_chardetng(box, monkeypatch, encoding, comment, word):
    monkeypatch.setitem(sys.modules, "chardetng_py", None)
    box.write("a.c", f"int n;\n// begin {comment} end\n".encode(encoding))
    assert comment in box.text("read", filePath="a.c")
    assert box.names("grep", pattern=word) == ["a.c"]


def test_many_files_are_told_apart_too(tree):
    tree.fill(
        {f"{number}.c": "una señal\n".encode("cp1252" if number % 100 == 0 else "utf-8") for number in range(300)}
    )
    for pattern in ("señal", "una se.al"):
        assert tree.call("grep", pattern=pattern, output_mode="count").data["total"] == 300


def test_utf8_with_a_damaged_byte_is_still_found(tree):
    tree.write("a", "café\n".encode() + b"\xff\n")
    assert tree.names("grep", pattern="café") == ["a"]


@pytest.mark.parametrize(
    ("first_line", "settings"),
    [
        ("# coding: cp1252", {}),
        ('<?xml version="1.0" encoding="windows-1252"?>', {}),
        ('<html><head><meta charset="windows-1252">', {}),
        ('@charset "iso-8859-1";', {}),
        ("", {".editorconfig": "[*.txt]\ncharset = latin1\n"}),
        ("", {".gitattributes": "*.txt text working-tree-encoding=CP1252\n"}),
    ],
)
def test_a_declared_encoding_is_written(box, first_line, settings):
    box.fill({"d/a.txt": f"{first_line}\nseñal\nold\n".encode("cp1252"), **settings})
    box.edit("d/a.txt", {"pos": box.read("d/a.txt")[3], "lines": "año"})
    assert box.bytes("d/a.txt") == f"{first_line}\nseñal\naño\n".encode("cp1252")


def test_a_guess_is_written_only_once_it_is_given_or_declared(box):
    kept = "// 注文の合計を計算する".encode("cp932") + b"\x87\x90\n"  # these two bytes do not survive a round trip
    box.write("a.c", kept + b"old\n")
    edit = {"pos": box.read("a.c")[2], "lines": "// 表示"}
    assert 'give encoding "cp932"' in box.refused_edit("a.c", edit)
    assert "not valid utf-8" in box.refused_edit("a.c", edit, encoding="utf-8")
    assert "not a known" in box.refused_edit("a.c", edit, encoding="utf-16")
    assert "表示" in box.edit("a.c", edit, encoding="cp932")
    assert box.bytes("a.c") == kept + "// 表示\n".encode("cp932")
    edit = {"pos": box.read("a.c")[2], "lines": "// 合計"}
    assert "give encoding" in box.refused_edit("a.c", edit)
    box.write(".gitattributes", "*.c encoding=cp932\n")
    box.edit("a.c", edit)
    assert box.bytes("a.c") == kept + "// 合計\n".encode("cp932")


def test_a_given_encoding_corrects_a_guess_and_cannot_damage_utf8(box):
    box.fill({"short": "订单\n".encode("gbk"), "plain": "é\n"})
    assert "订单" in box.cli("tool", "read", "short", "--encoding", "gbk").stdout
    assert "is UTF-8" in box.refused_edit("plain", {"op": "append", "lines": "à"}, encoding="cp1252")
    box.edit("new", {"op": "create", "lines": "订单"}, encoding="gbk")
    assert box.bytes("new") == box.bytes("short")
