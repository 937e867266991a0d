"""Telling input that was piped to this command from a standard input that merely happens to be open.

Agents often start their shell with a pipe or a socket that they never write to. Waiting on that would hang, while
ignoring a real pipeline that is slow or empty would search the wrong thing. So what counts is who made the pipe.
"""

import enum
import os
import stat
import sys

_SHELLS = {"sh", "bash", "dash", "ash", "zsh", "ksh", "mksh", "fish", "csh", "tcsh", "nu", "pwsh", "powershell", "cmd"}
_PROGRAM_SECONDS = 0.1  # how long a program other than a shell gets to send its first byte
_UNKNOWN_SECONDS = 2.0  # and how long a shell gets, where it cannot be seen whether it made the pipe


class Input(enum.Enum):
    """What standard input is to this command."""

    NONE = enum.auto()
    PIPED = enum.auto()
    SILENT = enum.auto()  # open, but nothing came in time
    EMPTY = enum.auto()  # closed with nothing in it, and either an empty pipeline or no input at all


class _Maker(enum.Enum):
    """Who made the pipe on standard input."""

    PIPELINE = enum.auto()
    PROGRAM = enum.auto()
    SCRIPT = enum.auto()  # the pipe carries the commands of the shell that runs this one
    UNKNOWN = enum.auto()


def examine() -> Input:
    """Find out what standard input is, without consuming any of it."""
    try:
        info = os.fstat(0)
    except OSError:
        return Input.NONE
    is_file = stat.S_ISREG(info.st_mode)
    if not (is_file or stat.S_ISFIFO(info.st_mode) or stat.S_ISSOCK(info.st_mode)):
        return Input.NONE
    maker = _maker_by_proc(info) if os.path.exists("/proc/self/fd/0") else _maker_by_parent()
    if maker is _Maker.SCRIPT:
        return Input.NONE
    if maker is _Maker.PIPELINE:
        return Input.PIPED
    waiting = info.st_size if is_file else _waiting(_PROGRAM_SECONDS if maker is _Maker.PROGRAM else _UNKNOWN_SECONDS)
    if waiting is None:
        return Input.SILENT
    if waiting:
        return Input.PIPED
    return Input.NONE if maker is _Maker.PROGRAM else Input.EMPTY


def _maker_by_proc(info: os.stat_result) -> _Maker:
    """Look for the nearest ancestor that has another standard input, as that is the one that made ours."""
    pid = _parent_of(os.getpid())
    try:
        while pid:
            words = os.fsdecode(_read(f"/proc/{pid}/cmdline")).split("\0")[:-1]
            is_shell = bool(words) and _is_shell(os.readlink(f"/proc/{pid}/exe"), words[0])
            if not os.path.samestat(os.stat(f"/proc/{pid}/fd/0"), info):
                return _Maker.PIPELINE if is_shell or _has_feeding_child() else _Maker.PROGRAM
            if is_shell and all(word.startswith("-") for word in words[1:]) and not _is_subshell(pid):
                return _Maker.SCRIPT
            pid = _parent_of(pid)
    except OSError:
        return _maker_by_parent()
    return _Maker.PROGRAM


def _is_subshell(pid: int) -> bool:
    """Whether a shell is a copy of its parent, as one is that runs a part of a pipeline."""
    parent = _parent_of(pid)
    return bool(parent) and _read(f"/proc/{pid}/cmdline") == _read(f"/proc/{parent}/cmdline")


def _has_feeding_child() -> bool:
    """Whether a shell started a pipeline and then became its last command, as zsh does."""
    try:
        return bool(_read(f"/proc/self/task/{os.getpid()}/children"))
    except FileNotFoundError:
        return False


def _parent_of(pid: int) -> int:
    return int(_read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[1])


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _maker_by_parent() -> _Maker:
    """Judge by the names of the nearest ancestors, where their open files cannot be seen."""
    import psutil

    try:
        # On Windows, a console script and a virtual environment each put a launcher in between.
        parents = psutil.Process().parents()[: 3 if sys.platform == "win32" else 1]
        return _Maker.UNKNOWN if _is_shell(*(parent.name() for parent in parents)) else _Maker.PROGRAM
    except psutil.Error:
        return _Maker.UNKNOWN


def _is_shell(*programs: str) -> bool:
    return any(os.path.basename(name).lstrip("-").lower().removesuffix(".exe") in _SHELLS for name in programs)


def _waiting(seconds: float) -> int | None:
    """Wait for the pipe, and return how many bytes it holds: 0 if it has ended, and None if it stays silent."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt
        import time

        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                if count := _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                    return int(count)
            except OSError:
                return 0
            time.sleep(0.01)
        return None
    import fcntl
    import select
    import termios

    if not select.select([0], [], [], seconds)[0]:
        return None
    return int.from_bytes(fcntl.ioctl(0, termios.FIONREAD, bytes(4)), sys.byteorder)
