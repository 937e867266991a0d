"""Recognises the commands that are checks: tests, linters and type checkers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.policy.shell.wrappers import program

# A program alone, or with the subcommand that makes it a check.
_KNOWN_NAMES = """
pytest, py.test, unittest, nose2, tox, nox, doctest, mypy, pyright, basedpyright, pylint, flake8, pyflakes, pycodestyle,
ruff check, ty check, pyrefly check, pyre check, bandit, lint-imports, pre-commit run, manage.py test, django test,
django-admin test, runtests.py, hatch test, rye test, rye lint,
jest, vitest, mocha, ava, tap, jasmine, karma start, playwright test, cypress run, tsc, tsgo, vue-tsc, svelte-check,
eslint, oxlint, stylelint, biome check, biome lint, biome ci, flow check, astro check, next lint, ng test, ng lint,
react-scripts test, deno test, deno lint, deno check, bun test,
cargo test, cargo t, cargo nextest, cargo clippy, cargo check,
go test, go vet, gotestsum, golangci-lint run, staticcheck,
dotnet test, ctest, meson test, bazel test, bazelisk test, clang-tidy, cppcheck, swift test, swiftlint, zig test,
rspec, rubocop, standardrb, rails test, srb tc, phpunit, pest, phpstan, psalm, phpcs, artisan test,
mix test, mix credo, mix dialyzer, rebar3 eunit, rebar3 ct, dart test, dart analyze, flutter test, flutter analyze,
cabal test, stack test, hlint, dune test, dune runtest, lein test, ktlint, detekt, busted, luacheck, prove,
shellcheck, bats, yamllint, hadolint, actionlint, markdownlint, tflint, terraform validate, terraform test
"""
_KNOWN = {" ".join(name.split()) for name in _KNOWN_NAMES.split(",")}
_ALIASES = {"py.test": "pytest", "cargo t": "cargo test", "mvnw": "mvn", "gradlew": "gradle", "gmake": "make"}
# These are checks only with one of the options.
_WITH_OPTION = {
    "node": "--test",
    "tsx": "--test",
    "black": "--check",
    "isort": "--check --check-only",
    "prettier": "--check -c",
    "rustfmt": "--check",
    "ruff format": "--check",
    "cargo fmt": "--check",
    "deno fmt": "--check",
    "mix format": "--check-formatted",
    "dotnet format": "--verify-no-changes",
}
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
# These run tasks by name, several at once.
_TASK_RUNNERS = {"make", "just", "task", "rake", "mvn", "gradle", "sbt", "ninja", "turbo", "nx", "composer", "poe"}
_TASK_RUNNERS |= {"deno", "mise", "lerna", "zig", "xcodebuild", "invoke"}
_TASK = re.compile(
    r"(?:^|[-_:./])(?:tests?|specs?|lint|checks?|type-?check|tsc|mypy|pytest|eslint|verify|vet|e2e)(?:$|[-_:./A-Z])"
    r"|[a-z](?:Test|Check)$"
)
_TESTING_BUILDS = {"mvn package", "mvn install", "gradle build"}
_NOT_A_CHECK = re.compile(r"(?:^|[-_:.])(?:watch|clean|install|setup|deps|update|serve|ui|open)(?:$|[-_:.])")
_SCRIPT = re.compile(r"(?:run[-_]?)?(?:tests?|lint|checks?)(?:\.(?:sh|py|rb))?|test_\w+\.py|\w+_test\.(?:py|rb)")
_CHDIR = {"-C", "--directory", "--prefix", "--cwd", "--dir"}
_VALUED = {*_CHDIR, "--filter", "-F", "-w", "--workspace", "-f", "--file", "-pl", "-p", "-x", "-scheme"}
_NO_RUN = {"--help", "-h", "--version", "--collect-only", "--co", "--list", "--listTests", "--dry-run", "--init"}
_NO_RUN |= {"--watch", "--watchAll", "--no-run", "--fixtures", "--showConfig", "--print-config"}


class Run(NamedTuple):
    """A command line that was recognised as a check."""

    runner: str
    arguments: tuple[str, ...]
    directory: str = "."  # where its own option sends it
    script: str = ""  # the file, if the check is a script


def recognise(words: Sequence[str], extra: Sequence[Sequence[str]] = ()) -> list[Run]:
    """Return the checks that an unwrapped command runs. `extra` holds the first words of more commands that count."""
    name, arguments = program(words), tuple(words[1:])
    name = _ALIASES.get(name, name)
    if not name or _NO_RUN.intersection(arguments):
        return []
    for start in extra:
        if program(start) == program(words) and arguments[: len(start) - 1] == tuple(start[1:]):
            return [Run(" ".join([name, *start[1:]]), arguments[len(start) - 1 :])]
    if name == "cargo" and arguments[:1] and arguments[0].startswith("+"):  # a toolchain
        arguments = (*arguments[1:], arguments[0])
    for runner, rest in ((" ".join([name, *arguments[:1]]), arguments[1:]), (name, arguments)):
        if runner in _KNOWN or set(_WITH_OPTION.get(runner, "").split()).intersection(rest):
            return [Run(_ALIASES.get(runner, runner), rest[1:] if rest[:1] == ("run",) else rest)]
    if name in _PACKAGE_MANAGERS:
        return _package_script(name, arguments, extra)
    if name in _TASK_RUNNERS:
        directory, options, tasks = _split(arguments)
        if name == "make" and {"-n", "-q"} & {*options}:
            return []
        checks = [task for task in tasks if _is_check(task) or f"{name} {task}" in _TESTING_BUILDS]
        # Other tasks may be what selects the tests, as in `nx test shop`.
        others = [task for task in tasks if task not in checks and task not in ("run", "task", "clean")]
        options += [f"--with={task}" for task in others]
        return [Run(f"{name} {task}", tuple(options), directory) for task in checks]
    if name in ("sh", "bash", "ruby") and arguments and not arguments[0].startswith("-"):
        words, name = arguments, program(arguments)
    elif ("/" not in words[0] and "." not in name) or words[0] in ("/bin/test", "/usr/bin/test"):
        return []  # the shell's own `test`
    return [Run(name, tuple(words[1:]), script=words[0])] if _SCRIPT.fullmatch(name) else []


def _package_script(name: str, arguments: Sequence[str], extra: Sequence[Sequence[str]]) -> list[Run]:
    directory, options, rest = _split(arguments, stop=True)
    if rest[:1] == ["workspace"]:
        options, rest = [*options, f"--workspace={''.join(rest[1:2])}"], rest[2:]
    if rest[:1] in (["run"], ["run-script"], ["exec"]):
        inner, more, rest = _split(rest[1:], stop=True)
        directory, options = inner if inner != "." else directory, [*options, *more]
    if not rest or rest[0] in ("add", "remove", "install", "why", "info"):
        return []
    # All but npm also run an installed program by name.
    if name != "npm" and "/" not in rest[0] and (runs := recognise(rest, extra)):
        return [run._replace(arguments=(*options, *run.arguments), directory=directory) for run in runs]
    script = "test" if rest[0] == "t" else rest[0]
    return [Run(f"package script {script}", (*options, *rest[1:]), directory)] if _is_check(script) else []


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
        elif word.startswith("-") or equals or word.isdecimal():
            options.append(word)
        else:
            rest.append(word)
            if stop:
                rest += words
    return directory, options, rest


def _is_check(task: str) -> bool:
    is_file = re.search(r"\.(?:[cm]?[jt]sx?|o|c|txt|json|log)$", task)
    return bool(_TASK.search(task)) and not _NOT_A_CHECK.search(task) and not is_file
