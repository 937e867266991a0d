"""From a shell call to the outcome of each check in it. The exit code alone says whether one passed."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ocbb.policy.gates import checks, exit_codes
from ocbb.policy.gates.checks import Check
from ocbb.policy.shell.parser import Command, unwrapped
from ocbb.policy.shell.wrappers import program

_SETUP = {"cd", "pushd", "popd", "source", ".", "set", "echo", "printf", "true", "bash", "sh", "zsh"}
_READERS = {"head", "tail", "grep", "rg", "cat", "wc", "sort", "uniq", "cut", "ls", "tee", "pwd", "sleep", "date"}
_RESTORERS = {"git", "cp", "mv", "patch", "sed"}
_GIT_KEEPING_FILES = {"status", "diff", "log", "show", "add", "commit", "push"}
# These would tell a probe's function from the program.
_INSPECTORS = {"type", "which", "whence", "hash"}
# Not executable, not found, and ended because the reader of its output left.
_NOT_RUN = {126, 127, 141}
_NO_TESTS = {("pytest", 5), ("unittest", 5)}
# How launchers say that there is no such check here. A guess at a project's commands could never be made to pass.
_NO_SUCH_CHECK = r"""
    (?:Missing\ script:|Script\ not\ found|find\ a\ script\ named)\ "?{name}"?(?![\w:-])
  | Command\ "{name}"\ not\ found
  | ^g?make:\ \*\*\*\ No\ rule\ to\ make\ target\ [`']{name}'\.
  | ^\S+:\ No\ module\ named\ {program}$
  | (?:Failed\ to\ spawn|no\ such\ (?:sub)?command):\ `(?:{program}|{name})`
  | \A\s*error:\ (?:unexpected\ argument|could\ not\ find\ `Cargo\.toml`)
  | \A\s*npm\ (?:error|ERR!)\ (?:code\ ENOENT|could\ not\ determine\ executable|npx\ canceled)
  | ^\S+:\ can't\ open\ file\ .*{program}
"""
# How runners say that the project does not use them. The first is the script that `npm init` writes.
_NOT_SET_UP = {
    "package script test": r"(?m)^Error: no test specified$",
    "tsc": r"This is not the tsc command you are looking for",
    "eslint": r"ESLint couldn't find (?:an eslint\.config|a configuration file)",
}
_PYTEST_USAGE = re.compile(r"error: unrecognized arguments:|ERROR: (?:file or directory )?not found:")

Status = Literal["passed", "failed", "hidden"]


class CheckResult(NamedTuple):
    check: Check
    label: str
    status: Status
    code: int | None = None


class Script:
    """One shell call's commands, seen as checks and the rest."""

    def __init__(self, commands: Sequence[Command], extra: Sequence[Sequence[str]]) -> None:
        # The shell's own `time` runs what follows as any other command, a probe's function too.
        timed = [it.words[:1] == ("time",) and not "".join(it.words[1:2]).startswith("-") for it in commands]
        self._commands = [it._replace(words=it.words[skip:]) for it, skip in zip(commands, timed, strict=True)]
        self._extra = extra
        self._found = [checks.find(it, extra) if not it.background else [] for it in self._commands]

    @property
    def has_checks(self) -> bool:
        return any(self._found)

    @property
    def only_checks(self) -> bool:
        """Whether a file that appears meanwhile can only be a check's by-product, such as a report."""
        return all(map(self._is_passive, range(len(self._commands))))

    @property
    def restores(self) -> bool:
        """Whether it may change files for a check and then put them back, as `git stash; pytest; git stash pop`."""
        kinds = "".join(
            "c" if self._found[at] else "" if self._is_passive(at) else "r" if program(it.words) in _RESTORERS else "w"
            for at, it in enumerate(self._commands)
        )
        return bool(re.match(r"c*+[rw]++c[cw]*+r", kinds))

    @property
    def ends_with_checks(self) -> bool:
        """Whether the script's own changes to files were all made before its first check."""
        first = min(at for at, found in enumerate(self._found) if found)
        return all(map(self._is_passive, range(first, len(self._commands))))

    @property
    def programs(self) -> set[str]:
        """The names for a probe to wrap."""
        names = {it.words[0] for it, found in zip(self._commands, self._found, strict=True) if found and not it.nested}
        for command in self._commands:
            if program(command.words) in _INSPECTORS or command.words[:2] in (("command", "-v"), ("command", "-V")):
                names -= {*command.words}
            elif command.background:  # `kill $!` would reach the function's shell, not the program
                names -= {*command.words[:1]}
        return set(filter(exit_codes.can_wrap, names))

    def outcomes(
        self, code: int | None, output: str, exits: Sequence[exit_codes.Exit] | None, root: str
    ) -> list[CheckResult]:
        """`code` is the whole script's, None if it did not end by itself; `exits` is what the probe saw."""
        return [it for it in self._judged(code, exits, root) if it.status == "passed" or _started(it, output)]

    def _judged(self, code: int | None, exits: Sequence[exit_codes.Exit] | None, root: str) -> Iterator[CheckResult]:
        for ran in exits or ():
            command = Command(ran.words, ran.directory, {})
            for check in checks.find(command, self._extra):
                yield _by_code(check, checks.label(command, root), ran.code)
        probed = self.programs if exits is not None else set()
        fallible = [it for it, found in zip(self._commands, self._found, strict=True) if found or not _is_setup(it)]
        for command, found in zip(self._commands, self._found, strict=True):
            if code is None or not found or (command.words[0] in probed and not command.nested):
                continue
            for check in found:
                if command.decisive and (code == 0 or len(fallible) == 1):
                    yield _by_code(check, checks.label(command, root), code)
                else:
                    yield CheckResult(check, checks.label(command, root), "hidden")

    def _is_passive(self, index: int) -> bool:
        command = self._commands[index]
        if self._found[index]:
            return True
        name, arguments = program(command.words), command.words[1:]
        if name in ("bash", "sh", "zsh"):  # passive only as the bearer of a script that is in this list
            return any(it.nested for it in self._commands[index + 1 : index + 2])
        writes = {*command.writes} - {os.devnull} or (name == "tee" and not self._found[index - 1] and arguments)
        keeps = name in _SETUP | _READERS or (name == "git" and "".join(arguments[:1]) in _GIT_KEEPING_FILES)
        return keeps and not writes


def _is_setup(command: Command) -> bool:
    return program(unwrapped(command).words) in _SETUP


def _by_code(check: Check, label: str, code: int) -> CheckResult:
    return CheckResult(check, label, "failed" if code else "passed", code)


def _started(outcome: CheckResult, output: str) -> bool:
    runner = outcome.check.runner
    if outcome.code in _NOT_RUN or (runner, outcome.code) in _NO_TESTS:
        return False
    if runner in _NOT_SET_UP and re.search(_NOT_SET_UP[runner], output):
        return False
    if (runner, outcome.code) == ("pytest", 4):  # which is also its code for a broken conftest.py
        return not _PYTEST_USAGE.search(output)
    words = [re.escape(it) for it in runner.split()]
    # A script that started says so, and may go on to miss a script of the same name in one of its workspaces.
    if runner.startswith("package script") and re.search(rf"(?m)^> (\S+ )?{words[-1]}\b", output):
        return True
    return not re.search(_NO_SUCH_CHECK.format(program=words[0], name=words[-1]), output, re.VERBOSE | re.MULTILINE)
