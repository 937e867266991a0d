"""Loads the gates' probes into Claude Code's shell, so that a check's exit code is known behind a pipe.

Claude Code lets a hook add shell code that runs before every command of the session. That code reads a file, in which
each check that is about to run has an entry. The commands stay as they are, so permission rules match as before.
"""

import hashlib
import os
import shlex
from collections.abc import Mapping

from ocbb import dirs, invocation
from ocbb.policy.gates import exit_codes


def install(session: str) -> None:
    """Have the session's shells read its file. This works only in the hook for the session's start."""
    if code_file := invocation.environ().get("CLAUDE_ENV_FILE"):
        path = _quoted_path(_path(session))
        with open(code_file, "ab") as file:
            file.write(os.fsencode(f"if [ -r {path} ]; then . {path}; fi\n"))


def add(session: str, command: str, variables: Mapping[str, str]) -> None:
    """Add the probe for a command, given the variables that would load it in a plain shell. Hold the session's lock."""
    # Claude Code runs `... eval 'COMMAND' ...`.
    evaluated = "eval '" + command.replace("'", "'\"'\"'") + "'"
    functions = _quoted_path(exit_codes.functions_file(variables))
    entry = (
        f'case "${{BASH_EXECUTION_STRING-${{ZSH_EXECUTION_STRING-}}}}" in *{shlex.quote(evaluated)}*)\n'
        f"  if [ -r {functions} ]; then . {functions}; return 0; fi;;\nesac\n"
    )
    try:
        with open(_path(session), "rb") as file:
            earlier = file.read()
    except FileNotFoundError:
        earlier = b""
    # The newest entry comes first, because an older one for the same command was most likely declined.
    dirs.write_private(_path(session), os.fsencode(entry) + earlier)


def clear(session: str) -> None:
    if os.path.exists(_path(session)):
        os.unlink(_path(session))


def _path(session: str) -> str:
    return os.path.join(dirs.private("gates/probes"), hashlib.sha256(os.fsencode(session)).hexdigest()[:32] + ".sh")


def _quoted_path(path: str) -> str:
    return shlex.quote(path.replace(os.sep, "/"))
