"""One request in the service, while it is being worked on."""

import socket
import threading
from typing import Any

from ocbb.errors import CancelledError
from ocbb.process import Cancel
from ocbb.relay.channel import HEARTBEAT, Channel, GoneError


class DeclinedError(Exception):
    """The caller must do this work itself. The message says why."""


class Call:
    """The service's end of one request: it puts questions to the caller, and shows that it is still at work."""

    def __init__(self, channel: Channel) -> None:
        self.cancel = Cancel()
        self.answers: list[tuple[object, Any]] = []  # questions with their answers, which came with the request
        self._channel = channel
        self._talking = threading.Lock()
        self._finished = False

    def ask(self, question: object) -> Any:
        """Put a question to the caller, and wait for the answer."""
        for known, answer in self.answers:
            if known == question:
                return answer
        with self._talking:
            try:
                self._channel.send("ask", question)
                return self._channel.receive()[1]
            except GoneError:
                self.cancel.set()
                raise CancelledError("The caller has gone.") from None

    def beat(self) -> None:
        """Send a heartbeat without ever waiting, and cancel the call if its caller has gone."""
        if not self._talking.acquire(blocking=False):
            return
        try:
            if not self._finished:
                self._channel.socket.send(HEARTBEAT, socket.MSG_DONTWAIT)
        except BlockingIOError:  # the caller is suspended
            pass
        except OSError:
            self.cancel.set()
        finally:
            self._talking.release()

    def finish(self) -> None:
        """Send no more heartbeats, so that none can land inside the reply."""
        with self._talking:
            self._finished = True
