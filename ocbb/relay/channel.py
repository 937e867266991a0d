"""One connection between a caller and the service.

A message is a tuple that starts with its kind, sent as its length in four bytes and then in `marshal`'s format.
A caller sends one request at a time. The service may put questions to it, and ends with one of the last two:

    ("ask", question)     the caller sends back ("answer", value)
    ("done", result)
    ("declined", reason)  the caller is to do the work itself

While it works, the service sends empty messages, by which the caller tells a slow call from a hung service.
"""

import _socket
import marshal
import os
import sys
import time

from ocbb.relay import rights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SILENCE_SECONDS = 3.0
CALL_SECONDS = 180.0  # above the time limits of the tools themselves
HEARTBEAT = bytes(4)
_CHUNK = 1 << 16


class UnansweredError(Exception):
    """The service gave no answer, so the caller must do the work itself."""


class GoneError(UnansweredError):
    """The other end has closed the connection."""


class Channel:
    """Sends and receives messages over a connected socket."""

    def __init__(self, connected: _socket.socket, path: str) -> None:
        self.socket = connected
        self._path = path
        self._received = bytearray()

    def peer_has(self, own_rights: bytes) -> bool:
        """Whether the process at the other end has exactly these rights."""
        if sys.platform != "linux":
            return False
        credentials = self.socket.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, 12)
        pid, user = (int.from_bytes(credentials[start : start + 4], sys.byteorder) for start in (0, 4))
        return user == os.geteuid() and rights.of(pid) == own_rights

    def send(self, *message: "Any") -> None:
        data = marshal.dumps(message)
        try:
            self.socket.sendall(len(data).to_bytes(4) + data)
        except ConnectionError as error:
            raise GoneError from error

    def receive(self) -> "tuple[Any, ...]":
        """Wait for the next message. A heartbeat comes back as an empty one."""
        size = int.from_bytes(self._take(4))
        return marshal.loads(self._take(size)) if size else ()

    def request(
        self, message: "tuple[Any, ...]", answer: "Callable[[Any], Any] | None" = None, seconds: float = CALL_SECONDS
    ) -> "Any":
        """Send a request, `answer` the service's questions, and return the result. Raises UnansweredError."""
        try:
            self.send(*message)
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline:
                match self.receive():
                    case ("done", result):
                        return result
                    case ("declined", reason):
                        raise UnansweredError(reason)
                    case ("ask", question) if answer:
                        self.send("answer", answer(question))
                        deadline = time.monotonic() + seconds  # the user may have taken long to decide
            raise TimeoutError
        except TimeoutError as error:
            # The next caller then starts a new service. The hung one ends if it wakes and finds its socket gone.
            remove(self._path)
            raise UnansweredError("it hangs") from error
        except (OSError, ValueError, EOFError) as error:
            raise UnansweredError("the connection broke") from error

    def close(self) -> None:
        self.socket.close()

    def _take(self, count: int) -> bytearray:
        while len(self._received) < count:
            try:
                chunk = self.socket.recv(_CHUNK)
            except ConnectionError as error:
                raise GoneError from error
            if not chunk:
                raise GoneError
            self._received += chunk
        taken = self._received[:count]
        del self._received[:count]
        return taken


def connect(path: str, own_rights: bytes) -> Channel | None:
    """Connect to a service. Return None if none listens there, or if its rights are not this process's own."""
    if sys.platform != "linux":
        return None
    channel = Channel(_socket.socket(_socket.AF_UNIX), path)
    channel.socket.settimeout(SILENCE_SECONDS)
    try:
        with_short_path(path, channel.socket.connect)
        if channel.peer_has(own_rights):
            return channel
    except OSError:
        pass
    channel.close()
    return None


def is_listening(path: str) -> bool:
    """Whether any process listens at the path, whatever its rights."""
    if sys.platform != "linux":
        return False
    probe = _socket.socket(_socket.AF_UNIX)
    probe.setblocking(False)
    try:
        with_short_path(path, probe.connect)
    except OSError as error:
        return isinstance(error, BlockingIOError)  # its queue is full
    finally:
        probe.close()
    return True


def with_short_path(path: str, use: "Callable[[str], None]") -> None:
    """Call `use` with a short name for a socket's path, since the system takes only about 100 bytes."""
    folder = os.open(os.path.dirname(path), os.O_RDONLY)
    try:
        use(f"/proc/self/fd/{folder}/{os.path.basename(path)}")
    finally:
        os.close(folder)


def remove(path: str) -> None:
    """Remove a file of the service's folder, which another process may have done first."""
    try:
        os.unlink(path)
    except OSError:
        return
