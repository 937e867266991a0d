"""Which of the host's permissions covers each of ocbb's tools, so that a rule for the host's tool binds ocbb's too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.permissions import wildcard

_WORKTREE_COMMANDS = {
    "worktree_create": "git worktree add",
    "worktree_list": "git worktree list",
    "worktree_status": "git status",
    "worktree_remove": "git worktree remove",
}
_READS_GIT = ("git", "worktree_list", "worktree_status")
_WRITING = ("ast_grep_replace", "lsp_rename", "worktree_create", "worktree_remove")
_BY_TOOL = {
    "code_search": "grep",
    "ast_grep_search": "grep",
    "ast_grep_replace": "grep",
    "web_browser": "webfetch",
    "firecrawl_search": "websearch",
    "firecrawl_scrape": "webfetch",
    "firecrawl_map": "webfetch",
    **dict.fromkeys(["git", *_WORKTREE_COMMANDS], "bash"),
}


class ShellEquivalent(NamedTuple):
    program: str  # with its subcommand
    arguments: str


def permission(tool: str, rules: Sequence[Rule], version: str) -> str:
    """Return the permission that must allow a tool beside its own, or the tool's name if there is none.

    Rules for `git` take the place of those for the shell. A rule for every permission has already been applied to a
    reading tool under its own name, so only a narrower one brings in the equivalent.
    """
    found = "lsp" if tool.startswith("lsp_") else _BY_TOOL.get(tool, tool)
    if found == tool:
        return tool
    named = {rule.permission for rule in rules} - {"*"}
    if tool in _READS_GIT and "git" in named:
        return "git"
    if found == "bash" and version == "v2":
        found = "shell"
    return found if tool in _WRITING or any(wildcard(name).fullmatch(found) for name in named) else tool


def commands(tool: str, arguments: Any) -> list[ShellEquivalent]:
    """Return the shell commands that would do what a call of a git or worktree tool does. Empty for other tools."""
    if tool in _WORKTREE_COMMANDS:
        return [ShellEquivalent(_WORKTREE_COMMANDS[tool], "" if tool in _READS_GIT else arguments.name)]
    if tool != "git":
        return []
    if arguments.action == "pr":
        return [ShellEquivalent(f"gh pr {verb}", arguments.revision) for verb in ("view", "diff")]
    words = ["--staged" if arguments.staged else "", arguments.revision, *arguments.paths]
    return [ShellEquivalent(f"git {arguments.action}", " ".join(filter(None, words)))]


def git_rules(rules: Sequence[Rule]) -> list[Rule]:
    """Return the user's rules for the shell as rules for `git`, followed by those that they wrote for `git` itself.

    An agent that has the git tool is denied the shell, so the host cannot be asked about that permission.
    """
    shell = [rule._replace(permission="git") for rule in rules if wildcard(rule.permission).fullmatch("bash")]
    return [Rule("git", "*", "allow"), *shell, *(rule for rule in rules if rule.permission == "git")]
