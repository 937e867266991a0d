"""Telling whether a command runs ocbb, and so would be left dangling once ocbb is gone."""

import itertools
import os
import re
from collections.abc import Sequence

_SHELL = re.compile(
    r"""
    (?: ^ | [;&|(`] ) \s*                             # the start of a command
    (?: \w+=\S* \s+ )*                                # variables set for it
    ["']? (?: [^\s;&|]*/ )? ocbb ["']? (?= \s | $ )   # the program, by name or by path
    | \s -m \s+ ocbb \b                               # or `python -m ocbb`
    """,
    re.MULTILINE | re.VERBOSE,
)


def in_shell(command: str) -> bool:
    """Tell whether a shell command line runs ocbb."""
    return bool(_SHELL.search(command))


def in_arguments(argv: Sequence[str]) -> bool:
    """Tell whether a program with these arguments is ocbb."""
    return os.path.basename(argv[0]) in ("ocbb", "ocbb.exe") or ("-m", "ocbb") in itertools.pairwise(argv)
