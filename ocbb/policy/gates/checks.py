"""Works out what a check covers, so that a pass clears the failures that it answers for, and no others."""

import glob
import os
import re
import shlex
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from ocbb import dirs, invocation, languages, redaction
from ocbb.policy.gates import runners
from ocbb.policy.shell import parser, wrappers
from ocbb.workspace import contains

# Options that change how a run is reported or paced, but not what has to pass.
_COSMETIC = re.compile(
    r"""
      (?P<short> -- | -[qvxs]+ | -r[fEsxXpPaAN]+ | -[jn](\d+|auto) | -count=\d+ )
    | --(?P<flag>
        quiet|silent|verbose|no-header|no-summary|exitfirst|bail|no-colou?r|disable-warnings|showlocals|no-?capture
        |no-fail-fast|failfast|runInBand|run|ci|pretty|fix|ff|no-cov|no-cache|no-daemon|info|stacktrace
        |output-on-failure|batch-mode|show-error-codes|keepdb|no-?input|buffer|noEmit|parallel
      )
    | --(?P<with_value>
        tb|colou?r|maxfail|durations|reporters?|output-format|capture|pretty|console|watch|watchAll|verbosity
        |parallel|junit-?xml|cov-report
      )=.*
    """,
    re.VERBOSE,
)
_COSMETIC_VALUED = {"--tb", "--maxfail", "--durations", "--reporter", "--output-format", "-n", "-j", "-count"}
_COSMETIC_VALUED |= {"--cov-report", "--junitxml"}
# Options that only ask for more: the run with them covers the run without them.
_STRICTER = re.compile(r"--cov(-[\w-]+)?(=.*)?|--(coverage|strict|workspace|all-targets)|-race|-cover(profile=.*)?")
# These name a test as `package.module.Class`.
_DOTTED = {"unittest", "manage.py test", "django test", "django-admin test", "runtests.py"}
# Options that pick some tests by name: the run without them covers the run with them.
_FILTERS = {"-k", "-t", "-g", "--grep", "-run", "--filter", "--tests", "--testNamePattern", "--test-name-pattern"}
_FILTERS |= {"-Dtest"}


class Check(msgspec.Struct, frozen=True):
    """A run of a test, a linter or a type checker, reduced to what decides whether it passes."""

    runner: str
    directory: str
    targets: tuple[str, ...]  # absolute, with `::` as one more level
    filters: tuple[str, ...]
    options: tuple[str, ...]
    script: str = ""
    needs: tuple[str, ...] = ()  # it can pass only while one of these paths exists; none if that cannot be told

    def covers(self, other: "Check") -> bool:
        """Whether this check cannot pass while `other` fails, as far as the command lines tell."""
        if self.runner in ("pytest", "unittest") and other.script and not self.filters:
            return other.script.removesuffix(".py") in [target.removesuffix(".py") for target in self.targets]
        if (self.runner, self.script) != (other.runner, other.script) or self.filters not in ((), other.filters):
            return False
        stricter = {option for option in self.options if option not in other.options and _STRICTER.fullmatch(option)}
        if set(self.options) - stricter != set(other.options):
            return False
        if self.directory != other.directory and not (self.targets and other.targets):
            return False
        return all(any(self.reaches(own, place) for own in self.places) for place in other.places)

    @property
    def places(self) -> tuple[str, ...]:
        """The files and directories that it checks."""
        return self.targets or (self.directory,)

    def reaches(self, own: str, target: str) -> bool:
        """Whether a run on the place `own` takes in `target`."""
        if self.runner.startswith("go ") and os.path.basename(own) != "...":
            return own == target  # one package, without those below it
        return contains(own.removesuffix(f"{os.sep}..."), target)


def find(command: parser.Command, extra: Sequence[Sequence[str]]) -> list[Check]:
    """Return the checks that one simple command runs."""
    # A configured check may itself start with a wrapper, as in `uv run verify`.
    named = [start for start in extra if list(command.words[: len(start)]) == list(start)]
    inner = command if named else parser.unwrapped(command, wrappers.LAUNCHERS)
    around = {wrappers.program([word]) for word in command.words[: -len(inner.words)]}
    found = []
    for run in runners.recognise(inner.words, extra):
        check = _describe(run, os.path.normpath(os.path.join(inner.directory or "", run.directory)))
        if "xargs" in around:  # it is given some files, and the command line does not say which
            check = replace(check, filters=(*check.filters, "xargs"))
        # A container's paths are not this machine's.
        found.append(check if around & {"docker", "docker-compose"} else replace(check, needs=_needs(check)))
    return found


def label(command: parser.Command, root: str, *, expanded: bool = False) -> str:
    """Return a command line that runs the command again from `root`.

    With `expanded`, the words are those that the program was given, and no longer those that were typed.
    """
    directory = command.directory or root
    words = list(command.words)
    if wrappers.program(words) == "xargs":  # without its input it would wait, and without xargs it checks more
        words = list(parser.unwrapped(command).words)
    inherited = invocation.environ()
    assignments = [
        f"{name}={_quote(value, expands=True)}"
        for name, value in command.variables.items()
        if name not in parser.INHERITED or value != inherited.get(name)
    ]
    typed = [
        word if not expanded and _is_pattern(word, directory) else _quote(word, expands=not expanded) for word in words
    ]
    return from_workspace(" ".join([*assignments, *typed]), directory, root)


def from_workspace(command: str, directory: str, root: str) -> str:
    """Return a command line that runs `command` in `directory`, when it is started in `root`."""
    place = os.path.relpath(directory, root) if contains(root, directory) else directory
    return command if place == "." else f"cd {shlex.quote(place)} && {command}"


def _quote(word: str, *, expands: bool) -> str:
    """Quote a word for the shell. With `expands`, a `$` in it is left for the shell to expand."""
    if expands and not parser.is_known(word):
        return word if word.startswith("$(") else f'"{word}"'
    # The shell has expanded the words, and the model is shown them.
    for name, value in invocation.environ().items():
        if len(value) >= 8 and value in word and redaction.secret_name(name):
            return f'"${{{name}}}"'.join(_quote(part, expands=False) if part else "" for part in word.split(value))
    return shlex.quote(word)


def _is_pattern(word: str, directory: str) -> bool:
    """Whether a word is a wildcard that the shell replaces with file names."""
    return bool(re.fullmatch(r"[\w./*-]*\*[\w./-]*", word) and glob.glob(word, root_dir=directory))


def _describe(run: runners.Run, directory: str) -> Check:
    """Sort a run's arguments into targets, filters and options, and drop those that are cosmetic."""
    targets, filters, options = [], [], []
    words = iter(_as_paths(run.arguments) if run.runner in _DOTTED else run.arguments)
    open_option = ""
    for word in words:
        name, equals, value = word.partition("=")
        path = os.path.normpath(os.path.join(directory, word.replace("::", f"{os.sep}::")))
        was_open, open_option = open_option, ""
        if name in _FILTERS:
            filters.append(f"{name}={value if equals else next(words, '')}")
        elif word in ("--lf", "--last-failed"):
            filters.append("--lf")
        elif name in _COSMETIC_VALUED and not equals:
            next(words, None)
        elif _COSMETIC.fullmatch(word):
            continue
        elif word.startswith(("-", "+")) or (equals and name.isidentifier()):
            options.append(word)
            open_option = "" if equals or word in ("-race", "-cover", "--strict", "--coverage") else word
        elif was_open == "--cov" or (was_open and not os.path.exists(_file(path).removesuffix("..."))):
            options[-1] += f"={word}"
        else:
            targets.append(path)
    targets_, filters_, options_ = (tuple(sorted(set(group))) for group in (targets, filters, options))
    script = run.script and os.path.normpath(os.path.join(directory, run.script))
    return Check(run.runner, directory, targets_, filters_, options_, script)


def _as_paths(arguments: Sequence[str]) -> list[str]:
    """Turn both `tests/a.py` and `tests.a` into `tests/a`. Drop bare numbers, which are verbosities or counts."""
    words = [word for word in arguments if word not in ("discover", "--verbosity") and not word.isdecimal()]
    if "-t" in words:  # here it gives the top-level directory, and is no filter
        del words[words.index("-t") : words.index("-t") + 2]
    bare = [word if word.startswith("-") else word.removesuffix(".py") for word in words]
    return [word.replace(".", "/") if re.fullmatch(r"\w+(\.\w+)+", word) else word for word in bare]


def _needs(check: Check) -> tuple[str, ...]:
    """Return the paths of which one must exist for the check to pass."""
    if check.script:
        return (check.script,)
    files = list(map(_file, check.targets))
    if check.runner in _DOTTED:
        files = [_module_file(name) for name in files]
    all_sources = all(file.endswith(languages.RUNNER_SUFFIXES) for file in files)
    return tuple(files) if files and all_sources else (check.directory,)


def _module_file(name: str) -> str:
    """Return the Python file that holds a test named like `package/module/Class`, or "" if there is none."""
    return next((f"{stem}.py" for stem in dirs.ancestors(name) if os.path.isfile(f"{stem}.py")), "")


def _file(target: str) -> str:
    return target.partition(f"{os.sep}::")[0]
