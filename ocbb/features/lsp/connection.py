"""JSON-RPC with a child process, for callers on threads. Every wait ends on a deadline, a cancel or a crash."""

import contextlib
import itertools
import os
import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, Any, NamedTuple

import msgspec

from ocbb import invocation, process
from ocbb.errors import OcbbError
from ocbb.process import tree

METHOD_NOT_FOUND = -32601
_MESSAGE_WIDTH = 400
_GRACE = 1.0


class CrashedError(OcbbError):
    """The server is gone, and a new one may do better."""


class DeadlineError(OcbbError):
    """The server had not answered by the deadline."""


class LspResponseError(OcbbError):
    """The server answered a request with an error."""

    def __init__(self, message: str, code: int) -> None:
        super().__init__(message)
        self.code = code


class Deadline(NamedTuple):
    """The time limit and the cancel signal that all of one call's requests share."""

    cancel: process.Cancel
    seconds: float
    expires_at: float

    @classmethod
    def start(cls, cancel: process.Cancel, seconds: float) -> "Deadline":
        return cls(cancel, seconds, time.monotonic() + seconds)


class _ResponseError(msgspec.Struct):
    code: int = 0
    message: str = ""


class _Message(msgspec.Struct):
    id: int | str | None = None
    method: str | None = None
    params: Any = None
    result: Any = None
    error: _ResponseError | None = None


class Connection:
    """A server process and the threads that talk to it.

    `handle` gets the server's notifications and requests, in order, and returns the answers to the latter.
    """

    def __init__(
        self, name: str, argv: Sequence[str], cwd: str, env: Mapping[str, str], handle: Callable[[str, Any], object]
    ) -> None:
        self.name = name
        self.failure: str | None = None
        self._handle = handle
        self._condition = threading.Condition()
        self._numbers = itertools.count(1)
        self._replies: dict[int | str | None, _Message | None] = {}
        # Writes have their own thread: a server that stops reading must not block a caller past its deadline.
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._stderr_line = ""
        pipe = process.PIPE
        self._child = process.spawn(argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=pipe, name=name)
        self._stderr_thread = invocation.Thread(target=self._read_stderr, args=(self._child.stderr,), daemon=True)

    def open(self) -> None:
        self._stderr_thread.start()
        invocation.Thread(target=self._write, args=(self._child.stdin,), daemon=True).start()
        invocation.Thread(target=self._read, args=(self._child.stdout,), daemon=True).start()

    def notify(self, method: str, params: object) -> None:
        self._send({"method": method, "params": params})

    def send(self, method: str, params: object) -> int:
        """Start a request and return its id, to be passed to `result`."""
        number = next(self._numbers)
        self._replies[number] = None
        self._send({"id": number, "method": method} | ({} if params is None else {"params": params}))
        return number

    def result(self, number: int, deadline: Deadline) -> Any:
        """Wait for the result of a request. After a timeout, it can be called again."""
        self.wait(lambda: self._replies[number], deadline)
        reply = self._replies.pop(number)
        assert reply
        if reply.error:
            # Some servers add a stack trace.
            words = reply.error.message.strip().partition("\n")[0].rpartition("failed with message: ")[2]
            raise LspResponseError(f"{self.name} says: {words[:_MESSAGE_WIDTH]}", reply.error.code)
        return reply.result

    def request(self, method: str, params: object, deadline: Deadline) -> Any:
        """Send a request and wait for its result. The request is cancelled if the wait ends early."""
        number = self.send(method, params)
        try:
            return self.result(number, deadline)
        finally:
            with self._condition:
                if number in self._replies:
                    del self._replies[number]
                    self.notify("$/cancelRequest", {"id": number})

    def wait(self, condition: Callable[[], object], deadline: Deadline) -> None:
        """Return once the condition holds. It is tested after each message, and on `wake`."""
        cancel = deadline.cancel
        with cancel.runs(self.wake), self._condition:
            left = deadline.expires_at - time.monotonic()
            met = self._condition.wait_for(lambda: cancel.is_set or self.failure or condition(), left)
        cancel.check()
        if self.failure:
            raise CrashedError(self.failure)
        if not met:
            raise DeadlineError(
                f"{self.name} did not answer within {deadline.seconds:g} s. It may still be loading the project: "
                "try again, or with fewer files."
            )

    def wake(self) -> None:
        with self._condition:
            self._condition.notify_all()

    def fail(self, reason: str) -> None:
        """Mark the connection as broken, and wake every waiting caller. The first reason is kept."""
        self.failure = self.failure or f"{self.name} {reason}"
        self.wake()

    def close(self) -> None:
        """Ask the server to exit, so that it deletes its temporary files, and then kill its remaining processes."""
        family = tree.family(self._child)
        with contextlib.suppress(OcbbError):
            brief = Deadline.start(process.Cancel(), _GRACE)
            self.request("shutdown", None, brief)
            self._send({"method": "exit"})
            self._outbox.put(b"")
            self.wait(lambda: False, brief)
        self.fail("was stopped.")
        self._outbox.put(b"")
        tree.stop(family, grace=0)
        self._child.wait()

    def _send(self, message: dict[str, object]) -> None:
        body = msgspec.json.encode({"jsonrpc": "2.0", **message})
        self._outbox.put(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:
            while data := self._outbox.get():
                stream.write(data)
                stream.flush()

    def _read_stderr(self, stream: IO[bytes]) -> None:
        """Keep the line of standard error that best explains an exit: the last to name an error, or else the last."""
        with stream:
            while line := stream.readline(1 << 16):
                text = os.fsdecode(line).strip()[:_MESSAGE_WIDTH]
                if text and ("error:" in text.lower() or "error:" not in self._stderr_line.lower()):
                    self._stderr_line = text

    def _read(self, stream: IO[bytes]) -> None:
        try:
            with stream:
                while (body := _read_frame(stream)) is not None:
                    with self._condition:
                        self._dispatch(msgspec.json.decode(body, type=_Message))
                        self._condition.notify_all()
        except (msgspec.MsgspecError, ValueError, LookupError, TypeError, AttributeError) as error:
            self.fail(f"sent something that is not the language server protocol ({error}).")
        self._stderr_thread.join(0.2)
        self.fail(f"stopped: {self._stderr_line}" if self._stderr_line else "stopped without giving a reason.")

    def _dispatch(self, message: _Message) -> None:
        if message.method is None:
            if message.id in self._replies:
                self._replies[message.id] = message
            return
        answer = self._handle(message.method, message.params)
        if message.id is not None and answer is NotImplemented:
            self._send({"id": message.id, "error": _ResponseError(METHOD_NOT_FOUND, f"ocbb has no {message.method}")})
        elif message.id is not None:
            self._send({"id": message.id, "result": answer})


def _read_frame(stream: IO[bytes]) -> bytes | None:
    """Return the next message's body; None at the end."""
    size = None
    while line := stream.readline(1 << 16):
        name, _, value = line.partition(b":")
        if name.lower() == b"content-length":
            size = int(value)
        elif size is not None and not line.strip():
            if not 0 <= size <= process.OUTPUT_CAP:
                raise ValueError(f"a message of {size} bytes")
            body = stream.read(size)
            return body if len(body) == size else None
    return None
