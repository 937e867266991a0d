"""Finding the project that holds a directory, and running git on it whatever the environment points at."""

import os
import re
from collections.abc import Mapping, Sequence

from ocbb import checkouts, dirs, invocation, process
from ocbb.errors import OcbbError
from ocbb.workspace import contains

# Set inside git's own hooks, among other places.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_SETTINGS = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c", "core.safecrlf=false")
# The settings that name a program for git to run. `required` is here because it makes a missing filter an error.
_PROGRAM_SETTING = re.compile(
    r"""
      filter \. .+ \. (?: clean | smudge | process | required )
    | diff \. (?: external | .+ \. (?: command | textconv ) )
    | merge \. .+ \. driver
    | gpg \. (?: .+ \. )? program
    | core \. alternaterefscommand
    | hook \. .+ \. command
    """,
    re.VERBOSE,
)
# The frequent commands that consult none of those settings, which saves reading them first.
_INERT = {"rev-parse", "check-ignore", "ls-tree", "rev-list", "diff-tree", "init"}


def checkout(directory: str) -> str | None:
    """Return the checkout that holds a directory, which may be named through a link."""
    return checkouts.nearest(os.path.realpath(directory))


def top(directory: str) -> str:
    """Return the project's root: the checkout that holds the directory, or else the directory itself.

    A checkout that holds the user's home does not count: dotfiles kept in git do not make a home one project.
    """
    found = checkout(directory)
    return found if found and not _holds_home(found) else os.path.realpath(directory)


def folders_down_to(directory: str) -> list[str]:
    """List the directories from the checkout down to this one. Outside git, that is this one alone."""
    real = os.path.realpath(directory)
    first = checkout(real) or real
    return [folder for folder in reversed(dirs.ancestors(real)) if contains(first, folder)]


def _holds_home(directory: str) -> bool:
    return contains(directory, os.path.realpath(invocation.home()))


def in_project(directory: str, path: str) -> bool:
    """Whether a path, or what it links to, may have come with the project that holds the directory."""
    project = top(directory)
    if _holds_home(project):
        return False  # a home directory or the whole disk is no project
    entry = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    return any(contains(project, form) for form in (invocation.abspath(path), entry, os.path.realpath(path)))


def outside_program(directory: str, name: str) -> str | None:
    """Find the first program of that name on PATH that did not come with the project."""
    return next((path for path in process.installed(name) if not in_project(directory, path)), None)


def outside_path(directory: str) -> str:
    """Return PATH without the entries that point into the project."""
    entries = (entry for entry in invocation.exec_path() if os.path.isabs(entry))
    return os.pathsep.join(entry for entry in entries if not in_project(directory, entry))


def run(
    directory: str,
    arguments: Sequence[str],
    *,
    seconds: float = 60,
    cancel: process.Cancel | None = None,
    trusted: bool = False,
) -> process.Finished:
    """Run git. Unless the project is `trusted`, it runs no hook and no program that the repository's config names."""
    program = outside_program(directory, "git")
    if not program:
        raise OcbbError("git is not installed.")
    environment = {name: value for name, value in invocation.environ().items() if name not in _REDIRECTING}
    if not trusted:
        # A partial clone fetches missing objects on need, through commands that its config can name.
        environment |= {"GIT_ALLOW_PROTOCOL": "none", "PATH": outside_path(directory)}
        if arguments[0] not in _INERT:
            environment |= _overrides(program, directory, environment)
    argv = [program, "--no-optional-locks", *_SETTINGS, *arguments]
    return process.run(argv, seconds=seconds, cwd=directory, env=environment, cancel=cancel)


def output(
    directory: str,
    arguments: Sequence[str],
    *,
    seconds: float = 60,
    cancel: process.Cancel | None = None,
    trusted: bool = False,
) -> str:
    """Run git and return its output, less the last line break. A failure is raised with git's own words."""
    done = run(directory, arguments, seconds=seconds, cancel=cancel, trusted=trusted)
    if done.code:
        raise OcbbError(f"git {arguments[0]} failed: {done.complaint}")
    return os.fsdecode(done.out).removesuffix("\n")


def _overrides(program: str, directory: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return variables that turn hooks off, and reset each program that the repository names to the user's or none."""
    listing = [program, "config", "--list", "--show-scope", "--null"]
    done = process.run(listing, seconds=60, cwd=directory, env=dict(environment))
    if done.code:
        raise OcbbError(f"git config failed: {done.complaint}")
    fields = os.fsdecode(done.out).split("\0")
    users: dict[str, str] = {}
    reset = {"core.hooksPath": os.devnull}
    for scope, entry in zip(fields[:-1:2], fields[1::2], strict=True):
        key, _, value = entry.partition("\n")
        if scope in ("system", "global"):
            users[key] = value
        elif scope != "command" and _PROGRAM_SETTING.fullmatch(key):
            reset[key] = users.get(key, "")
    # Unlike `-c`, these variables take a key that holds `=`.
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(reset))}
    for index, (key, value) in enumerate(reset.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables
