"""The hook entries that a client needs in its settings."""

import hashlib
import re
import shlex
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

_SECONDS = 60
_STOP_SECONDS = 600  # a stop may wait for `auto_checks` and for language servers


class _Entry(NamedTuple):
    event: str
    matcher: str | None = None  # a regular expression for the tool's name
    seconds: int = _SECONDS
    guards: bool = False  # whether the call must be refused if ocbb cannot start


_ENTRIES = {
    "claude": (
        _Entry("SessionStart"),
        _Entry("UserPromptSubmit"),
        _Entry("PreToolUse", "^(Bash|PowerShell|Monitor)$", guards=True),
        _Entry("PreToolUse", "^(?!(Bash|PowerShell|Monitor)$).*"),
        _Entry("PostToolUse"),
        _Entry("PostToolUseFailure"),
        _Entry("SubagentStart"),
        _Entry("SubagentStop"),
        _Entry("Stop", seconds=_STOP_SECONDS),
    ),
    "codex": (
        _Entry("UserPromptSubmit"),
        _Entry("PreToolUse", "^Bash$", guards=True),
        # Codex's expressions have no lookahead. None of its other tools starts with a capital B.
        _Entry("PreToolUse", "^[^B].*"),
        _Entry("PermissionRequest", "^mcp__ocbb__.*"),
        _Entry("PostToolUse"),
        _Entry("SubagentStart"),
        _Entry("SubagentStop"),
        _Entry("Stop", seconds=_STOP_SECONDS),
    ),
    "gemini": (
        _Entry("BeforeAgent"),
        _Entry("BeforeTool", "^run_shell_command$", guards=True),
        _Entry("BeforeTool", "^(?!run_shell_command$).*"),
        _Entry("AfterTool"),
        _Entry("AfterAgent", seconds=_STOP_SECONDS),
    ),
}


def entries(host: str, argv: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    """Return the value of the `hooks` key in a client's settings. `argv` has the words that start ocbb."""
    events: dict[str, list[dict[str, Any]]] = {}
    for entry in _ENTRIES[host]:
        timeout = entry.seconds * 1000 if host == "gemini" else entry.seconds
        hook = {"type": "command", "command": _command(host, argv, guards=entry.guards), "timeout": timeout}
        matcher = {"matcher": entry.matcher} if entry.matcher else {}
        events.setdefault(entry.event, []).append({**matcher, "hooks": [hook]})
    return events


def _for_powershell(word: str) -> str:
    """Quote a word for PowerShell, in which a `$` or an apostrophe in a user's name would otherwise be syntax."""
    return word if re.fullmatch(r"[\w:\\/.-]+", word) else "'" + re.sub("(['\u2018-\u201b])", r"\1\1", word) + "'"


def _command(host: str, argv: Sequence[str], *, guards: bool) -> str:
    """Return a hook's command line, which also says what happens if ocbb cannot start.

    A client takes exit code 2 for a refusal, and 1 for a failure that stops nothing. So 2 is right before a shell
    command, and wrong at a prompt or a stop, where it would lock the user out or never let the agent finish.
    """
    installation = hashlib.sha256(repr(list(argv)).encode()).hexdigest()[:8]
    if list(argv[-2:]) == ["-m", "ocbb"]:  # what `-m` imports would take a fifth of a hook's time
        argv = [*argv[:-2], "-c", "from ocbb.launch import main; main()"]
    words = [*argv, "hook", "--host", host, "--id", installation]
    if sys.platform == "win32" and host != "claude":  # Claude Code runs hooks in Git Bash, the others in PowerShell
        line = " ".join(map(_for_powershell, words))
        return f"& {line}" if line.startswith("'") else line
    if not guards:
        return f"{shlex.join(words)} || exit 1"
    message = (
        "ocbb could not start, so this command was not checked and did not run. Stop, and tell the user to run "
        f"ocbb install --host {host} again, or to remove the ocbb hooks from the settings."
    )
    return f"{shlex.join(words)} || {{ echo {shlex.quote(message)} >&2; exit 2; }}"
