"""Turns a command that has ended into entries of the record: what each check saw, and what its output says."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ocbb.policy.gates import file_kinds, project_checks, reports, static_errors
from ocbb.policy.gates.quality import CheckResult
from ocbb.policy.gates.record import TRANSIENT, CheckRun, is_static
from ocbb.policy.gates.reports import CheckReport
from ocbb.policy.gates.work import Progress
from ocbb.policy.gates.worktrees import MAIN
from ocbb.workspace import contains

_MOST_NAMES = 1000
_MOST_LINES = 2000
_FAILS_FAST = re.compile(r" (?:--?failfast|--bail)\b|(?:unittest|mocha|jest)\b.* -[fb]\b")
# What differs between two runs that fail in the same way: line numbers, durations and addresses.
_INCIDENTAL = re.compile(r"(?<=[:(,])\d+|(?<=line )\d+|^\s*\d+(?::\d+)?(?= *\||  )|[\d.]+ ?m?s\b|0x[\da-f]+|\s+")
# The lines in which `git status` and `git diff` name a file.
_FROM_GIT = re.compile(r"(?m)^(?:[ MAD?]{2} \S+$|diff --git |--- a/|\+\+\+ b/|\t(?:modified|new file):| \S+ +\| +\d).*")
_DOES_NOT_COMPILE = re.compile(r"\b(?:Syntax|Indentation)Error\b|error: could not compile|\bsyntax error:")
_UP_TO_DATE = re.compile(r"g?make: [`'].+' is up to date\.")  # as when the target is also a directory's name
_COUNT_OF_ERRORS = re.compile(r"\b\d+ (?:error|problem)")


class Observation(NamedTuple):
    """The changes in each tree around one command."""

    before: Mapping[str, Progress]  # empty if they are not known
    after: Mapping[str, Progress]
    overlapped: bool = False  # another call that writes ran at the same time


def runs(results: Sequence[CheckResult], output: str, seen: Observation, earlier: Sequence[CheckRun]) -> list[CheckRun]:
    """Return an entry for each result. `earlier` is the record so far."""
    text = reports.plain(output)
    watched = {test.parts for run in earlier for test in run.failed}
    found = []
    for result, own_text in zip(results, _share_out(results, text), strict=True):
        check = result.check
        steps = tuple(project_checks.steps(check))
        places = [place for own in (check, *steps) for place in (own.directory, *own.targets) if os.path.isdir(place)]
        report = reports.read(own_text, [check.directory, *places])
        if result.code == 0 and (report.ran_nothing or (not is_static(check) and _UP_TO_DATE.fullmatch(own_text))):
            continue
        tree = _tree(result, seen)
        contents, original = _contents(result, seen.before.get(tree), seen.after[tree], seen.overlapped)
        if original and result.code and _may_be_about_prose(result, text, seen.after[tree], earlier):
            original = False
        is_whole = not result.filtered or result.narrowed or bool(_COUNT_OF_ERRORS.search(text))
        is_whole = is_whole or static_errors.fit_within(check, text, result.line_limit)
        # The errors of two runs of one checker cannot be told apart in one output.
        is_only_run = sum(other.check.runner == check.runner for other in results) == 1
        is_readable = result.code and is_whole and is_only_run
        errors = static_errors.read(check, steps, text, narrowed=result.narrowed) if is_readable else ()
        scratch, without_scratch = _scratch(contents, [seen.after[tree], seen.before.get(tree)])
        found.append(
            CheckRun(
                check,
                result.label,
                result.code,
                contents,
                tree,
                original,
                steps,
                report.framework,
                failed=tuple(dict.fromkeys(report.failed)) if _names_all_failures(result, report) else (),
                passed=tuple(test for test in report.passed if test.parts in watched),
                stopped_early=bool(result.code) and (report.stopped_early or bool(_FAILS_FAST.search(result.label))),
                skipped=report.skipped,
                malformed=bool(result.code and _DOES_NOT_COMPILE.search(own_text)),
                lines=_line_hashes(result, report, own_text),
                errors=errors if len(errors) <= _MOST_LINES else (),
                was_cut=bool(result.code) and not is_whole,
                total=reports.total(own_text),
                scratch=scratch,
                contents_without_scratch=without_scratch,
            )
        )
    return found


def _share_out(results: Sequence[CheckResult], text: str) -> list[str]:
    """Give each result its part of the output, or "" if that cannot be told."""
    if len(results) == 1:
        return [text]
    testing = [result for result in results if not is_static(result.check)]
    parts = [text] if len(testing) == 1 else reports.split(text)
    shares = iter(parts if len(parts) == len(testing) else ())
    failures = [result for result in results if result.code != 0]
    own = [next(shares, "") if result in testing else "" for result in results]
    return [share or (text if failures == [result] else "") for result, share in zip(results, own, strict=True)]


def _tree(result: CheckResult, seen: Observation) -> str:
    place = result.check.script or result.check.places[0]
    return max((tree for tree in seen.after if tree == MAIN or contains(tree, place)), key=len)


def _contents(result: CheckResult, before: Progress | None, after: Progress, overlapped: bool) -> tuple[str, bool]:
    """Return the fingerprint of what a check ran on, and whether that is the contents from before the request."""
    if result.moment in ("stashed", "stashed with untracked"):
        return TRANSIENT, bool(before and before.is_original_when_stashed(untracked=result.moment != "stashed"))
    if result.moment == "restored":
        return TRANSIENT, False
    if before and before.code_contents == after.code_contents:
        return after.code_contents, after.is_original
    if result.moment == "last" and not overlapped:
        return after.code_contents, after.is_original
    if before and result.moment == "first" and not overlapped:
        return before.code_contents, before.is_original
    return TRANSIENT, False


def _scratch(contents: str, moments: Sequence[Progress | None]) -> tuple[tuple[str, ...], str]:
    """Return the new throwaway scripts among the contents that a check ran on, and the fingerprint of the rest."""
    progress = next((moment for moment in moments if moment and moment.code_contents == contents), None)
    if not progress:
        return (), ""
    names = tuple(name for name, change in progress.code.items() if not change.before and file_kinds.is_scratch(name))
    rest = {name: change for name, change in progress.changes.items() if name not in names}
    return names, progress._replace(changes=rest).code_contents if names else ""


def _may_be_about_prose(result: CheckResult, text: str, progress: Progress, earlier: Sequence[CheckRun]) -> bool:
    """Whether a change to prose may have caused a failure: the output names the file, or the check passed before."""
    prose = [os.path.basename(name) for name in progress.changes if file_kinds.is_prose(name)]
    passed = any(run.original and run.code == 0 and run.check.covers(result.check) for run in earlier)
    said = f"{result.label} {_FROM_GIT.sub('', text)}"
    return bool(prose) and (passed or any(name in said for name in prose))


def _names_all_failures(result: CheckResult, report: CheckReport) -> bool:
    if not result.code or not report.complete or len(report.failed) > _MOST_NAMES:
        return False
    # Go prints no count, by which a list that `tail` has cut could be told from a whole one.
    return not (report.framework == "go test" and result.filtered)


def _line_hashes(result: CheckResult, report: CheckReport, text: str) -> tuple[str, ...]:
    """Return what a failure can be known by, which is nothing unless its output seems whole."""
    is_whole = not result.filtered or report.complete or _COUNT_OF_ERRORS.search(text)
    lines = [bare for line in text.splitlines() if (bare := _INCIDENTAL.sub("", line))]
    if not result.code or not is_whole or len(lines) > _MOST_LINES:
        return ()
    return tuple(map(static_errors.short_hash, lines))
