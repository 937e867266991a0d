"""Which of ocbb's tools must not be used, because the user guards the client's own tool for the same job.

A user's hook that protects files is matched by a tool's name and reads that tool's arguments, so it would never see a
call of ocbb's.
"""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ocbb import git, invocation
from ocbb.config.jsonc import read_jsonc, read_text
from ocbb.errors import OcbbError
from ocbb.hosts.clients.rules import option_values, setting

_JOBS = {
    "read": "read",
    **dict.fromkeys(("grep", "code_search", "ast_grep_search"), "search"),
    **dict.fromkeys(("hashline_edit", "ast_grep_replace", "lsp_rename"), "edit"),
}


class _OwnTools(NamedTuple):
    """A client's tools for each job. Names joined by a space count only for a hook that matches them all."""

    prefix: str  # of the names of ocbb's tools
    jobs: Mapping[str, tuple[str, ...]]


_CLIENTS = {
    # Claude Code searches with its shell, but a hook on the shell alone is about commands and not about files.
    "claude": _OwnTools("mcp__ocbb__", {"read": ("Read",), "search": ("Grep", "Read Bash"), "edit": ("Edit", "Write")}),
    "codex": _OwnTools("mcp__ocbb__", {"edit": ("apply_patch", "Edit", "Write")}),
    "gemini": _OwnTools(
        "mcp_ocbb_", {"read": ("read_file",), "search": ("grep_search",), "edit": ("replace", "write_file")}
    ),
}


def objection(client: str, directory: str, tool: str) -> str | None:
    """Return why a tool of ocbb's must not be used in a client that was started in this directory, or None."""
    own, job = _CLIENTS[client], _JOBS.get(tool, "")
    if job not in own.jobs:
        return None
    if client == "claude" and _is_switched_off(job):
        return f"Claude Code's --tools leaves out its own tool to {job} files, so {tool} is not used either."
    for matcher in _matchers(client, directory):
        is_guarded = any(all(_matches(matcher, name) for name in names.split()) for names in own.jobs[job])
        if is_guarded and not _matches(matcher, own.prefix + tool):
            return f"The user's hook for `{matcher}` would not see {tool}, so it is not used."
    return None


def _is_switched_off(job: str) -> bool:
    """Whether Claude Code's command line takes away every tool for a job, and does not ask for ocbb's instead."""
    given = option_values("claude", "--tools")
    if not given or "mcp__ocbb" in " ".join(option_values("claude", "--allowedTools", "--allowed-tools")):
        return False
    able = {"Edit", "Write"} if job == "edit" else {"Read", "Grep", "Bash"}
    return {"default", *able}.isdisjoint(re.findall(r"\w+", " ".join(given)))


def _matches(matcher: str, name: str) -> bool:
    """Whether a matcher, which is a list of names or a regular expression, selects a tool."""
    if re.fullmatch(r"[\w|, ]+", matcher):
        return name in re.findall(r"\w+", matcher)
    try:
        return matcher == "*" or bool(re.search(matcher, name))
    except re.error:  # the clients' dialects have a few forms that Python's lacks
        return name in matcher


def _matchers(client: str, directory: str) -> Iterator[str]:
    """Yield the matcher of each hook that runs before a tool."""
    for groups in _hook_lists(client, directory):
        for group in groups if isinstance(groups, list) else ():
            if setting(group, "hooks") and isinstance(matcher := setting(group, "matcher"), str):
                yield matcher


def _hook_lists(client: str, directory: str) -> Iterator[object]:
    if client == "claude":
        from ocbb.hosts.claude.settings import layers

        yield from (setting(layer.values, "hooks.PreToolUse") for layer in layers(directory))
    elif client == "gemini":
        from ocbb.hosts.gemini.settings import Settings

        yield from Settings(directory).every("hooks.BeforeTool")
    else:
        home = invocation.environ().get("CODEX_HOME") or os.path.join(invocation.home(), ".codex")
        for folder in (home, *(os.path.join(each, ".codex") for each in git.folders_down_to(directory))):
            yield setting(read_jsonc(os.path.join(folder, "hooks.json")), "hooks.PreToolUse")
            path = os.path.join(folder, "config.toml")
            try:
                yield setting(tomllib.loads(read_text(path)), "hooks.PreToolUse")
            except tomllib.TOMLDecodeError as error:
                raise OcbbError(f"ocbb cannot read the hooks in {path}: {error}. Correct that file.") from error
