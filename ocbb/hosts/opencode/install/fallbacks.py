"""Keeping the user's rules in force when ocbb creates an AGENTS.md.

OpenCode v1 reads CLAUDE.md, or else CONTEXT.md, only where it finds no AGENTS.md. So for as long as ocbb's AGENTS.md
exists, the file that it would hide is listed under `instructions` in the config.
"""

import contextlib
import json
import os
import re

from ocbb import dirs, git, invocation
from ocbb.errors import OcbbError
from ocbb.install.jsonc import Jsonc
from ocbb.install.scope import InstallScope
from ocbb.workspace import contains

KEY = "instructions"
_GLOBAL_RULES = "~/.claude/CLAUDE.md"
_CLAUDE_SWITCHES = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")


def in_force(scope: InstallScope) -> str | None:
    """Return the rules file that v1 reads for want of an AGENTS.md, as `instructions` would name it."""
    reads_claude = not any(invocation.environ().get(name, "").lower() in ("1", "true") for name in _CLAUDE_SWITCHES)
    if not scope.project:
        return _GLOBAL_RULES if reads_claude and os.path.isfile(invocation.expanduser(_GLOBAL_RULES)) else None
    # v1 looks upwards for each name in turn, to the top of the repository if there is one.
    top = git.top(scope.root)
    in_repository = os.path.exists(os.path.join(top, ".git"))
    folders = [folder for folder in dirs.ancestors(scope.root) if not in_repository or contains(top, folder)]
    names = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"] if reads_claude else ["AGENTS.md", "CONTEXT.md"]
    for name in names:
        if any(os.path.isfile(os.path.join(folder, name)) for folder in folders):
            return None if name == "AGENTS.md" else name
    return None


def listed(config: Jsonc, source: str) -> list[object]:
    """Return the config's `instructions` list."""
    value = config.value.get(KEY, [])
    if not isinstance(value, list):
        raise OcbbError(f'{source}: "{KEY}" must be a list, in square brackets.')
    return value


def add(config: Jsonc, name: str, source: str) -> str:
    """Return the config's text with the name first in the list. The rest of the list stays as it was typed."""
    wanted = [name, *listed(config, source)]
    entry = json.dumps(name) + (", " if len(wanted) > 1 else "")
    text = config.text
    attempts = [text[: found.end()] + entry + text[found.end() :] for found in re.finditer(r"\[", text)]
    return _first_that_gives(wanted, attempts, config, source)


def remove(config: Jsonc, name: str, source: str, *, keep_key: bool) -> str:
    """Return the config's text without what `add` put there."""
    wanted = [entry for entry in listed(config, source) if entry != name]
    if not wanted and not keep_key:
        return config.remove([KEY]).text
    text = config.text
    entries = re.finditer(re.escape(json.dumps(name)) + "(, ?)?", text)
    return _first_that_gives(wanted, [text[: found.start()] + text[found.end() :] for found in entries], config, source)


def _first_that_gives(wanted: list[object], attempts: list[str], config: Jsonc, source: str) -> str:
    """Return the first edited text that parses to the config with the wanted list. Failing that, rewrite the list."""
    for text in attempts:
        with contextlib.suppress(OcbbError):
            if Jsonc(text, source).value == config.value | {KEY: wanted}:
                return text
    return config.put([KEY], wanted).text
