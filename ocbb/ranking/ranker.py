"""Ranking the passages of the best files."""

import itertools
import math
import os
from collections import Counter
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.ranking import files, passages, paths, words
from ocbb.ranking.passages import Passage
from ocbb.ranking.question import Question, as_mention
from ocbb.search.finder import Finder
from ocbb.search.scope import Scope
from ocbb.workspace import printable

# Parsing is most of a query's cost, and the best few files fill a page.
_PARSED_FILES = 10
_ALWAYS_PARSED = 3
_WEAKEST_FILE = 0.5  # a later file with less than this share of the best file's score is not parsed
_PARSED_BYTES = 300 << 10  # no further file is parsed once this much has been
_TYPICAL_TERMS = 120
_WEAKEST_IN_FILE = 0.35  # as a share of the score of the file's best passage
_CALLERS = 3  # how many of the best passages pass a share of their score on to what they call

# In a passage's text score, as shares of a term's weight:
NAME_WEIGHT = 0.35
OWNER_WEIGHT = 0.15
# Added to the text score, of which the best is 1:
FILE_WEIGHT = 2.0
EXACT_BONUS = 0.25
FRAME_BONUS = 0.6
CALL_BONUS = 0.08
# Factors on the text score:
MINOR_FACTOR = 0.7  # for variables, prototypes and lines outside any definition
TYPE_FACTOR = 0.85


class RankedPassage(NamedTuple):
    """A passage of the file `name`, and how well it fits."""

    name: str
    passage: Passage
    score: float
    pointed_at: tuple[int, ...]  # its lines that a traceback names


class Ranking(NamedTuple):
    """The matches, with the best first, and the weight of each term and phrase."""

    matches: list[RankedPassage]
    weights: dict[str, float]


def rank(question: Question, finder: Finder, scope: Scope) -> Ranking:
    """Rank the definitions in a scope. What could not be searched is added to the finder's warnings."""
    nomination = files.nominate(question, finder, scope)
    parsed = _parse(finder, _worth_parsing(nomination.scores))
    weights = nomination.weights
    fits = {name: [_text_fit(passage, question, weights) for passage in found] for name, found in parsed.items()}
    best = words.yardstick(itertools.chain.from_iterable(fits.values()), weights)
    namesakes = Counter(passage.own_name for found in parsed.values() for passage in found)
    matches = []
    for name, found in parsed.items():
        own = _file_matches(name, found, [fit / best for fit in fits[name]], question, namesakes)
        standing, file_score = paths.standing(name, question), FILE_WEIGHT * nomination.scores[name]
        matches += [match._replace(score=match.score * standing + file_score) for match in own]
    return Ranking(_best_first(_with_callees(_best_first(matches), namesakes)), weights)


def _file_matches(
    name: str, found: list[Passage], fits: list[float], question: Question, namesakes: Counter[str]
) -> list[RankedPassage]:
    """Score one file's passages on their own merits, and drop those that fall far behind its best."""
    frames = paths.frames_in(name, question)
    defined = {passage.own_name for passage in found if passage.symbol}
    matches = []
    for passage, fit in zip(found, fits, strict=True):
        # A report may come from another version of the file, so a function's name outranks a line number.
        own_frames = {
            frame: weight
            for frame, weight in frames
            if (frame.name == passage.own_name if frame.name in defined else frame.line in passage.lines)
        }
        score = fit + FRAME_BONUS * max(own_frames.values(), default=0)
        score += _name_bonus(passage, question, namesakes[passage.own_name])
        lines = tuple(frame.line for frame in own_frames if frame.line in passage.lines)
        matches.append(RankedPassage(name, passage, score, lines))
    best = max((match.score for match in matches), default=0)
    if not best:
        # The file was nominated by its path, or by a term that is only part of a longer word.
        return matches[:1] if frames or paths.is_mentioned(name, question) or _is_named(name, question) else []
    return [match for match in matches if match.score >= _WEAKEST_IN_FILE * best]


def _is_named(name: str, question: Question) -> bool:
    return not question.terms.keys().isdisjoint(words.of_text(os.path.splitext(os.path.basename(name))[0]))


def _worth_parsing(scores: dict[str, float]) -> list[str]:
    """Return the files that may reach the page, given the files' scores with the best first."""
    names = list(itertools.islice(scores, _PARSED_FILES))
    rivals = [name for name in names[_ALWAYS_PARSED:] if scores[name] >= _WEAKEST_FILE * scores[names[0]]]
    return names[:_ALWAYS_PARSED] + rivals


def _parse(finder: Finder, names: list[str]) -> dict[str, list[Passage]]:
    parsed, room = {}, _PARSED_BYTES
    for name in names:
        finder.ripgrep.cancel.check()
        try:
            document = documents.load(os.path.join(finder.ripgrep.root, name), printable(name))
            parsed[name] = passages.of(document)
        except OcbbError as error:
            finder.ripgrep.warnings.add(str(error))
            continue
        room -= min(len(document.data), _PARSED_BYTES // _ALWAYS_PARSED)
        if room <= 0:
            break
    return parsed


def _text_fit(passage: Passage, question: Question, weights: dict[str, float]) -> float:
    """Return a passage's BM25 score, plus the weight of the terms in its own name and in its owners'."""
    length, counts = passage.length / _TYPICAL_TERMS, passage.counts
    score = sum(weights[term] * words.strength(counts[term], length) for term in question.terms if term in counts)
    score += sum(weights[phrase] for phrase in question.phrases if phrase in passage.text)
    if not passage.symbol:
        return score * MINOR_FACTOR
    own = set(words.of_text(passage.own_name))
    owners = set(words.of_text(passage.symbol.name)) - own
    score += NAME_WEIGHT * sum(weights.get(term, 0) for term in sorted(own))
    score += OWNER_WEIGHT * sum(weights.get(term, 0) for term in sorted(owners))
    if passage.symbol.kind in ("variable", "prototype"):
        return score * MINOR_FACTOR
    return score if passage.symbol.is_callable else score * TYPE_FACTOR


def _name_bonus(passage: Passage, question: Question, namesakes: int) -> float:
    """Return the bonus of a definition that the question calls by its name. A name that many share says less."""
    if not passage.symbol:
        return 0
    weight = question.names.get(passage.own_name, 0) / math.sqrt(namesakes)
    if weight and "." in passage.symbol.name:
        qualified = as_mention(passage.symbol.name)
        weight = 1.5 if any(qualified in mention for mention in question.mentions) else weight * 0.8
    if passage.symbol.kind in ("prototype", "impl"):
        weight /= 2
    return weight * (2 if question.is_name else EXACT_BONUS)


def _with_callees(ranked: list[RankedPassage], namesakes: Counter[str]) -> list[RankedPassage]:
    """Raise the definitions that the best ones call, since a fault often lies one call below its symptom."""
    callers = ranked[:_CALLERS]
    used = {word for caller in callers for word in words.IDENTIFIER.findall(caller.passage.text)}
    raised = list(callers)
    for match in ranked[_CALLERS:]:
        name = match.passage.own_name
        score = match.score + CALL_BONUS / namesakes[name] if name.lower() in used else match.score
        raised.append(match._replace(score=min(score, callers[-1].score)))
    return raised


def _best_first(matches: list[RankedPassage]) -> list[RankedPassage]:
    return sorted(matches, key=lambda match: -match.score)
