"""Reads a script as PowerShell or cmd would, and gives what it deletes or moves as POSIX commands for the guard.

Hosts do not say which shell will run a command, so on Windows the guard judges this reading beside bash's.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from ocbb.policy.shell.parser import Command, located
from ocbb.policy.shell.wrappers import program

_REMOVERS = {"remove-item", "ri", "rm", "rmdir", "rd", "del", "erase"}
_LISTERS = {"get-childitem", "gci", "dir", "ls"}
_DIRECTORY_CHANGES = {"set-location", "sl", "cd", "chdir", "push-location", "pushd"}
_MOVERS = {"move-item", "mi", "move", "mv"}
_EQUIVALENTS = {"stop-computer": "poweroff", "restart-computer": "reboot"}
_DISK_ERASERS = {"format-volume", "clear-disk"}
# The parameters whose value is not a path to act on.
_VALUED = ("-destination", "-erroraction", "-ea", "-exclude", "-filter", "-include")
_DEEPEST = 4  # shells within shells
# Here-strings, block comments, and the bodies of bash's here-documents.
_NOT_COMMANDS = re.compile(r"""(?ms)@(["'])\r?$.*?^\1@|<\#.*?\#>|<<-?[ ]?["']?(\w+)["']?.*?^\t*\2\r?$""")
_CURRENT_DIRECTORY = re.compile(r"(?i)\$?\((?:get-location|pwd)\)(?:\.path\b)?|\$pwd\.path\b|%cd%")
_TOKEN = re.compile(
    r"""
      \# [^\n]* | \d? >>? &? [ ]* [^\s;&|]*  # a comment or a redirection
    | (?P<operator> && | \|\| | [;&|\n(){}] )
    | (?P<word> (?: "[^"]*" | '[^']*' | \$\{[^}]*\} | [^\s"';&|(){},>] )+ )
    """,
    re.VERBOSE,
)
_VARIABLE = re.compile(r"(?i)\$\{(?:env:)?([^}]+)\}|\$(?:env:)?(\w+)|%([\w()]+)%")


def parse(script: str, directory: str | None, environment: Mapping[str, str], depth: int = 0) -> Iterator[Command]:
    """Yield the POSIX equivalents of a script's harmful kinds of command."""
    variables = {name.upper(): value for name, value in environment.items()}
    listed: list[str] = []  # what the command before a pipe lists
    for written, operator in _statements(script):
        if len(written) > 1 and written[0].startswith("$") and written[1] == "=":
            value = _expanded(written[2], variables) if len(written) == 3 else written[0]
            variables[written[0][1:].upper()] = value
            continue
        known = {**variables, "PWD": directory or "$PWD"}
        words = [_expanded(word, known) for word in written]
        name, arguments = program(words).lower(), words[1:]
        if name in _DIRECTORY_CHANGES or name in ("popd", "pop-location"):
            directory = next((located(path, directory) for path in _paths(arguments)), None)
        elif name in ("cmd", "powershell", "pwsh") and depth < _DEEPEST:
            yield from parse(_script_given(written[1:]), directory, variables, depth + 1)
        elif equivalent := _equivalent(name, arguments, listed):
            yield Command(tuple(equivalent), directory, {})
        listed = _listing(name, arguments) if operator == "|" else []


def _statements(script: str) -> Iterator[tuple[list[str], str]]:
    """Yield the words of each statement, still quoted, with the operator that ends it."""
    text = _CURRENT_DIRECTORY.sub("$PWD", _NOT_COMMANDS.sub(" ", script))
    words: list[str] = []
    for token in _TOKEN.finditer(re.sub(r"[`^]\r?\n", " ", text) + "\n"):
        if token["word"]:
            words.append(token["word"])
        elif token["operator"] and words:
            yield words, token["operator"]
            words = []


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    """Return a word without its quotes, and with known variables expanded. An unknown one keeps a `$`."""

    def value(found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        return variables.get(name.upper(), f"${name}")

    if word.startswith("'"):
        return word.replace("'", "")
    return _VARIABLE.sub(value, re.sub(r"^~(?=[\\/]|$)", "$HOME", word.replace('"', "")))


def _equivalent(name: str, arguments: Sequence[str], piped: Sequence[str]) -> list[str] | None:
    options, paths = _options(arguments), _paths(arguments)
    if options & {"-whatif", "/?"}:
        return None
    if name in _REMOVERS and not options & {"-include", "-filter", "-exclude"}:
        # PowerShell takes any start of a parameter's name.
        recursive = "/s" in options or any("-recurse".startswith(option) for option in options - {"-"})
        return ["rm", *(["-r"] if recursive else []), *(paths or piped)]
    if name in _MOVERS:
        return ["mv", *paths, *(["elsewhere"] if "-destination" in options else [])]
    if name == "robocopy" and options & {"/mir", "/purge"} and "/l" not in options:
        return ["rm", "-r", *paths[1:2]]
    if name in _DISK_ERASERS or (name == "format" and re.fullmatch(r"[A-Za-z]:", "".join(paths[:1]))):
        return ["diskutil", "eraseDisk"]
    if name == "shutdown" and options & {"/s", "/r", "/p"}:
        return ["poweroff"]
    return [_EQUIVALENTS[name]] if name in _EQUIVALENTS else None


def _listing(name: str, arguments: Sequence[str]) -> list[str]:
    """Return wildcards for what a command lists, if it does not pick among a directory's entries."""
    paths = _paths(arguments)
    if name not in _LISTERS or len(paths) > 1 or _options(arguments) & {"-include", "-filter", "-exclude", "-hidden"}:
        return []
    return [f"{path}/*" for path in paths or ["."]]


def _is_option(word: str) -> bool:
    """Whether a word is a parameter of PowerShell, or switches of cmd such as `/s/q`."""
    return bool(re.fullmatch(r"(?i)-.*|(?:/[a-z?](?::\S*)?)+|/mir|/purge", word))


def _options(arguments: Sequence[str]) -> set[str]:
    words = (word.lower().partition(":")[0] for word in arguments if _is_option(word))
    return {option for word in words for option in re.findall(r"[-/][^/]*", word)}


def _paths(arguments: Sequence[str]) -> list[str]:
    pairs = zip(["", *arguments], arguments, strict=False)
    return [word.replace("\\", "/") for before, word in pairs if not _is_option(word) and before.lower() not in _VALUED]


def _script_given(arguments: Sequence[str]) -> str:
    """Return the text that cmd or PowerShell is told to run. Git Bash needs `/c` to be written as `//c`."""
    for index, word in enumerate(arguments):
        if word.lower() in ("/c", "//c", "/k", "-c", "-command"):
            rest = arguments[index + 1 :]
            is_quoted = len(rest) == 1 and rest[0].startswith(("'", '"'))
            return re.sub(r"(?<= )//(?=[A-Za-z]\b)", "/", rest[0][1:-1] if is_quoted else " ".join(rest))
    return ""
