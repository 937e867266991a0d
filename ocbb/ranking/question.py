"""Reading a query: its words, the names and files that it mentions, its quoted text and its traceback."""

import math
import re
from collections import Counter
from typing import NamedTuple

from ocbb.ranking import words

_MAX_TERMS = 48
_MAX_NAMES = 400
_MAX_PHRASES = 12
_MAX_FRAMES = 30
_TITLE_WEIGHT = 2.5
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about actually after all also am an and any are as at be because been before being but by can cannot could
        description did do does doesn don each etc even example expected following for from had has have here how
        however i if in instead into is isn it its just like me more most my no not now of on one only or other our out
        please recent same see seems self should since so some still such than thanks that the their them then there
        these they think this those to too traceback two up us use used uses using ve very via want was way we were what
        when where whether which while who why will with without work works would you your""",
    )
)
# Python's `File "a.py", line 3, in name`, and the `name (a.js:3:1)` or plain `a.go:3` of most other languages.
_FRAME = re.compile(
    r"""File[ ]"(?P<quoted>[^"\n]{1,300})",[ ]line[ ](?P<number>\d{1,9})(?:,[ ]in[ ](?P<name>\w+))?
    | (?<![\w./\\@~-]) (?:(?P<caller>[\w.$]{1,200})[ ]?\()?
      (?P<path>[\w./\\@~-]{1,300}\.[a-z]{1,5}) (?::|\#L) (?P<line>\d{1,9})""",
    re.VERBOSE,
)
_DOTTED = re.compile(r"(?<![\w-])[\w-]+(?:[./\\][\w-]+)+")
_ONE_LETTER_NAME = re.compile(r"\b[A-Z](?=\()|^[A-Z]$")
_URL = re.compile(r"https?://\S+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^\n]{8,200}?)\1(?!\w)""")
_MESSAGE = re.compile(r"(?:Error|Exception|Warning|error|panic|fatal)\]?: ([^\n]+)")
# The parts of a message that a program is likely to have filled in.
_VARIABLE_PART = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")|\d+|[():]|\.\s""")
_CODE_LINE = re.compile(r"(?m)^[ \t>+-]*(?:\d+ +)?(\S[^\n]{15,160}[):;{\]])[ \t\r]*$")


class MentionedLine(NamedTuple):
    """A place that a traceback or a compiler's message names."""

    path: str
    line: int
    name: str  # of the function, or empty


class Question(NamedTuple):
    """What a query asks for. Each mapping gives its keys' weights."""

    terms: dict[str, float]
    phrases: dict[str, float]  # text in lower case that is looked for as it is
    names: dict[str, float]  # words that may be a definition's name, as they are spelled
    mentions: frozenset[str]  # what may be a file's path or a qualified name, as in `/db/models/query/`
    frames: tuple[MentionedLine, ...]  # from the innermost outward
    is_name: bool  # whether the query is a single name

    @property
    def needles(self) -> dict[str, float]:
        """The terms and the phrases."""
        return self.terms | self.phrases


def parse(query: str) -> Question:
    """Take a query apart. The first line of a long one counts for more, as it is usually a title."""
    query = query.strip()
    text = _URL.sub(" ", _FRAME.sub(lambda frame: f" {frame['name'] or frame['caller'] or ''} ", query))
    is_name = bool(re.fullmatch(r"[\w$.:#]+(\(\))?", query))
    identifiers = words.IDENTIFIER.findall(text)
    meaningful = [word for word in identifiers if word.lower() not in _STOP_WORDS] or identifiers
    title = text.partition("\n")[0]
    terms = _terms(meaningful, set(words.of_text(title)))
    # Text in other scripts may have no spaces between its words.
    phrases = {term: terms.pop(term) for term in list(terms) if not term.isascii()} | _phrases(query)
    names = {
        word: (1.0 if is_name or _looks_like_code(word, text) else 0.25) * (1.0 if word in title else 0.5)
        for word in list(dict.fromkeys(meaningful))[:_MAX_NAMES]
    }
    names |= dict.fromkeys(_ONE_LETTER_NAME.findall(text), 1.0)
    dotted = _DOTTED.findall(query.replace("::", "."))
    mentions = frozenset(map(as_mention, list(dict.fromkeys(dotted))[:_MAX_NAMES]))
    return Question(terms, phrases, names, mentions, _frames(query), is_name)


def as_mention(dotted: str) -> str:
    """Write a path or a qualified name with a slash around each of its parts."""
    return "/" + re.sub(r"[.\\]", "/", dotted) + "/"


def _terms(identifiers: list[str], in_title: set[str]) -> dict[str, float]:
    """Return the weightiest terms. Of those that weigh the same, the longer ones are kept, as they tend to be rarer."""
    counts = Counter(term for identifier in identifiers for term in words.of_identifier(identifier))
    telling = {term: count for term, count in counts.items() if term not in _STOP_WORDS} or counts
    weights = {
        term: (1 + 0.5 * math.log(count)) * (_TITLE_WEIGHT if term in in_title else 1)
        for term, count in telling.items()
    }
    kept = sorted(weights, key=lambda term: -weights[term] * min(len(term), 10))[:_MAX_TERMS]
    return {term: weights[term] for term in kept}


def _looks_like_code(word: str, text: str) -> bool:
    if "_" in word or not word[1:].islower():
        return True
    marks = (f"{word}(", f".{word}", f"`{word}`")
    return any(mark in text for mark in marks) or (word[0].isupper() and f" {word}" in text)


def _phrases(query: str) -> dict[str, float]:
    """Return the fixed parts of error messages and quotations, and the lines of code."""
    query = query.replace("\0", " ")
    messages = [*_MESSAGE.findall(query), *(quoted for _, quoted in _QUOTED.findall(query))]
    if "\n" not in query:
        messages.append(query)
    pieces = [piece.strip(" .,\r\"'`") for message in messages for piece in _VARIABLE_PART.split(message)]
    found = [piece for piece in pieces if " " in piece and len(piece) >= 12]
    found += reversed(_CODE_LINE.findall(query))
    return dict.fromkeys(list(dict.fromkeys(map(str.lower, found)))[:_MAX_PHRASES], _TITLE_WEIGHT)


def _frames(query: str) -> tuple[MentionedLine, ...]:
    found = list(_FRAME.finditer(query))
    if any(match["quoted"] for match in found):
        found.reverse()  # Python prints the innermost frame last
    frames = (
        MentionedLine(
            "/" + (match["quoted"] or match["path"]).replace("\\", "/").removeprefix("./"),
            int(match["number"] or match["line"]),
            match["name"] or (match["caller"] or "").rpartition(".")[2],
        )
        for match in found
    )
    return tuple(dict.fromkeys(frames))[:_MAX_FRAMES]
