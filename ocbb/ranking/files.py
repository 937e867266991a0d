"""Choosing the few files that are worth parsing, by the terms in their raw text and in their paths."""

import contextlib
import heapq
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ocbb.ranking import paths, words
from ocbb.ranking.question import Question
from ocbb.search import content, omissions
from ocbb.search.finder import Finder
from ocbb.search.scope import Scope
from ocbb.symbols.outline import MAX_BYTES

_READ_ALL = 1500  # a scope of up to this many files is read whole
_SHORTLIST = 300  # the files that are read of a larger one
_SCANNED_NEEDLES = 6  # with no index, each needle costs a scan of the scope
_TYPICAL_BYTES = 20_000
_USES_EXAMINED = 30
# What stands before a name that is being defined: a keyword, or in C the unindented return type.
_DEFINING = re.compile(
    r".*\b(?:class|def|defmodule|fn|fun|func|function|struct|interface|trait|enum|type|define) (?:\(.*\) )?"
    r"|(?:export )?(?:const|var|let) |(?!from|import|use|export)\w[\w *]*[ *]|"
)

PATH_WEIGHT = 0.8  # of a term's weight
DEFINED_WEIGHT = 1.2  # of a name's rarity
# Added to a file's score, of which the best is 1:
MENTION_BONUS = 0.5
FRAME_BONUS = 0.6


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
    names = finder.files(scope)
    total = len(names)
    holders: dict[str, int] = {}
    if total > _READ_ALL:
        names, holders = _shortlist(question, finder, scope, names)
    readings = _read(question, finder, names)
    seen = Counter(needle for reading in readings.values() for needle in reading.counts)
    weights = {
        needle: weight * words.rarity(holders.get(needle, seen[needle] * total // max(len(names), 1)), total)
        for needle, weight in question.needles.items()
    }
    definers = Counter(name for reading in readings.values() for name in reading.defined)
    scores = {}
    for name, reading in readings.items():
        length = reading.length / _TYPICAL_BYTES
        score = sum(weights[needle] * words.strength(count, length) for needle, count in reading.counts.items())
        score += PATH_WEIGHT * paths.fit(name, weights)
        for defined in reading.defined:
            score += DEFINED_WEIGHT * question.names[defined] * words.rarity(definers[defined], total)
        scores[name] = score
    pointed_at = {name: _pointed_at(name, question) for name in scores}
    rivals = max(sum(map(bool, pointed_at.values())), 1)  # the more files a question names, the less each is meant
    best = words.yardstick(scores.values(), weights)
    scores = {
        name: (score / best + pointed_at[name] / rivals**0.5) * paths.standing(name, question)
        for name, score in scores.items()
        if score or pointed_at[name]
    }
    ranked = sorted(scores, key=lambda name: (-scores[name], name))
    return Nomination({name: scores[name] for name in ranked}, weights)


def _pointed_at(name: str, question: Question) -> float:
    """Return the bonus of a file that the question names, in its text or in a traceback."""
    depth_weight = max((weight for _, weight in paths.frames_in(name, question)), default=0)
    return MENTION_BONUS * paths.is_mentioned(name, question) + FRAME_BONUS * depth_weight


def _shortlist(
    question: Question, finder: Finder, scope: Scope, names: Sequence[str]
) -> tuple[list[str], dict[str, int]]:
    """Return the files that may hold the rarest needles, and about how many files hold each needle."""
    needles = question.needles
    telling = sorted(needles, key=lambda needle: -needles[needle] * min(len(needle), 12))
    scores = dict.fromkeys(names, 0.0)
    holders = {}
    for needle, found in finder.possible_holders(telling, scope, names, scans=_SCANNED_NEEDLES).items():
        holders[needle] = len(found)
        weight = needles[needle] * words.rarity(len(found), len(names))
        for name in found:
            scores[name] += 2 * weight if needle in name else weight
    for needle in [needle for needle in telling if needle not in holders][:_SCANNED_NEEDLES]:
        # Nothing is known of the files' text, as for a short word like `usb`, so their paths must do.
        found = [name for name in names if needle in name]
        weight = needles[needle] * words.rarity(len(found), len(names))
        for name in found:
            scores[name] += weight
    likely = [name for name in heapq.nlargest(_READ_ALL, scores, key=scores.__getitem__) if scores[name]]
    for name in likely:
        # A long file holds many needles by chance.
        with contextlib.suppress(OSError):
            length = os.path.getsize(os.path.join(finder.ripgrep.root, name))
            scores[name] *= paths.standing(name, question) / (1 + length / (24 * _TYPICAL_BYTES))
    chosen = heapq.nlargest(_SHORTLIST, likely, key=scores.__getitem__)
    return list(dict.fromkeys([*chosen, *scope.named, *_named_files(question, names)])), holders


def _named_files(question: Question, names: Sequence[str]) -> list[str]:
    """Return the files that the question points at, whatever they hold."""
    parts = {part for mention in question.mentions for part in mention.split("/")}
    if not parts:
        return []
    similar = (name for name in names if name.rpartition("/")[2].partition(".")[0] in parts)
    return [name for name in similar if _pointed_at(name, question)][:_SHORTLIST]


def _read(question: Question, finder: Finder, names: Sequence[str]) -> Mapping[str, _Reading]:
    """Count the needles in each file. Those that cannot be read are reported."""
    needles = list(question.needles)
    # A name can be in a file only if its longest term is.
    code_names = {
        name: max(words.of_identifier(name), key=len, default="")
        for name, weight in question.names.items()
        if weight >= 0.5
    }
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
