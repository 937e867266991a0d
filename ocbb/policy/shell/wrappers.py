"""Programs that run another program, and how to find that one among their arguments."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Wrapper(NamedTuple):
    valued: str = ""  # the options that take the next word
    chdir: str = ""  # those that name the directory to run in
    operands: int = 0  # the words between the options and the program
    inert: str = ""  # the options with which it runs nothing


class Peeled(NamedTuple):
    words: tuple[str, ...]
    directory: str | None
    variables: Mapping[str, str]


Table = Mapping[str, Wrapper]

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
    **{f"{it} run": Wrapper("-e --environment --spec") for it in ("poetry", "pipenv", "pdm", "rye", "pixi", "pipx")},
    **{f"{it} run": Wrapper("-n --name -p --prefix", "--cwd") for it in ("conda", "mamba", "micromamba")},
    **{f"{it} {verb}": _CONTAINER for it in ("docker", "docker compose", "docker-compose") for verb in ("exec", "run")},
    **dict.fromkeys(("bundle exec", "composer exec", "cross-env", "corepack", "hatch run", "mise exec"), Wrapper()),
    **dict.fromkeys(("nyc", "c8", "php", "nix develop"), Wrapper()),
    "coverage run": Wrapper("--source --rcfile --include --omit"),
    "direnv exec": Wrapper(operands=1),
    "dotenv": Wrapper("-e -f"),
    "python": Wrapper("-W -X", inert="-c"),
}


def program(words: Sequence[str]) -> str:
    """A command's name without directory, extension or version: `.venv/bin/python3.12` is `python`."""
    name = re.split(r"[/\\]", words[0])[-1] if words else ""
    name = re.sub(r"(?i)\.(exe|cmd|bat)$|(?<=.)@.*", "", name)
    return "python" if re.fullmatch(r"python[\d.]*|pypy\d*|py|\$\{?PY(THON)?\}?", name) else name


def peel(words: Sequence[str], table: Table) -> Peeled | None:
    """Take off one wrapper; None if there is none."""
    head = [program(words), *words[1:3]]
    at = next((count for count in (3, 2, 1) if len(head) >= count and " ".join(head[:count]) in table), 0)
    if not at:
        return None
    wrapper = table[" ".join(head[:at])]
    directory, variables, operands = None, {}, wrapper.operands
    while at < len(words):
        name, equals, value = words[at].partition("=")
        if name in wrapper.inert.split():
            return None
        if name in (*wrapper.valued.split(), *wrapper.chdir.split()):
            at += not equals
            if name in wrapper.chdir.split():
                directory = value if equals else "".join(words[at : at + 1])
        elif equals and name.isidentifier():
            variables[name] = value
        elif not name.startswith("-"):
            if not operands:
                return Peeled(tuple(words[at:]), directory, variables)
            operands -= 1
        at += 1
    return None
