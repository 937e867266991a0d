"""The shared service: the warm CLI beside ripgrep, `lsp_*` from the shell, and the memory of one and five sessions.

`python -m benchmarks.service [cli|lsp|memory]... [TREE]...` The default trees are Django and Linux.
"""

import contextlib
import functools
import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from unittest import mock

import psutil

from benchmarks import clients, lsp, measure, queries
from ocbb.binaries import catalog, locate
from ocbb.relay import address
from ocbb.serve.shared import control
from tests.support import servers

SCRIPT = os.path.join(sysconfig.get_path("scripts"), "ocbb")  # the command as it is installed
NAMES = 30
SESSIONS = 5


def _statuses(root):
    return [status for status in control.running() if status["root"] == address.checkout(str(root))]


def processes(root):
    """The service of a tree, in a list that is empty if none runs."""
    return [psutil.Process(status["pid"]) for status in _statuses(root)]


def stop(root):
    control.stop(address.checkout(str(root)))


@contextlib.contextmanager
def fresh(root, *, shared=True):
    """Start with no service, and leave none."""
    stop(root)
    try:
        with mock.patch.dict(os.environ, {address.SWITCH: str(int(shared))}):
            yield
    finally:
        stop(root)


def _run(root, *command, **variables):
    options = {"cwd": root, "env": os.environ | variables, "stdin": subprocess.DEVNULL, "capture_output": True}
    done = subprocess.run(command, **options)
    assert done.returncode in (0, 1), done.stderr


def _wait_for_index(root, workers=()):
    """Wait until the service's index is ready, and until it and the workers have stopped working."""
    while any(index["state"] == "building" for status in _statuses(root) for index in status["indexes"]):
        time.sleep(0.1)
    watched, before = [*processes(root), *workers], None
    while (now := [process.cpu_times()[:4] for process in watched]) != before or any(
        process.children() for process in watched
    ):
        before = now
        time.sleep(0.3)


def command_line(name):
    """Each random name is asked once of each contender. ripgrep prints every hit, and `ocbb grep` its first page."""
    root = queries.TREES[name][0]()
    ripgrep = [locate.require(catalog.RG).path, "--no-config", "--hidden", "--glob=!.git", "--line-number"]
    samples = []
    with fresh(root):
        _run(root, *ripgrep, "warming the page cache", ".")
        _run(root, SCRIPT, "service", "start")
        _run(root, SCRIPT, "grep", "starting the index", ".")
        _wait_for_index(root)
        for number, (_, arguments) in enumerate(queries.drawn(root, NAMES)):
            words = [arguments["pattern"], "."]
            contenders = {
                "ripgrep": functools.partial(_run, root, *ripgrep, *words),
                "warm": functools.partial(_run, root, SCRIPT, "grep", *words),
                "python": functools.partial(_run, root, sys.executable, "-c", "pass"),
            }
            if number < 5:
                contenders["alone"] = functools.partial(_run, root, SCRIPT, "grep", *words, **{address.SWITCH: "0"})
            samples.append(measure.race(contenders, most=1))
        assert _statuses(root)[0]["calls"] > NAMES, f"{SCRIPT} is outdated and relays nothing. Install ocbb again."
    times = {key: statistics.median(sample[key] for sample in samples if key in sample) for key in samples[0]}
    ratio = f"{times['ripgrep'] / times['warm']:.1f}x"
    return [name, times["ripgrep"], times["warm"], times["alone"], times["python"], ratio]


def language_servers(root):
    work = lsp.calls(root, *lsp.django(root))
    client, rows = clients.Cli(root), []
    with fresh(root):
        for tool in ("lsp_diagnostics", "lsp_goto_definition", "lsp_find_references", "lsp_symbols"):
            call = functools.partial(client.call, tool, **work[tool]())
            rows.append([tool, measure.once(call), measure.race({tool: call})[tool]])
    return rows


def _megabytes(watched):
    """Proportional set size, which counts a library that several processes map only once."""
    return sum(process.memory_full_info().pss for process in watched) / 1e6


def _sessions(root, *, shared, count):
    """The memory with one session and with `count`, each of which has searched for some names."""
    asked, workers, found = queries.drawn(root, 10), [], []
    with fresh(root, shared=shared), contextlib.ExitStack() as stack:
        for number in range(count):
            worker = stack.enter_context(contextlib.closing(clients.Worker(root)))
            workers.append(psutil.Process(worker.process.pid))
            worker.request("hello")
            worker.call(asked[0][0], **asked[0][1])
            _wait_for_index(root, workers)
            for tool, arguments in asked:
                worker.call(tool, **arguments)
            if number in (0, count - 1):
                time.sleep(4)  # the service gives freed memory back every few seconds
                found.append(_megabytes([*workers, *processes(root)]))
    return found


def memory(name):
    root = queries.TREES[name][0]()
    (alone,) = _sessions(root, shared=False, count=1)
    one, five = _sessions(root, shared=True, count=SESSIONS)
    return [name, alone, one, five, f"{five / alone:.1f}x"]


def main():
    trees = [word for word in sys.argv[1:] if word in queries.TREES] or ["Django", "Linux"]
    parts = [word for word in sys.argv[1:] if word not in queries.TREES] or ["cli", "lsp", "memory"]
    if "cli" in parts:
        header = ["ripgrep", "ocbb grep, warm", "ocbb grep, no service", "Python's start", "ripgrep / warm"]
        measure.table("Random names, ms", header, map(command_line, trees))
    if "memory" in parts:
        header = ["1 session, no service", "1 session", f"{SESSIONS} sessions", f"{SESSIONS} sessions / no service"]
        measure.table("Workers and service, MB", header, map(memory, trees))
    if "lsp" in parts:
        with tempfile.TemporaryDirectory() as name:
            os.environ["PATH"] = servers.path_with(Path(name, "bin")) + os.pathsep + os.environ["PATH"]
            rows = language_servers(Path(name, "django").resolve())
        measure.table("Django from the shell, ms", ["first", "repeated"], rows)


if __name__ == "__main__":
    main()
