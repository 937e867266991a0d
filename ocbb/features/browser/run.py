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
from ocbb.features.browser.pool import IDLE_SECONDS, BrowserSlot, Pool
from ocbb.features.browser.request_filter import RequestFilter
from ocbb.tools import paging

T = TypeVar("T")
_LOCATION_SCRIPT = "[location.href, document.title, performance.getEntriesByType('navigation')[0]?.responseStatus]"
_UNLOADED = "Page: it failed to load"
_BLANK = ("about:blank", START)
_NEED_NO_PAGE = ("navigate", "viewport", "device")
_MAX_IMAGES = 8
_BLOCKED_SHOWN = 5
_SLOW_ANSWER = 5  # seconds


def run(arguments: BrowserArguments, context: Context) -> Result:
    todo = steps.checked(arguments.steps)
    if [step.action for step in todo].count("screenshot") > _MAX_IMAGES:
        raise OcbbError(f"One call takes {_MAX_IMAGES} screenshots at most.")
    pool = context.project.part(Pool)
    with pool.slot(context.caller.session if context.caller else "") as slot:
        runner = _StepRunner(pool, slot, context)
        for number, step in enumerate(todo, 1):
            try:
                runner.take(number, step)
            except CancelledError:
                raise
            except OcbbError as error:
                closed = "" if slot.driver else " No browser is open."
                rest = " The later steps were not run." if number < len(todo) else ""
                lost = " No screenshot is shown after a failure." if runner.images else ""
                failure = f"Step {number} ({step.action}) failed: {str(error).rstrip('.')}.{closed}{rest}{lost}"
                if runner.lines:
                    failure += f"\nBefore that:\n{runner.text}"
                raise OcbbError(failure.strip()) from error
    return Result(runner.text, {}, images=runner.images)


class _StepRunner:
    """Runs one call's steps, and collects their text and images."""

    def __init__(self, pool: Pool, slot: BrowserSlot, context: Context) -> None:
        self._pool, self._seat, self._context = pool, slot, context
        self._page = ""
        self.lines: list[str] = []
        self.images: list[Image] = []

    @property
    def text(self) -> str:
        whole = "\n".join(self.lines)
        head = web.head(whole, paging.MAX_BYTES)
        return head if len(head) == len(whole) else f"{head}\n[Cut. Take fewer steps in one call to see the rest.]"

    def take(self, number: int, step: Step) -> None:
        slot = self._seat
        if step.action == "close":
            slot.close()
            self._page = ""
            self.lines.append(f"{number}. close")
            return
        ask, cancel = functools.partial(self._context.access.web, "webfetch"), self._context.cancel
        if step.action == "navigate":
            ask(step.value)
        elif step.action not in _NEED_NO_PAGE and not (slot.driver and slot.driver.request_filter(cancel).visited):
            raise OcbbError(f"Start with navigate. A browser closes after {IDLE_SECONDS // 60} idle minutes.")
        try:
            driver = slot.driver or self._start()
            request_filter = driver.request_filter(cancel)
            if step.action == "navigate":
                request_filter.allow(step.value)
            with request_filter.asking_with(ask):
                outcome, page = self._perform(driver, request_filter, step)
                blocked = _blocked(request_filter)
        except CommandError:
            raise
        except BaseException:  # cancelled, stuck, crashed, or on a page that is not allowed
            slot.close()
            raise
        if isinstance(outcome, Image):
            self.images.append(outcome)
            outcome = f"Picture {len(self.images)} is attached."
        self.lines += filter(
            None,
            [f"{number}. {step.action} {step.target}".rstrip(), page if page != self._page else "", outcome, blocked],
        )
        self._page = page

    def _start(self) -> Driver:
        self._pool.check_room()
        self._seat.driver = Driver(chrome.find(self._context.project.config.browser_path))
        return self._seat.driver

    def _perform(self, driver: Driver, request_filter: RequestFilter, step: Step) -> tuple[str | Image, str]:
        """Return what the step gave, and where the page is afterwards."""
        locate = functools.partial(self._locate, driver, request_filter)
        perform = functools.partial(actions.perform, driver, step, self._context.cancel)
        try:
            if not self._page and step.action not in _NEED_NO_PAGE:
                _retry_after_slow_answer(request_filter, locate)  # the page may have moved on since the last call
            outcome = (
                _retry_after_slow_answer(request_filter, perform) if step.action in ("navigate", "wait") else perform()
            )
            page = _retry_after_slow_answer(request_filter, locate)
        except CommandError as error:
            if blocked := _blocked(request_filter):
                raise CommandError(f"{str(error).rstrip('.')}. {blocked}") from error
            raise
        if page.startswith(_UNLOADED) and (blocked := _blocked(request_filter)):
            raise CommandError(blocked)
        return outcome, page

    def _locate(self, driver: Driver, request_filter: RequestFilter) -> str:
        """Say where the page is. A script can change its address without a request, so that is checked again."""
        for attempts_left in reversed(range(20)):
            try:
                url, title, status = driver.evaluate(_LOCATION_SCRIPT, self._context.cancel)["result"]
                break
            except DialogError as error:  # no script runs until it is answered
                tabs = driver.send(["tab"], self._context.cancel)["tabs"]
                _permit(request_filter, next(tab["url"] for tab in tabs if tab["active"]))
                return str(error)
            except CommandError as error:  # one document is giving way to the next
                if not attempts_left:
                    raise OcbbError(f"The page does not say where it is: {error}") from error
                time.sleep(0.1)
        if url.startswith("chrome-error:"):
            return _UNLOADED + (f" (HTTP {status})." if status else ".")
        _permit(request_filter, url)
        failed = f" (HTTP {status})" if isinstance(status, int) and status >= 400 else ""
        return f"Page: {url[:500]} {' '.join(str(title)[:200].split())}".rstrip() + failed


def _permit(request_filter: RequestFilter, url: str) -> None:
    if url.startswith(("http://", "https://")):
        request_filter.require(url)
    elif url not in _BLANK:
        raise OcbbError(f"The page went to {url[:100]}, and only http and https are allowed.")


def _retry_after_slow_answer(request_filter: RequestFilter, work: Callable[[], T]) -> T:
    """Run `work`, and retry it if it failed while the user was deciding on a request.

    agent-browser's time limits keep running during that wait.
    """
    while True:
        before = request_filter.asking_seconds
        try:
            return work()
        except CancelledError:
            raise
        except OcbbError:
            if request_filter.refusals() or request_filter.asking_seconds - before < _SLOW_ANSWER:
                raise


def _blocked(request_filter: RequestFilter) -> str:
    if not (refused := request_filter.refusals()):
        return ""
    named = ", ".join(url[:200] for url in list(refused)[:_BLOCKED_SHOWN]) + (
        ", ..." if len(refused) > _BLOCKED_SHOWN else ""
    )
    return f"Not requested, for lack of the webfetch permission: {named}"
