"""Finding and stopping the shared services that a test has started."""

import contextlib

import psutil

from ocbb.process import tree
from ocbb.serve.shared import control
from tests.support.opencode import wait_for


def processes(home):
    """The services whose cache lies in this home, including those that hang or have lost their socket."""
    parents = {}
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            is_service = "-m ocbb service run" in " ".join(process.cmdline())
            if is_service and process.environ().get("HOME") == str(home) and tree.alive(process):
                parents[process] = process.ppid()
    # A program that a service is just starting still shows the service's command line.
    ids = {process.pid for process in parents}
    return [process for process, parent in parents.items() if parent not in ids]


def stop_all(home):
    running = processes(home)
    for process in running:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.resume()
    assert not tree.stop(running)


def status(box):
    """The one service that answers for this box's user."""
    (found,) = control.running()
    assert found["root"] == str(box.root)
    return found


def start(box, *options):
    """Start the box's service, and return its process."""
    done = box.cli("service", "start", *options)
    assert done.returncode == 0, done.stderr
    return psutil.Process(status(box)["pid"])


def with_index(box):
    """Start the box's service, and wait until searches go through its index."""
    process = start(box)
    box.cli("tool", "grep", "anything")
    wait_for(lambda: [index["state"] for index in status(box)["indexes"]] == ["ready"])
    return process


def ended(process):
    return wait_for(lambda: not tree.alive(process))
