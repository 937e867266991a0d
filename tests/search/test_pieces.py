"""The bitmaps of a large file's pieces save reading it, and never hide a hit."""

import os
import random

import pytest

from ocbb.search import content
from tests.support.indexed import IndexedBox
from tests.support.tools import Box

FILLER = "some filler text\n"
NEEDLE = "a_needle_of_thirty_characters_"


def _large(inserted, offset):
    text = FILLER * (3 * content.CHUNK // len(FILLER))
    return text[:offset] + inserted + text[offset:]


def _counts(box, pattern, **options):
    return box.call("grep", pattern=pattern, output_mode="count", **options).data["files"]


def test_a_hit_is_found_at_every_offset_around_the_border_of_two_pieces(box):
    offsets = [0, *range(2 * content.CHUNK - len(NEEDLE) - 1, 2 * content.CHUNK + 2), 4 * content.CHUNK]
    box.fill({f"{offset}.txt": _large(NEEDLE, offset) for offset in offsets})
    with IndexedBox(box.root) as indexed:
        for pattern in (
            NEEDLE,
            "a_n",
            "a_needle_of_t",
            r"needle_\w+_characters",
            "absent|thirty",
            f"(?i){NEEDLE.upper()}",
        ):
            assert len(_counts(indexed, pattern, head_limit=100)) == len(offsets), pattern


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_other_characters_and_encodings_get_the_answer_of_a_scan(box, encoding):
    rng = random.Random(os.environ.get("SEED", encoding))
    for number, word in enumerate(
        ["kelvin_mist_kiss", "\u212aelvin_mi\u017ft_\u212ai\u017f\u017f", "café_crème_brûlée"] * 3
    ):
        offset = rng.choice([1, 2]) * content.CHUNK - rng.randrange(24)
        box.write(f"{number}.txt", _large(word, offset).encode(encoding, "replace"))
    with IndexedBox(box.root) as indexed:
        for pattern in ("kelvin_mist_kiss", "café_crème_brûlée", "crème"):
            for ignore_case in (False, True):
                expected = _counts(Box(box.root), pattern, ignore_case=ignore_case)
                assert expected and _counts(indexed, pattern, ignore_case=ignore_case) == expected


def test_a_file_whose_grams_lie_in_different_pieces_is_not_read_until_it_changes(box, monkeypatch):
    box.write("large.txt", _large("needle_o\n", 0) + "e_of_mine\n")
    read, whole_reads = content.read, []
    monkeypatch.setattr(content, "read", lambda path, length: whole_reads.append(path) or read(path, length))
    with IndexedBox(box.root) as indexed:
        assert (_counts(indexed, "needle_of_mine"), whole_reads) == ([], [])
        for text in (_large("needle_of_mine", content.CHUNK + 99), "needle_of_mine"):
            box.write("large.txt", text)
            assert _counts(indexed, "needle_of_mine") == [{"path": "large.txt", "count": 1}]


def test_a_hit_that_moves_to_another_piece_during_the_search_is_found(box):
    box.write("large.txt", _large(NEEDLE, 0))
    with IndexedBox(box.root) as indexed:
        select = indexed.index.select

        def select_and_change(scope, need):
            selection = select(scope, need)
            box.write("large.txt", FILLER + _large(NEEDLE, 2 * content.CHUNK))
            return selection

        indexed.index.select = select_and_change
        assert _counts(indexed, NEEDLE) == [{"path": "large.txt", "count": 1}]
