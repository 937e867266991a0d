"""Cancelling a call from another thread."""

import contextlib
from collections.abc import Callable, Iterator

from ocbb.errors import CancelledError


class Cancel:
    """Lets one thread stop another thread's call."""

    def __init__(self) -> None:
        self.is_set = False
        self._actions: list[Callable[[], object]] = []

    def set(self) -> None:
        self.is_set = True
        for action in list(self._actions):
            action()

    def check(self) -> None:
        if self.is_set:
            raise CancelledError("The call was cancelled.")

    @contextlib.contextmanager
    def runs(self, action: Callable[[], object]) -> Iterator[None]:
        """Call `action` if the call is cancelled during the block."""
        self._actions.append(action)
        try:
            if self.is_set:
                action()
            yield
        finally:
            self._actions.remove(action)
