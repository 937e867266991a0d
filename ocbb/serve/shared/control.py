"""Starting, listing and stopping services."""

import contextlib
import os
import selectors
import sys
import time
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, BinaryIO

from ocbb import invocation, process
from ocbb.errors import OcbbError
from ocbb.relay import address, channel, client, rights

if TYPE_CHECKING:
    import psutil

IDLE_SECONDS = 900.0
_OWN_INDEX_SUFFIX = ".indexed"
_FAILED_SUFFIX = ".failed"
_START_SECONDS = 10.0
_STOP_SECONDS = 30.0
_HUNG_STOP_SECONDS = 1.0
_COMMAND = ["-m", "ocbb", "service", "run"]
# Every call brings its own environment. So the service gets only what it needs to start, and none of the secrets.
_INHERITED = ("HOME", "LANG", "LC_", "LD_LIBRARY_PATH", "OCBB_CACHE_DIR", "OCBB_LOG_DIR", "PYTHON", "TMPDIR", "XDG_")


def start(place: address.Address, idle_seconds: float = IDLE_SECONDS) -> None:
    """Start the service for an address, and wait until it listens or has failed. Connecting tells which.

    The service leaves this process's session and keeps none of its files open, so nobody waits for it to end.
    """
    argv = [*process.own_python(), *_COMMAND, f"--idle={idle_seconds}", "--", place.root]
    variables = {name: value for name, value in invocation.environ().items() if name.startswith(_INHERITED)}
    variables["MALLOC_ARENA_MAX"] = "2"  # or else each of its threads keeps freed memory for itself
    with contextlib.suppress(OcbbError, OSError):
        os.makedirs(os.path.dirname(place.path), mode=0o700, exist_ok=True)
        child = process.spawn(argv, cwd=os.sep, env=variables, stdout=process.PIPE, own_session=True)
        assert child.stdout
        with child, selectors.DefaultSelector() as waiting:
            waiting.register(child.stdout, selectors.EVENT_READ)
            if not waiting.select(_START_SECONDS):  # the service closes this pipe once it listens
                child.kill()


def start_unless_failing(place: address.Address) -> None:
    """Like `start`, but not soon after a failure: where no service can run, every command would pay for a try."""
    mark = place.path + _FAILED_SUFFIX
    with contextlib.suppress(OSError):
        if os.path.exists(mark) and time.time() - os.path.getmtime(mark) < client.REPEAT_SECONDS:
            return
        start(place)
        if not channel.is_listening(place.path):
            with open(mark, "wb"):
                pass


def running() -> list[dict[str, Any]]:
    """Describe each service that this process may reach."""
    found = []
    for service in _connections():
        with contextlib.closing(service), contextlib.suppress(channel.UnansweredError):
            found.append(service.request(("status",)))
    return sorted(found, key=lambda status: status["root"])


def unresponsive(answering: Collection[int]) -> "list[tuple[str, psutil.Process]]":
    """Return the checkout and the process of each service of this cache that is not among the `answering` ids.

    A hung service loses its socket, so only the list of processes still shows it.
    """
    import psutil

    own_rights, folder = rights.of(os.getpid()), address.folder(invocation.environ())
    found = []
    for pid in psutil.pids() if own_rights and folder else ():
        with contextlib.suppress(psutil.Error, OSError):
            candidate = psutil.Process(pid)
            argv = candidate.cmdline()
            if argv[-7:-3] != _COMMAND or pid in answering or rights.of(pid) != own_rights:
                continue
            is_starting = time.time() - candidate.create_time() < channel.SILENCE_SECONDS
            if not is_starting and address.folder(candidate.environ()) == folder:
                found.append((argv[-1], candidate))
    return found


def stop(root: str | None) -> list[dict[str, Any]]:
    """Stop the services of a checkout, or all of them if `root` is None. Wait for their end, and describe them."""
    from ocbb.process import tree

    stopped, answering = [], []
    for service in _connections():
        with contextlib.closing(service), contextlib.suppress(channel.UnansweredError, TimeoutError):
            status = service.request(("status",))
            answering.append(status["pid"])
            if root in (None, status["root"]):
                service.request(("stop",))
                stopped.append(status)
                service.socket.settimeout(_STOP_SECONDS)
                service.receive()  # fails when the process has ended
    for checkout, hung in unresponsive(answering):
        if root in (None, checkout):
            tree.stop([hung], _HUNG_STOP_SECONDS)
            stopped.append({"root": checkout, "pid": hung.pid})
    return stopped


def mark_own_index(place: address.Address) -> BinaryIO | None:
    """Tell later sessions that this one has its own index, for as long as the returned file is open.

    Return None if another session has done so, or if the mark cannot be made.
    """
    try:
        os.makedirs(os.path.dirname(place.path), mode=0o700, exist_ok=True)
        return _locked(place.path + _OWN_INDEX_SUFFIX)
    except OSError:
        return None


def sweep(folder: str) -> None:
    """Remove the sockets of killed services, and the marks of old searches and of sessions that have ended."""
    for entry in list(os.scandir(folder)):
        with contextlib.suppress(OSError):
            if time.time() - entry.stat().st_mtime < client.REPEAT_SECONDS:
                continue
            if entry.name.endswith(_OWN_INDEX_SUFFIX):
                with _locked(entry.path):
                    channel.remove(entry.path)
            elif not channel.is_listening(entry.path):
                channel.remove(entry.path)


def _locked(path: str) -> BinaryIO:
    """Open a file and lock it. Raises OSError if it is locked already."""
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(open(path, "ab"))
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        stack.pop_all()
        return file


def _connections() -> list[channel.Channel]:
    own_rights, folder = rights.of(os.getpid()), address.folder(invocation.environ())
    if not own_rights or not folder or not os.path.isdir(folder):
        return []
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".sock")]
    return [service for path in paths if (service := channel.connect(path, own_rights))]
