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
from ocbb.hosts.opencode.server.api import Api

T = TypeVar("T")
_PATIENCE = 90


class Event(NamedTuple):
    type: str
    data: dict[str, Any]


class Events:
    """Once this is made, no event is missed until `take` raises. Nothing from before is replayed."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._queue: queue.SimpleQueue[Event | str] = queue.SimpleQueue()
        self._socket: socket.socket | None = None
        invocation.Thread(target=self._read, daemon=True).start()
        if not self.take(_PATIENCE):  # the server's greeting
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
        """All that has arrived, waiting that long for the first."""
        taken: list[Event] = []
        with contextlib.suppress(queue.Empty):
            while isinstance(item := self._queue.get(not taken, max(seconds, 0)), Event):
                taken.append(item)
            self._queue.put(item)
            if not taken:
                raise self._api.unreachable(item)
        return taken

    def until(self, check: Callable[[], T], failure: str) -> T:
        """The first true result of `check`, which runs after each event."""
        deadline = time.monotonic() + _PATIENCE
        while not (value := check()):
            if time.monotonic() > deadline:
                raise self._api.unreachable(failure)
            self.take(1)
        return value

    def _read(self) -> None:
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
