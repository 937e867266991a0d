"""The record on which the quality gate rests: which checks, and which tests, passed or failed on which contents."""

import os
import re

import msgspec
from msgspec.structs import replace

from ocbb.policy.gates import runners
from ocbb.policy.gates.checks import Check
from ocbb.policy.gates.reports import TestName
from ocbb.policy.gates.static_errors import StaticError
from ocbb.workspace import contains

# Stand-ins for a fingerprint, which equal no real one.
TRANSIENT = "transient"  # contents that existed only in the middle of one command
EARLIER = "earlier"  # contents from before the agent stopped to ask

_FRAMEWORKS = {name: name for name in ("pytest", "unittest", "jest", "vitest", "mocha", "go test", "cargo test")}
_FRAMEWORKS |= dict.fromkeys(("manage.py test", "django test", "django-admin test"), "unittest")
_COMPILING = {"cargo", "go", "dotnet", "swift", "mvn"}
_STATIC_RUNNER = re.compile(
    r"""
      lint | format | fmt | type | analy[sz]e | clippy | vet | tsc | tsgo | mypy | pyright | ruff
    | flake | style | black | isort | prettier | biome | bandit | pre-commit | rubocop | phpstan | psalm | phpcs
    | (?: cargo | deno | ty | pyre | pyrefly | flow | astro )\ check | (?: shell | static | cpp | svelte- ) check
    """,
    re.VERBOSE,
)
# Options that leave some tests out, or pick others.
_NARROWING = re.compile(
    r"""
      -(?: m | p | o | c | short | skip | tags ) (?: =(?!no:).* )? $
    | --(?: deselect | ignore | exclude | skip | tag | invert | f?grep | testPath | only | changed | shard | project
          | config | selectProjects | findRelated | lib | bin | doc | test\b | package | sw | stepwise | spec )
    """,
    re.VERBOSE,
)
# Options that make tests fail which would pass without them.
_DEMANDING = re.compile(r"-race|-W=?error.*|--(?:all-)?features.*")


class CheckRun(msgspec.Struct, frozen=True):
    """One run of one check."""

    check: Check
    command: str  # runs the check again, from the workspace
    code: int | None  # None if the commands around it hid its exit code
    contents: str  # the fingerprint of the request's changes at the time, prose aside
    tree: str = ""  # the worktree that it ran in; empty for the main one
    original: bool = False  # it ran on the contents from before the request
    steps: tuple[Check, ...] = ()  # the checks that a task such as `make test` is made of, if they can be read
    framework: str = ""  # whose format its output has
    failed: tuple[TestName, ...] = ()  # empty unless the output names every failure
    passed: tuple[TestName, ...] = ()  # only those that failed earlier in the request
    stopped_early: bool = False
    skipped: int = 0
    malformed: bool = False  # some code did not parse or compile
    lines: tuple[str, ...] = ()  # hashes of the lines of a failure's output, by which it can be known again
    excerpt: tuple[str, ...] = ()  # the end of the output, if the gate ran the check and so the agent has not seen it
    errors: tuple[StaticError, ...] = ()  # those of a type checker or a linter, if the output seems to have them all
    total: int = 0  # how many tests it took in; 0 if the output does not tell
    scratch: tuple[str, ...] = ()  # the new files at the time that were named like throwaway scripts
    contents_without_scratch: str = ""
    was_cut: bool = False  # it failed, and a pipe may have kept some of its output from being shown

    @property
    def runs_tests(self) -> bool:
        """Whether it may run tests, as any check may that is not known to be static."""
        checks = [step for step in self.steps if step.runner] or [self.check]
        return bool(self.framework) or not all(map(is_static, checks))

    def covers(self, other: "CheckRun") -> bool:
        """Whether this run's command cannot pass while the other's fails."""
        own = (self.check, *self.steps)
        if any(check.covers(other.check) or _compiles(check, other) for check in own):
            return True
        return bool(other.steps) and all(
            step.runner and any(check.covers(step) for check in own) for step in other.steps
        )

    def may_take_in(self, path: str) -> bool:
        """Whether it may have run a file. Only a known runner that was sent to other, existing paths has not."""
        check = self.check
        if check.runner not in ("pytest", "jest", "vitest", "mocha", "go test") or not check.needs:
            return True
        places = [place.partition(f"{os.sep}::")[0].removesuffix(f"{os.sep}...") for place in check.places]
        return any(
            not os.path.exists(place)
            or contains(place, path)
            or (check.runner in ("jest", "vitest") and check.targets and os.path.basename(place) in path)
            for place in places
        )

    def shows_passing(self, test: TestName, failure: "CheckRun") -> bool:
        """Whether this run shows that a test passes, which failed in the run `failure`."""
        if self.code != 0 and (not self.failed or any(_includes(own, test) for own in self.failed)):
            return False
        demands = [option for option in failure.check.options if _DEMANDING.fullmatch(option)]
        if not all(any(option in check.options for check in (self.check, *self.steps)) for option in demands):
            return False
        if any(_includes(own, test) for own in self.passed):
            return True
        if self.stopped_early:
            return False
        if self.covers(failure):
            return True
        known = [check for check in (self.check, *self.steps) if check.runner in _FRAMEWORKS]
        if known:
            return any(_collects(check, failure.framework) and _selects(check, test) for check in known)
        # Of a script or a task that cannot be read, only the output tells what it runs.
        return self.framework == failure.framework and _selects(self.check, test)


def is_static(check: Check) -> bool:
    """Whether a check only reads the code, as a linter, a type checker or a compiler does."""
    return bool(_STATIC_RUNNER.search(check.runner)) or runners.is_build(check.runner)


def _compiles(check: Check, other: CheckRun) -> bool:
    """Whether a run of tests has to compile all that another run only compiled, or failed to."""
    tool, _, action = other.check.runner.partition(" ")
    only_compiled = action in ("build", "compile") or other.check.runner == "cargo check"
    if check.runner != f"{tool} test" or tool not in _COMPILING or not (only_compiled or other.malformed):
        return False
    targets = check.targets if tool == "go" else other.check.targets  # only Go's targets limit what is compiled
    return replace(check, runner=other.check.runner, filters=(), targets=targets).covers(other.check)


def _includes(reported: TestName, test: TestName) -> bool:
    """Whether both name one test, or one of them names the whole file of the other."""
    if reported.parts and test.parts:
        return reported.parts == test.parts and (reported.file == test.file or not (reported.file and test.file))
    return reported.file == test.file


def _collects(check: Check, framework: str) -> bool:
    own = _FRAMEWORKS[check.runner]
    return own == framework or (own, framework) == ("pytest", "unittest")


def _selects(check: Check, test: TestName) -> bool:
    """Whether the command line takes in the test."""
    if any(map(_NARROWING.match, check.options)) or not all(_matches(word, test) for word in check.filters):
        return False
    if not test.file:
        return not check.targets
    if check.runner == "go test":
        return any(check.reaches(place, test.file) for place in check.places)
    # A Python test can be named as `a/b.py::C::d` or as `a.b.C.d`.
    levels = [test.file.removesuffix(".py"), *test.parts[:-1], test.title]
    spellings = [os.path.join(*levels), os.path.join(*levels[:-1], *test.parts[-1:]) if test.parts else ""]
    for place in check.places:
        dotted = re.sub(r"\.py(?=/|$)|::", "", place)
        if any(name and contains(dotted, name) for name in spellings):
            return True
        if check.runner in ("jest", "vitest") and os.path.relpath(place, check.directory) in test.file:
            return True  # these take any part of a file's path
    return False


def _matches(selector: str, test: TestName) -> bool:
    """Whether a filter such as `-k=slow` picks the test. Only plain text and lists of alternatives are understood."""
    if selector == "--lf":
        return True
    name = " ".join(test.parts)
    choices = re.split(r" or |\|", selector.partition("=")[2])
    return any(
        text and (text.strip("^$") == name if text.endswith("$") else text.lstrip("^") in name) for text in choices
    )
