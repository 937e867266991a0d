"""What a file's path says about its fit to a question."""

import os
import re

from ocbb import languages
from ocbb.ranking import words
from ocbb.ranking.question import MentionedLine, Question, as_mention

_WITHOUT_GRAMMAR = (
    *(".clj", ".cljs", ".erl", ".fs", ".groovy", ".jl", ".m", ".ml", ".mm", ".nim", ".pl", ".pm", ".proto", ".ps1"),
    *(".pyx", ".r", ".R", ".sql", ".vim"),
)
_TABLED = (suffix for language in languages.LANGUAGES.values() for suffix in language.suffixes if suffix != ".json")
SOURCE_SUFFIXES = tuple(dict.fromkeys([*_TABLED, *languages.MARKUP_SUFFIXES, *_WITHOUT_GRAMMAR]))

_TEST = re.compile(
    r"(^|/)(tests|__tests__|testdata|specs?|e2e)/|^test/|/src/test/|(^|/)test_|[._](test|spec)\.|Tests?\."
)
_SECONDARY = re.compile(
    r"(^|/)(examples?|samples?|docs?|benchmarks?|vendor|third_party|node_modules|dist)/"
    r"|\.(min\.js|d\.ts|pyi|pb\.go|html?|css|ya?ml)$"
)
_SHORTEST_ABBREVIATION = 4
# Added to a file's score, of which the best is 1:
_MENTION_BONUS = 0.5
_FRAME_BONUS = 0.6


def standing(name: str, question: Question) -> float:
    """Return the factor that marks down tests, examples, copied code and markup."""
    if _TEST.search(name):
        is_asked_for = "test" in question.terms and question.terms["test"] >= max(question.terms.values())
        return 0.9 if is_asked_for else 0.5
    return 0.6 if _SECONDARY.search(name) else 1.0


def fit(name: str, weights: dict[str, float]) -> float:
    """Return the weight of the terms that a path spells. Those in the file's own name count most."""
    folded = name.lower()
    likely = {term: weight for term, weight in weights.items() if term[:_SHORTEST_ABBREVIATION] in folded}
    if not likely:
        return 0
    directory, _, base = _module(name).rpartition("/")
    own, around = words.of_text(base), words.of_text(directory)
    total = 0.0
    for term, weight in likely.items():
        if term in own:
            total += weight * (0.6 + 0.4 / len(own))
        elif any(_abbreviates(part, term) or _abbreviates(term, part) for part in own):
            total += weight * 0.5
        elif term in around:
            total += weight * 0.4
    return total


def pointed_at(name: str, question: Question) -> float:
    """Return the bonus of a file that the question names, in its text or in a traceback."""
    depth_weight = max((weight for _, weight in frames_in(name, question)), default=0)
    return _MENTION_BONUS * is_mentioned(name, question) + _FRAME_BONUS * depth_weight


def is_mentioned(name: str, question: Question) -> bool:
    """Return whether the question names the file, by its last two parts or by its whole name."""
    if not question.mentions:
        return False
    parts = _module(name).split("/")
    ending = as_mention("/".join(parts[-2:]))
    is_spelled_out = as_mention(os.path.basename(name)) in question.mentions
    return is_spelled_out or (len(parts) > 1 and any(ending in mention for mention in question.mentions))


def frames_in(name: str, question: Question) -> list[tuple[MentionedLine, float]]:
    """Return the question's frames that lie in a file, each with a weight that falls with its depth."""
    if not question.frames:
        return []
    ending = "/" + "/".join(name.split("/")[-3:])
    below_source = "/" + name.rpartition("src/")[2]  # an installed package has no `src` directory
    return [
        (frame, 1 / (1 + depth / 2))
        for depth, frame in enumerate(question.frames)
        if frame.path.endswith((ending, below_source)) or f"/{name}".endswith(frame.path)
    ]


def _module(name: str) -> str:
    """Return a path without its suffix. A file that stands for its directory goes by the directory's name."""
    return re.sub(r"/(__init__|index|mod)$", "", os.path.splitext(name)[0])


def _abbreviates(short: str, long: str) -> bool:
    return len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short)
