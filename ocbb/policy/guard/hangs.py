"""Recognises the commands that wait for a person.

Pagers are not among them: an agent's command has no terminal, and without one they only print.
"""

import re
from collections.abc import Iterable

from ocbb.policy.guard.options import flags_of, split_git
from ocbb.policy.shell.parser import Command, unwrapped
from ocbb.policy.shell.wrappers import program

_VI = {"vi", "vim", "nvim", "view", "vimdiff", "gvim"}
_EDITORS = {*_VI, "nano", "pico", "emacs", "micro", "hx", "joe", "mcedit", "visudo", "sudoedit"}
# With one of these options, an editor does not wait for a person.
_UNATTENDED = {"--version", "--help", "-h", "--batch", "-batch", "--script", "--headless", "-es", "-Es", "--check"}
_EDIT_VERBS = {("crontab", "-e"), ("kubectl", "edit"), ("systemctl", "edit"), ("code", "--wait"), ("code", "-w")}
_VI_QUIT = re.compile(
    r"""
      (?: ^\+?:? | \|\s* ) (?: w?qa? | quit | qall ) !? $  # a quit command, alone or last in a chain
    | ^[+:]x$                                              # the short form of "write and quit"
    """,
    re.VERBOSE,
)
_GIT_MESSAGE_OPTIONS = {"-m", "--message", "-F", "--file", "-C", "--reuse-message", "--fixup", "--short", "--porcelain"}
# The short options that take a value, for the git subcommands in which they differ from the usual ones.
_GIT_VALUED = {"commit": "mFCct", "config": ""}
_GIT_USUALLY_VALUED = "mFuxX"


def hang(commands: Iterable[Command]) -> str | None:
    """Return a refusal, which says what to run instead, if the script would wait for a person."""
    reason = next(filter(None, (_waits(unwrapped(command)) for command in commands)), None)
    return reason and f"ocbb refused this command, and none of it ran: {reason}"


def _waits(command: Command) -> str | None:
    """Return why one command would wait for a person, if it would."""
    name, arguments = program(command.words), command.words[1:]
    # A relative path names one of the project's own programs, such as `./view`.
    if _UNATTENDED.intersection(arguments) or (name in _EDITORS and re.match(r"[^/]+/", command.words[0])):
        return None
    if name in _VI and ({"-e", "-s"} <= {*arguments} or any(map(_quits_vi, arguments))):
        return None
    if name in _EDITORS and (name, *arguments[:1]) != ("visudo", "-c"):
        return f"{name} is an editor, and nobody is at its keyboard. Change the file with the edit tools."
    if name == "git":
        return _git_waits(command)
    if (name, *arguments[:1]) in _EDIT_VERBS and not _has_scripted_editor(command, "KUBE_EDITOR", "VISUAL", "EDITOR"):
        return f"`{name} {arguments[0]}` waits for an editor. Write the new content to a file and pass that file."
    return None


def _quits_vi(argument: str) -> bool:
    return bool(_VI_QUIT.search(argument))


def _has_scripted_editor(command: Command, *names: str) -> bool:
    """Whether the first of these variables that is set names something other than an editor."""
    editor = next(filter(None, map(command.variables.get, names)), "").split()
    return bool(editor) and program(editor) not in _EDITORS and not {"--wait", "-w"} & {*editor}


def _git_waits(command: Command) -> str | None:
    verb, arguments, settings = split_git(command.words)
    command = command._replace(variables={**command.variables, **settings})
    flags = flags_of(arguments, valued=_GIT_VALUED.get(verb, _GIT_USUALLY_VALUED))
    if "--dry-run" in flags:
        return None
    editors = ("GIT_EDITOR", "core.editor", "VISUAL", "EDITOR")
    if verb == "rebase" and flags & {"-i", "--interactive", "--edit-todo"}:
        if _has_scripted_editor(command, "GIT_SEQUENCE_EDITOR", "sequence.editor", *editors):
            return None
        return "an interactive rebase waits for an editor. Set GIT_SEQUENCE_EDITOR to a command that edits the list."
    if _has_scripted_editor(command, *editors) or "--no-edit" in flags:
        return None
    if verb in ("rebase", "merge") and "--continue" in flags:
        return f"`git {verb} --continue` opens an editor for the message. Put GIT_EDITOR=true before it."
    if verb in ("commit", "tag", "config", "merge", "revert", "cherry-pick") and flags & {"-e", "--edit"}:
        return f"`git {verb} --edit` waits for an editor. Leave that option out."
    needs_message = verb == "commit" or (verb == "tag" and flags & {"-a", "-s", "-u", "--annotate", "--sign"})
    if needs_message and not flags & _GIT_MESSAGE_OPTIONS:
        keep = ", or keep the old one with --no-edit" if verb == "commit" else ""
        return f"`git {verb}` opens an editor for the message. Give the message with -m{keep}."
    return None
