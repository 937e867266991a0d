"""Choosing which files of a large scope to read, by the needles that they may hold and by their paths."""

import contextlib
import heapq
import itertools
import os

import numpy as np

from ocbb.ranking import paths, words
from ocbb.ranking.question import Question
from ocbb.search.finder import Holders
from ocbb.search.scope import Scope

_LENGTH = 300
_WEIGHED = 1500  # the files whose size and kind are taken into account
_NEEDLES_BY_PATH = 6


def choose(question: Question, holders: Holders, scope: Scope, root: str) -> list[str]:
    """Return the files that may hold the rarest needles, and those that the caller or the question names."""
    scores = {}
    for name, score in _most_likely(question, holders, scope):
        # A long file holds many needles by chance.
        with contextlib.suppress(OSError):
            length = os.path.getsize(os.path.join(root, name))
            score *= paths.standing(name, question) / (1 + length / (24 * words.TYPICAL_FILE_BYTES))
        scores[name] = score
    chosen = heapq.nlargest(_LENGTH, scores, key=scores.__getitem__)
    return list(dict.fromkeys([*chosen, *scope.named, *_named_files(question, holders, scope)]))


def _most_likely(question: Question, holders: Holders, scope: Scope) -> list[tuple[str, float]]:
    """Return the admitted files whose needles weigh most, each with that weight. A needle in the path counts again."""
    names, total = holders.names, len(holders.covered)
    needles = question.needles
    # Nothing is known of the files' text for a short word like `usb`, so their paths must do.
    unknown = [needle for needle in needles if needle not in holders.by_text][:_NEEDLES_BY_PATH]
    scores = np.zeros(len(names))
    for needle in (*holders.by_text, *unknown):
        found = holders.by_text.get(needle)
        in_path = [position for position in (holders.covered if found is None else found) if needle in names[position]]
        weight = needles[needle] * words.rarity(len(in_path if found is None else found), total)
        scores[in_path] += weight
        if found:
            scores[list(found)] += weight
    best_first = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)].tolist()
    admitted = ((names[position], scores.item(position)) for position in best_first if scope.admits(names[position]))
    return list(itertools.islice(admitted, _WEIGHED))


def _named_files(question: Question, holders: Holders, scope: Scope) -> list[str]:
    """Return the files that the question points at, whatever they hold."""
    parts = {part for mention in question.mentions for part in mention.split("/")}
    if not parts:
        return []
    names = (holders.names[position] for position in holders.covered)
    similar = (name for name in names if name.rpartition("/")[2].partition(".")[0] in parts)
    return [name for name in similar if paths.pointed_at(name, question) and scope.admits(name)][:_LENGTH]
