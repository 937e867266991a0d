"""Where Claude Code's settings are."""

import glob
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ocbb import git, invocation
from ocbb.config.jsonc import parse_jsonc, read_jsonc, read_text
from ocbb.hosts.clients.rules import option_values

_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}


class Layer(NamedTuple):
    """One source of settings. A rule's path that starts with a single slash starts in `anchor`."""

    source: str
    anchor: str
    values: dict[str, Any]


def config_directory() -> str:
    return invocation.environ().get("CLAUDE_CONFIG_DIR") or os.path.join(invocation.home(), ".claude")


def state_file() -> str:
    """Return the file that holds the user's MCP servers, among much else that Claude Code rewrites as it runs."""
    return os.path.join(invocation.environ().get("CLAUDE_CONFIG_DIR") or invocation.home(), ".claude.json")


def layers(directory: str) -> Iterator[Layer]:
    """Yield the settings of a Claude Code that was started in this directory, from the weakest to the strongest."""
    user = os.path.realpath(config_directory())
    files = [(os.path.join(user, "settings.json"), user)]
    for folder in dict.fromkeys([*_main_checkout(directory), *git.folders_down_to(directory)]):
        files += [(os.path.join(folder, ".claude", name), folder) for name in ("settings.json", "settings.local.json")]
    for path, anchor in files:
        yield Layer(path, anchor, read_jsonc(path))
    for value in option_values("claude", "--settings"):
        if value.lstrip().startswith("{"):
            yield Layer("--settings", directory, parse_jsonc(value, "Claude Code's --settings"))
        elif os.path.isfile(path := os.path.join(directory, value)):
            yield Layer(path, os.path.dirname(os.path.realpath(path)), read_jsonc(path))
    managed = _MANAGED.get(sys.platform, "/etc/claude-code")
    drop_ins = sorted(glob.glob(os.path.join(managed, "managed-settings.d", "*.json")))
    for path in (os.path.join(managed, "managed-settings.json"), *drop_ins, os.path.join(user, "remote-settings.json")):
        yield Layer(path, directory, read_jsonc(path))


def _main_checkout(directory: str) -> list[str]:
    """Return the main checkout if the directory is in one of its worktrees, which share its local settings."""
    link = os.path.join(git.checkout(directory) or directory, ".git")
    if not os.path.isfile(link):
        return []
    target = os.path.join(os.path.dirname(link), read_text(link).removeprefix("gitdir:").strip())
    main, found, _ = os.path.realpath(target).rpartition(os.path.join(os.sep, ".git", "worktrees", ""))
    return [main] if found else []
