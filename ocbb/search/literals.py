"""Finding the text that every match of a regex must hold. Syntax that is not understood here yields nothing."""

import re
from typing import NamedTuple

_ASCII_RUN = re.compile(r"[ -~]{4,}")


class Need(NamedTuple):
    """What a file must hold to have a match: all of `texts`, and at least one need of each entry in `choices`."""

    texts: tuple[str, ...] = ()
    choices: tuple[tuple["Need", ...], ...] = ()

    @property
    def empty(self) -> bool:
        return not self.texts and not self.choices

    def in_ascii(self) -> "Need":
        """Return the part that holds in any encoding: runs of four or more printable ASCII characters."""
        if not self.choices and all(map(_ASCII_RUN.fullmatch, self.texts)):
            return self
        texts = tuple(run for text in self.texts for run in _ASCII_RUN.findall(text))
        choices = (tuple(option.in_ascii() for option in options) for options in self.choices)
        return Need(texts, tuple(options for options in choices if not any(option.empty for option in options)))

    def met_by(self, folded: str) -> bool:
        """Whether a case-folded text meets the need."""
        return all(text.casefold() in folded for text in self.texts) and all(
            any(option.met_by(folded) for option in options) for options in self.choices
        )


class _UnknownSyntaxError(Exception):
    """The regex uses syntax that this module does not read, so nothing is known of its matches."""


_GROUP = re.compile(
    r"""\( (?:
        \?P?<[A-Za-z_]\w*>                  # a named group
        | \? [imsU-]* (?P<after_flags>[:)])  # flags, for a group of their own or for the rest of this one
        | (?!\?)                            # a plain group
    )""",
    re.VERBOSE,
)
_LOOK_AROUND = re.compile(r"\(\?<?[=!]")
_CLASS = re.compile(r"\[\^?\]?(?:\\[^pPxuU]|[^\[\]\\])*\]")
_NO_TEXT = re.compile(r"\\[wWdDsSbBAztnrfv<>]|[.^$]")
_CHARACTER = re.compile(r"\\([ -/:-@\[-`{-~])|([^\\.+*?()|\[\]{}^$])")
_REPEAT = re.compile(r"(?:[*?+]|\{(\d{1,9})(?:,\d*)?\})\??")


def required(regex: str, *, ignore_case: bool) -> Need:
    """Return the texts of three bytes or more that every match holds.

    The index folds only ASCII case, so other letters count only if case matters.
    """
    if regex.isascii() and regex.isidentifier() and len(regex) >= 3:  # a name, which is what most searches are for
        return Need((regex,))
    folded = ignore_case or bool(re.search(r"\(\?[a-zA-Z-]*i", regex))
    try:
        need, end = _alternation(regex, 0, folded)
    except (_UnknownSyntaxError, RecursionError):
        return Need()
    return need if end == len(regex) else Need()


def _alternation(regex: str, at: int, folded: bool) -> tuple[Need, int]:
    """Parse `a|b|c` from offset `at`. Return what it needs, and the offset after it."""
    options = []
    while True:
        option, at = _sequence(regex, at, folded)
        options.append(option)
        if not regex.startswith("|", at):
            break
        at += 1
    if len(options) == 1:
        return options[0], at
    return Need() if any(option.empty for option in options) else Need((), (tuple(options),)), at


def _sequence(regex: str, at: int, folded: bool) -> tuple[Need, int]:
    """Parse atoms up to the next `|` or `)`, joining neighbouring characters into texts."""
    texts = [""]
    choices: list[tuple[Need, ...]] = []
    while at < len(regex) and regex[at] not in "|)":
        atom, at = _atom(regex, at, folded)
        repeated = optional = False
        while found := _REPEAT.match(regex, at):
            repeated, at = True, found.end()
            optional |= found[0][0] in "*?" or int(found[1] or 1) == 0
        if isinstance(atom, str) and not optional:
            texts[-1] += atom
        if isinstance(atom, Need) and not optional:
            texts += atom.texts
            choices += atom.choices
        if repeated or isinstance(atom, Need):
            texts.append("")
    return Need(tuple(text for text in texts if len(text.encode()) >= 3), tuple(choices)), at


def _atom(regex: str, at: int, folded: bool) -> tuple[str | Need, int]:
    """Parse one character, class or group. A character that must occur as it is comes back as a string."""
    if found := _NO_TEXT.match(regex, at) or _CLASS.match(regex, at):
        return Need(), found.end()
    if found := _CHARACTER.match(regex, at):
        character = found[1] or found[2]
        certain = character.isascii() or not (folded or "\ud800" <= character <= "\udfff")
        return character if certain else Need(), found.end()
    if found := _LOOK_AROUND.match(regex, at):
        end = _alternation(regex, found.end(), folded)[1]
        if regex.startswith(")", end):
            return Need(), end + 1
    if found := _GROUP.match(regex, at):
        if found["after_flags"] == ")":
            return Need(), found.end()
        inner, end = _alternation(regex, found.end(), folded)
        if regex.startswith(")", end):
            return inner, end + 1
    raise _UnknownSyntaxError
