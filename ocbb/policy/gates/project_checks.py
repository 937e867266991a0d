"""Finds a project's own checks in its files, and what a task such as `make test` is made of. Nothing is run."""

import glob
import json
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from ocbb import dirs, process
from ocbb.policy.gates import checks
from ocbb.policy.gates.checks import Check
from ocbb.policy.shell import parser
from ocbb.workspace import contains

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_SCRIPTS = ("run_tests.sh", "run-tests.sh", "test.sh", "scripts/test.sh", "scripts/test", "script/test", "bin/test")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_HARMLESS = {("cd",), ("echo",), ("mkdir",), ("rm",)}
_INSTALLED = ("node_modules", ".pnp.cjs")
_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini")
# A file that marks a kind of project, the source files of that kind, and the command that tests it.
_MARKERS = (
    ("Cargo.toml", (".rs",), "cargo test"),
    ("go.mod", (".go",), "go test ./..."),
    ("gradlew", (".java", ".kt"), "./gradlew test"),
    ("mvnw", (".java", ".kt"), "./mvnw test"),
    ("pom.xml", (".java", ".kt"), "mvn test"),
    (".rspec", (".rb",), "bundle exec rspec"),
    ("mix.exs", (".ex", ".exs"), "mix test"),
    ("Package.swift", (".swift",), "swift test"),
    ("phpunit.xml", (".php",), "vendor/bin/phpunit"),
    ("phpunit.xml.dist", (".php",), "vendor/bin/phpunit"),
)
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_MOST_DIRECTORIES = 50
_DEEPEST_TASK = 3
_LARGEST_FILE = 1 << 20


def for_files(paths: Sequence[str], root: str, workspace: str) -> str:
    """Return a command that checks these changed files when run in `workspace`, or "" if the project has none.

    The nearest directory with a check wins, and there one for the file's own language. Its program has to be installed.
    """
    by_directory = {(os.path.dirname(path), os.path.splitext(path)[1]): None for path in paths}
    for start, suffix in list(by_directory)[:_MOST_DIRECTORIES]:
        for directory in dirs.ancestors(start):
            if not contains(root, directory):
                break
            for command in _commands(directory, suffix):
                if _is_installed(shlex.split(command)[0], directory):
                    return checks.from_workspace(command, directory, workspace)
    return ""


def steps(check: Check, depth: int = _DEEPEST_TASK) -> list[Check]:
    """Return the checks that a Makefile's target or a package's script runs, as far as its text tells.

    A command that is no known check, and might fail too, is given as a check without a runner.
    """
    tool, _, task = check.runner.rpartition(" ")
    # These options send the tool to another file or package.
    if not depth or any(re.match(r"-[fFwr]\b|--(?:file|filter|workspace|recursive)", word) for word in check.options):
        return []
    if tool == "make":
        lines = _recipe(_makefile(check.directory), task, _DEEPEST_TASK)
    elif tool == "package script":
        lines = [_package_scripts(check.directory).get(task, "")]
    else:
        return []
    found = []
    for line in lines:
        for command in parser.parse(line, check.directory, {}):
            if not command.decisive or command.words[:1] in _HARMLESS:
                continue
            for step in checks.find(command, ()) or [Check("", check.directory, (), (), ())]:
                found += steps(step, depth - 1) or [step]
    # What the caller added, as in `npm test -- a.test.js`, narrows each step.
    return [
        replace(
            step,
            targets=check.targets or step.targets,
            filters=step.filters + check.filters,
            options=step.options + check.options,
        )
        for step in found
    ]


def _commands(directory: str, suffix: str) -> Iterator[str]:
    """Yield the commands that a directory's files give for testing a file with this suffix, the best first."""

    def has(name: str) -> bool:
        return os.path.exists(os.path.join(directory, name))

    makefile = _makefile(directory)
    for target in ("test", "check"):
        # make does nothing for a target that is also a directory's name, unless it is declared phony.
        is_phony = not has(target) or re.search(rf"(?m)^\.PHONY *:.*\b{target}\b", makefile)
        if is_phony and _rule(makefile, target):
            yield f"make {target}"
    if any(re.search(r"(?m)^@?test\b[^:=\n]*:(?!=)", _read(directory, name)) for name in ("justfile", "Justfile")):
        yield "just test"
    yield from (f"./{name}" for name in _SCRIPTS if has(name))
    finders: list[tuple[tuple[str, ...], Callable[[str], Iterator[str]]]] = [
        (_JAVASCRIPT, _javascript_commands),
        ((".py", ".pyi"), _python_commands),
    ]
    is_source = suffix in {*_JAVASCRIPT, ".py", ".pyi", *(own for _, suffixes, _ in _MARKERS for own in suffixes)}
    for suffixes, finder in finders:
        if suffix in suffixes or not is_source:
            yield from finder(directory)
    for marker, suffixes, command in _MARKERS:
        if has(marker) and (suffix in suffixes or not is_source):
            yield command


def _javascript_commands(directory: str) -> Iterator[str]:
    scripts = _package_scripts(directory)
    folders = dirs.ancestors(directory)
    needs_packages = re.search(r'"(?:devD|d)ependencies"\s*:\s*\{\s*"', _read(directory, "package.json"))
    if needs_packages and not any(os.path.exists(f"{folder}/{name}") for folder in folders for name in _INSTALLED):
        return
    locked = (tool for folder in folders for name, tool in _LOCK_FILES.items() if os.path.exists(f"{folder}/{name}"))
    manager = next(locked, "npm")
    for name in ("test", "check", "typecheck", "lint"):
        if name in scripts and not re.search(r"no test specified|--watch(?:All)?(?![\w=])", scripts[name]):
            yield f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"


def _python_commands(directory: str) -> Iterator[str]:
    def has(name: str) -> bool:
        return os.path.exists(os.path.join(directory, name))

    def found(pattern: str) -> list[str]:
        return glob.glob(pattern, root_dir=directory)

    if has("__init__.py") or os.path.basename(directory) in ("test", "tests"):
        return  # tests are run from above a package
    environment = next((f"{name}/bin/" for name in (".venv", "venv") if has(f"{name}/bin/python")), "")
    python = f"{environment}python" if environment else "python3"
    tests = [name for pattern in ("test_*.py", "test*/test_*.py", "test*/*/test_*.py") for name in found(pattern)]
    is_set_up = has("pytest.ini") or any("pytest" in _read(directory, name) for name in _PYTEST_SETTINGS)
    if has("manage.py") and not is_set_up:
        if tests or found("*/tests*"):
            yield f"{python} manage.py test"
    elif tests or (is_set_up and (found("*/tests*") or found("*_test.py") or found("test*/*_test.py"))):
        if environment and has(f"{environment}pytest"):
            yield f"{python} -m pytest -q"
        yield from (f"{tool} run pytest -q" for tool in ("uv", "poetry", "pdm") if is_set_up and has(f"{tool}.lock"))
        if not is_set_up and "unittest" in _read(directory, tests[0]):
            folder = tests[0].rpartition("/")[0]
            is_found = not folder or has(f"{folder}/__init__.py")
            yield f"{python} -m unittest" if is_found else f"{python} -m unittest discover -s {shlex.quote(folder)}"
        elif not environment:
            yield "pytest -q"


def _is_installed(program: str, directory: str) -> bool:
    if "/" in program:
        path = os.path.join(directory, program)
        return os.path.isfile(path) and os.access(path, os.X_OK)
    return any(process.installed(program))


def _read(directory: str, name: str) -> str:
    """Return a file's text, or "" if there is no such regular file."""
    path = os.path.join(directory, name)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(_LARGEST_FILE)


def _package_scripts(directory: str) -> dict[str, str]:
    try:
        scripts = json.loads(_read(directory, "package.json"))["scripts"]
        return {name: script for name, script in scripts.items() if isinstance(script, str)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _makefile(directory: str) -> str:
    return next(filter(None, (_read(directory, name) for name in _MAKEFILES)), "").replace("\\\n", " ")


def _rule(makefile: str, target: str) -> re.Match[str] | None:
    return re.search(rf"(?m)^{re.escape(target)} *:(?!=)(?P<needs>[^#\n]*).*(?P<recipe>(?:\n\t.*)*)", makefile)


def _recipe(makefile: str, target: str, depth: int) -> list[str]:
    """Return the lines that have to succeed for a target, with the Makefile's plain variables filled in."""
    rule = _rule(makefile, target)
    if not rule or not depth:
        return []
    variables = {"MAKE": "make", **dict(re.findall(r"(?m)^(\w+) *[:?]?= *([^$#\n]*)$", makefile))}
    recipe = re.sub(r"\$[({](\w+)[)}]", lambda found: variables.get(found[1], ""), rule["recipe"])
    needed = [line for name in rule["needs"].split() for line in _recipe(makefile, name, depth - 1)]
    return needed + [line.lstrip("\t@") for line in recipe.splitlines() if not line.lstrip("\t@").startswith("-")]
