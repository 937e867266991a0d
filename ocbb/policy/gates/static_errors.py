"""Reads the errors of a type checker or a linter by their format, which tells them from other commands' output."""

import hashlib
import itertools
import os
import re
from collections import Counter
from collections.abc import Sequence

import msgspec

from ocbb.policy.gates.checks import Check

_PLACE = r"(?P<file>[^\s:]+):(?P<line>\d+)(?::\d+)*"
_TYPESCRIPT = r"^(?:(?P<file>\S.*?)[(:](?P<line>\d+)[,:]\d+(?:\):| -) )?(?P<message>error TS\d+: .*)"
_WITH_CODE = rf"^{_PLACE}: (?P<message>(?:[A-Z]+\d+|SyntaxError|invalid-syntax)\b.*)"
_COMPILERS = ("tsc", "vue-tsc", "tsgo")
_COMPILER_LINE = re.compile(r"$|\s|npm |.*error TS\d")  # any line that one of them or its launcher may print
_FORMATS = {
    **dict.fromkeys(_COMPILERS, (_TYPESCRIPT,)),
    **dict.fromkeys(("flake8", "pylint"), (_WITH_CODE,)),
    "mypy": (r"^(?P<file>[^\s:]+)(?::(?P<line>\d+))?(?::\d+)*: error: (?P<message>.*)",),
    "pyright": (rf"^ +{_PLACE} - (?P<message>(?:error|warning): .*)",),
    "ruff check": (_WITH_CODE, rf"^(?P<message>\S.*)\n *--> {_PLACE}"),
    "eslint": (r"^ +\d+:\d+ +(?P<message>(?:error|warning) .*)",),
}
# tsc's errors for a global such as `process` or `describe`, whose type definitions are not installed.
_MISSING_GLOBAL = re.compile(r"error TS25(?:8[0-4]|9[1-3]): Cannot find name '([\w$]+)'")
_START_CHARACTERS = 40
_INCIDENTAL = re.compile(r"(?<=line )\d+|\s+")


class StaticError(msgspec.Struct, frozen=True):
    """One error that a type checker or a linter reported."""

    message: str  # a hash, which stays the same when the code moves; empty if the message may have been cut
    file: str = ""  # absolute; empty if the error's own line does not tell
    line: int = 0
    start: str = ""  # a hash of the message's first characters
    missing_global: str = ""  # the name, if the error is only that its type definitions are missing


def read(check: Check, steps: Sequence[Check], text: str, *, narrowed: bool) -> tuple[StaticError, ...]:
    """Return a check's errors, or none if their format is not known. `steps` is what it runs, if it is a task.

    `narrowed` says that the ends of the lines may be missing.
    """
    if len(steps) > 1:  # another step may have failed, in another format
        return ()
    own = steps[0] if steps else check
    rows = [found.groupdict() for form in _FORMATS.get(own.runner, ()) for found in re.finditer(form, text, re.M)]
    errors = []
    for row in rows:
        message = _INCIDENTAL.sub("", row["message"])
        path = os.path.normpath(os.path.join(own.directory, row["file"])) if row.get("file") else ""
        whole = "" if narrowed else short_hash(message)
        start, missing = short_hash(message[:_START_CHARACTERS]), _MISSING_GLOBAL.match(row["message"])
        errors.append(StaticError(whole, path, int(row.get("line") or 0), start, missing[1] if missing else ""))
    return tuple(errors)


def fit_within(check: Check, text: str, line_limit: int | None) -> bool:
    """Whether a TypeScript compiler printed too few lines for `head` or `tail` to have cut any.

    It prints no count of its errors, and `text` also holds the output of the commands around it.
    """
    if check.runner not in _COMPILERS or line_limit is None:
        return False
    runs = (list(lines) for _, lines in itertools.groupby(text.splitlines(), _is_compiler_line))
    with_errors = [lines for lines in runs if any("error TS" in line for line in lines)]
    return len(with_errors) == 1 and len(with_errors[0]) < line_limit


def _is_compiler_line(line: str) -> bool:
    return bool(_COMPILER_LINE.match(line))


def are_among(errors: Sequence[StaticError], earlier: Sequence[StaticError]) -> bool:
    """Whether each error was also reported earlier, as often. Messages that were cut are compared by their starts."""
    if all(error.message for error in (*errors, *earlier)):
        return Counter(error.message for error in errors) <= Counter(error.message for error in earlier)
    return Counter(error.start for error in errors) <= Counter(error.start for error in earlier)


def was_missing_before(name: str, texts: Sequence[tuple[str, str]]) -> bool:
    """Whether a change cannot be why a global is missing, given each changed file's earlier and present text.

    That holds if it neither added nor removed a line with the name, and no changed file declared or imported the name.
    """
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    before, now = (
        Counter(line.strip() for pair in texts for line in pair[side].splitlines() if re.search(word, line))
        for side in (0, 1)
    )
    binding = re.compile(rf"\b(?:import|declare|const|let|var|function|class)\s[^;=()'\"]{{0,2000}}{word}|<reference ")
    return before == now and not any(binding.search(earlier) for earlier, _ in texts)


def short_hash(text: str) -> str:
    """Return the hash by which a line of output is known again, without storing its text."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
