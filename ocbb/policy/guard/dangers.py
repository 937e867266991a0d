"""Recognises the commands that the guard refuses: those that wait for a person, and a few that destroy.

It catches an agent's honest mistakes. It is not a sandbox.
"""

import os
import re
from collections.abc import Iterable, Sequence

from ocbb.policy.shell.parser import Command, located, unwrapped
from ocbb.policy.shell.wrappers import program
from ocbb.workspace import contains

_VI = {"vi", "vim", "nvim", "view", "vimdiff", "gvim"}
_EDITORS = {*_VI, "nano", "pico", "emacs", "micro", "hx", "joe", "mcedit", "visudo", "sudoedit"}
_PAGERS = {"less", "more", "most", "man"}
# With one of these options, an editor or a pager does not wait for a person.
_UNATTENDED = {"--version", "--help", "-h", "--batch", "-batch", "--script", "--headless", "-es", "-Es", "--check"}
_EDIT_VERBS = {("crontab", "-e"), ("kubectl", "edit"), ("systemctl", "edit"), ("code", "--wait"), ("code", "-w")}
_SYSTEM_NAMES = "bin boot dev etc home lib lib64 opt root sbin srv usr usr/bin usr/lib usr/local var"
_SYSTEM = {f"/{name}" for name in (*_SYSTEM_NAMES.split(), "Applications", "Library", "System", "Users")}
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk\d|md\d|dm-\d|mapper/|disk/)")
_DISK_WRITERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|shred|blkdiscard")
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


def destruction(commands: Iterable[Command], project: str, home: str) -> str | None:
    """Return a refusal if the script would destroy something of value. `project` and `home` are directories."""
    reason = next(filter(None, (_destroys(unwrapped(command), project, home) for command in commands)), None)
    return reason and (
        f"ocbb refused this command, and none of it ran: it would {reason}. "
        "Do not do this another way. If the user wants it, ask them to run it themselves."
    )


def _waits(command: Command) -> str | None:
    """Return why one command would wait for a person, if it would."""
    name, arguments = program(command.words), command.words[1:]
    # A relative path names one of the project's own programs, such as `./view`.
    if _UNATTENDED.intersection(arguments) or (name in _EDITORS | _PAGERS and re.match(r"[^/]+/", command.words[0])):
        return None
    if name == "man" and (
        _has_scripted_editor(command, "MANPAGER", "PAGER") or {"-P", "-k", "-w", "-f"} & {*arguments}
    ):
        return None
    if name in _VI and ({"-e", "-s"} <= {*arguments} or any(map(_quits_vi, arguments))):
        return None
    if name in _EDITORS and (name, *arguments[:1]) != ("visudo", "-c"):
        return f"{name} is an editor, and nobody is at its keyboard. Change the file with the edit tools."
    if name in _PAGERS and not command.captured:
        instead = "Add `| cat`." if name == "man" else "Use cat, head, tail or the read tool."
        return f"{name} is a pager, and nobody is at its keyboard. {instead}"
    if name == "git":
        return _git_waits(command)
    if (name, *arguments[:1]) in _EDIT_VERBS and not _has_scripted_editor(command, "KUBE_EDITOR", "VISUAL", "EDITOR"):
        return f"`{name} {arguments[0]}` waits for an editor. Write the new content to a file and pass that file."
    return None


def _quits_vi(argument: str) -> bool:
    return bool(_VI_QUIT.search(argument))


def _has_scripted_editor(command: Command, *names: str) -> bool:
    """Whether the first of these variables that is set names something other than an editor or a pager."""
    editor = next(filter(None, map(command.variables.get, names)), "").split()
    return bool(editor) and program(editor) not in _EDITORS | _PAGERS and not {"--wait", "-w"} & {*editor}


def _git_waits(command: Command) -> str | None:
    verb, arguments, settings = _split_git(command.words)
    command = command._replace(variables={**command.variables, **settings})
    flags = _flags(arguments, valued=_GIT_VALUED.get(verb, _GIT_USUALLY_VALUED))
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


def _split_git(words: Sequence[str]) -> tuple[str, Sequence[str], dict[str, str]]:
    """Return the subcommand, its arguments, and the settings given with -c."""
    index, settings = 1, {}
    while index < len(words) and words[index].startswith("-"):
        if words[index] == "-c":
            name, _, value = "".join(words[index + 1 : index + 2]).partition("=")
            settings[name.lower()] = value
        index += 2 if words[index] in ("-c", "-C", "--git-dir", "--work-tree") else 1
    return "".join(words[index : index + 1]), words[index + 1 :], settings


def _flags(arguments: Sequence[str], valued: str = "") -> set[str]:
    """Return the options, with `-am` taken apart. The letters in `valued` take a value, which is never an option."""
    found: set[str] = set()
    words = iter(arguments)
    for word in words:
        if word == "--":
            break
        if word.startswith("--"):
            found.add(word.partition("=")[0])
            if word == "--message":
                next(words, None)
        elif word.startswith("-"):
            for index, letter in enumerate(word[1:], 1):
                found.add(f"-{letter}")
                if letter in valued:
                    if index == len(word) - 1:  # the value is the next word, and not the rest of this one
                        next(words, None)
                    break
    return found


def _destroys(command: Command, project: str, home: str) -> str | None:
    """Return the harm that one command would do, in words that complete "it would ..."."""
    name, arguments = program(command.words), command.words[1:]
    flags = _flags(arguments)
    operands = [word for word in arguments if word and not word.startswith("-")]
    written = list(command.writes)
    if name == "dd":
        written += [word.removeprefix("of=") for word in operands if word.startswith("of=")]
    if _DISK_WRITERS.fullmatch(name) or (name == "wipefs" and flags & {"-a", "--all"}):
        written += operands
    if disk := next(filter(_DISK.match, written), None):
        return f"overwrite the disk {disk}"
    if command.function and name == command.function and command.background and command.captured:
        return "start processes without end"  # a fork bomb
    if name == "git":
        return _rewrites_history(command.words)
    if name == "find" and "-delete" in arguments:
        # Any other option narrows what is deleted.
        options = {word for word in arguments if word.startswith("-")}
        if options <= {"-delete", "-depth", "-mindepth", "-xdev", "-print"}:
            return _first_protected("delete", operands or ["."], command.directory, project, home)
    elif name == "rm" and flags & {"-r", "-R", "--recursive"}:
        return _first_protected("delete", operands, command.directory, project, home)
    elif name in ("chmod", "chown", "chgrp") and flags & {"-R", "--recursive"}:
        return _first_protected("change the owner or mode of all of", operands[1:], command.directory, None, home)
    return None


def _first_protected(
    verb: str, operands: Sequence[str], directory: str | None, project: str | None, home: str
) -> str | None:
    """Describe the harm to the first operand that is, or contains, a protected directory."""
    for operand in operands:
        path = located(operand, directory)
        if path is None:
            continue
        if os.path.basename(path) in ("*", ".*", "**"):
            path = os.path.dirname(path)
        if path in _SYSTEM or os.path.dirname(path) == path:
            return f"{verb} the system directory {path}"
        if contains(path, home):
            return f"{verb} the home directory"
        if project and contains(path, project):
            return f"{verb} the whole project"
        if project and path == os.path.join(project, ".git"):
            return f"{verb} the project's git history"
    return None


def _rewrites_history(words: Sequence[str]) -> str | None:
    """Describe the harm if this git command is a forced push to the main branch, or deletes that branch."""
    verb, arguments, _ = _split_git(words)
    flags = _flags(arguments, valued="o")
    if verb != "push" or flags & {"-n", "--dry-run"}:
        return None
    operands = [word for word in arguments if not word.startswith("-")]
    for refspec in operands[1:]:  # the first operand is the remote
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        forced = flags & {"-f", "--force", "-d", "--delete"} or refspec.startswith(("+", ":"))
        if forced and branch in ("main", "master"):
            return f"overwrite or delete the remote branch {branch}"
    return None
