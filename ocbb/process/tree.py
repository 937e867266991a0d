"""Stopping a process with all that it started, and waiting for a server to come up."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence

import psutil

from ocbb import redaction
from ocbb.process.starting import Child

START_SECONDS = 90
STOP_SECONDS = 10
_ABORT_SECONDS = 0.5  # enough for git to remove its lock files


def came_up(child: Child, ready: Callable[[], bool]) -> bool:
    """Wait until a server is ready. False if it ends first, or takes too long."""
    deadline = time.monotonic() + START_SECONDS
    while not ready():
        if child.poll() is not None or time.monotonic() > deadline:
            return False
        time.sleep(0.03)
    return child.poll() is None


def stop(processes: Sequence[psutil.Process], grace: float = STOP_SECONDS) -> list[psutil.Process]:
    """Ask these processes and their descendants to end, and kill those that have not after `grace` seconds.

    The result is whatever outlived even a kill. At each signal, psutil checks that the id was not reused.
    """
    left = list(processes)
    for send, seconds in ((psutil.Process.terminate, grace), (psutil.Process.kill, STOP_SECONDS)):
        left = _with_descendants(left)
        for process in left:
            with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                send(process)
        deadline = time.monotonic() + seconds
        while (left := list(filter(alive, left))) and time.monotonic() < deadline:
            time.sleep(0.005)
    return left


def family(child: Child) -> list[psutil.Process]:
    """List a running child and its descendants. A launcher, such as npm's, runs the real program as its child."""
    with contextlib.suppress(psutil.NoSuchProcess):
        if child.poll() is None:
            return _with_descendants([psutil.Process(child.pid)])
    return []


def end(child: Child) -> None:
    """Stop a child and its descendants."""
    stop(family(child))


def abort(child: Child, marker: str) -> None:
    """Quickly stop a child that leads its own process group, and the orphans that it left.

    An orphan is found by the group, or by the variable `marker` in its environment.
    """
    try:
        found = _marked(marker)
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.returncode is None:
                found.append(psutil.Process(child.pid))
        stop(found, _ABORT_SECONDS)
    finally:
        # Until the child is waited for, no other process can get its id, which is also the group's.
        if sys.platform != "win32" and child.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
    child.wait()


def abort_marked(marker: str) -> None:
    """Quickly stop every process that has the variable `marker` in its environment."""
    stop(_marked(marker), _ABORT_SECONDS)


def _marked(marker: str) -> list[psutil.Process]:
    """List the processes that have this variable in their environment."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if marker in (process := psutil.Process(pid)).environ():
                found.append(process)
    return found


def _with_descendants(processes: Sequence[psutil.Process]) -> list[psutil.Process]:
    found = dict.fromkeys(processes)
    for process in processes:
        with contextlib.suppress(psutil.Error):
            found |= dict.fromkeys(process.children(recursive=True))
    return list(found)


def alive(process: psutil.Process) -> bool:
    """Whether a process still runs. A zombie does not, though a container with no init never collects it."""
    try:
        return process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1)
    except psutil.NoSuchProcess:
        return False


def last_words(output: bytes) -> str:
    """Return the end of a failed program's output, on one line and without secrets."""
    lines = [line.strip() for line in output[-2000:].decode(errors="replace").splitlines() if line.strip()]
    return redaction.scrub(" ".join(lines[-3:])) or "it printed nothing"
