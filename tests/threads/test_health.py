"""Each state of health with its fix, and which server gets used."""

import contextlib
import json
import shlex
import subprocess
import sys

import psutil
import pytest

from ocbb import process
from ocbb.doctor.findings import CHECKS
from ocbb.errors import OcbbError
from ocbb.process import tree
from tests.support.opencode import wait_for
from tests.support.threads import free_ports, shell


def doctor(lab, **env):
    """The exit code of `ocbb doctor`, and the level, message and fix of its check of threads."""
    child = lab.start("doctor", "--json", *(f"--skip={check}" for check in CHECKS if check != "threads"), env=env)
    [found] = json.loads(child.communicate(timeout=180)[0])["checks"]
    return child.returncode, found["level"], found["message"], found["fix"]


def test_missing_and_unsupported_programs(lab):
    install, needs = "npm install -g @opencode/cli", "threads need 2.2.5 or a later 2.x."
    (program := lab.bin / "opencode2").unlink()
    assert doctor(lab) == (0, "info", "Neither opencode2 nor opencode is on PATH.", install)
    assert install in lab.run("thread", "new", "go", code=2)
    lab.put("opencode", "v1")
    assert doctor(lab) == (0, "info", f"{lab.bin}/opencode is OpenCode 1.19.5; {needs}", install)
    (lab.bin / "opencode").unlink()

    program.write_text("#!/bin/sh\necho opencode v2.0.26\n")
    program.chmod(0o755)
    assert doctor(lab) == (0, "info", f"{program} is OpenCode 2.0.26; {needs}", f"{program} upgrade")
    program.write_text('#!/bin/sh\n[ "$1" = --version ] && echo opencode v2.10.0 && exit\necho disk full >&2; exit 1\n')
    code, _, message, fix = doctor(lab)
    assert (code, "disk full" in message, "--print-logs" in fix) == (1, True, True)
    assert "disk full" in lab.run("thread", "list", code=2)


def test_a_server_that_never_comes_up_is_ended_with_what_it_started(lab, monkeypatch):
    """npm's launcher runs the real program as its child, which holds the output open. This one is slow to end."""
    (program := lab.bin / "opencode2").unlink()
    real = "trap 'exec sleep 0.5 >&-' TERM; echo $$ > pid; while :; do sleep 0.1; done"
    program.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo 2.2.5 && exit\nsh -c {shlex.quote(real)} &\nwait\n')
    program.chmod(0o755)
    monkeypatch.setattr(tree, "START_SECONDS", 2)
    with pytest.raises(OcbbError, match="did not start a server"):
        lab.client().list()
    with contextlib.suppress(psutil.NoSuchProcess):
        assert not tree.alive(psutil.Process(int((lab.project / "pid").read_text())))


def test_no_provider_and_unreachable(lab):
    lab.configure(enabled_providers=["absent"])
    lab.up()
    assert doctor(lab) == (0, "warn", "OpenCode has no model provider connected.", "opencode2 auth login")
    assert "auth login" in lab.run("thread", "new", "go", code=2)
    address = f"http://127.0.0.1:{lab.env['OCBB_PORT']}"
    assert "refused the password" in doctor(lab, OCBB_SERVER=address)[2]
    lab.run("down")
    code, level, message, fix = doctor(lab, OCBB_SERVER=address)
    assert (code, level, "unreachable" in message, "OPENCODE_PASSWORD" in fix) == (1, "fail", True, True)
    assert "hunter2" not in lab.run("thread", "list", "--server", address.replace("//", "//me:hunter2@"), code=2)


def test_a_broken_plugin_is_an_error_not_a_turn_without_gates(lab):
    (lab.host.config_dir / "plugins").mkdir()
    (lab.host.config_dir / "plugins/ocbb.ts").write_text("syntax error (")
    assert "no gates would apply" in lab.run("thread", "new", "go", code=2)


def test_a_worker_that_cannot_start_is_an_error_too(lab):
    lab.run("install")
    plugin = lab.host.config_dir / "plugins/ocbb.ts"
    plugin.write_text(plugin.read_text().replace(sys.executable, "/no/such/python"))
    assert "(ocbb could not start" in lab.run("thread", "new", "go", code=2)


def test_opencodes_own_service_is_used_and_never_stopped(lab):
    (port,) = free_ports(1)
    (lab.host.config_dir / "service.json").write_text(json.dumps({"port": port}))
    command = [lab.bin / "opencode2", "serve", "--service", "--port", str(port)]
    with process.spawn(command, env=lab.env, stdout=subprocess.DEVNULL) as service:
        try:
            wait_for((lab.home / ".local/state/opencode/service.json").exists, 60)
            wait_for(lambda: f":{port} offers 1 model." in doctor(lab)[2], 60)
            lab.script("go", shell('echo "[$FROM_CALLER|$OPENCODE_PASSWORD]"'))
            lines = lab.lines("new", "go", "--mode", "auto", env={"FROM_CALLER": "yes"})
            assert (lines[0]["server"], "no gates apply" in lines[1]["text"]) == ("service", True)
            assert lab.model.outputs("go") == ["[yes|]\n"]
            assert "No server" in lab.run("down")
            assert service.poll() is None
        finally:
            service.kill()
    assert "on a private server" in doctor(lab)[2]
