"""Works out the result of each check in a shell script. Only the exit code says whether a check passed."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ocbb.core.context import Project
from ocbb.core.events import ToolCall
from ocbb.policy.gates import checks, exit_codes
from ocbb.policy.gates.checks import Check
from ocbb.policy.shell.parser import Command, located, parse, parse_call, unwrapped
from ocbb.policy.shell.wrappers import program
from ocbb.workspace import contains

# Programs that prepare for a check, and whose failure is too unlikely to explain a script's exit code.
_SETUP = {"cd", "pushd", "popd", "source", ".", "set", "echo", "printf", "true", "bash", "sh", "zsh"}
_READERS = {"head", "tail", "grep", "rg", "cat", "wc", "sort", "uniq", "cut", "ls", "tee", "pwd", "sleep", "date"}
_READERS |= {"diff", "jq", "tr", "nl", "which", "test", "[", "export"}
# Programs that are used to undo a temporary change.
_RESTORERS = {"git", "cp", "mv", "patch", "sed"}
_GIT_KEEPING_FILES = {"status", "diff", "log", "show", "add", "commit", "push"}
# `git stash` of all changes, which no path limits.
_WHOLE_STASH = re.compile(r"git stash(?: push)?(?: (?:-q|--quiet|-u|--include-untracked|-[qu]{2}|-m \S+))*")
# Commands that set up the shell, without which a later check would not run the same.
_ACTIVATORS = {("source",), (".",), ("conda", "activate"), ("nvm", "use")}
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
  | (?:python|pypy)[\w.]*:\ No\ module\ named\ {program}$
  | (?:Failed\ to\ spawn|no\ such\ (?:sub)?command):\ `(?:{program}|{name})`
  | \A\s*error:\ (?:unexpected\ argument|could\ not\ find\ `Cargo\.toml`)
  | \A\s*npm\ (?:error|ERR!)\ (?:code\ ENOENT|could\ not\ determine\ executable|npx\ canceled)
  | ^\S+:\ can't\ open\ file\ .*{program}
"""
# How runners say that the project does not use them. The first is the script that `npm init` writes.
_NOT_SET_UP = {
    "package script test": r"(?m)^Error: no test specified$",
    # With no tsconfig.json, tsc prints its help and fails.
    "tsc": r"(?s)\A(?!.*error TS\d).*(?:This is not the tsc command|tsc: The TypeScript Compiler|aka\.ms/tsc\b)",
    "eslint": r"ESLint couldn't find (?:an eslint\.config|a configuration file)",
}
_LINE_LIMIT = re.compile(r"(?:head|tail)(?: (?:-n? ?|--lines[= ])(\d+))?")
_DEFAULT_LINE_LIMIT = 10
_PYTEST_USAGE = re.compile(r"error: unrecognized arguments:|ERROR: (?:file or directory )?not found:")
_PYTEST_FAILURE = re.compile(r"(?m)FAIL|ERROR|^E  |^(?:\S+\.py )?[.sxX]*[FE][.sxXFE]*(?: +\[|$)")

Status = Literal["passed", "failed", "hidden"]
# When a check ran, in relation to the script's own changes to files: after them all, before them all, while they were
# stashed, between a change and its likely undoing, or between any others.
Moment = Literal["last", "first", "stashed", "stashed with untracked", "restored", "between"]


class CheckResult(NamedTuple):
    """How one check ended. The status is `hidden` if the commands around it hid its exit code."""

    check: Check
    label: str
    status: Status
    code: int | None = None
    moment: Moment = "last"
    filtered: bool = False  # some of its output may not have been shown
    narrowed: bool = False  # all of its lines were shown, but perhaps without their ends
    line_limit: int | None = None  # how many of its lines `head` or `tail` lets through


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
    def all_checks(self) -> list[Check]:
        return [check for found in self._found for check in found]

    @property
    def only_checks(self) -> bool:
        """Whether a file that appears meanwhile can only be a check's by-product, such as a report."""
        return all(map(self._is_passive, range(len(self._commands))))

    @property
    def checks_other_contents(self) -> bool:
        """Whether a check runs while changes are stashed or otherwise set aside, on files that are then put back."""
        moments = (self._moment(index) for index, found in enumerate(self._found) if found)
        return any(moment in ("stashed", "stashed with untracked", "restored") for moment in moments)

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
        results = self._judged(code, exits, root, output)
        started = [result for result in results if result.status == "passed" or _started(result, output)]
        has_head = any(program(command.words) == "head" for command in self._commands)
        return [result for result in started if not (has_head and _lost_its_reader(result, output))]

    def _with_checks(self) -> Iterator[tuple[Command, list[Check]]]:
        return zip(self._commands, self._found, strict=True)

    def _judged(
        self, code: int | None, exits: Sequence[exit_codes.Exit] | None, root: str, output: str
    ) -> list[CheckResult]:
        results: list[tuple[int, CheckResult]] = []
        index = -1
        for ran in exits or ():
            index = self._position(ran, index)
            command = self._commands[index]._replace(words=ran.words, directory=ran.directory)
            for check in checks.find(command, self._extra):
                label = checks.label(command, root, expanded=True)
                results.append((index, self._result(index, check, label, ran.code, root)))
        probed = self.programs if exits is not None else set()
        fallible = [command for command, found in self._with_checks() if found or not _is_setup(command)]
        for index, (command, found) in enumerate(self._with_checks()):
            if code is None or not found or (command.words[0] in probed and not command.nested):
                continue
            own_code = code if command.decisive and (code == 0 or len(fallible) == 1) else None
            label = checks.label(command, root)
            results += [(index, self._result(index, check, label, own_code, root)) for check in found]
        results.sort(key=lambda pair: pair[0])
        return [
            result._replace(
                filtered=self._is_filtered(index, output),
                narrowed=self._is_narrowed(index),
                line_limit=self._line_limit(index),
            )
            for index, result in results
        ]

    def _position(self, ran: exit_codes.Exit, previous: int) -> int:
        """Return the index of the command that a recorded exit belongs to, given that of the exit before it."""
        same_program = [index for index, command in enumerate(self._commands) if command.words[:1] == ran.words[:1]]
        same_words = [index for index in same_program if self._commands[index].words == ran.words]
        candidates = same_words or [index for index in same_program if self._found[index]] or [max(previous, 0)]
        return next((index for index in candidates if index > previous), candidates[-1])  # the last one is in a loop

    def _result(self, index: int, check: Check, label: str, code: int | None, root: str) -> CheckResult:
        status: Status = "hidden" if code is None else "failed" if code else "passed"
        setup = [
            _activation(command, root)
            for command in self._commands[:index]
            if {command.words[:1], command.words[:2]} & _ACTIVATORS
        ]
        label = " && ".join([*setup, label])
        return CheckResult(check, label, status, code, self._moment(index))

    def _only_reader(self, index: int) -> Command | None:
        """Return the command that a command's output is piped to, if it goes to that one and no further."""
        command, reader = self._commands[index], next(iter(self._commands[index + 1 :]), None)
        if not command.captured or command.writes or not reader or reader.captured:
            return None
        return reader

    def _is_filtered(self, index: int, output: str) -> bool:
        """Whether a pipe or a file may have kept some of a command's output from being shown."""
        reader = self._only_reader(index)
        if not reader:
            return self._commands[index].captured
        if (limit := self._line_limit(index)) is not None:
            return len(output.splitlines()) >= limit
        return program(reader.words) not in ("cat", "tee")

    def _line_limit(self, index: int) -> int | None:
        """Return N if a command's output goes through `head -N` or `tail -N` and nothing else."""
        reader = self._only_reader(index)
        limit = _LINE_LIMIT.fullmatch(" ".join(reader.words)) if reader else None
        return int(limit[1] or _DEFAULT_LINE_LIMIT) if limit else None

    def _is_narrowed(self, index: int) -> bool:
        """Whether a command's output goes through `cut -c1-N` and nothing else."""
        reader = self._only_reader(index)
        return bool(reader and re.fullmatch(r"cut -c ?1?-\d+", " ".join(reader.words)))

    def _moment(self, index: int) -> Moment:
        active = [position for position in range(len(self._commands)) if not self._is_passive(position)]
        before = [self._commands[position] for position in active if position < index]
        after = [self._commands[position] for position in active if position > index]
        if not after:
            return "last"
        if not before:
            return "first"
        if len(before) == 1 and _WHOLE_STASH.fullmatch(" ".join(word.replace(" ", "_") for word in before[0].words)):
            takes_untracked = {"-u", "-qu", "-uq", "--include-untracked"}.intersection(before[0].words)
            return "stashed with untracked" if takes_untracked else "stashed"
        return "restored" if any(program(command.words) in _RESTORERS for command in after) else "between"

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
        only_prints = name == "sed" and not any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in arguments)
        return (keeps or only_prints) and not writes


def of_call(call: ToolCall, project: Project) -> Script | None:
    """Return a call's commands, if there is a check among them."""
    if call.command is None or call.background:
        return None
    script = Script(parse_call(call, project), configured_checks(project))
    return script if script.has_checks else None


def configured_checks(project: Project) -> list[list[str]]:
    """Return the first words of the commands that count as checks because the user listed them."""
    # One of `auto_checks` keeps its usual meaning if it has one, so that its runs compare with the agent's.
    listed = [words for command in project.config.gates.checks if (words := _words(command))]
    unknown = [
        command for command in project.config.auto_checks if not Script(parse(command, "/", {}), listed).has_checks
    ]
    return listed + [words for command in unknown if (words := _words(command))]


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # it has a lone quote, which is then taken as part of a word
        return command.split()


def _without_time(command: Command) -> Command:
    """Drop the shell's own `time`, which runs what follows like any other command, even a probe's function."""
    has_options = "".join(command.words[1:2]).startswith("-")
    return command._replace(words=command.words[1:]) if command.words[:1] == ("time",) and not has_options else command


def _is_setup(command: Command) -> bool:
    return program(unwrapped(command).words) in _SETUP


def _activation(command: Command, root: str) -> str:
    """Return a command such as `source .venv/bin/activate`, as it has to be written in `root`."""
    words = command.words
    if words[0] in ("source", ".") and words[1:] and (path := located(words[1], command.directory)):
        words = (words[0], os.path.join(".", os.path.relpath(path, root)) if contains(root, path) else path, *words[2:])
    return checks.label(Command(words, root, {}), root)


def _lost_its_reader(result: CheckResult, output: str) -> bool:
    """Whether pytest seems to have failed only because `head` closed the pipe. Python does not exit with 141 then."""
    if result.check.runner != "pytest" or result.code not in (1, 120) or not result.filtered:
        return False
    is_unfinished = "test session starts" in output and not re.search(r"\d+ (?:passed|failed|error)", output)
    return is_unfinished and not _PYTEST_FAILURE.search(output)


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
