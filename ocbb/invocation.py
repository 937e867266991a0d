"""The directory and environment of whoever made the current call.

One process can serve several callers, so code asks this module and not `os`; ruff holds it to that. An entry point
names the caller with `acting_for`, and threads started through `Thread` and `Timer` inherit it. Where no caller is
named, as in an ordinary command, the answers are this process's own.
"""

import contextlib
import contextvars
import functools
import os
import re
import sys
import threading
from collections.abc import Callable, Hashable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Invocation(NamedTuple):
    """Where a call was made, and with which environment. Make one with `of` or `current`."""

    directory: str
    environ: Mapping[str, str]
    parent_pid: int  # the process that started the caller, which for a plugin's worker or a hook is the host
    key: Hashable  # equal for equal environments, and None for this process's own
    in_shell: bool = False  # whether the arguments were typed as command-line options

    def __repr__(self) -> str:
        """Leave out the environment, which holds secrets."""
        return f"Invocation({self.directory!r})"


_current: contextvars.ContextVar[Invocation | None] = contextvars.ContextVar("invocation", default=None)


def of(directory: str, variables: Mapping[str, str], parent_pid: int) -> Invocation:
    """Describe a caller in another process. The variables are copied."""
    if not os.path.isabs(directory):
        raise ValueError("A caller's directory must be an absolute path.")
    return Invocation(directory, MappingProxyType(dict(variables)), parent_pid, frozenset(variables.items()))


def current() -> Invocation:
    """Return the caller being served, or else a snapshot of this process."""
    return _current.get() or Invocation(os.getcwd(), MappingProxyType(dict(os.environ)), os.getppid(), None)


@contextlib.contextmanager
def acting_for(caller: Invocation | None) -> Iterator[None]:
    """Serve this caller during the block. None stands for this process itself."""
    token = _current.set(caller)
    try:
        yield
    finally:
        _current.reset(token)


def environ() -> Mapping[str, str]:
    caller = _current.get()
    return caller.environ if caller else os.environ


def cwd() -> str:
    caller = _current.get()
    return caller.directory if caller else os.getcwd()


def parent_pid() -> int:
    caller = _current.get()
    return caller.parent_pid if caller else os.getppid()


def in_shell() -> bool:
    caller = _current.get()
    return caller is not None and caller.in_shell


def environment_key() -> Hashable:
    """Return the key under which to keep anything that was derived from the caller's environment."""
    caller = _current.get()
    return caller.key if caller else None


def is_remote() -> bool:
    """Whether the caller is another process, so that a library which reads `os.environ` would answer wrongly."""
    return environment_key() is not None


def home() -> str:
    if not is_remote():
        return os.path.expanduser("~")
    if sys.platform == "win32":
        return environ().get("USERPROFILE") or os.path.expanduser("~")
    import pwd

    return (environ().get("HOME") or pwd.getpwuid(os.getuid()).pw_dir).rstrip("/") or "/"


def exec_path() -> list[str]:
    """List the entries of the caller's PATH."""
    return os.get_exec_path(environ())


def abspath(path: str | os.PathLike[str]) -> str:
    """Like `os.path.abspath`, starting from the caller's directory."""
    return os.path.abspath(path if os.path.isabs(path) else os.path.join(cwd(), path))


def expanduser(path: str) -> str:
    """Like `os.path.expanduser`, with the caller's home."""
    if path == "~":
        return home()
    if path.startswith(("~/", "~" + os.sep)):
        return home().rstrip(os.sep) + path[1:]
    return os.path.expanduser(path)  # `~name` does not depend on the environment


def expandvars(text: str) -> str:
    """Like `os.path.expandvars`, with the caller's variables. An unknown one is left as it is."""
    forms = [r"\$(\w+)", r"\$\{([^}]*)\}"]
    if sys.platform == "win32":
        forms.append(r"%([^%]+)%")

    def value(found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        return environ().get(name.upper() if sys.platform == "win32" else name, found[0])

    return re.sub("|".join(forms), value, text, flags=re.ASCII)


def cached(function: Callable[P, T]) -> Callable[P, T]:
    """Like `functools.lru_cache`, for a function that reads the environment: each one has its own results."""

    @functools.lru_cache(maxsize=64)
    def remembered(_key: Hashable, *args: Any, **kwargs: Any) -> T:
        return function(*args, **kwargs)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        return remembered(environment_key(), *args, **kwargs)  # type: ignore[arg-type]

    return call


class Thread(threading.Thread):
    """A thread that serves the same caller as the thread that starts it."""

    def start(self) -> None:
        self._caller = _current.get()
        super().start()

    def run(self) -> None:
        with acting_for(self._caller):
            super().run()


class Timer(Thread, threading.Timer):
    """A timer that serves the same caller as the thread that starts it."""
