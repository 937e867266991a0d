"""Turning a list of arguments into what Windows needs to start the program that a shell would start."""

import errno
import os
import re
from collections.abc import Sequence

from ocbb import invocation
from ocbb.process import lookup

_PLAIN = re.compile(r"[\w#$*+\-./:?@\\]+")


def command(argv: Sequence[str], directory: str | None) -> str | list[str]:
    """Return the command for `subprocess.Popen`.

    By itself, Windows looks for a bare name in the current directory first, and finds no `.cmd` file, such as npm's.
    """
    name, *arguments = argv
    if os.path.dirname(name):
        program = lookup.executable(invocation.abspath(os.path.join(directory or "", name)))
    else:
        program = next(lookup.installed(name), None)
    if not program:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *arguments]
    shell = os.path.join(invocation.environ().get("SYSTEMROOT") or r"C:\Windows", "System32", "cmd.exe")
    return f'"{shell}" /d /v:off /s /c "{batch_line([program, *arguments])}"'


def batch_line(argv: Sequence[str]) -> str:
    """Quote a batch file's arguments for cmd, to which an `&` in a file's name would start another command."""
    # Quotation marks protect all but these: themselves, a line break, and the % of a variable.
    if re.search(r'["\r\n%]', " ".join(argv)):
        raise ValueError("a .cmd or .bat file cannot be given a quotation mark, a line break or a percent sign")
    return " ".join(word if _PLAIN.fullmatch(word) else _quoted(word) for word in argv)


def _quoted(word: str) -> str:
    """Quote a word. Backslashes at its end are doubled, or the program would take them to escape the quotation mark."""
    return '"' + re.sub(r"(\\+)$", r"\1\1", word) + '"'
