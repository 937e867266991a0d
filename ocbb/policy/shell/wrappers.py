"""Programs that run another program, and how to find that one among their arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Wrapper(NamedTuple):
    """The shape of a wrapper's command line. Each string is a list of options, with spaces between them."""

    valued: str = ""  # the options that take the next word
    chdir: str = ""  # those that name the directory to run in
    operands: int = 0  # the words between the options and the program
    inert: str = ""  # the options with which it runs nothing
    remote: bool = False  # whether it runs the program in a container


class Peeled(NamedTuple):
    """The command that a wrapper runs, with the directory and the variables that the wrapper sets for it."""

    words: tuple[str, ...]
    directory: str | None
    variables: Mapping[str, str]


Table = Mapping[str, Wrapper]  # by the words with which the command line starts

# These run any command on this machine.
PREFIXES: Table = {
    "builtin": Wrapper(),
    "command": Wrapper(inert="-v -V"),
    "doas": Wrapper("-u"),
    "env": Wrapper("-u --unset", "-C --chdir"),
    "exec": Wrapper("-a"),
    "ionice": Wrapper("-c -n"),
    "nice": Wrapper("-n"),
    "nohup": Wrapper(),
    "stdbuf": Wrapper("-i -o -e"),
    "sudo": Wrapper("-u -g -h -p --user --group", "-D --chdir", inert="-l -e"),
    "time": Wrapper("-f -o"),
    "timeout": Wrapper("-s -k --signal --kill-after", operands=1),
    "gtimeout": Wrapper("-s -k --signal --kill-after", operands=1),
    "xargs": Wrapper("-n -P -I -L -d -a -s"),
    "xvfb-run": Wrapper("-s -n -e -f"),
}
_NPX = Wrapper("-p --package -w --workspace")
_UV = Wrapper("--with --from --python -p --extra --group --package --project --env-file", "--directory")
_CONTAINER = Wrapper(
    "-e --env --env-file -u --user -w --workdir -v --volume --mount --name --network --platform -p --publish -m "
    "--memory --cpus --gpus --entrypoint --index --pull",
    operands=1,
    remote=True,
)
_COMPOSE = Wrapper("-f --file -p --project-name --profile --env-file --project-directory --context -H --progress")
# The options that a program takes before its subcommand, as in `docker compose -f ci.yml run`.
_GLOBAL_OPTIONS = {
    **dict.fromkeys(("docker", "docker-compose", "podman", "podman-compose"), _COMPOSE),
    "uv": _UV,
    "poetry": Wrapper("-P --project", "-C --directory"),
    "hatch": Wrapper("-e --env"),
}
# These also run a project's tools in its environment or container.
LAUNCHERS: Table = {
    **PREFIXES,
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec", "npm x"), _NPX),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("uvx", "uv run", "uv tool run"), _UV),
    "pipx run": Wrapper("--spec --python"),
    **{f"{tool} run": Wrapper("-n --name -p --prefix", "--cwd") for tool in ("conda", "mamba", "micromamba")},
    **{
        f"{tool} {verb}": _CONTAINER
        for tool in ("docker", "docker compose", "docker-compose", "podman", "podman compose", "podman-compose")
        for verb in ("exec", "run")
    },
    **dict.fromkeys(("bundle exec", "composer exec", "cross-env", "corepack", "mise exec"), Wrapper()),
    **dict.fromkeys(("nyc", "c8", "php", "nix develop", "go tool", "xcrun", "devbox run"), Wrapper()),
    "rustup run": Wrapper(operands=1),
    "coverage run": Wrapper("--source --rcfile --include --omit"),
    "direnv exec": Wrapper(operands=1),
    "dotenv": Wrapper("-e -f"),
    "python": Wrapper("-W -X", inert="-c"),
}


def program(words: Sequence[str]) -> str:
    """Return a command's name without its directory, extension or version: `.venv/bin/python3.12` is `python`."""
    name = re.split(r"[/\\]", words[0])[-1] if words else ""
    name = re.sub(r"(?i)\.(exe|cmd|bat)$|(?<=.)@.*", "", name)
    return "python" if re.fullmatch(r"python[\d.]*|pypy\d*|py|\$\{?PY(THON)?\}?", name) else name


def peel(words: Sequence[str], table: Table) -> Peeled | None:
    """Take off one wrapper. Return None if the command has none, or if the wrapper runs nothing."""
    named = _wrapper_named(words, table)
    if not named:
        return None
    wrapper, index, directory = named
    variables, operands = {}, wrapper.operands
    while index < len(words):
        name, equals, value = words[index].partition("=")
        if name in wrapper.inert.split():
            return None
        if name in (*wrapper.valued.split(), *wrapper.chdir.split()):
            if not equals:
                index += 1  # the value is the next word
            if name in wrapper.chdir.split():
                directory = value if equals else "".join(words[index : index + 1])
        elif equals and name.isidentifier():
            variables[name] = value
        elif not name.startswith("-"):
            if not operands:
                inner = tuple(words[index:])
                return Peeled(_without_shell(inner) if wrapper.remote else inner, directory, variables)
            operands -= 1
        index += 1
    return None


def _wrapper_named(words: Sequence[str], table: Table) -> tuple[Wrapper, int, str | None] | None:
    """Return the wrapper that a command starts with, the index after its name, and any directory given before that.

    A wrapper's name has up to three words, as in `uv tool run`. The longest name wins.
    """
    name = [program(words)]
    options = _GLOBAL_OPTIONS.get(name[0])
    index, directory = 1, None
    longest: tuple[Wrapper, int, str | None] | None = (table[name[0]], 1, None) if name[0] in table else None
    while index < len(words) and len(name) < 3:
        word = words[index]
        index += 1
        if options and word.startswith("-"):
            option, equals, value = word.partition("=")
            if not equals and option in (*options.valued.split(), *options.chdir.split()):
                value, index = "".join(words[index : index + 1]), index + 1
            if option in options.chdir.split():
                directory = value
            continue
        name.append(word)
        if wrapper := table.get(" ".join(name)):
            longest = (wrapper, index, directory)
    return longest


def _without_shell(words: tuple[str, ...]) -> tuple[str, ...]:
    """Turn `sh -c 'pytest -q'` into `pytest -q`, if the script is one command of plain words."""
    match words:
        case ("sh" | "bash" | "/bin/sh" | "/bin/bash", "-c" | "-lc", script) if re.fullmatch(
            r"\w[\w ./:=,@-]*", script
        ):
            return tuple(script.split())
    return words
