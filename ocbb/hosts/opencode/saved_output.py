"""Finds the file in which the host saved the whole output of a command.

Both hosts keep only the last 2,000 lines or 50 KiB of it, and name the file in the text.
"""

import os
import re

from ocbb import invocation
from ocbb.workspace import contains

_V1 = re.compile(r"\A\.\.\.output truncated\.\.\.\n\nFull output saved to: (.+)")
_V2 = re.compile(r"^\[showing lines \d+-\d+ of \d+; full output saved to (.+)\]$", re.MULTILINE)


def named_in(text: str) -> str | None:
    """Return the file that a command's output names, if that lies where the host saves output.

    The command could have printed such a notice itself, so no other file is accepted.
    """
    names = _V1.findall(text) or _V2.findall(text)
    if not names or "\0" in names[-1]:
        return None
    data = invocation.environ().get("XDG_DATA_HOME") or invocation.expanduser("~/.local/share")
    folders = (os.path.realpath(os.path.join(data, "opencode", name)) for name in ("tool-output", "shell"))
    path = os.path.realpath(names[-1])
    return path if any(contains(folder, path) for folder in folders) else None
