"""Recognises the commands that are checks: tests, linters, type checkers and builds."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.policy.gates import runner_names as names
from ocbb.policy.shell import wrappers
from ocbb.policy.shell.wrappers import program

_CHDIR = {"-C", "--directory", "--prefix", "--cwd", "--dir"}
_VALUED = {*_CHDIR, "--filter", "-F", "-w", "--workspace", "-f", "--file", "-pl", "-p", "-x", "-scheme", "--config"}
_VALUED |= {"--color", "--loglevel", "-Z", "--scope", "-workspace", "-project", "-destination", "--justfile"}
_INTERPRETER_VALUED = {"-I", "-r", "--require", "--import", "--loader", "-File"}
_INLINE_CODE = re.compile(r"-[a-z]*c|-[epn]|--eval|--print")
_SOURCE_FILE = re.compile(r".+\.(?:c|cc|cpp|cxx|m|f\d*|java|kt|rs|swift|hs)")
_ENVIRONMENT = wrappers.Wrapper("-e --env --environment -p --project --manifest-path --venv", "-C --directory")
_ENVIRONMENTS = {f"{name} run": _ENVIRONMENT for name in names.ENVIRONMENT_MANAGERS}
_PACKAGE_COMMANDS = {"add", "remove", "install", "why", "info", "ci", "create", "update", "upgrade", "view", "ls"}


class Run(NamedTuple):
    """A command line that was recognised as a check."""

    runner: str
    arguments: tuple[str, ...]
    directory: str = "."  # where its own option sends it
    script: str = ""  # the file, if the check is a script


def recognise(words: Sequence[str], extra: Sequence[Sequence[str]] = ()) -> list[Run]:
    """Return the checks that an unwrapped command runs. `extra` holds the first words of more commands that count."""
    name, arguments = program(words), tuple(words[1:])
    name = names.ALIASES.get(name, name)
    if not name or names.NO_RUN.union(names.NO_RUN_OF.get(name, "").split()).intersection(arguments):
        return []
    for start in extra:
        if program(start) == program(words) and arguments[: len(start) - 1] == tuple(start[1:]):
            return [Run(" ".join([name, *start[1:]]), arguments[len(start) - 1 :])]
    if run := _known_program(name, arguments):
        return [run]
    if name in names.PACKAGE_MANAGERS:
        return _package_script(name, arguments, extra)
    if name in names.ENVIRONMENT_MANAGERS:
        return _in_environment(words, extra)
    for runner, rest in ((" ".join([name, *arguments[:1]]), arguments[1:]), (name, arguments)):
        if runner in names.TASK_RUNNERS:
            return _tasks(runner, rest)
    return _script(words)


def is_build(runner: str) -> bool:
    """Whether a check only builds the project, so that its pass says nothing about the tests."""
    if runner in names.BUILDS or runner in names.COMPILERS or runner == "build.sh":
        return True
    task = runner.rpartition(" ")[2]
    return _is_build_task(task) and not _is_check_task(task) and runner not in names.TESTING_BUILDS


def _known_program(name: str, arguments: tuple[str, ...]) -> Run | None:
    """Recognise a program that is a check by its name, or by the subcommand that follows its own options."""
    if name in names.COMPILERS:
        return Run(name, arguments) if any(map(_SOURCE_FILE.fullmatch, arguments)) else None
    directory, options, rest = _split(arguments, stop=True)
    forms = [
        Run(" ".join([name, *arguments[:1]]), arguments[1:]),
        Run(name, arguments),
        Run(" ".join([name, *rest[:1]]), (*rest[1:], *options), directory),
    ]
    for run in forms:
        known = run.runner in names.TESTS_AND_LINTERS or run.runner in names.BUILDS or run.runner in names.ALIASES
        if known or set(names.WITH_OPTION.get(run.runner, "").split()).intersection(run.arguments):
            own = run.arguments[1:] if run.arguments[:1] == ("run",) else run.arguments
            return run._replace(runner=names.ALIASES.get(run.runner, run.runner), arguments=own)
    return None


def _package_script(name: str, arguments: Sequence[str], extra: Sequence[Sequence[str]]) -> list[Run]:
    if name == "pnpm":  # its -w takes no value, unlike npm's
        arguments = ["--workspace-root" if word == "-w" else word for word in arguments]
    directory, options, rest = _split(arguments, stop=True)
    if rest[:1] == ["workspace"]:
        options, rest = [*options, f"--workspace={''.join(rest[1:2])}"], rest[2:]
    if rest[:1] and rest[0] in _PACKAGE_COMMANDS:
        return []
    runs_program = name != "npm"  # all others also run an installed program by name
    while rest and rest[0] in ("workspaces", "foreach", "recursive", "run", "run-script", "exec"):
        runs_program = runs_program or rest[0] == "exec"
        options += ["--workspaces"] if rest[0] in ("workspaces", "recursive") else []
        inner, more, rest = _split(rest[1:], stop=True)
        directory, options = inner if inner != "." else directory, [*options, *more]
    if not rest:
        return []
    if runs_program and "/" not in rest[0] and (runs := recognise(rest, extra)) and not runs[0].script:
        return [run._replace(arguments=(*options, *run.arguments), directory=directory) for run in runs]
    script = "test" if rest[0] == "t" else rest[0]
    if _is_check_task(script) or _is_build_task(script):
        return [Run(f"package script {script}", (*options, *rest[1:]), directory)]
    return []


def _in_environment(words: Sequence[str], extra: Sequence[Sequence[str]]) -> list[Run]:
    """Recognise `hatch run test`, which names a task, and `poetry run pytest`, which names a program."""
    name = program(words)
    if name == "pdm" and words[1:] and _is_check_task(words[1]):
        words = [name, "run", *words[1:]]  # pdm lets `run` be left out
    step = wrappers.peel(words, _ENVIRONMENTS)
    if not step:
        return []
    directory, task, inner = step.directory or ".", step.words[0], step.words
    if name == "hatch":  # the environment's name may come first, as in `dev:pytest`
        inner = (task.rpartition(":")[2], *inner[1:])
    while step := wrappers.peel(inner, wrappers.LAUNCHERS):
        inner = step.words
    if runs := recognise(inner, extra):
        return [run._replace(directory=os.path.normpath(os.path.join(directory, run.directory))) for run in runs]
    return [Run(f"{name} {task}", inner[1:], directory)] if _is_check_task(task) or _is_build_task(task) else []


def _tasks(name: str, arguments: Sequence[str]) -> list[Run]:
    directory, options, tasks = _split(arguments)
    if not tasks and name in names.DEFAULT_TASKS:
        return [Run(f"{name} {names.DEFAULT_TASKS[name]}", tuple(options), directory)]
    if name == "composer" and tasks[:1] in (["require"], ["remove"], ["show"], ["why"]):
        return []
    checks = [task for task in tasks if _is_check_task(task) or f"{name} {task}" in names.TESTING_BUILDS]
    # A build beside a test is a step of that test, as in `zig build test`.
    checks = checks or list(filter(_is_build_task, tasks))
    # Other tasks may be what selects the tests, as in `nx test shop`.
    others = [task for task in tasks if task not in checks and task not in ("run", "task", "clean")]
    options += [f"--with={task}" for task in others if not _is_build_task(task)]
    return [Run(f"{name} {task}", tuple(options), directory) for task in checks]


def _script(words: Sequence[str]) -> list[Run]:
    """Recognise one of the project's own scripts by its name, whether it is run directly or by an interpreter."""
    if program(words) in names.INTERPRETERS:
        index = 1
        while index < len(words) and words[index].startswith("-"):
            if _INLINE_CODE.fullmatch(words[index]) and (program(words), words[index]) != ("bash", "-e"):
                return []
            index += 2 if words[index] in _INTERPRETER_VALUED else 1
        words = words[index:]
        if words and "node_modules/" in words[0]:  # as in `node --experimental-vm-modules node_modules/.bin/jest`
            name = os.path.splitext(program(words))[0]
            if run := _known_program(name, tuple(words[1:])):
                return [run]
    elif not {"/", "."}.intersection(words[0]) or words[0] in ("/bin/test", "/usr/bin/test"):
        return []  # the shell's own `test`
    if not words:
        return []
    name, arguments = program(words), tuple(words[1:])
    operands = [word for word in arguments if not word.startswith("-")]
    by_name = names.CHECK_SCRIPT.fullmatch(name) and not (name.endswith(".sh") and names.NOT_A_CHECK.search(name))
    by_verb = name.endswith(".sh") and arguments[:1] in (("test",), ("lint",), ("typecheck",))
    if by_name or by_verb or (names.PIPELINE_SCRIPT.search(words[0]) and not operands):
        return [Run(name, arguments, script=words[0])]
    return []


def _split(arguments: Sequence[str], *, stop: bool = False) -> tuple[str, list[str], list[str]]:
    """Split arguments into the directory to run in, the other options, and the remaining words.

    With `stop`, everything after the first remaining word is taken as it is.
    """
    directory, options, rest = ".", [], []
    words = iter(arguments)
    for word in words:
        name, equals, value = word.partition("=")
        if name in _VALUED:
            value = value if equals else next(words, "")
            if name in _CHDIR:
                directory = value
            else:
                options.append(f"{name}={value}")
        elif word.startswith(("-", "+")) or equals or word.isdecimal():
            options.append(word)
        else:
            rest.append(word)
            if stop:
                rest += words
    return directory, options, rest


def _is_check_task(task: str) -> bool:
    return bool(names.CHECK_TASK.search(task)) and not _does_something_else(task)


def _is_build_task(task: str) -> bool:
    return bool(names.BUILD_TASK.search(task)) and not _does_something_else(task) and not names.NOT_A_BUILD.search(task)


def _does_something_else(task: str) -> bool:
    is_file = re.search(r"\.(?:[cm]?[jt]sx?|o|c|py|sh|txt|json|log)$", task)
    return bool(is_file or names.NOT_A_CHECK.search(task))
