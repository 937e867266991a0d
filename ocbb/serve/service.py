"""What both long-lived servers share: the project with its index or its link to the shared service,
and one boundary for errors.
"""

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from ocbb import invocation, log
from ocbb.core.context import Project
from ocbb.errors import OcbbError, explain
from ocbb.process import Cancel
from ocbb.serve.shared import link

T = TypeVar("T")
_GRACE_SECONDS = 10


class CallFailure(NamedTuple):
    """A call that did not succeed, with the message for its caller."""

    message: str


class Service:
    """Runs the calls for one workspace, and keeps what lasts between them."""

    def __init__(self, directory: str, kind: str, *, tools_only: bool = False) -> None:
        log.introduce(f"this is the {kind} in {directory}")
        self.project = Project(directory, tools_only=tools_only)
        link.attach(self.project)
        self._running: set[Cancel] = set()
        self._idle = threading.Condition()
        if problems := self.project.settings[1]:
            # The log's library takes longer to load than the first answer may.
            invocation.Timer(0.05, _log_problems, [problems]).start()

    def attempt(self, name: str, cancel: Cancel, work: Callable[[], T]) -> T | CallFailure:
        """Do one call's work. Whatever goes wrong comes back as a message for the caller."""
        started = time.perf_counter()
        with self._idle:
            self._running.add(cancel)
        try:
            return work()
        except (OcbbError, OSError) as error:
            elapsed = (time.perf_counter() - started) * 1000
            log.logger().info("{} refused or failed after {:.0f} ms", name, elapsed)
            message = explain(error)
        except Exception as error:
            message = log.bug(error)
        finally:
            with self._idle:
                self._running.discard(cancel)
                self._idle.notify_all()
        return CallFailure(message.encode(errors="backslashreplace").decode())

    def close(self, *closers: Callable[[], None]) -> None:
        """Cancel what is running, and let a write that has begun finish."""
        with self._idle:
            for cancel in self._running:
                cancel.set()
            self._idle.wait_for(lambda: not self._running, _GRACE_SECONDS)
        for close in closers:
            close()
        self.project.close()


def _log_problems(problems: Sequence[str]) -> None:
    """Log the mistakes in the config."""
    for problem in problems:
        log.logger().warning("{}", problem)
