"""Positions and edits, against a plain model of the protocol's rules."""

import random
import re

import pytest

from ocbb.features.lsp.protocol import Position, Range, TextEdit
from ocbb.features.lsp.source import SourceText
from ocbb.hashline.document import Document

PIECES = ["a", "b ", "é", "😀", "𝒳", "\t", "\f", "\u2028", "\n", "\r\n", "\r"]  # noqa: RUF001


def position(before):
    rows = re.split(r"\r\n|\r|\n", before)
    return Position(len(rows) - 1, len(rows[-1].encode("utf-16-le")) // 2)


@pytest.mark.parametrize(("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le")])
def test_any_word_is_found_and_replaced_in_any_text(mark, encoding):
    generator = random.Random(7)
    for _ in range(400):
        before, after = ("".join(generator.choices(PIECES, k=generator.randrange(12))) for _ in range(2))
        source = SourceText("f", Document(f"{mark}{before}OLD{after}".encode(encoding), "f"))
        span = Range(position(before), position(f"{before}OLD"))
        place = before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1
        assert (source.place(span.start), source.position(*place)) == (place, span.start)
        assert source.between(span) == "OLD"
        assert source.revise([TextEdit(span, "né")] * 2).after.data == f"{mark}{before}né{after}".encode(encoding)


def test_bytes_that_are_no_text_survive_an_edit_on_their_line():
    source = SourceText("f", Document(b"\xe9\xff old\r\n", "f"))
    assert source.text == "\ufffd\ufffd old\r\n"
    edit = TextEdit(Range(Position(0, 3), Position(0, 99)), "a\nb")
    assert source.revise([edit]).after.data == b"\xe9\xff a\r\nb\r\n"


@pytest.mark.parametrize(("data", "place"), [(b"", (1, 1)), (b"a\nbc\n", (2, 3)), (b"a\nbc", (2, 3))])
def test_a_position_past_the_end_is_on_the_last_line(data, place):
    assert SourceText("f", Document(data, "f")).place(Position(2, 0)) == place
