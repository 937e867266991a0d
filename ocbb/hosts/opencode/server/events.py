"""The server's event stream, read in a thread of its own: the server drops a reader that falls behind."""

import contextlib
import json
import queue
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import httpx
import httpx_sse

from ocbb import invocation
from ocbb.hosts.opencode.server.api import ServerApi

T = TypeVar("T")
_WAIT_SECONDS = 90


class Event(NamedTuple):
    type: str
    data: dict[str, Any]


class Events:
    """A subscription to the server's events. It misses none from its creation until `take` raises, and replays none."""

    def __init__(self, api: ServerApi) -> None:
        self._api = api
        self._queue: queue.SimpleQueue[Event | str] = queue.SimpleQueue()
        self._socket: socket.socket | None = None
        invocation.Thread(target=self._read, daemon=True).start()
        if not self.take(_WAIT_SECONDS):  # the server's greeting
            self.close()
            raise api.unreachable("its event stream is silent")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def take(self, seconds: float) -> list[Event]:
        """Return all the events that have arrived, waiting up to `seconds` for the first."""
        taken: list[Event] = []
        with contextlib.suppress(queue.Empty):
            while isinstance(item := self._queue.get(block=not taken, timeout=max(seconds, 0)), Event):
                taken.append(item)
            self._queue.put(item)  # the stream has ended, which the next call must see too
            if not taken:
                raise self._api.unreachable(item)
        return taken

    def until(self, check: Callable[[], T], failure: str) -> T:
        """Call `check` after each event, and return its first true result."""
        deadline = time.monotonic() + _WAIT_SECONDS
        while not (value := check()):
            if time.monotonic() > deadline:
                raise self._api.unreachable(failure)
            self.take(1)
        return value

    def _read(self) -> None:
        """Put each event in the queue, and last a string that says why the stream ended."""
        reason = "the event stream ended"
        try:
            with httpx_sse.connect_sse(self._api.http, "GET", "/event") as source:
                self._socket = source.response.extensions["network_stream"].get_extra_info("socket")
                for message in source.iter_sse():
                    if message.data:
                        event = json.loads(message.data)
                        self._queue.put(Event(event["type"], event.get("data") or {}))
        except (httpx.HTTPError, OSError, ValueError, KeyError, RuntimeError) as error:
            reason = str(error) or type(error).__name__
        finally:
            self._queue.put(reason)
