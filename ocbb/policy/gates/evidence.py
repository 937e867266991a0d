"""The quality gate: judges one tree's changes by the record of checks. Everything here is pure."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ocbb.policy.gates import static_errors
from ocbb.policy.gates.findings import GateFinding
from ocbb.policy.gates.record import TRANSIENT, CheckRun
from ocbb.policy.gates.reports import TestName
from ocbb.policy.gates.request import Request

_NAMES_SHOWN = 3
_COMMENT = re.compile(r"(?m)^[ \t]*(?:#|//).*")
_FOCUS = re.compile(r"\b(?:it|test|describe)\.only\(")
_TEST_DEFINITION = re.compile(r"(?m)\b(?:def test|func Test|fn )\w*|\b(?:it|test)(?:\.\w+)?\(\s*(?:['\"`].*?['\"`]|\[)")


class TreeFacts(NamedTuple):
    """What is true of one changed work tree at a stop."""

    tree: str  # empty for the main one
    contents: str  # the fingerprint of its changes, prose aside
    has_code: bool = True  # whether more changed than prose and the settings of CI or an editor
    only_tests: bool = False  # whether all that changed, prose aside, is tests
    test_texts: Mapping[str, tuple[str, str]] = {}  # by path: each changed file of tests, before the request and now
    own_check: str = ""  # the command that the project's files give for what changed
    related_tests: Sequence[str] = ()  # the test files that use what changed
    can_stash: bool = False  # whether `git stash -u` would bring back the contents from before the request
    configures_runner: bool = False  # whether a file changed that can decide which tests are collected
    ran_other_tests: bool = False  # whether the runs on these contents all left out the tests of what changed
    old_missing_globals: frozenset[str] = frozenset()  # those that tsc cannot find, and could not before either


class Judgement(NamedTuple):
    findings: list[GateFinding]
    notes: list[str]  # for the user; they hold nothing


def judge(record: Sequence[CheckRun], facts: TreeFacts, request: Request) -> Judgement:
    """Return what is open in one tree, and what the user should know although it holds nothing."""
    return _Judge(record, facts, request).judgement()


def stashed(command: str) -> str:
    """Return a command line that runs `command` with all uncommitted changes put aside."""
    return f"git stash -u && ({command}); git stash pop"


class _Judge:
    def __init__(self, record: Sequence[CheckRun], facts: TreeFacts, request: Request) -> None:
        self._facts = facts
        self._request = request
        self._runs = [run for run in record if run.tree == facts.tree]
        # Work that passed in a worktree and was then merged is the same change.
        self._passes = [run for run in record if run.code == 0 and run.contents == facts.contents]
        self._original_failures = [run for run in self._runs if run.original and run.code]
        self._old: list[str] = []
        self._wanted: list[str] = []

    def judgement(self) -> Judgement:
        findings: list[GateFinding] = []
        reported: list[CheckRun] = []
        named: set[TestName] = set()
        # The latest run speaks for the earlier ones that it repeats.
        for index in reversed(range(len(self._runs))):
            run = self._runs[index]
            if run.code == 0 or any(later.covers(run) and later.code for later in reported):
                continue
            tests = self._open_tests(index)
            if (tests and not named.issuperset(tests)) or (not run.failed and self._is_open(index)):
                findings.append(self._failure(run, tests))
                reported.append(run)
                named.update(tests)
        findings = list({finding.summary: finding for finding in findings}.values())
        if deleted := self._deleted_tests():
            summary = f"A test that failed was deleted: {_listed(deleted)}."
            findings = [GateFinding("quality", summary, "Deleting a test does not mend it. Restore it."), *findings]
        if not findings and self._facts.has_code and (missing := self._missing_run()):
            findings.append(missing)
        notes = []
        if self._old:
            notes.append(f"Already failing before this request: {_listed(self._old)}.")
        if self._wanted:
            notes.append(f"The new test fails, as asked: {_listed(self._wanted)}.")
        return Judgement(findings, notes)

    def _deleted_tests(self) -> list[str]:
        """Return the tests that failed and are now gone, unasked, with no new test to take their place."""
        texts = {path: [_COMMENT.sub("", text) for text in pair] for path, pair in self._facts.test_texts.items()}
        before, now = ("\n".join(pair[side] for pair in texts.values()) for side in (0, 1))
        has_new_tests = not set(_TEST_DEFINITION.findall(now)) <= set(_TEST_DEFINITION.findall(before))
        if has_new_tests or self._request.allows_removing_tests:
            return []

        def is_gone(test: TestName) -> bool:
            if not test.parts:  # the whole file failed to load; it may since have been moved
                own = set(_TEST_DEFINITION.findall(texts.get(test.file, ("", ""))[0]))
                return bool(own) and own.isdisjoint(_TEST_DEFINITION.findall(now))
            title = re.compile(rf"(?<!\w){re.escape(_source_title(test))}(?!\w)")
            return len(title.findall(now)) < len(title.findall(before)) and not any(
                title.search(text)
                for path, (_, text) in texts.items()
                if test.file in ("", path, os.path.dirname(path))
            )

        failures = [(test, run) for run in self._runs for test in run.failed]
        return [str(test) for test, run in failures if texts and is_gone(test) and not self._is_old(test, run)]

    def _answers(self, index: int) -> list[CheckRun]:
        """Return the runs that may show a failure to be over."""
        failure, now = self._runs[index], self._facts.contents
        later = self._runs[index + 1 :]
        if failure.contents == now:
            found = [run for run in later if run.contents == now]
        else:
            found = [run for run in self._runs if run.contents == now]
            found += [run for run in later if not run.original and run.contents != TRANSIENT]
        return [run for run in found if not self._skips_more(run, failure)]

    def _skips_more(self, run: CheckRun, failure: CheckRun) -> bool:
        """Whether the same tests were run with more of them switched off, which mends nothing."""
        is_repeat = bool(failure.failed) and failure.covers(run) and not run.check.filters
        if not is_repeat or failure.stopped_early or not all(test.parts for test in failure.failed):
            return False
        skips = run.skipped > failure.skipped or any(map(self._is_skipped_in_go, failure.failed))
        lost_tests = run.covers(failure) and 0 < run.total < failure.total and not self._facts.test_texts
        texts = self._facts.test_texts.values()
        is_focused = any(_FOCUS.search(now) and not _FOCUS.search(before) for before, now in texts)
        skips = skips or is_focused or (lost_tests and self._facts.configures_runner)
        return skips and not self._request.allows_skipping

    def _is_skipped_in_go(self, test: TestName) -> bool:
        """Whether a Go test now starts by skipping itself, which the runner's output does not show by default."""
        skip = re.compile(rf"func {re.escape(test.title)}\(.*\{{\s*\w+\.Skip")
        return any(skip.search(now) and not skip.search(before) for before, now in self._facts.test_texts.values())

    def _open_tests(self, index: int) -> list[TestName]:
        """Return the tests that failed in a run, and that the request still has to answer for."""
        run, answers = self._runs[index], self._answers(index)
        tests = []
        for test in run.failed:
            if any(answer.shows_passing(test, run) for answer in answers):
                continue
            if self._is_old(test, run):
                self._old.append(str(test))
            elif self._is_wanted(test, run):
                self._wanted.append(str(test))
            else:
                tests.append(test)
        return tests

    def _is_old(self, test: TestName, run: CheckRun) -> bool:
        seen = [earlier for earlier in self._original_failures if test in earlier.failed]
        if not test.parts:  # a file can fail to load for a new reason
            seen = [earlier for earlier in seen if earlier is run or _has_no_new_lines(run, earlier)]
        if not seen or (test.parts and self._is_added(test)):
            return False
        return not self._request.is_about_test(test, by_subject=self._facts.has_code)

    def _is_wanted(self, test: TestName, run: CheckRun) -> bool:
        """Whether the request did nothing but add this test, and was for one that fails."""
        if not self._facts.only_tests or (run.malformed and not test.parts):
            return False
        return self._request.wants_failing_test and self._is_added(test)

    def _is_added(self, test: TestName) -> bool:
        if not test.parts:
            return test.file in self._facts.test_texts
        title = _source_title(test)
        return any(
            title in now and title not in before
            for path, (before, now) in self._facts.test_texts.items()
            if test.file in ("", path, os.path.dirname(path))
        )

    def _is_open(self, index: int) -> bool:
        """Whether a run that names no tests, and did not pass, still holds the work."""
        run, answers = self._runs[index], self._answers(index)
        if run.code is None:
            # A hidden exit code adds nothing to a known one on the same contents.
            known = [other for other in self._runs if other.code is not None and other.contents == run.contents]
            if run.original or any(other.covers(run) for other in known):
                return False
        # A later run that names its failures says more, and is judged in its own right.
        if any((answer.code == 0 or answer.failed or answer.errors) and answer.covers(run) for answer in answers):
            return False
        # A check of more files, as when a wildcard takes in a new one, can be compared by its errors.
        seen = any(
            earlier is run or _has_no_new_lines(run, earlier)
            for earlier in self._original_failures
            if earlier is run or earlier.covers(run) or (run.errors and run.covers(earlier))
        )
        lacks_types = bool(run.errors) and all(
            error.missing_global in self._facts.old_missing_globals for error in run.errors
        )
        if (seen or lacks_types) and not self._request.is_about_check(run.check.runner):
            self._old.append(f"`{run.command}`")
            return False
        return True

    def _failure(self, run: CheckRun, tests: Sequence[TestName]) -> GateFinding:
        if run.code is None:
            summary = f"The exit code of `{run.command}` was hidden by the commands around it."
            return GateFinding("quality", summary, "Run it on its own.", command=run.command, fails=False)
        summary = f"`{run.command}` failed with exit code {run.code}"
        if tests:
            summary += f" ({_listed([str(test) for test in tests])})"
        if run.contents != self._facts.contents:
            return GateFinding("quality", f"{summary} and has not passed since.", "Run it again.", command=run.command)
        if any(self._skips_more(other, run) for other in self._passes):
            return GateFinding("quality", f"{summary}.", "Skipping a test does not mend it.")
        remedy = "If your change or your task is the cause, fix it and run it again."
        if self._facts.can_stash and not any(earlier.covers(run) for earlier in self._runs if earlier.original):
            remedy += f" If not, leave it, and show that with `{stashed(run.command)}`."
        if self._facts.can_stash and run.was_cut and not (run.failed or run.errors or run.lines):
            remedy += " To compare it with the stashed code, also run it with its output uncut, in a call of its own."
        return GateFinding("quality", f"{summary}.", remedy, run.excerpt)

    def _missing_run(self) -> GateFinding | None:
        """Return a finding if no check has seen the code as it is now."""
        if self._request.forbids_checks:
            return None
        facts = self._facts
        ended = [run for run in self._runs if run.code is not None]
        present = [run for run in ended if run.contents == facts.contents]
        # What still fails here is old or wanted. If it stopped the run, the other tests have not been tried.
        cut_short = [run for run in present if run.stopped_early and not self._wanted]
        fresh = self._passes + [run for run in present if run not in cut_short]
        if facts.ran_other_tests and facts.own_check:
            summary = f"The tests of what changed have not been run: {', '.join(facts.related_tests)}."
            return GateFinding("quality", summary, "Run them.", command=facts.own_check, fails=False, once=True)
        if any(run.runs_tests for run in fresh):
            return None
        if cut_short:
            command = cut_short[-1].command
            summary = f"`{command}` stopped at an old failure, before the other tests."
            return GateFinding(
                "quality", summary, "Run the tests of your change.", command=command, fails=False, once=True
            )
        earlier = [run for run in ended if run.runs_tests] or ([] if fresh else ended)
        if earlier:
            command = earlier[-1].command
            summary = f"`{command}` has not been run since the files last changed."
            return GateFinding("quality", summary, "Run it again.", command=command, fails=False)
        linting_is_enough = self._request.is_about_static_checks or not facts.related_tests
        if not facts.own_check or (fresh and linting_is_enough):
            return None
        remedy = f"Run `{facts.own_check}`"
        if facts.related_tests:
            remedy += f", or just the tests that use what changed: {', '.join(facts.related_tests)}"
        summary = f"Code changed, and no {'test' if fresh else 'check'} has run."
        return GateFinding("quality", summary, f"{remedy}.", command=facts.own_check, fails=False, once=True)


def _source_title(test: TestName) -> str:
    """Return the name under which a test is defined. For one of Go's subtests, that is its parent's."""
    return test.title.partition("/")[0] if test.title.startswith("Test") else test.title


def _has_no_new_lines(run: CheckRun, earlier: CheckRun) -> bool:
    """Whether a failure says nothing that an earlier one did not. An error may have moved, even to another file."""
    if run.errors and earlier.errors:  # tsc's exit code also depends on its cache, so the codes may differ
        return static_errors.are_among(run.errors, earlier.errors)
    return bool(run.lines) and run.code == earlier.code and Counter(run.lines) <= Counter(earlier.lines)


def _listed(names: Sequence[str]) -> str:
    unique = list(dict.fromkeys(names))
    shown = ", ".join(name[:200] for name in unique[:_NAMES_SHOWN])
    return f"{shown} and {len(unique) - _NAMES_SHOWN} more" if len(unique) > _NAMES_SHOWN else shown
