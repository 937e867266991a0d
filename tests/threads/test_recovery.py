"""The event stream does not replay, so a turn is settled from the record."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

from ocbb.hosts.opencode.server import records
from ocbb.hosts.opencode.threads.follow import Timing
from tests.support.conversations import Hold
from tests.support.opencode import wait_for
from tests.support.threads import Wire, delegate, shell, write


def test_a_cut_or_silent_connection_loses_nothing(served, monkeypatch):
    direct, server = served.client(), records.load(records.MANAGED)
    monkeypatch.setenv("OPENCODE_PASSWORD", server.password)
    with ThreadPoolExecutor() as pool, contextlib.closing(Wire(int(served.env["OCBB_PORT"]))) as wire:

        def begin(name, *steps, **timing):
            served.entries.clear()
            served.script(name, ["Before.", write("b.txt", name)], hold := Hold(steps[0]), *steps[1:])
            threads = served.client(server=wire.url, timing=Timing(**{"poll": 600, "reconnect": 60} | timing))
            future = pool.submit(threads.new, name, timeout=90)
            hold.wait()
            return hold, future

        # The whole rest of the turn, and its failure, happen while the client is away.
        served.script("the part", "From the subagent.")
        hold, future = begin("unseen", delegate("general", "the part"), 400)
        wire.refusing = True
        wire.cut()
        hold.release()
        wait_for(lambda: direct.info("last").state == "failed", 60)
        wire.refusing = False
        assert (future.result().exit_code, future.result().error) == (1, "scripted 400")
        assert [entry.text for entry in served.seen("Text")] == ["Before.", "From the subagent."]
        assert [entry.tool for entry in served.seen("Result")] == ["write", "subagent"]

        # The stream stays open and says nothing, while a subagent waits for a permission.
        served.script("the other part", shell("true"))
        hold, future = begin("silent", delegate("general", "the other part"), "After.", poll=0.3)
        wire.events_muted = True
        hold.release()
        assert (future.result().status, future.result().text, future.result().declined) == ("succeeded", "After.", 1)
        wire.events_muted = False

        hold, future = begin("gone", "Never seen.", reconnect=0.3)
        wire.refusing = True
        wire.cut()
        assert future.result().exit_code == 1
        assert "How the turn ended is not known" in future.result().error


def test_a_killed_server_fails_the_turn_and_the_thread_goes_on(lab):
    lab.script("first", write("b.txt", "x\n"), hold := Hold())
    child = lab.start("thread", "new", "first", "--json")
    hold.wait()
    (record,) = records.private_servers()
    record.process().kill()
    lines = [json.loads(line) for line in child.stdout]
    assert (child.wait(60), lines[-1]["error"]) == (1, "The server stopped before the turn ended.")
    assert [patch["file"] for patch in lines[-3]["patches"]] == ["b.txt"]

    threads = lab.client()
    assert threads.info("last").state == "unfinished"
    assert threads.send("last", lab.script("second", "Carried on.")).text == "Carried on."

    # The thread itself is at rest with a success on record, but its subagent is not.
    lab.script("the part", hold := Hold())
    with ThreadPoolExecutor() as pool:
        future = pool.submit(threads.new, lab.script("third", delegate("general", "the part", background=True)))
        hold.wait()
        wait_for(lambda: threads.info("last").state == "succeeded", 60)
        for record in records.private_servers():
            record.process().kill()
        assert future.result().status == "failed"
