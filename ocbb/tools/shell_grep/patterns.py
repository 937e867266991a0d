"""Turning ripgrep's options about patterns (-e, -f, -F, -S, -w, -x) into one query."""

import re

from ocbb.core.context import Context
from ocbb.errors import OcbbError
from ocbb.search.query import Query
from ocbb.tools import grep
from ocbb.tools.shell_grep import ShellGrepArguments

NOTHING = r"\b\B"  # what an empty list of patterns stands for, as it matches no line
_WORDS = re.compile(r"\w+(?:\|\w+)*", re.ASCII)
# One piece of a regex. Only `code` and `character` stand for a character of the text.
_PIECE = re.compile(
    r"""\\[xuU]\{(?P<code>[0-9A-Fa-f]{1,5})\} | \\(?:x(?P<byte>[0-9A-Fa-f]{2})|u(?P<wide>[0-9A-Fa-f]{4}))
    | \\[pPb]\{[^}]*\} | \\[pP]. | \\[A-Za-z]       # classes and assertions
    | \(\?P?<\w+> | \(\?[A-Za-z-]*[:)]              # a group's name or flags
    | \[:\^?[a-z]+:\] | \{[\d,]+\} | [.*+?|()\[\]^$]
    | \\?(?P<character>.)""",
    re.VERBOSE | re.DOTALL,
)


def given(arguments: ShellGrepArguments, context: Context) -> list[str]:
    """Return the patterns that were typed, and those in the files of -f."""
    patterns = list(grep.listed(arguments.pattern))
    for name in arguments.file:
        if name == "-":
            raise OcbbError("-f takes a file. To read patterns from standard input, give it /dev/stdin.")
        with open(context.workspace.absolute(name), encoding="utf-8-sig", errors="replace") as file:
            patterns += [line.removesuffix("\n") for line in file]
    if not patterns and not arguments.file:
        raise OcbbError("Give a pattern. To list the files, use --files.")
    return patterns


def query(arguments: ShellGrepArguments, context: Context) -> Query:
    """Return the query that selects the same lines as ripgrep does with these options."""
    patterns = given(arguments, context)
    if not patterns:
        return Query(NOTHING)
    regexes = [_escaped(text) if arguments.literal else text for text in patterns]
    ignore_case = arguments.ignore_case or (arguments.smart_case and _is_lower_case(regexes))
    regex = regexes[0] if len(regexes) == 1 else "|".join(f"(?:{option})" for option in regexes)
    if arguments.line_regexp:
        regex = f"^(?:{regex})$"
    elif arguments.word_regexp:
        regex = _whole_words(regex)
    return Query(regex or "^", ignore_case, multiline=arguments.multiline)


def _escaped(text: str) -> str:
    """Return the regex for a plain text. A bar goes in brackets, as an escaped one would be taken for a slip."""
    return Query(text, literal=True).regex.replace(r"\|", "[|]")


def _is_lower_case(regexes: list[str]) -> bool:
    """Whether the patterns spell out at least one character and no capital, which is ripgrep's rule for -S."""
    characters = []
    for piece in (piece for regex in regexes for piece in _PIECE.finditer(regex)):
        if code := piece["code"] or piece["byte"] or piece["wide"]:
            characters.append(chr(int(code, 16)))
        elif piece["character"]:
            characters.append(piece["character"])
    return bool(characters) and not any(map(str.isupper, characters))


def _whole_words(regex: str) -> str:
    """Let a regex match only where no word character stands before or after it."""
    from ocbb.binaries import catalog, locate

    if _WORDS.fullmatch(regex):
        return rf"\b(?:{regex})\b" if "|" in regex else rf"\b{regex}\b"
    # Half boundaries came with ripgrep 14, and PCRE2 has none.
    if Query(regex).may_need_pcre2 or locate.require(catalog.RG).major < 14:
        return rf"(?<!\w)(?:{regex})(?!\w)"
    return rf"\b{{start-half}}(?:{regex})\b{{end-half}}"
