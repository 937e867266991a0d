"""What a check reports."""

import re
import shlex
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

CHECKS = (
    "binaries",
    "config",
    "plugin",
    "worker",
    "clashes",
    "host",
    "load",
    "models",
    "threads",
    "mcp",
    "claude",
    "codex",
    "gemini",
    "lsp",
    "optional",
)
# Only "fail" makes the doctor's exit code non-zero.
Level = Literal["ok", "info", "warn", "fail"]


class Finding(NamedTuple):
    """One result of a check. `fix` is a shell command that puts it right."""

    level: Level
    message: str
    fix: str = ""


Check = Callable[[], Iterator[Finding]]


def edit(path: str) -> str:
    """Return the command that opens a file in the user's editor, as the fix for what only a person can decide."""
    return f"${{EDITOR:-vi}} {shlex.quote(path)}"


def switch_off(path: str) -> str:
    """Return the command that renames a file so that it is no longer loaded."""
    return shlex.join(["mv", path, f"{path}.off"])


def bare(advice: str) -> str:
    """Return the command alone, if the advice is only to run it."""
    return re.sub(r"\ARun `([^`]*)`\.\Z", r"\1", advice)
