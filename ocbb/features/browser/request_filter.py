"""Holding each of the browser's requests until it is allowed, through Chrome's DevTools protocol.

agent-browser's own allowlist is fixed at launch and knows only domains, so it cannot stand for a permission that is
asked for.
"""

import contextlib
import itertools
import json
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from ocbb import invocation
from ocbb.errors import OcbbError

Ask = Callable[[str], None]  # raises if the address may not be opened
_SECONDS = 30


class RequestFilter:
    """Pauses each request, and lets it through only if it is allowed.

    A page needs its own address allowed. What a page loads or sends needs one allowed address on that origin.
    """

    def __init__(self, address: str) -> None:
        self.alive = True
        self.asking_seconds = 0.0
        self._allowed: set[str] = set()  # addresses, and their origins
        self._refused: dict[str, str] = {}  # in this step: the reason, by address or origin
        self._blocked_origins: set[str] = set()  # origins that are not asked for again, however often a page tries
        self._ask: Ask | None = None
        self._condition = threading.Condition()  # held while a question is open
        self._held: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._tabs: set[str] = set()
        self._numbers = itertools.count(1)
        self._connection = contextlib.ExitStack()
        try:
            opening = connect(address, proxy=None, max_size=None, ping_interval=None, open_timeout=_SECONDS)
            self._socket = self._connection.enter_context(opening)
            self._send("Target.setDiscoverTargets", discover=True)
            last = self._send("Fetch.enable", patterns=[{"urlPattern": "http*"}])
            while (answer := self._handle_message(self._socket.recv(_SECONDS))).get("id") != last:
                pass
        except (OSError, WebSocketException) as error:
            answer = {"error": error}
        if "error" in answer:
            raise OcbbError(f"The browser's requests cannot be checked: {answer['error']}")
        for work in (self._listen, self._decide):
            invocation.Thread(target=work, daemon=True).start()

    @contextlib.contextmanager
    def asking_with(self, ask: Ask) -> Iterator[None]:
        """Use `ask` for permission requests during the block.

        Between calls, a request that is not yet allowed waits for the next call.
        """
        with self._condition:
            self._ask, self._refused = ask, {}
            self._condition.notify()
        try:
            yield
        finally:
            with self._condition:
                self._ask = None

    def allow(self, url: str) -> None:
        self._allowed |= {_page(url), _origin(url)}

    @property
    def visited(self) -> bool:
        return bool(self._allowed)

    def require(self, url: str) -> None:
        """Raise unless the page may be shown, asking if necessary. Call it inside `asking_with`."""
        with self._condition:
            if not self._is_allowed(url, _page(url)):
                raise OcbbError(self._refused[_page(url)])

    def refusals(self) -> dict[str, str]:
        """Return what this step has blocked, and why. It waits for a question that is open."""
        with self._condition:
            return dict(self._refused)

    def _is_allowed(self, url: str, subject: str) -> bool:
        if subject in self._allowed:
            return True
        if subject in self._blocked_origins:
            self._refused[subject] = "It was refused before."
        elif self._ask and subject not in self._refused:
            start = time.monotonic()
            try:
                self._ask(_page(url))
                self._allowed |= {subject, _origin(url)}
            except OcbbError as error:
                self._refused[subject] = str(error)
                if subject == _origin(url):
                    self._blocked_origins.add(subject)
            self.asking_seconds += time.monotonic() - start
        return subject in self._allowed

    def _listen(self) -> None:
        try:
            with contextlib.suppress(WebSocketException), self._connection:
                for text in self._socket:
                    self._handle_message(text)
        finally:
            self.alive = False
            self._held.put(None)
            with self._condition:
                self._condition.notify()

    def _handle_message(self, text: str | bytes) -> dict[str, Any]:
        message: dict[str, Any] = json.loads(text)
        method, event = message.get("method"), message.get("params", {})
        if method == "Target.targetCreated" and event["targetInfo"]["type"] == "page":
            self._tabs.add(event["targetInfo"]["targetId"])
        elif method == "Fetch.requestPaused" and self._subject(event) in self._allowed:
            self._send("Fetch.continueRequest", requestId=event["requestId"])
        elif method == "Fetch.requestPaused":
            self._held.put(event)
        return message

    def _decide(self) -> None:
        """Allow or refuse the paused requests.

        It has its own thread, so allowed requests continue while the user decides.
        """
        with contextlib.suppress(WebSocketException):
            while event := self._held.get():
                with self._condition:
                    self._condition.wait_for(lambda: self._ask or not self.alive)
                    if self._is_allowed(event["request"]["url"], self._subject(event)):
                        self._send("Fetch.continueRequest", requestId=event["requestId"])
                    else:
                        self._send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")

    def _subject(self, event: dict[str, Any]) -> str:
        """Return what must be allowed for a request: the address for a page, and otherwise the origin."""
        is_page = event["resourceType"] == "Document" and event.get("frameId") in self._tabs
        return (_page if is_page else _origin)(event["request"]["url"])

    def _send(self, method: str, **params: object) -> int:
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        return number


def _page(url: str) -> str:
    return url.partition("#")[0]


def _origin(url: str) -> str:
    """Return the scheme and host. With no path, an origin never equals a page's address."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
