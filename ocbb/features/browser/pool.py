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


class BrowserSlot:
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
    """Holds a slot for each session, and limits how many browsers are open."""

    def __init__(self, project: Project) -> None:
        self._slots: dict[str, BrowserSlot] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def slot(self, session: str) -> Iterator[BrowserSlot]:
        """Lock the session's slot for one call, and restart its idle timer afterwards."""
        with self._lock:
            slot = self._slots.setdefault(session, BrowserSlot())
        with slot.lock:
            if slot.timer:
                slot.timer.cancel()
            try:
                yield slot
            finally:
                if slot.driver:
                    slot.timer = invocation.Timer(IDLE_SECONDS, self.release, [session])
                    slot.timer.daemon = True
                    slot.timer.start()

    def check_room(self) -> None:
        if len([slot for slot in list(self._slots.values()) if slot.driver]) >= MOST:
            raise OcbbError(f"{MOST} other sessions have a browser open, which is the limit. Try again later.")

    def release(self, session: str) -> None:
        """Close the session's browser, unless a call is using it."""
        if (slot := self._slots.get(session)) and slot.lock.acquire(blocking=False):
            try:
                slot.close()
            finally:
                slot.lock.release()

    def close(self) -> None:
        for slot in list(self._slots.values()):
            slot.close()
