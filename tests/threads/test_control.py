"""Steering and stopping a turn, from its own process and from others."""

import json
import signal

import psutil
import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server import records
from tests.support.conversations import Hold
from tests.support.opencode import wait_for
from tests.support.threads import delegate


def rest(child):
    lines = [json.loads(line) for line in child.stdout]
    return child.wait(60), lines


def test_another_command_steers_and_stops_a_turn_on_a_private_server(lab):
    lab.script("begin", first := Hold(("read", {"path": "a.txt"})))
    lab.script("turn left", second := Hold())
    child = lab.start("thread", "new", "begin", "--json")
    thread = json.loads(child.stdout.readline())["thread"]
    first.wait()
    lab.run("thread", "steer", thread, "turn left")
    first.release()
    second.wait()

    threads = lab.client()
    assert threads.info(thread).state == "running"
    for action in (lambda: threads.send(thread, "more"), lambda: threads.rewind(thread, 0)):
        with pytest.raises(OcbbError, match="is running"):
            action()
    threads.steer(thread, "too late")
    assert "Stopped" in lab.run("thread", "stop", thread)
    code, lines = rest(child)
    assert (code, lines[-1]["status"]) == (130, "interrupted")
    assert [line["text"] for line in lines if line["type"] == "prompt"] == ["begin", "turn left"]
    assert "The agent never got: too late" in [line.get("text") for line in lines]

    assert not threads.stop(thread)
    with pytest.raises(OcbbError, match="No turn"):
        threads.steer(thread, "nobody listens")
    threads.send(thread, lab.script("afresh"))
    assert "too late" not in json.dumps(lab.model.requests["afresh"])


def test_signals_and_time_limits_interrupt_the_turn_but_leave_a_shared_server(lab):
    lab.up()
    threads = lab.client()
    for number, expected in ((signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)):
        child = lab.start("thread", "new", lab.script(f"until {number}", hold := Hold()), "--json")
        hold.wait()
        child.send_signal(number)
        code, lines = rest(child)
        assert (code, lines[-1]["status"]) == (expected, "interrupted")
        assert threads.info(lines[0]["thread"]).state == "interrupted"

    turn = threads.new(lab.script("slow", Hold()), timeout=0.01)
    assert (turn.exit_code, turn.error) == (130, "The time limit of 0.01 s ran out.")

    lab.script("the part", hold := Hold())
    lab.script("the task", delegate("general", "the part", background=True), "Waiting.", Hold())
    child = lab.start("thread", "new", "the task", "--json")
    thread = next(line for line in map(json.loads, child.stdout) if line.get("text") == "Waiting.")["thread"]
    hold.wait()
    assert threads.stop(thread)
    assert rest(child)[0] == 130
    assert not threads._servers.api.active()

    child = lab.start("thread", "new", lab.script("doomed", hold := Hold()), "--json")
    hold.wait()
    threads.discard(json.loads(child.stdout.readline())["thread"])
    assert child.wait(60) in (2, 130)
    assert "Stopped" in lab.run("down")
    assert len(threads.list()) == 5  # the client moves to a private server


def test_a_private_server_ends_with_a_killed_command(lab):
    child = lab.start("thread", "new", lab.script("go", hold := Hold()))
    hold.wait()
    (record,) = records.private_servers()
    server = record.process()
    child.kill()
    wait_for(lambda: not record.process(), 60)
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
    assert not list(records.private_servers())
