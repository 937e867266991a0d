"""Splitting prose and code into the terms that are compared, and weighing a term by BM25."""

import functools
import itertools
import math
import re
from collections.abc import Iterable, Mapping

IDENTIFIER = re.compile(r"[^\W\d]\w{1,79}")
TYPICAL_FILE_BYTES = 20_000
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_PLURAL = re.compile(r"(?<=...)ies$|(?<=..[^siu])s$")
_ENDING = re.compile(r"(?<=....)(ations?|ators?|ating|ated?|ion|ing|ment|ied|ed|er|or|ly|e|y)$")
_DOUBLED = re.compile(r"([bdgmnprt])\1$")
_SATURATION = 1.2
_LENGTH_EFFECT = 0.6
_FAIR_SHARE = 0.25  # of the weight of all terms, which a fair match holds


def stem(word: str) -> str:
    """Cut the ending off a word in lower case, so that `validate` and `validators` both give `valid`.

    Unlike that of the usual stemmers, the result is always a prefix of the word, so it can be looked for in raw text.
    """
    singular = _PLURAL.sub("", word)
    root = _ENDING.sub("", singular)
    return root if root == singular else _DOUBLED.sub(r"\1", root)


@functools.lru_cache(maxsize=1 << 15)
def of_identifier(identifier: str) -> tuple[str, ...]:
    """Return the stems of an identifier's parts, and after them the whole identifier if it has several parts."""
    if not identifier.isascii():
        return (identifier.lower(),)
    parts = [stem(part.lower()) for part in _PART.findall(identifier)]
    stems = tuple(part for part in parts if len(part) > 1)
    is_compound = len(parts) > 1 or any(map(str.isdigit, identifier))
    return (*stems, identifier.lower().strip("_")) if is_compound else stems


def of_text(text: str) -> list[str]:
    """Return the terms of a text, with repeats."""
    return list(itertools.chain.from_iterable(map(of_identifier, IDENTIFIER.findall(text))))


def rarity(holders: int, total: int) -> float:
    """Return the inverse document frequency of a term that `holders` of `total` files hold."""
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


def strength(count: float, relative_length: float) -> float:
    """Return what `count` uses of a term are worth, from 0 to 1, in a text of this length relative to a typical one."""
    return count / (count + _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length))


def yardstick(scores: Iterable[float], weights: Mapping[str, float]) -> float:
    """Return the score that counts as 1. It is the best one, unless even that is poor, so as not to inflate it."""
    return max([*scores, _FAIR_SHARE * sum(weights.values())]) or 1
