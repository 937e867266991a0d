"""The commands that run ocbb: those that an install writes, and telling one that would dangle once ocbb is gone."""

import itertools
import os
import re
import sys
from collections.abc import Sequence

from ocbb import process

# -P keeps the project's own files off Python's import path.
COMMAND = (sys.executable, "-E", "-P", "-m", "ocbb")
_SHELL = re.compile(
    r"""
    (?: ^ | [;&|(`] ) \s*                             # the start of a command
    (?: \w+=\S* \s+ )*                                # variables set for it
    ["']? (?: [^\s;&|]*/ )? ocbb ["']? (?= \s | $ )   # the program, by name or by path
    | \s -m \s+ ocbb \b                               # or `python -m ocbb`
    """,
    re.MULTILINE | re.VERBOSE,
)


def portable() -> list[str]:
    """Return the words that start ocbb, without a path if it is on PATH, for a file that may be committed."""
    return ["ocbb"] if next(process.installed("ocbb"), None) else list(COMMAND)


def in_shell(command: str) -> bool:
    """Tell whether a shell command line runs ocbb."""
    return bool(_SHELL.search(command))


def in_arguments(argv: Sequence[str]) -> bool:
    """Tell whether a program with these arguments is ocbb."""
    return os.path.basename(argv[0]) in ("ocbb", "ocbb.exe") or ("-m", "ocbb") in itertools.pairwise(argv)
