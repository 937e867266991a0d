"""Picks the lines that report failures out of a check's output."""

import re

_WIDTH = 240
_MOST_REPORTS = 30
_MOST_TOTALS = 6
_FOLLOWING = 4  # the lines after a report that are kept with it, where there is room
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_REPORT = re.compile(
    r"""
      ^ \s* (?: FAIL(?:ED)? | ERROR: | ---[ ]FAIL | not[ ]ok | panic: ) (?! \w )
    | ^ \s* [●✕✖\N{MULTIPLICATION SIGN}] [ ] (?! Console )
    | ^ \s* \d+\)[ ]\w | ^ E [ ]{2,} | ^ \s* [\w.]* (?: Error | Exception ) (?: [ ]\[\w+\] )? (?: : | $ )
    | (?: ^ | :[ ] | [ ]-[ ] ) (?: fatal[ ] )? error (?: \[\w+\] | [ ]TS\d+ )? : | ^ \s+ \d+:\d+ \s+ error \s
    | [ ]panicked[ ]at[ ] | [ ]\.\.\.[ ] (?: FAIL(?:ED)? | ERROR ) $ | ^ \S+\.go:\d+:\d+:[ ]
    """,
    re.VERBOSE,
)
_TOTAL = re.compile(r"\b[1-9]\d* (?:failed|failing)\b|^Found [1-9]\d* errors?|^FAILED \(|^# fail [1-9]|^make.*: \*\*\*")


def without_colour(output: str) -> str:
    return _COLOUR.sub("", output)


def reports_failure(output: str) -> bool:
    """Whether the text itself tells of a failure. This is for a check whose exit code a pipe has hidden."""
    return any(_REPORT.search(line[:_WIDTH]) or _TOTAL.search(line[:_WIDTH]) for line in output.splitlines())


def missing(whole: str, shown: str) -> list[str]:
    """Return the failures and totals of the whole output that are not in the part that was shown."""
    lines = [line[:_WIDTH].rstrip() for line in whole.splitlines()]
    seen = {"", *(line[:_WIDTH].rstrip() for line in shown.splitlines())}
    first_places: dict[str, int] = {}
    for number, line in enumerate(lines):
        if line not in seen:
            first_places.setdefault(line, number)
    reports = [number for line, number in first_places.items() if _REPORT.search(line)]
    totals = [number for line, number in first_places.items() if _TOTAL.search(line)]
    kept = {*reports[:_MOST_REPORTS], *totals[-_MOST_TOTALS:]}
    # The indented lines after a report hold its expected value or its stack.
    for number in reports[: _MOST_REPORTS // _FOLLOWING]:
        for following in range(number + 1, min(number + 1 + _FOLLOWING, len(lines))):
            if lines[following][:1] not in ("", " ", "\t"):
                break
            kept.add(following)
    found = [lines[number] for number in sorted(kept) if lines[number]]
    if left := len(set(reports) - kept):
        found.append(f"... and {left} more such lines")
    return found
