"""Anchors in the compact form that models see are the same anchors."""

import pytest

from ocbb.errors import OcbbError
from ocbb.hashline import anchors, style


def shown(box, form):
    with style.using(form):
        return box.text("read", filePath="a").split("\n")


def test_the_forms_differ_only_in_how_a_row_starts(box):
    box.write("a", "x # y\n\nz\n")
    full, compact = shown(box, "full"), shown(box, "compact")
    assert compact == [row.replace("#", "", 1) for row in full]
    assert list(map(anchors.parse, compact)) == list(map(anchors.parse, full))
    assert shown(box, "numbered") == ["1|x # y", "2|", "3|z"]


def test_a_compact_range_can_end_on_a_blank_line(box):
    box.write("a", "x\n\nz\n")
    first, blank, _ = (row.partition("|")[0] for row in shown(box, "compact"))
    box.text("hashline_edit", filePath="a", edits=[{"pos": f"{first}..{blank}", "lines": "y"}])
    assert box.bytes("a") == b"y\nz\n"


def test_a_miscounted_or_pasted_compact_anchor_is_refused(box):
    box.write("a", "x\nx\n")
    row = shown(box, "compact")[0]
    with pytest.raises(OcbbError, match="Stale or wrong anchor"):
        box.text("hashline_edit", filePath="a", edits=[{"pos": "2" + row[1:], "lines": "y"}])
    with pytest.raises(OcbbError, match="still carries the anchor prefix"):
        box.text("hashline_edit", filePath="a", edits=[{"pos": row, "lines": row}])
    assert box.bytes("a") == b"x\nx\n"


@pytest.mark.parametrize("text", ["12", "12|text", "12line", "bkqz", "12bkqzz"])
def test_other_text_is_no_anchor(text):
    with pytest.raises(OcbbError, match="is not an anchor"):
        anchors.parse(text)
