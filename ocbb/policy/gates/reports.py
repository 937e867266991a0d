"""Reads which tests failed and passed from a runner's output.

The text only adds detail. Whether a run passed is for its exit code to say.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from ocbb import dirs
from ocbb.policy.gates import file_kinds

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_PYTEST_SUMMARY = r"^(?:=+ )?(?:\d+ [a-z]+(?: passed)?(?:, )?)+ in [\d.]+s.*$"
_UNITTEST_SUMMARY = r"^(?:OK|FAILED)(?: \([a-z ]+=.*\))?$"
_JEST_SUMMARY = r"^Tests: +.*\d+ total$"
_VITEST_SUMMARY = r"^ +Tests  +(?:\d.*|no tests)$"
_LAST_LINE = re.compile("|".join([_PYTEST_SUMMARY, _UNITTEST_SUMMARY, _JEST_SUMMARY, _VITEST_SUMMARY]), re.MULTILINE)
_LONGEST_LINE = 1000


class TestName(msgspec.Struct, frozen=True):
    """One test. With no `parts`, it stands for a whole file or package that could not be loaded."""

    file: str  # absolute; a package's directory in Go; empty if the output does not tell
    parts: tuple[str, ...]  # the classes or suites around it, and then its own name

    @property
    def title(self) -> str:
        """The test's own name as its source has it, without parameters."""
        return re.sub(r"(?<=\w)\[.*\]$", "", self.parts[-1]) if self.parts else ""

    def __str__(self) -> str:
        return "::".join(filter(None, [os.path.basename(self.file), *self.parts]))


class CheckReport(NamedTuple):
    """What one run's output says."""

    framework: str = ""  # empty if the output is in no known format
    failed: Sequence[TestName] = ()
    passed: Sequence[TestName] = ()  # most runners name these only when they are verbose
    complete: bool = False  # `failed` has every failure that the runner counted
    stopped_early: bool = False  # some tests were never started
    ran_nothing: bool = False
    skipped: int = 0


def plain(output: str) -> str:
    """Return the output without colours and carriage returns, and with very long lines cut."""
    return "\n".join(line[:_LONGEST_LINE].rstrip() for line in _COLOUR.sub("", output).splitlines())


def split(text: str) -> list[str]:
    """Cut the output of several runs after each one's summary."""
    ends = [found.end() for found in _LAST_LINE.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def read(text: str, directories: Sequence[str]) -> CheckReport:
    """Read plain output. The names in it are looked up in `directories`, of which the first is where the check ran."""
    found = [report for reader in _READERS if (report := reader(text, directories))]
    if len(found) > 1:  # a task that ran several runners
        failing = [report for report in found if report.failed]
        return failing[0]._replace(stopped_early=True) if len(failing) == 1 else CheckReport()
    return found[0] if found else CheckReport()


def total(text: str) -> int:
    """Return how many tests pytest, jest or vitest took in, or 0 if the output does not tell."""
    summary = " ".join(re.findall(f"{_PYTEST_SUMMARY}|{_JEST_SUMMARY}|{_VITEST_SUMMARY}", text, re.MULTILINE))
    return _count(summary, r"(\d+) (?:x?passed|x?failed|skipped)")


def _count(text: str, pattern: str) -> int:
    return sum(map(int, re.findall(pattern, text)))


def _locate(name: str, directories: Sequence[str]) -> str:
    paths = [os.path.normpath(os.path.join(directory, name)) for directory in directories]
    return next(filter(os.path.exists, paths), paths[0])


def _pytest(text: str, directories: Sequence[str]) -> CheckReport | None:
    def named(rows: list[tuple[str, str]]) -> list[TestName]:
        # `::` can also stand among a test's parameters.
        return [
            TestName(_locate(file, directories), tuple(re.split(r"::(?![^\[]*\])", name)) if name else ())
            for file, name in rows
        ]

    summary = " ".join(re.findall(_PYTEST_SUMMARY, text, re.MULTILINE))
    if not summary:
        return None
    failed = named(re.findall(r"(?m)^(?:FAILED|ERROR) ([^\s:]+\.\w+)(?:::([^\s\[]+(?:\[.*?\])?))?(?: - .*)?$", text))
    return CheckReport(
        "pytest",
        failed,
        named(re.findall(r"(?m)^([^\s:]+)::(.+?) PASSED", text)),
        complete=len(failed) == _count(summary, r"(\d+) (?:failed|error)"),
        stopped_early=bool(re.search(r"(?m)^!+ (?:stopping after|Interrupted|xdist)", text)),
        ran_nothing=not _count(summary, r"(\d+) (?:passed|failed|error|xfailed|xpassed)"),
        skipped=_count(summary, r"(\d+) (?:skipped|xfailed)"),
    )


def _unittest(text: str, directories: Sequence[str]) -> CheckReport | None:
    """Read unittest's output, which is also Django's."""

    def named(method: str, dotted: str, parameters: str = "") -> TestName:
        if "._FailedTest" in dotted:  # a module that could not be imported
            return TestName(_locate(f"{method.replace('.', '/')}.py", directories), ())
        *module, holder = dotted.removesuffix(f".{method}").split(".")
        file = "" if module == ["__main__"] else _locate(f"{'/'.join(module)}.py", directories)
        return TestName(file, (holder, f"{method}[{parameters}]" if parameters else method))

    totals = re.findall(r"(?m)^Ran (\d+) tests? in ", text)
    if not totals:
        return None
    summary = " ".join(re.findall(_UNITTEST_SUMMARY, text, re.MULTILINE))
    failed = [named(*row) for row in re.findall(r"(?m)^(?:FAIL|ERROR): ([\w.]+) \(([\w.]+)\) ?(.*)$", text)]
    return CheckReport(
        "unittest",
        failed,
        [named(*row) for row in re.findall(r"(?m)^(\w+) \(([\w.]+)\) \.\.\. ok$", text)],
        complete=len(failed) == _count(summary, r"(?:(?<!expected )failures|errors|successes)=(\d+)"),
        ran_nothing=not any(map(int, totals)),
        skipped=_count(summary, r"(?:skipped|expected failures)=(\d+)"),
    )


def _jest(text: str, directories: Sequence[str]) -> CheckReport | None:
    summary = " ".join(re.findall(_JEST_SUMMARY, text, re.MULTILINE))
    if not summary:
        return None
    failed, file = [], ""
    # A long run lists its failures a second time.
    listing = text.rpartition("Summary of all failing tests")[2]
    for header, title in re.findall(r"(?m)^ ?(?:FAIL|PASS) +(?:\S+ +)??(\S+\.\w+)(?: \(.*\))?$|^  ● (.+)$", listing):
        if header:
            file = _locate(header, directories)
        elif title == "Test suite failed to run":
            failed.append(TestName(file, ()))
        elif title != "Console":
            failed.append(TestName(file, tuple(title.split(" \u203a "))))
    has_all_files = len({test.file for test in failed}) == _count(text, r"(?m)^Test Suites: +(\d+) failed")
    return CheckReport(
        "jest",
        failed,
        complete=has_all_files and sum(bool(test.parts) for test in failed) == _count(summary, r"(\d+) failed"),
        ran_nothing=not _count(summary, r"(\d+) (?:passed|failed)"),
        skipped=_count(summary, r"(\d+) skipped"),
    )


def _vitest(text: str, directories: Sequence[str]) -> CheckReport | None:
    summary = " ".join(re.findall(_VITEST_SUMMARY, text, re.MULTILINE))
    if not summary:
        return None
    rows = re.findall(r"(?m)^ FAIL +(?:\|?[\w-]+\|? +)?(\S+\.\w+)(?: > (.+)| \[ .* \])$", text)
    failed = [TestName(_locate(file, directories), tuple(name.split(" > ")) if name else ()) for file, name in rows]
    has_all_files = len({test.file for test in failed}) == _count(text, r"Test Files +(\d+) failed")
    has_all_tests = sum(bool(test.parts) for test in failed) == _count(summary, r"(\d+) failed")
    return CheckReport(
        "vitest",
        failed,
        complete=has_all_files and has_all_tests and not re.search(r"(?m)^ +Errors  +\d", text),
        ran_nothing=not _count(summary, r"(\d+) (?:passed|failed)"),
        skipped=_count(summary, r"(\d+) skipped"),
    )


def _mocha(text: str, directories: Sequence[str]) -> CheckReport | None:
    summary = re.search(r"(?m)^  (\d+) passing \(", text)
    if not summary:
        return None
    failed = []
    details = text[summary.end() :]
    for block in re.split(r"(?m)^  \d+\) ", details)[1:]:
        heading, _, trace = block.partition(":\n")
        frames = re.findall(r"(?m)^ +at (?:.* \()?(?:file://)?([^\s()]+):\d+:\d+\)?$", trace)
        own = [frame for frame in frames if "node_modules" not in frame and file_kinds.holds_tests(frame)]
        file = _locate(own[-1], directories) if own else ""
        failed.append(TestName(file, tuple(line.strip() for line in heading.splitlines())))
    return CheckReport(
        "mocha",
        failed,
        complete=len(failed) == _count(details, r"(?m)^  (\d+) failing$"),
        stopped_early=any(test.title.startswith('"before') for test in failed),
        ran_nothing=summary[1] == "0" and not failed,
        skipped=_count(details, r"(?m)^  (\d+) pending$"),
    )


def _go(text: str, directories: Sequence[str]) -> CheckReport | None:
    failed: list[TestName] = []
    passed: list[TestName] = []
    waiting: list[tuple[str, str]] = []  # a package is named after its tests
    packages = []
    rows = re.findall(r"(?m)^ *--- (FAIL|PASS): (\S+)|^(ok  |FAIL)\t(\S+)(.*)$", text)
    for status, name, package_status, package, remark in rows:
        if name:
            waiting.append((status, name))
            continue
        directory = _go_directory(package, directories[0])
        own_failures = [TestName(directory, (name,)) for status, name in waiting if status == "FAIL"]
        if package_status == "FAIL":
            failed += own_failures or [TestName(directory, ())]
        passed += [TestName(directory, (name,)) for status, name in waiting if status == "PASS"]
        packages.append(remark)
        waiting = []
    if not packages:
        return None
    return CheckReport(
        "go test",
        failed,
        passed,
        complete=not waiting,
        stopped_early=bool(re.search(r"(?m)^panic: ", text)),
        ran_nothing=all("no tests to run" in remark for remark in packages),
    )


def _go_directory(package: str, start: str) -> str:
    """Return the directory of a package, given its import path."""
    root = next((folder for folder in dirs.ancestors(start) if os.path.exists(f"{folder}/go.mod")), start)
    names = package.split("/")
    inside = (os.path.join(root, *names[index:]) for index in range(1, len(names)))
    return next(filter(os.path.isdir, inside), root)


def _cargo(text: str, directories: Sequence[str]) -> CheckReport | None:
    summary = " ".join(re.findall(r"(?m)^test result: .*$", text))
    if not summary:
        return None
    listed = re.findall(r"(?m)^failures:\n((?:    .+\n)+)", text)
    failed = [TestName("", tuple(name.strip().split("::"))) for names in listed for name in names.splitlines()]
    passed = re.findall(r"(?m)^test (.+?)(?: - should panic)? \.\.\. ok$", text)
    # cargo stops at the first target that fails, and the library comes before those under tests/.
    has_more_targets = os.path.isdir(os.path.join(directories[0], "tests"))
    return CheckReport(
        "cargo test",
        failed,
        [TestName("", tuple(name.split("::"))) for name in passed],
        complete=len(failed) == _count(summary, r"(\d+) failed") and "could not compile" not in text,
        stopped_early=bool(failed) and has_more_targets and not re.search(r"error: \d+ targets? failed", text),
        ran_nothing=not _count(summary, r"(\d+) (?:passed|failed)") and bool(_count(summary, r"(\d+) filtered")),
        skipped=_count(summary, r"(\d+) ignored"),
    )


_READERS: Sequence[Callable[[str, Sequence[str]], CheckReport | None]] = (
    _pytest,
    _unittest,
    _jest,
    _vitest,
    _mocha,
    _go,
    _cargo,
)
