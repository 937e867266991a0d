"""Recognises the commands that destroy something of value.

It catches an agent's honest mistakes. It is not a sandbox.
"""

import glob
import itertools
import os
import re
import sys
from collections.abc import Mapping, Sequence

from ocbb import git
from ocbb.policy.guard import pushes, windows
from ocbb.policy.guard.deletions import Valuables, first_hit, valuables
from ocbb.policy.guard.options import flags_of
from ocbb.policy.shell import parser
from ocbb.policy.shell.parser import Command
from ocbb.policy.shell.wrappers import program

_REFUSED = "ocbb refused this command, and none of it ran: "
_DISK = re.compile(r"/dev/(?:[shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk\d|md\d|dm-\d|mapper/|disk/)")
_DISK_WRITERS = re.compile(r"mkfs(\..+)?|mke2fs|mkswap|shred|blkdiscard")
_REMOVERS = {"rm", "unlink", "shred"}
# The commands, by their first words, whose harm does not depend on a path.
_ALWAYS = {
    "gh repo delete": "delete a remote repository",
    "crontab -r": "delete all of the user's scheduled jobs",
    "diskutil eraseDisk": "erase a disk",
    **dict.fromkeys(("kill -9 -1", "kill -KILL -1", "kill -- -1"), "kill all of the user's processes"),
    **dict.fromkeys(("reboot", "poweroff", "halt", "shutdown -h", "shutdown -r", "shutdown now"), "stop this machine"),
    **dict.fromkeys(("systemctl reboot", "systemctl poweroff"), "stop this machine"),
}
_GIT_TOP = "$(git rev-parse --show-toplevel)"
_SUBSTITUTION = re.compile(r"\$\(([^()]+)\)|`([^`]+)`")
_FIND_ACTIONS = ("-delete", "-exec", "-execdir")
# The parts of a `find` expression that leave every file in it.
_FIND_ALL = re.compile(r"(?:(?:-depth|-xdev|-print0?|-m(?:in|ax)depth \d+|-type f|-i?name \*|(?:!|-not) -type d) )*")
_USED_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")
_SET_BY_SHELL = re.compile(r"(?:BASH|ZSH)\w*|(?:OLD)?PWD|S?RANDOM|E?UID|PPID|HOSTNAME|OSTYPE|SECONDS|REPLY|OPTARG|_")
# After these, any variable may have a value, or one without a value stops the script.
_HIDES_VARIABLES = re.compile(r"(?:^|[;&|({\n])\s*(?:source|\.|eval)\s|\bset\s+-[a-z]*u|\bnounset\b")


def destruction(script: str, directory: str, workspace: str, environment: Mapping[str, str], home: str) -> str | None:
    """Return a refusal if the script, run in `directory`, would destroy something of value.

    No refusal quotes the value of a variable, apart from the name of a disk or a branch.
    """
    places = valuables(workspace, home, environment)
    in_windows_shell: list[Command] = []
    if sys.platform == "win32":
        environment = {"HOME": home, **environment}  # Git Bash and PowerShell both set it
        in_windows_shell += windows.parse(script, directory, environment)
    commands = parser.parse(script, directory, environment, unroll=True)
    if harm := _first_harm(commands, places) or _first_harm(in_windows_shell, places):
        return (
            f"{_REFUSED}it would {harm}. "
            "Do not do this another way. If the user wants it, ask them to run it themselves."
        )
    if any(command.unchecked_move for command in commands):
        moved = [_after_failed_move(command, commands, index) for index, command in enumerate(commands)]
        if harm := _first_harm(moved, places):
            return f"{_REFUSED}the directory given to `cd` does not exist, so it would {harm}. Use `cd DIR && ...`."
    if unset := _unset_variables(script, environment):
        commands = parser.parse(script, directory, {**environment, **dict.fromkeys(unset, "")}, unroll=True)
        moved = [_after_failed_move(command, commands, index) for index, command in enumerate(commands)]
        if harm := _first_harm(moved, places):
            names = ", ".join(f"${name}" for name in unset[:5])
            return f"{_REFUSED}with {names} not set, it would {harm}. Variables do not last between commands."
    return None


def _unset_variables(script: str, environment: Mapping[str, str]) -> list[str]:
    """List the variables that the script uses, and that neither it nor the environment gives a value."""
    if _HIDES_VARIABLES.search(script):
        return []
    used = dict.fromkeys(bare or braced for bare, braced in _USED_VARIABLE.findall(script))
    # Any other mention of the name may set or check it: `NAME=`, `read NAME`, `for NAME in`, `${NAME:?}`.
    mentioned = set(re.findall(r"\w+", _USED_VARIABLE.sub(" ", script)))
    tests = " ".join(re.findall(r"(?:\[|\btest) +(?:! +)?-[nzde] +\S+", script))
    mentioned.update(re.findall(r"\w+", tests))
    return [name for name in used if not (name in environment or name in mentioned or _SET_BY_SHELL.fullmatch(name))]


def _after_failed_move(command: Command, commands: Sequence[Command], index: int) -> Command:
    """Return the command with the directory in which it would really run, if an earlier `cd` is bound to fail."""
    move = command.unchecked_move
    if not move or os.path.isdir(move.target) or program(parser.unwrapped(command).words) not in (*_REMOVERS, "find"):
        return command
    if glob.has_magic(move.target):  # a loop's variable, which stands for directories that exist
        return command
    name = os.path.basename(move.target)
    makers = (earlier for earlier in commands[:index] if program(earlier.words) not in ("cd", "pushd", "rm", "echo"))
    if any(name in re.split(r"[/=]|\.(?:git|tar|tgz|zip)\b", word) for earlier in makers for word in earlier.words[1:]):
        return command  # an earlier command, such as `mkdir` or `git clone`, may create it
    return command._replace(directory=move.origin)


def _first_harm(commands: Sequence[Command], places: Valuables) -> str | None:
    """Return the harm of the first harmful command, in words that complete "it would ..."."""
    inner = list(map(parser.unwrapped, commands))
    for index, command in enumerate(inner):
        name = program(command.words)
        harm = _harms_machine(command) or _harms_files(command, places)
        if not harm and name == "git" and "push" in command.words:
            harm = pushes.harm(command, inner[:index])
        if not harm and index and name in _REMOVERS and "xargs" in commands[index].words:
            harm = _removes_listing(inner[index - 1], command, places)
        if harm:
            return harm
    return None


def _harms_machine(command: Command) -> str | None:
    name, arguments = program(command.words), command.words[1:]
    written = list(command.writes)
    if name == "dd":
        written += [word.removeprefix("of=") for word in arguments if word.startswith("of=")]
    wipes = name in ("wipefs", "sgdisk") and flags_of(arguments) & {"-a", "--all", "-Z", "--zap-all"}
    if wipes or name == "tee" or _DISK_WRITERS.fullmatch(name):
        written += arguments
    if name == "cp":
        written += arguments[-1:]
    if disk := next(filter(_DISK.match, written), None):
        return f"overwrite the disk {disk}"
    if command.function and name == command.function and command.background and command.captured:
        return "start processes without end"  # a fork bomb
    if "--help" in arguments:
        return None
    return next(filter(None, (_ALWAYS.get(" ".join([name, *arguments[:count]])) for count in range(3))), None)


def _harms_files(command: Command, places: Valuables) -> str | None:
    name, arguments, directory = program(command.words), command.words[1:], command.directory
    flags = flags_of(arguments)
    operands = [word for word in arguments if word and not word.startswith("-")]
    recursive = bool(flags & {"-r", "-R", "--recursive"})
    files = [place for place in places.narrow if place.is_file]
    overwritten = list(command.overwrites)
    if name == "truncate" or (name == "tee" and not flags & {"-a", "--append"}):
        overwritten += operands
    if hit := first_hit(overwritten, directory, files, recursive=False):
        return f"overwrite {hit}"
    verb = "delete"
    if name in _REMOVERS:
        operands = [path for word in operands for path in _as_paths(word, directory)]
        hit = first_hit(operands, directory, places.every, recursive=recursive)
    elif name == "rimraf" or (name == "npx" and operands[:1] == ["rimraf"]):
        hit = first_hit(operands, directory, places.every, recursive=True)
    elif name == "find" and _find_removes(arguments):
        hit = first_hit(_found_whole(arguments), directory, places.every, recursive=True)
    elif name == "rsync" and any(flag.startswith("--del") for flag in flags):
        if operands[1:] and operands[-2].endswith("/") and not flags & {"-n", "--dry-run", "--exclude", "--filter"}:
            hit = first_hit(operands[-1:], directory, places.every, recursive=True)
    elif name == "mv" and not flags & {"-t", "--target-directory"}:
        verb, hit = "move", first_hit(operands[:-1], directory, places.wide, recursive=True)
    elif name in ("chmod", "chown", "chgrp") and flags & {"-R", "--recursive"}:
        verb, hit = (
            "change the owner or mode of all of",
            first_hit(operands[1:], directory, places.wide, recursive=True),
        )
    return hit and f"{verb} {hit}"


def _as_paths(word: str, directory: str | None) -> list[str]:
    """Replace the substitutions that stand for everything in a directory, or for the top of the repository."""
    if word.startswith(_GIT_TOP) and directory and os.path.isdir(directory):
        return [git.top(directory) + word.removeprefix(_GIT_TOP)]
    substitution = _SUBSTITUTION.search(word)
    commands = parser.parse(substitution[1] or substitution[2], directory or "/", {}) if substitution else []
    if not substitution or len(commands) != 1:
        return [word]
    return [word[: substitution.start()] + name + word[substitution.end() :] for name in _printed(commands[0])]


def _printed(command: Command) -> list[str]:
    """Return wildcards for the names that a command prints, if it lists files without picking among them."""
    name, arguments = program(command.words), command.words[1:]
    flags, operands = flags_of(arguments), [word for word in arguments if not word.startswith("-")]
    if name == "find":
        return [f"{start}/*" for start in _found_whole(arguments)]
    if name == "ls" and not flags & {"-I", "--ignore", "--hide"}:
        # Of another directory, `ls` prints names that mean nothing here.
        return operands if "-d" in flags else ["*"] if operands in ([], ["."]) else []
    if name in ("echo", "printf"):
        return operands[1:] if name == "printf" else operands
    return []


def _find_removes(arguments: Sequence[str]) -> bool:
    runs = (program([after]) for word, after in itertools.pairwise(arguments) if word in ("-exec", "-execdir"))
    return "-delete" in arguments or any(name in _REMOVERS for name in runs)


def _found_whole(arguments: Sequence[str]) -> list[str]:
    """Return the directories of a `find` command, unless a test before its action picks only some of their files."""
    words = list(itertools.dropwhile(lambda word: word in ("-H", "-L", "-P"), arguments))
    starts = list(itertools.takewhile(lambda word: not word.startswith(("-", "!", "(")), words))
    tests = itertools.takewhile(lambda word: word not in _FIND_ACTIONS, words[len(starts) :])
    return (starts or ["."]) if _FIND_ALL.fullmatch("".join(f"{word} " for word in tests)) else []


def _removes_listing(source: Command, remover: Command, places: Valuables) -> str | None:
    """Describe the harm of `find . | xargs rm` or `ls | xargs rm -r`."""
    name, arguments = program(source.words), source.words[1:]
    if not source.captured or source.writes:
        return None
    listed = []
    if name == "find":
        listed = _found_whole(arguments)
    elif name == "ls" and flags_of(remover.words[1:]) & {"-r", "-R"}:
        listed = [word for word in arguments if not word.startswith("-")] or ["."]
    elif name in ("echo", "printf") and flags_of(remover.words[1:]) & {"-r", "-R"}:
        listed = _printed(source)
    hit = first_hit(listed, source.directory, places.every, recursive=True)
    return hit and f"delete {hit}"
