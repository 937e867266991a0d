"""The browsers of a project: one for each session, closed when idle."""

import contextlib
import threading
from collections.abc import Iterator

from ocbb import invocation
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.features.browser.driver import Driver

IDLE_SECONDS = 600
MOST = 6


class Seat:
    """A session's place in the pool. Hold `lock` to use it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.driver: Driver | None = None
        self.timer: invocation.Timer | None = None

    def close(self) -> None:
        driver, self.driver = self.driver, None
        if self.timer:
            self.timer.cancel()
        if driver:
            driver.close()


class Pool:
    def __init__(self, project: Project) -> None:
        self._seats: dict[str, Seat] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def seat(self, session: str) -> Iterator[Seat]:
        """One session's calls take turns."""
        with self._lock:
            seat = self._seats.setdefault(session, Seat())
        with seat.lock:
            if seat.timer:
                seat.timer.cancel()
            try:
                yield seat
            finally:
                if seat.driver:
                    seat.timer = invocation.Timer(IDLE_SECONDS, self.release, [session])
                    seat.timer.daemon = True
                    seat.timer.start()

    def check_room(self) -> None:
        if sum(bool(seat.driver) for seat in list(self._seats.values())) >= MOST:
            raise OcbbError(f"{MOST} other sessions have a browser open, which is the limit. Try again later.")

    def release(self, session: str) -> None:
        """Close the session's browser, unless a call is using it."""
        if (seat := self._seats.get(session)) and seat.lock.acquire(blocking=False):
            try:
                seat.close()
            finally:
                seat.lock.release()

    def close(self) -> None:
        for seat in list(self._seats.values()):
            seat.close()
