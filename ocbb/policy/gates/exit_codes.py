"""Records each check's own exit code, which a pipe, `;` or `|| true` would hide.

The command is never rewritten, so the host's permission rules and history see what the model wrote. Instead, bash
and zsh are pointed at a start-up file that wraps the checks' programs in functions, for that one shell. That file and
the log that it writes are called a probe.
"""

import contextlib
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ocbb import dirs
from ocbb.workspace import from_shell, real_path

_NAME = re.compile(r"[\w./][\w./+-]*", re.ASCII)
_SHELL_OWN = {"builtin", "command", "exec", "time"}
_FUNCTIONS = "functions"
_FUNCTION = """
typeset -f {name} >/dev/null || function {name} {{
  local ocbb_code=0
  command {name} "$@" || ocbb_code=$?
  printf '%s\\0' "$ocbb_code" "$PWD" "$#" {name} "$@" 2>/dev/null >>{log} || :
  return "$ocbb_code"
}}
"""


class Exit(NamedTuple):
    """One run of a wrapped program."""

    code: int
    directory: str
    words: tuple[str, ...]


def can_wrap(name: str) -> bool:
    """Whether a shell function of this name can stand in for the program."""
    return bool(_NAME.fullmatch(name)) and name not in _SHELL_OWN


def start(script: str, names: Iterable[str], inherited: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Make a probe for a script. Return its directory, and the variables that make a shell load it."""
    directory = tempfile.mkdtemp(dir=dirs.private("gates/probes"))
    log = shlex.quote(os.path.join(directory, "exits").replace(os.sep, "/"))
    # The user's own start-up file still runs, and no child of this shell sees the probe.
    lines = [
        f"export {name}={shlex.quote(inherited[name])}" if inherited.get(name) else f"unset {name}"
        for name in ("BASH_ENV", "ZDOTDIR")
    ]
    lines += [
        'if [ -n "${ZSH_VERSION-}" ]; then',
        '  if [ -r "${ZDOTDIR:-$HOME}/.zshenv" ]; then . "${ZDOTDIR:-$HOME}/.zshenv"; fi',
        'elif [ -r "${BASH_ENV-}" ]; then . "$BASH_ENV"; fi',
        # Any other shell ignores these variables, and passes them on to the scripts that it starts.
        f'[ "${{BASH_EXECUTION_STRING-${{ZSH_EXECUTION_STRING-}}}}" = {shlex.quote(script)} ] || return 0',
    ]
    functions = [*(_FUNCTION.format(name=name, log=log) for name in sorted(names)), f": 2>/dev/null >>{log}\n"]
    path = os.path.join(directory, ".zshenv")
    for target, content in ((path, [*lines, *functions]), (os.path.join(directory, _FUNCTIONS), functions)):
        with open(target, "wb") as file:
            file.write(os.fsencode("\n".join(content)))
    # bash expands this variable's value as if it stood in double quotes.
    return directory, {"BASH_ENV": re.sub(r"([$`\\])", r"\\\1", path), "ZDOTDIR": directory}


def functions_file(variables: Mapping[str, str]) -> str:
    """Return the file with only the functions of the probe that `start` gave these variables for.

    It is for a host that sets no variables for one command, and has its own way to load a file into the right shell.
    """
    return os.path.join(variables["ZDOTDIR"], _FUNCTIONS)


def finish(directory: str) -> list[Exit] | None:
    """Remove a probe, and return what it recorded, in order. Return None if the shell did not load it."""
    try:
        with open(os.path.join(directory, "exits"), "rb") as file:
            fields = file.read().decode(errors="replace").split("\0")
    except OSError:
        return None
    finally:
        shutil.rmtree(directory, ignore_errors=True)
    exits = []
    with contextlib.suppress(ValueError):  # the end of the log, or a record that a kill cut short
        start = 0
        while True:
            # A record has the exit code, the directory, the number of arguments, the program and its arguments.
            code, ran_in, argument_count = fields[start : start + 3]
            end = start + 4 + int(argument_count)
            if end >= len(fields):
                break
            exits.append(Exit(int(code), real_path(from_shell(ran_in)), tuple(fields[start + 3 : end])))
            start = end
    return exits
