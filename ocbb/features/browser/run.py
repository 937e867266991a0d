"""The `web_browser` tool."""

import functools
import time
from collections.abc import Callable
from typing import TypeVar

from ocbb.core.context import Context, Image, Result
from ocbb.errors import CancelledError, OcbbError
from ocbb.features import web
from ocbb.features.browser import BrowserArguments, Step, actions, chrome, steps
from ocbb.features.browser.driver import START, CommandError, DialogError, Driver
from ocbb.features.browser.pool import IDLE_SECONDS, Pool, Seat
from ocbb.features.browser.request_filter import Checkpoint
from ocbb.tools import paging

T = TypeVar("T")
_WHERE = "[location.href, document.title, performance.getEntriesByType('navigation')[0]?.responseStatus]"
_UNLOADED = "Page: it failed to load"
_BLANK = ("about:blank", START)
_NEED_NO_PAGE = ("navigate", "viewport", "device")
_MOST_IMAGES = 8
_BLOCKED_SHOWN = 5
_SLOW_ANSWER = 5  # seconds


def run(arguments: BrowserArguments, context: Context) -> Result:
    todo = steps.checked(arguments.steps)
    if sum(step.action == "screenshot" for step in todo) > _MOST_IMAGES:
        raise OcbbError(f"One call takes {_MOST_IMAGES} screenshots at most.")
    pool = context.project.part(Pool)
    with pool.seat(context.caller.session if context.caller else "") as seat:
        visit = _Visit(pool, seat, context)
        for number, step in enumerate(todo, 1):
            try:
                visit.take(number, step)
            except CancelledError:
                raise
            except OcbbError as error:
                closed = "" if seat.driver else " No browser is open."
                rest = " The later steps were not run." * (number < len(todo))
                lost = " No screenshot is shown after a failure." * bool(visit.images)
                failure = f"Step {number} ({step.action}) failed: {str(error).rstrip('.')}.{closed}{rest}{lost}"
                raise OcbbError(
                    "\n".join([failure, *["Before that:"] * bool(visit.lines), visit.text]).strip()
                ) from error
    return Result(visit.text, {}, images=visit.images)


class _Visit:
    """One call's steps."""

    def __init__(self, pool: Pool, seat: Seat, context: Context) -> None:
        self._pool, self._seat, self._context = pool, seat, context
        self._page = ""
        self.lines: list[str] = []
        self.images: list[Image] = []

    @property
    def text(self) -> str:
        whole = "\n".join(self.lines)
        head = web.head(whole, paging.MAX_BYTES)
        return head if len(head) == len(whole) else f"{head}\n[Cut. Take fewer steps in one call to see the rest.]"

    def take(self, number: int, step: Step) -> None:
        seat = self._seat
        if step.action == "close":
            seat.close()
            self._page = ""
            self.lines.append(f"{number}. close")
            return
        ask, cancel = functools.partial(self._context.access.web, "webfetch"), self._context.cancel
        if step.action == "navigate":
            ask(step.value)
        elif step.action not in _NEED_NO_PAGE and not (seat.driver and seat.driver.checkpoint(cancel).visited):
            raise OcbbError(f"Start with navigate. A browser closes after {IDLE_SECONDS // 60} idle minutes.")
        try:
            driver = seat.driver or self._start()
            checkpoint = driver.checkpoint(cancel)
            if step.action == "navigate":
                checkpoint.allow(step.value)
            with checkpoint.attended(ask):
                outcome, page = self._perform(driver, checkpoint, step)
                blocked = _blocked(checkpoint)
        except CommandError:
            raise
        except BaseException:  # cancelled, stuck, crashed, or on a page that is not allowed
            seat.close()
            raise
        if isinstance(outcome, Image):
            self.images.append(outcome)
            outcome = f"Picture {len(self.images)} is attached."
        self.lines += filter(
            None, [f"{number}. {step.action} {step.target}".rstrip(), page * (page != self._page), outcome, blocked]
        )
        self._page = page

    def _start(self) -> Driver:
        self._pool.check_room()
        self._seat.driver = Driver(chrome.find(self._context.project.config.browser_path))
        return self._seat.driver

    def _perform(self, driver: Driver, checkpoint: Checkpoint, step: Step) -> tuple[str | Image, str]:
        """What the step gave, and where the page is afterwards."""
        locate = functools.partial(self._locate, driver, checkpoint)
        perform = functools.partial(actions.perform, driver, step, self._context.cancel)
        try:
            if not self._page and step.action not in _NEED_NO_PAGE:
                _patiently(checkpoint, locate)  # the page may have moved on since the last call
            outcome = _patiently(checkpoint, perform) if step.action in ("navigate", "wait") else perform()
            page = _patiently(checkpoint, locate)
        except CommandError as error:
            if blocked := _blocked(checkpoint):
                raise CommandError(f"{str(error).rstrip('.')}. {blocked}") from error
            raise
        if page.startswith(_UNLOADED) and (blocked := _blocked(checkpoint)):
            raise CommandError(blocked)
        return outcome, page

    def _locate(self, driver: Driver, checkpoint: Checkpoint) -> str:
        """Say where the page is. A script can change its address without a request, so that is checked again."""
        for attempts_left in reversed(range(20)):
            try:
                url, title, status = driver.evaluate(_WHERE, self._context.cancel)["result"]
                break
            except DialogError as error:  # no script runs until it is answered
                tabs = driver.send(["tab"], self._context.cancel)["tabs"]
                _permit(checkpoint, next(tab["url"] for tab in tabs if tab["active"]))
                return str(error)
            except CommandError as error:  # one document is giving way to the next
                if not attempts_left:
                    raise OcbbError(f"The page does not say where it is: {error}") from error
                time.sleep(0.1)
        if url.startswith("chrome-error:"):
            return _UNLOADED + (f" (HTTP {status})." if status else ".")
        _permit(checkpoint, url)
        failed = f" (HTTP {status})" if isinstance(status, int) and status >= 400 else ""
        return f"Page: {url[:500]} {' '.join(str(title)[:200].split())}".rstrip() + failed


def _permit(checkpoint: Checkpoint, url: str) -> None:
    if url.startswith(("http://", "https://")):
        checkpoint.require(url)
    elif url not in _BLANK:
        raise OcbbError(f"The page went to {url[:100]}, and only http and https are allowed.")


def _patiently(checkpoint: Checkpoint, work: Callable[[], T]) -> T:
    """agent-browser's time limits run on while the user thinks about a request, so such a failure is tried again."""
    while True:
        before = checkpoint.asking_seconds
        try:
            return work()
        except CancelledError:
            raise
        except OcbbError:
            if checkpoint.refusals() or checkpoint.asking_seconds - before < _SLOW_ANSWER:
                raise


def _blocked(checkpoint: Checkpoint) -> str:
    if not (refused := checkpoint.refusals()):
        return ""
    named = ", ".join(it[:200] for it in list(refused)[:_BLOCKED_SHOWN]) + ", ..." * (len(refused) > _BLOCKED_SHOWN)
    return f"Not requested, for lack of the webfetch permission: {named}"
