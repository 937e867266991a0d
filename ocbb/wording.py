"""Naming an argument in a message as its caller types it: `no_ignore` for a model, `--no-ignore` in a shell."""

import contextlib
import re

from ocbb import invocation


def for_shell() -> contextlib.AbstractContextManager[None]:
    """Let the messages of the enclosed call name command-line options."""
    return invocation.acting_for(invocation.current()._replace(in_shell=True))


def argument(name: str, value: object = None) -> str:
    """Spell an argument's name, with a value if one is given: `offset=50`, or `--offset 50`."""
    if not invocation.in_shell():
        return name if value is None else f"{name}={value}"
    option = "--" + re.sub(r"_|(?=[A-Z])", "-", name).lower()
    return option if value is None else f"{option} {value}"


def either(for_model: str, *, shell: str) -> str:
    """Choose one of two phrases, where the shell's differs by more than the spelling of a name."""
    return shell if invocation.in_shell() else for_model
