"""Shell commands that are refused: those that wait for a person, and a few that destroy. This is no sandbox."""

import os
import re
from collections.abc import Iterable, Sequence

from ocbb.policy.shell.parser import Command, located, unwrapped
from ocbb.policy.shell.wrappers import program
from ocbb.workspace import contains

_VI = {"vi", "vim", "nvim", "view", "vimdiff", "gvim"}
_EDITORS = {*_VI, "nano", "pico", "emacs", "micro", "hx", "joe", "mcedit", "visudo", "sudoedit"}
_PAGERS = {"less", "more", "most", "man"}
_UNATTENDED = {"--version", "--help", "-h", "--batch", "-batch", "--script", "--headless", "-es", "-Es", "--check"}
_EDIT_VERBS = {("crontab", "-e"), ("kubectl", "edit"), ("systemctl", "edit"), ("code", "--wait"), ("code", "-w")}
_SYSTEM_NAMES = "bin boot dev etc home lib lib64 opt root sbin srv usr usr/bin usr/lib usr/local var"
_SYSTEM = {f"/{name}" for name in (*_SYSTEM_NAMES.split(), "Applications", "Library", "System", "Users")}
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk\d|md\d|dm-\d|mapper/|disk/)")
_FORMATTERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|shred|blkdiscard")


def hang(commands: Iterable[Command]) -> str | None:
    """Why the script would wait for a person, and what to run instead."""
    reason = next(filter(None, (_waits(unwrapped(it)) for it in commands)), None)
    return reason and f"ocbb refused this command, and none of it ran: {reason}"


def destruction(commands: Iterable[Command], project: str, home: str) -> str | None:
    """What the script would destroy."""
    reason = next(filter(None, (_destroys(unwrapped(it), project, home) for it in commands)), None)
    return reason and (
        f"ocbb refused this command, and none of it ran: it would {reason}. "
        "Do not do this another way. If the user wants it, ask them to run it themselves."
    )


def _waits(command: Command) -> str | None:
    name, arguments = program(command.words), command.words[1:]
    # A relative path names one of the project's own programs, such as `./view`.
    if _UNATTENDED.intersection(arguments) or (name in _EDITORS | _PAGERS and re.match(r"[^/]+/", command.words[0])):
        return None
    if name == "man" and (_scripted(command, "MANPAGER", "PAGER") or {"-P", "-k", "-w", "-f"} & {*arguments}):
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
    if (name, *arguments[:1]) in _EDIT_VERBS and not _scripted(command, "KUBE_EDITOR", "VISUAL", "EDITOR"):
        return f"`{name} {arguments[0]}` waits for an editor. Write the new content to a file and pass that file."
    return None


def _quits_vi(argument: str) -> bool:
    return bool(re.search(r"(?:^\+?:?|\|\s*)(?:w?qa?|quit|qall)!?$|^[+:]x$", argument))


def _scripted(command: Command, *names: str) -> bool:
    """Whether the first of these variables that is set names something other than an editor or a pager."""
    editor = next(filter(None, map(command.variables.get, names)), "").split()
    return bool(editor) and program(editor) not in _EDITORS | _PAGERS and not {"--wait", "-w"} & {*editor}


def _git_waits(command: Command) -> str | None:
    verb, arguments, settings = _git(command.words)
    command = command._replace(variables={**command.variables, **settings})
    flags = _flags(arguments, valued="mFCct" if verb == "commit" else "mFuxX" if verb != "config" else "")
    if "--dry-run" in flags:
        return None
    editors = ("GIT_EDITOR", "core.editor", "VISUAL", "EDITOR")
    if verb == "rebase" and flags & {"-i", "--interactive", "--edit-todo"}:
        if _scripted(command, "GIT_SEQUENCE_EDITOR", "sequence.editor", *editors):
            return None
        return "an interactive rebase waits for an editor. Set GIT_SEQUENCE_EDITOR to a command that edits the list."
    if _scripted(command, *editors) or "--no-edit" in flags:
        return None
    if verb in ("rebase", "merge") and "--continue" in flags:
        return f"`git {verb} --continue` opens an editor for the message. Put GIT_EDITOR=true before it."
    if verb in ("commit", "tag", "config", "merge", "revert", "cherry-pick") and flags & {"-e", "--edit"}:
        return f"`git {verb} --edit` waits for an editor. Leave that option out."
    told = flags & {"-m", "--message", "-F", "--file", "-C", "--reuse-message", "--fixup", "--short", "--porcelain"}
    if not told and (verb == "commit" or (verb == "tag" and flags & {"-a", "-s", "-u", "--annotate", "--sign"})):
        keep = ", or keep the old one with --no-edit" if verb == "commit" else ""
        return f"`git {verb}` opens an editor for the message. Give the message with -m{keep}."
    return None


def _git(words: Sequence[str]) -> tuple[str, Sequence[str], dict[str, str]]:
    """The subcommand, its arguments, and the settings given with -c."""
    at, settings = 1, {}
    while at < len(words) and words[at].startswith("-"):
        if words[at] == "-c":
            name, _, value = "".join(words[at + 1 : at + 2]).partition("=")
            settings[name.lower()] = value
        at += 2 if words[at] in ("-c", "-C", "--git-dir", "--work-tree") else 1
    return "".join(words[at : at + 1]), words[at + 1 :], settings


def _flags(arguments: Sequence[str], valued: str = "") -> set[str]:
    """The options, with `-am` taken apart. The letters in `valued` take a value, which is never an option."""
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
            for at, letter in enumerate(word[1:], 2):
                found.add(f"-{letter}")
                if letter in valued:
                    if at == len(word):
                        next(words, None)
                    break
    return found


def _destroys(command: Command, project: str, home: str) -> str | None:
    name, arguments = program(command.words), command.words[1:]
    flags = _flags(arguments)
    operands = [it for it in arguments if it and not it.startswith("-")]
    written = [*command.writes, *(it[3:] for it in operands if name == "dd" and it.startswith("of="))]
    if _FORMATTERS.fullmatch(name) or (name == "wipefs" and flags & {"-a", "--all"}):
        written += operands
    if disk := next(filter(_DISK.match, written), None):
        return f"overwrite the disk {disk}"
    if command.function and name == command.function and command.background and command.captured:
        return "start processes without end"
    if name == "git":
        return _rewrites_history(command.words)
    if name == "find" and "-delete" in arguments:
        # Any test narrows what is deleted; these do not.
        if {it for it in arguments if it.startswith("-")} <= {"-delete", "-depth", "-mindepth", "-xdev", "-print"}:
            return _first_precious("delete", operands or ["."], command.directory, project, home)
    elif name == "rm" and flags & {"-r", "-R", "--recursive"}:
        return _first_precious("delete", operands, command.directory, project, home)
    elif name in ("chmod", "chown", "chgrp") and flags & {"-R", "--recursive"}:
        return _first_precious("change the owner or mode of all of", operands[1:], command.directory, None, home)
    return None


def _first_precious(
    verb: str, operands: Sequence[str], directory: str | None, project: str | None, home: str
) -> str | None:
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
    verb, arguments, _ = _git(words)
    flags = _flags(arguments, valued="o")
    if verb != "push" or flags & {"-n", "--dry-run"}:
        return None
    for refspec in [it for it in arguments if not it.startswith("-")][1:]:
        branch = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")
        forced = flags & {"-f", "--force", "-d", "--delete"} or refspec.startswith(("+", ":"))
        if forced and branch in ("main", "master"):
            return f"overwrite or delete the remote branch {branch}"
    return None
