"""Choosing the few files that are worth parsing, by the terms in their raw text and in their paths."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.ranking import paths, words
from ocbb.ranking.question import Question
from ocbb.search import content, omissions
from ocbb.search.finder import Finder
from ocbb.search.scope import Scope
from ocbb.symbols.outline import MAX_BYTES

_READ_ALL = 1500  # a scope of up to this many files is read whole; of a larger one, a shortlist is
_SCANNED_NEEDLES = 6  # with no index, each needle costs a scan of the scope
_USES_EXAMINED = 30
# What stands before a name that is being defined: a keyword, or in C the unindented return type.
_DEFINING = re.compile(
    r".*\b(?:class|def|defmodule|fn|fun|func|function|struct|interface|trait|enum|type|define) (?:\(.*\) )?"
    r"|(?:export )?(?:const|var|let) |(?!from|import|use|export)\w[\w *]*[ *]|"
)

PATH_WEIGHT = 0.8  # of a term's weight
DEFINED_WEIGHT = 1.2  # of a name's rarity


class Nomination(NamedTuple):
    """The files that fit at all, with the best first, and each needle's weight once its rarity is known."""

    scores: dict[str, float]
    weights: dict[str, float]


class _Reading(NamedTuple):
    length: int
    counts: dict[str, int]  # of the needles that the file holds
    defined: list[str]  # the question's names that it seems to define


def nominate(question: Question, finder: Finder, scope: Scope) -> Nomination:
    """Score the files in a scope. They are read afresh, so the index only decides which are read of very many."""
    readings, total, holders = _gather(question, finder, scope)
    seen = Counter(needle for reading in readings.values() for needle in reading.counts)
    weights = {
        needle: weight * words.rarity(holders.get(needle, seen[needle] * total // max(len(readings), 1)), total)
        for needle, weight in question.needles.items()
    }
    definers = Counter(name for reading in readings.values() for name in reading.defined)
    scores = {}
    for name, reading in readings.items():
        length = reading.length / words.TYPICAL_FILE_BYTES
        score = sum(weights[needle] * words.strength(count, length) for needle, count in reading.counts.items())
        score += PATH_WEIGHT * paths.fit(name, weights)
        for defined in reading.defined:
            score += DEFINED_WEIGHT * question.names[defined] * words.rarity(definers[defined], total)
        scores[name] = score
    pointed_at = {name: paths.pointed_at(name, question) for name in scores}
    rivals = max(sum(map(bool, pointed_at.values())), 1)  # the more files a question names, the less each is meant
    best = words.yardstick(scores.values(), weights)
    scores = {
        name: (score / best + pointed_at[name] / rivals**0.5) * paths.standing(name, question)
        for name, score in scores.items()
        if score or pointed_at[name]
    }
    ranked = sorted(scores, key=lambda name: (-scores[name], name))
    return Nomination({name: scores[name] for name in ranked}, weights)


def _gather(question: Question, finder: Finder, scope: Scope) -> tuple[dict[str, _Reading], int, dict[str, int]]:
    """Return the readings, the number of files in the scope and, of a large one, about how many hold each needle."""
    needles = question.needles
    telling = sorted(needles, key=lambda needle: -needles[needle] * min(len(needle), 12))
    holders = finder.possible_holders(telling, scope, scans=_SCANNED_NEEDLES, scan_above=_READ_ALL)
    if len(holders.covered) > _READ_ALL:
        from ocbb.ranking import shortlist

        names = shortlist.choose(question, holders, scope, finder.ripgrep.root)
        counts = {needle: len(found) for needle, found in holders.by_text.items()}
        return _read(question, finder, names), len(holders.covered), counts
    names = sorted({*filter(scope.admits, (holders.names[position] for position in holders.covered)), *scope.named})
    # A file that the index rules out for every needle need not be opened, though its path may still fit.
    ruled_out: set[str] = set()
    if needles and len(holders.by_text) == len(needles) and all(_code_names(question).values()):
        possible = {holders.names[position] for found in holders.by_text.values() for position in found}
        ruled_out = set(names).difference(possible, scope.named)
    readings = _read(question, finder, [name for name in names if name not in ruled_out])
    return dict.fromkeys(ruled_out, _Reading(0, {}, [])) | readings, len(names), {}


def _code_names(question: Question) -> dict[str, str]:
    """Return the names that look like code, each with its longest term. A file that has the name has that term."""
    return {
        name: max(words.of_identifier(name), key=len, default="")
        for name, weight in question.names.items()
        if weight >= 0.5
    }


def _read(question: Question, finder: Finder, names: Sequence[str]) -> dict[str, _Reading]:
    """Count the needles in each file. Those that cannot be read are reported."""
    needles = list(question.needles)
    code_names = _code_names(question)
    readings, too_large = {}, []
    for name in names:
        finder.ripgrep.cancel.check()
        path = os.path.join(finder.ripgrep.root, name)
        try:
            if os.path.getsize(path) > MAX_BYTES:
                too_large.append(name)
                continue
            text = b"".join(content.chunks(path)).decode(errors="replace")
        except FileNotFoundError:
            continue
        except OSError as error:
            finder.ripgrep.warnings.add(f"{name}: {error.strerror}")
            continue
        folded = text.lower()
        counts = {needle: count for needle in needles if (count := folded.count(needle))}
        defined = [word for word, term in code_names.items() if (not term or term in counts) and _defines(text, word)]
        readings[name] = _Reading(len(text), counts, defined)
    finder.ripgrep.warnings.update(omissions.note(too_large, f"over {MAX_BYTES >> 20} MiB; use grep"))
    return readings


def _defines(text: str, name: str) -> bool:
    """Guess, without parsing, whether a text defines a name."""
    end = 0
    for _ in range(_USES_EXAMINED):
        start = text.find(name, end)
        if start < 0:
            break
        end = start + len(name)
        before = text[max(start - 120, 0) : start].rpartition("\n")[2]
        if text[end : end + 1] in " (:<{=\r\n" and _DEFINING.fullmatch(before):
            return True
    return False
