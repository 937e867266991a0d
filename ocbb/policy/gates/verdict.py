"""The critic's verdict, and the ways in which an agent's last words hand the turn to the user."""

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
    r"(?im)^[ \t>#*_-]*blocked[*_]*(?::|\.| [-\u2013\u2014]| on\b| by\b|$)"
    r"|\bI(?: am|['\u2019]m) (?:\w+ly |now |still )?(?:blocked|stuck)\b"
    r"|\bI (?:cannot|can['\u2019]t|am unable to) (?:proceed|continue|go on)\b"
)
_QUESTION = re.compile(r"[?\uff1f\u061f][*_)\"'\u201d]*(?:\s|$)|\uff1f")
_OPTION = re.compile(r"\s*(?:[-*+]|\(?\w[.)]|\*\*\w[.)])\s|\s*$")


class Closure(msgspec.Struct, frozen=True):
    reasoning: _Text
    evidence: Annotated[tuple[_Text, ...], msgspec.Meta(min_length=1)]
    readiness: Literal["accept", "reject"]


def parse(text: str) -> Closure:
    """The block that ends a critic's answer. An earlier one may be quoted from the files under review."""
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


def is_blocked(text: str) -> bool:
    return bool(_BLOCKED.search(_prose(text)))


def _prose(text: str) -> str:
    return re.sub(r"`[^`\n]*`", "code", re.sub(r"(?s)```.*?```", "code", text))
