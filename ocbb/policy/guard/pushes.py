"""Recognises a push that would overwrite or delete the main branch of a remote."""

import itertools
import os
from collections.abc import Sequence

from ocbb import git
from ocbb.errors import OcbbError
from ocbb.policy.guard.options import flags_of, split_git
from ocbb.policy.shell.parser import Command, located
from ocbb.policy.shell.wrappers import program

_CURRENT = {"HEAD", "@", "$(git branch --show-current)", "$(git rev-parse --abbrev-ref HEAD)"}


def harm(command: Command, earlier: Sequence[Command]) -> str | None:
    """Describe the harm of a git command, in words that complete "it would ...". `earlier` ran before it."""
    verb, arguments, _ = split_git(command.words)
    flags = flags_of(arguments, valued="o")
    if verb != "push" or flags & {"-n", "--dry-run"}:
        return None
    forced = bool(flags & {"-f", "--force", "-d", "--delete"})
    if "--mirror" in flags or (forced and flags & {"--all", "--branches"}):
        return "overwrite or delete every remote branch"
    operands = [word for word in arguments if not word.startswith("-")]
    remote, refspecs = "".join(operands[:1]) or "origin", operands[1:]
    if not refspecs and "--tags" not in flags:
        refspecs = ["HEAD"]
    directory = _directory(command)
    for refspec in refspecs:
        if not forced and not refspec.startswith(("+", ":")):
            continue
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        if branch == "*":
            return "overwrite or delete every remote branch"
        if branch in _CURRENT:
            branch = _switched_to(earlier, directory) or _branch_at("HEAD", directory)
        default = _branch_at(f"refs/remotes/{remote}/HEAD", directory).removeprefix(f"{remote}/")
        if branch and branch in ("main", "master", default):
            return f"overwrite or delete the remote branch {branch}"
    return None


def _directory(command: Command) -> str | None:
    """Return the directory that git works in, after each `-C` before the subcommand."""
    _, arguments, _ = split_git(command.words)
    options, directory = command.words[: len(command.words) - len(arguments)], command.directory
    for option, value in itertools.pairwise(options):
        if option == "-C":
            directory = located(value, directory)
    return directory


def _switched_to(earlier: Sequence[Command], directory: str | None) -> str:
    """Return the branch that the script itself last checked out, if it did."""
    for command in reversed(earlier):
        verb, arguments, _ = split_git(command.words)
        if program(command.words) != "git" or verb not in ("checkout", "switch") or _directory(command) != directory:
            continue
        names = [word for word in arguments if word == "-" or not word.startswith("-")]
        if names and "--" not in arguments:
            creates = flags_of(arguments) & {"-b", "-B", "-c", "-C"} or verb == "switch"
            if creates or not os.path.lexists(os.path.join(directory or "", names[0])):  # else it restores a file
                return names[0]
    return ""


def _branch_at(reference: str, directory: str | None) -> str:
    """Return the branch that a symbolic reference names, or "" if git cannot tell."""
    if not directory or not os.path.isdir(directory):
        return ""
    try:
        return git.output(directory, ["symbolic-ref", "--quiet", "--short", reference], seconds=10)
    except OcbbError:
        return ""
