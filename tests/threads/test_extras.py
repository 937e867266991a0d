"""Skills, images given by address, and a command's output as it runs."""

import base64
import functools
import http.server
import json
import os
import threading

import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.threads import display
from ocbb.threads import entries
from tests.support.model import PNG
from tests.support.threads import shell


@pytest.fixture
def site(tmp_path):
    (folder := tmp_path / "site").mkdir()
    (folder / "my dot").write_bytes(PNG)
    (folder / "login.png").write_text("<html>Log in first</html>")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_skills_and_image_addresses_reach_the_model(served, repo, site):
    repo.write(".opencode/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidy up\n---\nSweep every corner.\n")
    listed = {skill["id"]: skill for skill in served.lines("skills")}
    assert listed["tidy"]["description"] == "Tidy up"

    threads = served.client()
    for options, cause in (
        ({"skills": ["tidi"]}, "no skill 'tidi'.*tidy"),
        ({"files": [f"{site}/login.png"]}, "gives no PNG"),
        ({"files": [f"{site}/gone.png?token=made-up"]}, r"gone\.png cannot be attached: .* 404"),
    ):
        with pytest.raises(OcbbError, match=cause):
            threads.new("never sent", **options)
    assert not threads.list()

    inline = f"data:image/png;base64,{base64.b64encode(PNG).decode()}"
    lines = served.lines("new", served.script("the task"), "-s", "tidy", "-f", f"{site}/my%20dot?v=1", "-f", inline)
    prompt = next(line for line in lines if line["type"] == "prompt")
    assert (prompt["files"], prompt["skills"]) == (["my dot", "image"], ["tidy"])
    sent = json.dumps(served.model.requests["the task"][0])
    assert "Sweep every corner." in sent and sent.count("data:image/png;base64,") == 2


def test_a_commands_output_comes_while_it_runs(served, tmp_path, capfd):
    """The command goes on only when its output has been seen. It stops in the middle of a character."""
    os.mkfifo(gate := tmp_path / "gate")
    script = f"printf 'one\\ncaf\\303'; cat {gate}; printf '\\251\\n'; cat {gate}; echo three"
    readable, seen = display.Readable(), []

    def on_entry(entry):
        readable(entry)
        seen.append(entry)
        if isinstance(entry, entries.Output) and entry.text.endswith(("caf", "é\n")):
            gate.write_text("")

    turn = served.client(on_entry=on_entry).new(served.script("the task", shell(script)), mode="auto", timeout=120)
    assert turn.status == "succeeded"
    call, first, second, *_ = [entry for entry in seen if isinstance(entry, entries.Call | entries.Output)]
    assert (first.text, second.text) == ("one\ncaf", "é\n") and first.id == call.id
    result = next(entry for entry in seen if isinstance(entry, entries.Result))
    assert (result.id, result.output.strip()) == (call.id, "one\ncafé\nthree")
    assert "\n  one\n  café\n  three\n  exit 0\n" in capfd.readouterr().out


def test_a_flood_of_output_is_shown_up_to_a_limit_and_then_by_its_end(capfd):
    about = {"thread": "t", "id": "c", "kind": "command", "tool": "shell", "subject": "seq"}
    text = "".join(f"{number}\n" for number in range(1000))
    readable = display.Readable()
    readable(entries.Call(input={}, **about))
    for start in range(0, len(text), 7):
        readable(entries.Output(thread="t", id="c", text=text[start : start + 7]))
    readable(entries.Result(output=text, error=None, exit_code=0, patches=[], subagent=None, **about))
    shown = [line.strip() for line in capfd.readouterr().out.splitlines()]
    assert shown == ["$ seq", *map(str, range(205)), "[... 790 lines ...]", *map(str, range(995, 1000)), "exit 0"]
