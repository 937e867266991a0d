"""When a service starts and ends, and what its callers do when it fails."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ocbb.relay import address
from ocbb.serve.shared import control
from tests.support import services
from tests.support.opencode import wait_for
from tests.support.servers import configure
from tests.support.tools import OCBB, ROOT


@pytest.fixture(autouse=True)
def _with_a_file(box):
    box.write("a.txt", "needle\n")


def finds(box, **options):
    done = box.cli("tool", "grep", "needle", **options)
    return (done.returncode, done.stdout, done.stderr) == (0, "a.txt\n", "")


def test_the_second_search_starts_it_and_status_and_stop_find_it(box, home, monkeypatch):
    # The cache's path is longer than a socket's may be.
    monkeypatch.setenv("OCBB_CACHE_DIR", str(home / ("long" * 40)))
    monkeypatch.setenv("SOME_TOKEN", "made-up")
    assert finds(box) and not services.processes(home)
    reading, writing = os.pipe()
    assert finds(box, pass_fds=[writing])
    os.close(writing)
    assert os.read(reading, 1) == b""  # this would wait for ever if the service held the pipe
    os.close(reading)

    (process,) = services.processes(home)
    assert process.cwd() == "/" and "SOME_TOKEN" not in process.environ()
    (socket,) = home.glob("*/service/*")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)] == [0o600, 0o700]
    assert f"{box.root}: pid {process.pid}" in box.cli("status").stdout
    assert [found["calls"] for found in json.loads(box.cli("status", "--json").stdout)["services"]] == [1]

    assert box.cli("service", "stop", "--all").stdout == f"Stopped the service for {box.root}.\n"
    assert services.ended(process) and not socket.exists()
    assert box.cli("service", "stop").stdout == "No service is running.\n"


def test_of_several_that_start_at_once_one_remains(box, home):
    with ThreadPoolExecutor(4) as pool:
        lines = {done.stdout.split(",")[0] for done in pool.map(lambda _: box.cli("service", "start"), range(4))}
    assert len(lines) == 1
    wait_for(lambda: len(services.processes(home)) == 1)


def test_the_config_switches_it_off(box, home):
    process = services.start(box)
    configure(home, service=False)
    assert finds(box) and services.ended(process)
    assert finds(box) and finds(box) and not services.processes(home)
    assert "switched off" in box.cli("service", "start").stderr


def test_a_start_that_has_failed_is_not_tried_at_every_command(box, home):
    socket = address.of(str(box.root), os.environ).path
    os.makedirs(socket)  # a directory in the socket's place
    assert finds(box) and finds(box)
    os.rmdir(socket)
    wait_for(lambda: not services.processes(home))
    assert finds(box) and finds(box) and not services.processes(home)
    assert services.start(box)


def test_it_ends_when_idle(box, home):
    box.cli("service", "start", "--idle", "0.2")
    wait_for(lambda: not services.processes(home))
    assert "it was idle" in (home / "logs/ocbb.log").read_text()


def test_it_ends_when_its_workspace_is_gone(box):
    process = services.start(box)
    shutil.rmtree(box.root)
    assert services.ended(process)


def test_changed_code_answers_the_very_next_call(box, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "ocbb", tmp_path / "copy/ocbb")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "copy"))
    process = services.start(box)
    assert box.cli("tool", "glob", "*.c").stderr == "No files match.\n"
    source = tmp_path / "copy/ocbb/tools/glob.py"
    source.write_text(source.read_text().replace("No files match.", "Nothing here."))
    assert box.cli("tool", "glob", "*.c").stderr == "Nothing here.\n"
    assert services.ended(process)


def test_a_killed_one_is_replaced(box):
    process = services.start(box)
    process.kill()
    assert services.ended(process) and finds(box) and finds(box)
    assert services.status(box)["pid"] != process.pid


def test_a_hung_one_is_passed_over_and_ends_when_it_wakes(box):
    process = services.start(box)
    process.suspend()
    assert finds(box) and not control.running()
    process.resume()
    assert services.ended(process)


def test_status_shows_a_hung_one_and_stop_ends_it_but_only_in_its_checkout_and_cache(box, tmp_path, monkeypatch):
    process = services.start(box)
    process.suspend()
    assert finds(box)  # which takes its socket away
    assert wait_for(lambda: f"{box.root}: pid {process.pid}, not answering" in box.cli("status").stdout)
    assert control.stop(str(tmp_path)) == []
    with monkeypatch.context() as changed:
        changed.setenv("OCBB_CACHE_DIR", str(tmp_path / "another cache"))
        assert control.stop(None) == []
    assert box.cli("service", "stop").stdout == f"Stopped the service for {box.root}.\n"
    assert services.ended(process)


def test_a_call_whose_service_dies_is_answered_once_with_the_same_input(box, tmp_path, binaries, monkeypatch):
    process = services.start(box)
    script = tmp_path / "rg"
    script.write_text(f'#!/bin/sh\n[ $PPID = {process.pid} ] && kill -9 $PPID\nexec "{binaries["OCBB_RG"]}" "$@"\n')
    script.chmod(0o755)
    monkeypatch.setenv("OCBB_RG", str(script))
    done = box.cli("tool", "grep", "--input", "-", input='{"pattern": "needle"}')
    assert (done.returncode, done.stdout, done.stderr) == (0, "a.txt\n", "")
    assert services.ended(process)


def test_ctrl_c_ends_the_search_in_the_service(box, slow_search):
    process = services.start(box)
    with subprocess.Popen([*OCBB, "tool", "grep", "needle"], cwd=box.root) as command:
        search = slow_search(process.pid)
        command.send_signal(signal.SIGINT)
    assert command.returncode == 130 and services.ended(search)
    assert services.status(box)["pid"] == process.pid


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_it_is_off_where_a_callers_rights_cannot_be_seen(monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert address.of("/", os.environ) is None and control.running() == []


def test_a_full_uninstall_stops_the_service(box):
    process = services.start(box)
    assert "Would stop 1 shared service." in box.cli("uninstall", "--everywhere", "--dry-run").stderr
    assert services.status(box)["pid"] == process.pid
    assert "Stopped 1 shared service." in box.cli("uninstall", "--everywhere").stderr
    assert services.ended(process)
