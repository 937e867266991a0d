"""Running programs, and stopping all that they started."""

import os
import random
import signal
import subprocess
import sys
import threading

import psutil
import pytest

from ocbb import process
from ocbb.errors import CancelledError, OcbbError
from ocbb.process import lookup, running, tree
from tests.support.opencode import wait_for

# Each script starts a long sleep and prints its id. A test that waited for the sleep would hang.
SCRIPTS = {
    "child": "sleep 1000 & echo $!; wait",
    "orphan that holds the pipes": "sleep 1000 & echo $!",
    "orphan with no environment": "env -i sleep 1000 & echo $!",
    "orphan in another session": "setsid sleep 1000 & echo $!",
    "deaf to SIGTERM": "trap '' TERM; sleep 1000 & echo $!; wait",
    "pipes closed early": "sleep 1000 >&- 2>&- & echo $!; exec >&- 2>&-; wait",
}


@pytest.fixture(params=[running._read_by_polling, running._read_by_threads])
def each_reader(request, monkeypatch):
    monkeypatch.setattr(running, "_read_pipes", request.param)


@pytest.mark.parametrize("script", SCRIPTS.values(), ids=SCRIPTS)
@pytest.mark.parametrize("ending", ["time limit", "cancel"])
def test_the_whole_tree_ends(script, ending, each_reader):
    cancel, sleeps = process.Cancel(), []

    def note(line):
        sleeps.append(psutil.Process(int(line)))
        if ending == "cancel":
            threading.Timer(0.05, cancel.set).start()

    error, seconds = (CancelledError, 2000) if ending == "cancel" else (OcbbError, 0.4)
    with pytest.raises(error, match=r"cancelled|did not finish within 0\.4 s"):
        process.run(["sh", "-c", script], seconds=seconds, cancel=cancel, on_line=note)
    wait_for(lambda: not tree.alive(sleeps[0]))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_children_end_with_ocbb(name):
    number = signal.Signals[name]
    code = (
        "import os; from ocbb import process\n"
        "process.run(['sh', '-c', 'sleep 1000 & sleep 0.1; echo $!; sleep 0.1; echo; wait'], seconds=2000, "
        "on_line=lambda line: os.write(1, line))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        sleep = psutil.Process(int(parent.stdout.readline()))
        parent.stdout.readline()
        parent.send_signal(number)
    wait_for(lambda: not tree.alive(sleep))


def test_a_signal_that_comes_while_a_program_starts_ends_it(monkeypatch):
    started, spawn = [], running.spawn

    def interrupted(*arguments, **options):
        started.append(spawn(*arguments, **options))
        wait_for(lambda: psutil.Process(started[0].pid).environ())
        raise KeyboardInterrupt

    monkeypatch.setattr(running, "spawn", interrupted)
    with pytest.raises(KeyboardInterrupt):
        process.run(["sleep", "60"], seconds=60)
    with started[0] as child:
        assert child.poll() == -signal.SIGTERM


def test_a_daemon_outlives_a_program_that_succeeds():
    done = process.run(["sh", "-c", "sleep 1000 >&- 2>&- & sleep 0.05; echo $!"], seconds=60)
    daemon = psutil.Process(int(done.out))
    assert tree.alive(daemon)
    assert tree.stop([daemon]) == []


def test_output_arrives_whole(each_reader):
    rng = random.Random(7)
    lines = [b"\r" + b"x" * rng.choice([0, 5, 70_000]) + b"\n" for _ in range(60)] + [b"no newline"]
    argv, data, streamed = ["sh", "-c", "cat; echo oops >&2; exit 3"], b"".join(lines), []
    assert process.run(argv, seconds=60, input=data) == (3, data, "oops\n")
    assert process.run(argv, seconds=60, input=data, on_line=streamed.append) == (3, b"", "oops\n")
    assert streamed == lines


def test_failures_name_their_cause(monkeypatch):
    monkeypatch.setattr(running, "OUTPUT_CAP", 1 << 20)
    with pytest.raises(OcbbError, match="yes printed over 1 MiB"):
        process.run(["yes"], seconds=60)
    with pytest.raises(OcbbError, match="Could not run no-such-program"):
        process.run(["no-such-program"], seconds=60)


def test_programs_are_found_in_absolute_directories_only(tmp_path, monkeypatch):
    for name, mode in (("a", 0o755), ("b", 0o644)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "tool").touch(mode)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["a", str(tmp_path / "b"), str(tmp_path / "a")]))
    assert list(process.installed("tool")) == [str(tmp_path / "a/tool")]


def test_windows_names_get_each_extension(monkeypatch):
    monkeypatch.setenv("PATHEXT", ".EXE;.CMD;")
    assert lookup.with_extensions(r"C:\bin\git") == [r"C:\bin\git.exe", r"C:\bin\git.cmd"]
    assert lookup.with_extensions(r"C:\bin\npm.CMD") == [r"C:\bin\npm.CMD"]


def test_jobs_run_side_by_side_and_their_results_keep_their_order(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    second_is_done = threading.Event()

    def work(job):
        if job == 0:
            assert second_is_done.wait(60)
        second_is_done.set()
        return job * 10

    assert process.side_by_side(work, range(5)) == [0, 10, 20, 30, 40]


def test_a_failed_job_is_raised_and_no_later_one_starts(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 1)
    started = []

    def work(job):
        started.append(job)
        if job == 1:
            raise OcbbError("it failed")

    with pytest.raises(OcbbError, match="it failed"):
        process.side_by_side(work, range(5))
    assert started == [0, 1]
