"""Naming an argument in a message as its caller types it: `no_ignore` for a model, `--no-ignore` in a shell."""

import contextlib
import contextvars
import re
from collections.abc import Iterator

_in_shell = contextvars.ContextVar("in_shell", default=False)


@contextlib.contextmanager
def for_shell() -> Iterator[None]:
    """Let the messages of the enclosed call name command-line options."""
    token = _in_shell.set(True)
    try:
        yield
    finally:
        _in_shell.reset(token)


def argument(name: str, value: object = None) -> str:
    """An argument's name, with a value if one is given: `offset=50`, or `--offset 50`."""
    if not _in_shell.get():
        return name if value is None else f"{name}={value}"
    option = "--" + re.sub(r"_|(?=[A-Z])", "-", name).lower()
    return option if value is None else f"{option} {value}"


def either(for_model: str, *, shell: str) -> str:
    """One of two phrases, where the shell's differs by more than the spelling of a name."""
    return shell if _in_shell.get() else for_model
