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
_CONTAINER = Wrapper("-e --env -u --user -w --workdir -v --volume --name --network --platform -p", operands=1)
# These also run a project's tools in its environment or container.
LAUNCHERS: Table = {
    **PREFIXES,
    **dict.fromkeys(("npx", "pnpx", "bunx", "bun x", "npm exec", "npm x"), _NPX),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _NPX),
    **dict.fromkeys(("uvx", "uv run", "uv tool run"), _UV),
    **{
        f"{tool} run": Wrapper("-e --environment --spec") for tool in ("poetry", "pipenv", "pdm", "rye", "pixi", "pipx")
    },
    **{f"{tool} run": Wrapper("-n --name -p --prefix", "--cwd") for tool in ("conda", "mamba", "micromamba")},
    **{
        f"{tool} {verb}": _CONTAINER
        for tool in ("docker", "docker compose", "docker-compose")
        for verb in ("exec", "run")
    },
    **dict.fromkeys(("bundle exec", "composer exec", "cross-env", "corepack", "hatch run", "mise exec"), Wrapper()),
    **dict.fromkeys(("nyc", "c8", "php", "nix develop"), Wrapper()),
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
    head = [program(words), *words[1:3]]
    # A wrapper's name has up to three words, as in `uv tool run`. The longest name wins.
    index = next((count for count in (3, 2, 1) if len(head) >= count and " ".join(head[:count]) in table), 0)
    if not index:
        return None
    wrapper = table[" ".join(head[:index])]
    directory, variables, operands = None, {}, wrapper.operands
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
                return Peeled(tuple(words[index:]), directory, variables)
            operands -= 1
        index += 1
    return None
