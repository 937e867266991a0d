"""Saying on standard error that a download is slow, so that neither a person nor an agent takes it for a hang."""

import contextlib
import sys
import threading
import time
from collections.abc import Iterator

from ocbb import invocation

FIRST_SECONDS = 3.0
_REPEAT_SECONDS = 10.0


class Progress:
    """What a download is doing. Whoever does the work keeps `status` up to date."""

    def __init__(self, status: str) -> None:
        self.status = status
        self.has_spoken = False

    def say(self, text: str) -> None:
        self.has_spoken = True
        with contextlib.suppress(OSError, ValueError):  # nobody may be listening any more
            # On a terminal, the cursor may stand at the end of a progress bar.
            print(f"\r\x1b[K{text}" if sys.stderr.isatty() else text, file=sys.stderr, flush=True)


@contextlib.contextmanager
def reported(name: str) -> Iterator[Progress]:
    """Report the status of a program's download at intervals. One that is quick prints nothing."""
    progress, finished = Progress("waiting for another ocbb that is downloading it"), threading.Event()
    started = time.monotonic()

    def report() -> None:
        while not finished.wait(_REPEAT_SECONDS if progress.has_spoken else FIRST_SECONDS):
            progress.say(f"Getting {name}, {time.monotonic() - started:.0f} s so far: {progress.status}.")

    reporter = invocation.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield progress
    finally:
        finished.set()
        reporter.join()
