"""`ocbb up`, `down` and `restart`."""

import os
import socket
import subprocess
from pathlib import Path

import httpx
import msgspec
import pytest

from ocbb.hosts.opencode.server import managed, records
from tests.support.opencode import wait_for
from tests.support.threads import free_ports


def get(url, password=None):
    return httpx.get(url, auth=password and ("opencode", password), trust_env=False, timeout=30)


def states():
    return [status.state for status in managed.status()]


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_up_restart_and_down(lab, version):
    lab.put("opencode", "v1")
    said = lab.up(*["--opencode", "v1"] * (version == "v1"))
    server, web = managed.status()
    password = Path(managed.password_file()).read_text().strip()
    assert (server.url, web.url) == tuple(
        f"http://127.0.0.1:{lab.env[variable]}" for variable in ("OCBB_PORT", "OCBB_WEB_PORT")
    )
    assert (states(), server.version[0]) == (["running", "running"], version[1])
    assert len(password) > 30 and password not in said
    assert all(not path.stat().st_mode & 0o077 for path in Path(records.directory()).iterdir() if path.name != "lock")
    record = records.load(records.MANAGED)
    for service, path in ((server, "/session"), (web, "/session")):
        url = service.url + "/api" * (version == "v2") + path
        assert (get(url).status_code, get(url, password).status_code) == (401, 200)
        listening = [each for each in record.process(service.pid).net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert "<html" in get(web.url, password).text

    shown = lab.run("status")
    assert server.url in shown and web.url in shown and password not in shown
    assert "was up already" in lab.run("up")
    port, web_port = map(str, free_ports(2))
    assert "ocbb restart" in lab.run("up", "--port", port, code=2)
    with socket.create_server(("127.0.0.1", int(port))):
        assert "Choose another with --port" in lab.run("restart", "--port", port, code=2)
    assert managed.status() == [server, web]

    lab.run("restart", "--web-port", web_port)
    new_server, new_web = managed.status()
    assert (new_server.url, new_server.version, record.process()) == (server.url, server.version, None)
    assert get(f"http://127.0.0.1:{web_port}", password).status_code == 200
    record = records.load(records.MANAGED)
    lab.run(*(["down"] if version == "v1" else ["uninstall", "--everywhere"]))
    assert (record.process(), record.process(new_web.pid), states()) == (None, None, ["stopped", "stopped"])


def test_simultaneous_starts_a_crash_and_a_reused_process_id(lab):
    others = [lab.start("up") for _ in range(2)]
    said = [lab.up(), *(process.communicate(timeout=120)[0] for process in others)]
    assert sum("was up already" in output for output in said) == 2

    record = records.load(records.MANAGED)
    record.process(record.web_pid).kill()
    wait_for(lambda: states() == ["running", "stopped"])
    lab.run("up")
    assert (states(), managed.status()[0].pid) == (["running", "running"], record.pid)
    record.process().kill()
    wait_for(lambda: states() == ["stopped", "stopped"])

    with subprocess.Popen(["sleep", "100"]) as stranger:
        records.save(records.MANAGED, msgspec.structs.replace(record, pid=stranger.pid, web_pid=stranger.pid))
        assert "No server" in lab.run("down")
        assert stranger.poll() is None
        stranger.kill()


def test_a_failed_start_leaves_nothing(lab):
    assert "cannot both" in lab.run("up", "--web-port", lab.env["OCBB_PORT"], code=2)
    assert "opencode-ai" in lab.run("up", "--opencode", "v1", code=2)
    (lab.bin / "opencode2").unlink()
    (lab.bin / "opencode2").write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo 2.2.5 && exit\necho "bad $OPENCODE_PASSWORD"\n'
    )
    os.chmod(lab.bin / "opencode2", 0o755)
    complaint = lab.run("up", code=2)
    assert "Nothing came up" in complaint and "bad" in complaint
    assert Path(managed.password_file()).read_text().strip() not in complaint
    assert records.load(records.MANAGED) is None
