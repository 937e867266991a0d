"""Prepares the words that a passage is found by, beyond FTS5's own splitting at spaces and punctuation.

An identifier is one word, and its parts are words too. Looking a word up is far cheaper than a phrase of its parts.
"""

import re

from ocbb.errors import OcbbError

TOKENIZER = "porter unicode61 remove_diacritics 2 tokenchars '_'"
MOST = 64
# Chinese and Japanese have no spaces, so each character and each pair of neighbours counts as a word.
_UNSPACED = "[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]+"
_COMPOUND = re.compile(r"(?<!\w)(?=\w*?(?:_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]))\w+", re.ASCII)
_WORD_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_STOP_WORDS = re.compile(
    "a|an|and|are|as|at|be|by|did|do|does|for|from|how|i|if|in|is|it|of|on|or|that|the|this|to|was|we|were|what|when"
    "|where|which|who|why|with|you",
    re.IGNORECASE,
)


def indexed(text: str) -> str:
    """Return the text that FTS5 indexes for a passage.

    Deleting needs the same text, so this is part of the stored format.
    """
    if not text.isascii():
        text = re.sub(_UNSPACED, lambda run: f" {' '.join([*run[0], *_pairs(run[0])])} ", text)
    return f"{text} {parts(' '.join(_COMPOUND.findall(text)))}"


def parts(identifier: str) -> str:
    """Split an identifier into words at underscores and changes of case."""
    return _WORD_BOUNDARY.sub(" ", identifier)


def asked(query: str) -> list[str]:
    """Return the words of a query. None holds a character that means anything to FTS5 between quotes."""
    spaced = re.sub(_UNSPACED, lambda run: f" {' '.join(_pairs(run[0]) or run[0])} ", query)
    # Outside ASCII, FTS5 knows best what belongs to a word: Python would cut one at each combining mark.
    found = [word for word in re.findall(r"[\w\x80-\ud7ff\ue000-\U0010ffff]+", spaced) if re.search(r"[^\W_]", word)]
    meaningful = [word for word in found if not _STOP_WORDS.fullmatch(word)]
    found = list({word.lower(): word for word in meaningful or found}.values())
    if not found:
        raise OcbbError("The query has no word in it. Give at least one letter or digit.")
    if len(found) > MOST:
        raise OcbbError(f"The query has {len(found)} words, and the limit is {MOST}. Keep the telling ones.")
    return found


def _pairs(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]
