"""What a check covers, so that a pass clears the failures it answers for and no others."""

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
    r"--|-[qvxs]+|-r[fEsxXpPaAN]+|-[jn](\d+|auto)|-count=\d+|--(quiet|silent|verbose|no-header|no-summary|exitfirst|bail"
    r"|no-colou?r|disable-warnings|showlocals|no-?capture|no-fail-fast|failfast|runInBand|run|ci|pretty|fix|ff|no-cov"
    r"|no-cache|no-daemon|info|stacktrace|output-on-failure|batch-mode|show-error-codes|keepdb|no-?input|buffer|noEmit"
    r"|parallel)"
    r"|--(tb|colou?r|maxfail|durations|reporters?|output-format|capture|pretty|console|watch|watchAll|verbosity"
    r"|parallel|junit-?xml|cov-report)=.*"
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
            return other.script.removesuffix(".py") in [it.removesuffix(".py") for it in self.targets]
        if (self.runner, self.script) != (other.runner, other.script) or self.filters not in ((), other.filters):
            return False
        if {it for it in self.options if it in other.options or not _STRICTER.fullmatch(it)} != {*other.options}:
            return False
        if self.directory != other.directory and not (self.targets and other.targets):
            return False
        return all(any(self._reaches(own, it) for own in self._places) for it in other._places)

    @property
    def _places(self) -> tuple[str, ...]:
        return self.targets or (self.directory,)

    def _reaches(self, own: str, target: str) -> bool:
        if self.runner.startswith("go ") and os.path.basename(own) != "...":
            return own == target  # one package, without those below it
        return contains(own.removesuffix(f"{os.sep}..."), target)


def find(command: parser.Command, extra: Sequence[Sequence[str]]) -> list[Check]:
    """The checks that one simple command runs."""
    # A configured check may itself start with a wrapper, as in `uv run verify`.
    named = [it for it in extra if list(command.words[: len(it)]) == list(it)]
    inner = command if named else parser.unwrapped(command, wrappers.LAUNCHERS)
    around = {wrappers.program([it]) for it in command.words[: -len(inner.words)]}
    found = []
    for run in runners.recognise(inner.words, extra):
        check = _describe(run, os.path.normpath(os.path.join(inner.directory or "", run.directory)))
        if "xargs" in around:  # it is given some files, and the command line does not say which
            check = replace(check, filters=(*check.filters, "xargs"))
        # A container's paths are not this machine's.
        found.append(check if around & {"docker", "docker-compose"} else replace(check, needs=_needs(check)))
    return found


def label(command: parser.Command, root: str) -> str:
    """The command as one would type it again."""
    typed = " ".join(it if not parser.is_known(it) else shlex.quote(it) for it in command.words)
    # The shell has expanded the words, and the model is shown them.
    for name, value in invocation.environ().items():
        if len(value) >= 8 and value in typed and redaction.secret_name(name):
            typed = typed.replace(value, f"${{{name}}}")
    directory = command.directory or root
    place = os.path.relpath(directory, root) if contains(root, directory) else directory
    return typed if place == "." else f"cd {shlex.quote(place)} && {typed}"


def _describe(run: runners.Run, directory: str) -> Check:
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
    targets_, filters_, options_ = (tuple(sorted(set(it))) for it in (targets, filters, options))
    script = run.script and os.path.normpath(os.path.join(directory, run.script))
    return Check(run.runner, directory, targets_, filters_, options_, script)


def _as_paths(arguments: Sequence[str]) -> list[str]:
    """`tests/a.py` and `tests.a` are both `tests/a`. A bare number is a verbosity or a count of processes."""
    words = [it for it in arguments if it not in ("discover", "--verbosity") and not it.isdecimal()]
    bare = [it if it.startswith("-") else it.removesuffix(".py") for it in words]
    return [it.replace(".", "/") if re.fullmatch(r"\w+(\.\w+)+", it) else it for it in bare]


def _needs(check: Check) -> tuple[str, ...]:
    if check.script:
        return (check.script,)
    files = list(map(_file, check.targets))
    if check.runner in _DOTTED:  # a name's module is known only by finding its file
        files = [next((f"{it}.py" for it in dirs.ancestors(name) if os.path.isfile(f"{it}.py")), "") for name in files]
    all_sources = all(file.endswith(languages.RUNNER_SUFFIXES) for file in files)
    return tuple(files) if files and all_sources else (check.directory,)


def _file(target: str) -> str:
    return target.partition(f"{os.sep}::")[0]
