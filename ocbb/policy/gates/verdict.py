"""Reads an agent's last words: the critic's verdict, a question to the user, or a statement that it is blocked."""

import re
from typing import Annotated, Literal

import msgspec

from ocbb.errors import OcbbError

FORMAT = (
    '<CLOSURE>\n{"reasoning": "why", "evidence": ["path:line or command, and what it showed"], '
    '"readiness": "accept or reject"}\n</CLOSURE>'
)
_Text = Annotated[str, msgspec.Meta(pattern=r"\S")]
_OPENING = re.compile(r"<CLOSURE>\s*(?:```\w*\s*)?(?=\{)")
_BLOCKED = re.compile(
    r"""
      ^[ \t>\#*_-]* blocked [*_]* (?: : | \. | [ ][-\u2013\u2014] | [ ]on\b | [ ]by\b | $ )     # "BLOCKED: why"
    | \bI (?: [ ]am | ['\u2019]m ) [ ] (?: (?:\w+ly|now|still)[ ] )? (?:blocked|stuck)\b       # "I'm still stuck"
    | \bI [ ] (?: cannot | can['\u2019]t | am[ ]unable[ ]to ) [ ] (?:proceed|continue|go[ ]on)\b  # "I cannot go on"
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# A Latin, Arabic or full-width question mark at the end of a sentence.
_QUESTION = re.compile(r"[?\uff1f\u061f][*_)\"'\u201d]*(?:\s|$)|\uff1f")
# What an agent says or offers when it takes its work for finished.
_CLOSING = re.compile(
    r"""
      (?: ^ | [.!]\s ) \W* (?: all[ ] | (?:it|that)(?:[ ]is|['\u2019]s)[ ] | I(?:[ ]have|['\u2019]ve)?[ ] )?
      (?: done | finished | fixed | implemented | complete | completed ) \b
    | \b (?: tests?[ ](?:now[ ])?pass | anything[ ]else | (?:is|are)[ ](?:now[ ])?(?:done|fixed|ready|complete) )
    | \b (?: me[ ]to | I ) [ ] (?: also[ ] )? (?: commit | push | merge | open[ ]a[ ](?:PR|pull) ) \b
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
# An item of a list, or an empty line.
_OPTION = re.compile(r"\s*(?:[-*+]|\(?\w[.)]|\*\*\w[.)])\s|\s*$")


class Closure(msgspec.Struct, frozen=True):
    """The contents of the <CLOSURE> block in which the critic gives its verdict."""

    reasoning: _Text
    evidence: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
    readiness: Literal["accept", "reject"]


def parse(text: str) -> Closure:
    """Read the block that ends a critic's answer. An earlier one may be quoted from the files under review."""
    body, closing, rest = text.rpartition("</CLOSURE>")
    openings = list(_OPENING.finditer(body))
    if not closing or not openings:
        raise OcbbError("it has no <CLOSURE> block around a JSON object")
    if rest.strip(" \t\r\n`"):
        raise OcbbError("text follows its <CLOSURE> block")
    try:
        return msgspec.json.decode(body[openings[-1].end() :].rstrip(" \t\r\n`").encode(errors="replace"), type=Closure)
    except (msgspec.DecodeError, RecursionError) as error:
        raise OcbbError(f"its <CLOSURE> block is not valid: {error}") from error


def asks(text: str) -> bool:
    """Whether the words end in a question, perhaps with a list of answers."""
    lines = _prose(text).splitlines()
    while len(lines) > 1 and _OPTION.match(lines[-1]) and not _QUESTION.search(lines[-1]):
        lines.pop()
    return bool(lines and _QUESTION.search(lines[-1]))


def sounds_finished(text: str) -> bool:
    """Whether the agent takes its work for done, so that a question at the end is only a courtesy."""
    return bool(_CLOSING.search(_prose(text)))


def is_blocked(text: str) -> bool:
    """Whether the agent says that it cannot go on."""
    return bool(_BLOCKED.search(_prose(text)))


def _prose(text: str) -> str:
    """Replace the code in a Markdown text with a plain word, so that nothing in it is taken for a statement."""
    without_blocks = re.sub(r"(?s)```.*?```", "code", text)
    return re.sub(r"`[^`\n]*`", "code", without_blocks)
