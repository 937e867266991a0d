"""A text query, and the regex that ripgrep is given for it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError

MAX_LENGTH = 20_000
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_TOKEN = re.compile(r"\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\n", re.DOTALL)
_PLAIN_ASCII = re.compile(
    r"""(?:
        \\[!-/:-;=?@\[-`{-~]       # escaped punctuation, but for the word edges \< and \>
        | \( (?: \?: | (?!\?) )    # the start of a group that sets no flags
        | (?![\\.\[(]) [ -~]       # any other printable character that stands for no class
    )*""",
    re.VERBOSE,
)
# The surrogates in between stand for the bytes of a command line that is not UTF-8.
_HALF_CHARACTER = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_PERL_SYNTAX = re.compile(r"\(\?(?:<?[=!]|>|P=)|\\[1-9Kk]")
_CARRIAGE_RETURN = re.compile(r"\\r|\r|\\x0[dD]|\\x\{0*[dD]\}")


class Query(NamedTuple):
    """What to search for, as the caller gave it."""

    pattern: str
    ignore_case: bool = False
    literal: bool = False
    multiline: bool = False

    @classmethod
    def any_of(cls, patterns: Sequence[str], *, ignore_case: bool, literal: bool, multiline: bool) -> "Query":
        """Return the query that matches wherever one of the patterns does."""
        if len(patterns) == 1:
            return cls(patterns[0], ignore_case, literal, multiline)
        options = (_escaped(pattern) if literal else pattern for pattern in patterns)
        return cls("|".join(f"(?:{option})" for option in options), ignore_case, False, multiline)

    @property
    def regex(self) -> str:
        """The regex to give ripgrep. Raises if the pattern cannot be passed to it."""
        if "\0" in self.pattern:
            raise OcbbError("A pattern cannot hold a NUL character. Write it as \\x00.")
        if not self.pattern.isascii() and _HALF_CHARACTER.search(self.pattern):
            raise OcbbError("Invalid pattern: it holds half of a surrogate pair. Send the whole character.")
        if len(self.pattern) > MAX_LENGTH:
            raise OcbbError(f"The pattern is over the limit of {MAX_LENGTH:,} characters.")
        regex = _escaped(self.pattern) if self.literal else self.pattern
        if self.multiline and not self.names_return:
            # A newline in the pattern stands for a line's end, whichever kind the file has.
            return _TOKEN.sub(lambda token: r"(?:\r?\n)" if token[0] in ("\n", r"\n") else token[0], regex)
        return regex.replace("\n", r"\n")

    @property
    def names_return(self) -> bool:
        """Whether the pattern asks for a carriage return, which then cannot be treated as part of a line's end."""
        return "\r" in self.pattern if self.literal else bool(_CARRIAGE_RETURN.search(self.pattern.replace("\\\\", "")))

    @property
    def is_plain_ascii(self) -> bool:
        """Whether it matches nothing but the ASCII characters that it spells out."""
        return bool(_PLAIN_ASCII.fullmatch(self.regex))

    @property
    def may_need_pcre2(self) -> bool:
        """Whether it seems to use look-around or backreferences, which ripgrep's own engine lacks."""
        return not self.literal and bool(_PERL_SYNTAX.search(self.pattern))

    @property
    def surely_valid(self) -> bool:
        """Whether the pattern is so plain that ripgrep need not be run just to check it."""
        return self.pattern.isascii() and self.pattern.isprintable() and not _SPECIAL.search(self.pattern)


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
