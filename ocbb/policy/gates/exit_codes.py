"""Learning each check's own exit code, which a pipe, `;` or `|| true` would hide.

The command is never rewritten, so the host's permission rules and history see what the model wrote. Instead, bash
and zsh are pointed at a start-up file that wraps the checks' programs in functions, for that one shell.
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

_NAME = re.compile(r"[\w./][\w./+-]*", re.ASCII)
_SHELL_OWN = {"builtin", "command", "exec", "time"}
_FUNCTION = """
typeset -f {name} >/dev/null || function {name} {{
  local ocbb_code=0
  command {name} "$@" || ocbb_code=$?
  printf '%s\\0' "$ocbb_code" "$PWD" "$#" {name} "$@" 2>/dev/null >>{log} || :
  return "$ocbb_code"
}}
"""


class Exit(NamedTuple):
    code: int
    directory: str
    words: tuple[str, ...]


def can_wrap(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name not in _SHELL_OWN


def start(script: str, names: Iterable[str], inherited: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """A new probe's directory, and the variables that make a shell load it."""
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
        *(_FUNCTION.format(name=name, log=log) for name in sorted(names)),
        f": 2>/dev/null >>{log}\n",
    ]
    path = os.path.join(directory, ".zshenv")
    with open(path, "wb") as file:
        file.write(os.fsencode("\n".join(lines)))
    # bash expands this variable's value as if it stood in double quotes.
    return directory, {"BASH_ENV": re.sub(r"([$`\\])", r"\\\1", path), "ZDOTDIR": directory}


def finish(directory: str) -> list[Exit] | None:
    """What ran, in order; None if the shell was of a kind that did not load the probe."""
    try:
        with open(os.path.join(directory, "exits"), "rb") as file:
            fields = file.read().decode(errors="replace").split("\0")
    except OSError:
        return None
    finally:
        shutil.rmtree(directory, ignore_errors=True)
    exits, at = [], 0
    with contextlib.suppress(ValueError, IndexError):  # a record cut short by a kill
        while (end := at + 4 + int(fields[at + 2])) < len(fields):
            exits.append(Exit(int(fields[at]), os.path.realpath(fields[at + 1]), tuple(fields[at + 3 : end])))
            at = end
    return exits
