"""Works out the result of each check in a shell script. Only the exit code says whether a check passed."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ocbb.policy.gates import checks, exit_codes
from ocbb.policy.gates.checks import Check
from ocbb.policy.shell.parser import Command, unwrapped
from ocbb.policy.shell.wrappers import program

# Programs that prepare for a check, and whose failure is too unlikely to explain a script's exit code.
_SETUP = {"cd", "pushd", "popd", "source", ".", "set", "echo", "printf", "true", "bash", "sh", "zsh"}
_READERS = {"head", "tail", "grep", "rg", "cat", "wc", "sort", "uniq", "cut", "ls", "tee", "pwd", "sleep", "date"}
# Programs that are used to undo a temporary change.
_RESTORERS = {"git", "cp", "mv", "patch", "sed"}
_GIT_KEEPING_FILES = {"status", "diff", "log", "show", "add", "commit", "push"}
# These would show that a probe has replaced the program with a function.
_INSPECTORS = {"type", "which", "whence", "hash"}
# The exit codes for "not executable", "not found", and "the reader of its output has gone".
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
    """How one check ended. The status is `hidden` if the commands around it hid its exit code."""

    check: Check
    label: str
    status: Status
    code: int | None = None


class Script:
    """The commands of one tool call, and the checks among them. `extra` has the checks that the user configured."""

    def __init__(self, commands: Sequence[Command], extra: Sequence[Sequence[str]]) -> None:
        self._commands = [_without_time(command) for command in commands]
        self._extra = extra
        self._found = [[] if command.background else checks.find(command, extra) for command in self._commands]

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
        has_changed = has_checked_change = False
        for index, command in enumerate(self._commands):
            if self._found[index]:
                has_checked_change = has_changed
            elif not self._is_passive(index):
                if has_checked_change and program(command.words) in _RESTORERS:
                    return True
                has_changed = True
        return False

    @property
    def ends_with_checks(self) -> bool:
        """Whether the script's own changes to files were all made before its first check."""
        first = min(index for index, found in enumerate(self._found) if found)
        return all(map(self._is_passive, range(first, len(self._commands))))

    @property
    def programs(self) -> set[str]:
        """The names of the programs for a probe to wrap."""
        names = {command.words[0] for command, found in self._with_checks() if found and not command.nested}
        for command in self._commands:
            if program(command.words) in _INSPECTORS or command.words[:2] in (("command", "-v"), ("command", "-V")):
                names -= {*command.words}
            elif command.background:  # `kill $!` would reach the function's shell, not the program
                names -= {*command.words[:1]}
        return set(filter(exit_codes.can_wrap, names))

    def results(
        self, code: int | None, output: str, exits: Sequence[exit_codes.Exit] | None, root: str
    ) -> list[CheckResult]:
        """Return the result of each check that really ran.

        `code` is the whole script's exit code, or None if it did not end by itself. `exits` is what the probe saw.
        """
        results = self._judged(code, exits, root)
        return [result for result in results if result.status == "passed" or _started(result, output)]

    def _with_checks(self) -> Iterator[tuple[Command, list[Check]]]:
        return zip(self._commands, self._found, strict=True)

    def _judged(self, code: int | None, exits: Sequence[exit_codes.Exit] | None, root: str) -> Iterator[CheckResult]:
        for ran in exits or ():
            command = Command(ran.words, ran.directory, {})
            for check in checks.find(command, self._extra):
                yield _by_code(check, checks.label(command, root), ran.code)
        probed = self.programs if exits is not None else set()
        fallible = [command for command, found in self._with_checks() if found or not _is_setup(command)]
        for command, found in self._with_checks():
            if code is None or not found or (command.words[0] in probed and not command.nested):
                continue
            for check in found:
                if command.decisive and (code == 0 or len(fallible) == 1):
                    yield _by_code(check, checks.label(command, root), code)
                else:
                    yield CheckResult(check, checks.label(command, root), "hidden")

    def _is_passive(self, index: int) -> bool:
        """Whether a command is a check, or is known to leave the project's files alone."""
        command = self._commands[index]
        if self._found[index]:
            return True
        name, arguments = program(command.words), command.words[1:]
        if name in ("bash", "sh", "zsh"):  # a shell is passive only if its script is known, and so is judged too
            return any(following.nested for following in self._commands[index + 1 : index + 2])
        writes = {*command.writes} - {os.devnull} or (name == "tee" and not self._found[index - 1] and arguments)
        keeps = name in _SETUP | _READERS or (name == "git" and "".join(arguments[:1]) in _GIT_KEEPING_FILES)
        return keeps and not writes


def _without_time(command: Command) -> Command:
    """Drop the shell's own `time`, which runs what follows like any other command, even a probe's function."""
    has_options = "".join(command.words[1:2]).startswith("-")
    return command._replace(words=command.words[1:]) if command.words[:1] == ("time",) and not has_options else command


def _is_setup(command: Command) -> bool:
    return program(unwrapped(command).words) in _SETUP


def _by_code(check: Check, label: str, code: int) -> CheckResult:
    return CheckResult(check, label, "failed" if code else "passed", code)


def _started(result: CheckResult, output: str) -> bool:
    """Whether a check that did not pass has run at all. One that is missing, or was called wrongly, has not."""
    runner = result.check.runner
    if result.code in _NOT_RUN or (runner, result.code) in _NO_TESTS:
        return False
    if runner in _NOT_SET_UP and re.search(_NOT_SET_UP[runner], output):
        return False
    if (runner, result.code) == ("pytest", 4):  # which is also its code for a broken conftest.py
        return not _PYTEST_USAGE.search(output)
    words = [re.escape(word) for word in runner.split()]
    # A script that started says so, and may go on to miss a script of the same name in one of its workspaces.
    if runner.startswith("package script") and re.search(rf"(?m)^> (\S+ )?{words[-1]}\b", output):
        return True
    return not re.search(_NO_SUCH_CHECK.format(program=words[0], name=words[-1]), output, re.VERBOSE | re.MULTILINE)
