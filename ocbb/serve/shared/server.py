"""The service's process: it accepts callers with its own rights, and ends when it is idle or outdated."""

import contextlib
import ctypes
import fcntl
import os
import pickle
import socket
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from ocbb import __version__, invocation, log
from ocbb.relay import channel
from ocbb.relay.address import Address
from ocbb.relay.channel import Channel, GoneError
from ocbb.serve.shared import control, status
from ocbb.serve.shared.call import Call, DeclinedError
from ocbb.serve.shared.code import Code
from ocbb.serve.shared.projects import Projects, current_settings
from ocbb.serve.shared.steps import Session

# Runs a command's words with the given terminals, and returns its exit code and its output.
RunCommand = Callable[[Call, Projects, list[str], list[bool]], object]

_BEAT_SECONDS = 0.5
_CHECK_SECONDS = 3.0
_GRACE_SECONDS = 10.0
_BACKLOG = 512
_C_LIBRARY = ctypes.CDLL(None)


class Server:
    """Serves one address. Each connection has a thread, and the main thread keeps watch."""

    def __init__(self, place: Address, run_command: RunCommand, idle_seconds: float) -> None:
        self._place = place
        self._run_command = run_command
        self._idle_seconds = idle_seconds
        self._code = Code()
        self._projects = Projects()
        self._sessions: weakref.WeakValueDictionary[bytes, Session] = weakref.WeakValueDictionary()
        self._calls: set[Call] = set()
        self._lock = threading.Lock()
        self._ending = threading.Event()
        self._end_reason = "it was stopped"
        self._listener = socket.socket(socket.AF_UNIX)
        self._socket_file: tuple[int, int] | None = None
        self._last_call = time.monotonic()
        self._answered = 0

    def listen(self) -> bool:
        """Take the address. Return false if another service has it."""
        path = self._place.path
        folder = os.open(os.path.dirname(path), os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)  # of several services that start at once, one wins
            if channel.is_listening(path):
                return False
            channel.remove(path)
            channel.with_short_path(path, self._listener.bind)
            os.chmod(path, 0o600)
            self._listener.listen(_BACKLOG)
            self._socket_file = _file_identity(path)
            return True
        finally:
            os.close(folder)

    def serve(self) -> None:
        """Serve until there is a reason to end, or a signal arrives."""
        invocation.Thread(target=self._accept, daemon=True).start()
        invocation.Thread(target=self._keep_beating, daemon=True).start()
        try:
            log.logger().info("shared service started in {}", self._place.root)
            control.sweep(os.path.dirname(self._place.path))
            while not self._ending.wait(min(_CHECK_SECONDS, self._idle_seconds)):
                if reason := self._reason_to_end():
                    self._end(reason)
                elif not self._calls:
                    _give_back_memory()
        finally:
            self._end(self._end_reason)
            self._finish_calls()
            self._projects.close()
            log.logger().info("shared service in {} ended, because {}", self._place.root, self._end_reason)

    def _reason_to_end(self) -> str | None:
        if _file_identity(self._place.path) != self._socket_file:
            return "its socket is gone"
        if not os.path.isdir(self._place.root):
            return "its workspace is gone"
        if self._code.has_changed():
            return "ocbb has changed"
        is_idle = not self._calls and not self._sessions and time.monotonic() - self._last_call > self._idle_seconds
        return "it was idle" if is_idle else None

    def _end(self, reason: str) -> None:
        """Take no more calls, and free the address for a successor."""
        with self._lock:
            if self._ending.is_set():
                return
            if _file_identity(self._place.path) == self._socket_file:
                channel.remove(self._place.path)
            self._end_reason = reason
            self._ending.set()

    def _finish_calls(self) -> None:
        """Let the running calls finish, and cancel those that take too long. Their callers then do the work."""
        for _ in range(2):
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._calls and time.monotonic() < deadline:
                time.sleep(0.01)
            for call in list(self._calls):
                call.cancel.set()

    def _keep_beating(self) -> None:
        while True:
            time.sleep(_BEAT_SECONDS)
            for call in list(self._calls):
                call.beat()

    def _accept(self) -> None:
        try:
            while True:
                connection = Channel(self._listener.accept()[0], self._place.path)
                invocation.Thread(target=self._converse, args=(connection,), daemon=True).start()
        except (OSError, RuntimeError):
            self._end("it ran out of files or threads")

    def _converse(self, connection: Channel) -> None:
        """Answer one connection's requests until it closes."""
        session = None
        with contextlib.closing(connection), contextlib.suppress(GoneError, OSError, ValueError, EOFError):
            if not connection.peer_has(self._place.rights):
                return
            while request := connection.receive():
                call = Call(connection)
                with self._lock:
                    if self._ending.is_set():
                        return
                    self._calls.add(call)
                try:
                    if request[0] == "session":
                        session, result = self._open_session(*request[1:]), None
                    else:
                        result = self._answer(call, session, request)
                    reply = ("declined", "it was cancelled") if call.cancel.is_set else ("done", result)
                except DeclinedError as error:
                    reply = ("declined", str(error))
                except GoneError:
                    raise
                except Exception as error:
                    log.bug(error)
                    reply = ("declined", "it met an internal error")
                finally:
                    call.finish()
                    self._calls.discard(call)
                connection.send(*reply)

    def _answer(self, call: Call, session: Session | None, request: tuple[Any, ...]) -> object:
        match request:
            case ("step", work, row_style, flags, answers) if session:
                self._count_call()
                call.answers = answers
                return session.run(call, work, row_style, flags)
            case ("command", identity, caller, words, terminals):
                self._admit(identity)
                with invocation.acting_for(invocation.of(*caller)):
                    if not current_settings(caller[0])[0].service:
                        self._end("the config has switched it off")
                        raise DeclinedError("it is switched off")
                    self._count_call()
                    return self._run_command(call, self._projects, words, terminals)
            case ("changed", names) if session:
                session.files_changed(names)
            case ("views",) if session:
                return session.take_views()
            case ("status",):
                return self._status()
            case ("stop",):
                self._end("it was stopped")
            case _:
                raise DeclinedError("it does not know this request")
        return None

    def _open_session(
        self, identity: bytes, caller: tuple[Any, ...], code_version: int, name: bytes, root: str, settings: bytes
    ) -> Session:
        """Return the session of that name. It lasts while one of its connections is open."""
        self._admit(identity)
        if code_version != self._code.version:
            raise DeclinedError("it runs a newer ocbb than this process does")
        with self._lock:
            session = self._sessions.get(name)
            if session is None:
                session = Session(self._projects, invocation.of(*caller), root, pickle.loads(settings))
                self._sessions[name] = session
            return session

    def _admit(self, identity: bytes) -> None:
        """Refuse a caller that expects another service, and make sure that no outdated code answers."""
        if identity != self._place.identity:
            raise DeclinedError("it serves another checkout")
        if self._code.has_changed():
            self._end("ocbb has changed")
            raise GoneError

    def _count_call(self) -> None:
        self._last_call = time.monotonic()
        self._answered += 1

    def _status(self) -> dict[str, object]:
        return {
            "root": self._place.root,
            "pid": os.getpid(),
            "version": __version__,
            "sessions": len(self._sessions),
            "calls": self._answered,
            "idle_seconds": round(time.monotonic() - self._last_call),
            **status.holdings(self._projects.all()),
        }


def _give_back_memory() -> None:
    """Return freed memory to the system. glibc would keep what the build of an index has used; musl does not."""
    if hasattr(_C_LIBRARY, "malloc_trim"):
        _C_LIBRARY.malloc_trim(0)


def _file_identity(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_ino, info.st_mtime_ns
