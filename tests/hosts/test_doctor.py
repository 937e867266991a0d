"""The doctor with a real host on PATH."""

import contextlib
import json
import os
import select
import socket
import subprocess

import pytest

from tests.support.model import Model
from tests.support.opencode import PROGRAMS, wait_for
from tests.support.tools import OCBB


def doctor(host, *arguments):
    env = host.env | {"PATH": f"{PROGRAMS[host.version].parent}{os.pathsep}{host.env['PATH']}"}
    done = subprocess.run([*OCBB, "doctor", "--json", *arguments], env=env, cwd=host.project, capture_output=True)
    found = {}
    for finding in json.loads(done.stdout)["checks"]:
        found.setdefault((finding["check"], finding["level"]), []).append(finding)
    return done.returncode, found


@pytest.fixture
def model():
    with contextlib.closing(Model(lambda: iter(()))) as model:
        yield model


def test_a_sound_installation_passes_and_nothing_is_contacted(host, home, repo, model):
    with socket.create_server(("127.0.0.1", 0)) as spy:
        address = f"http://127.0.0.1:{spy.getsockname()[1]}"
        host.env |= {"HTTPS_PROXY": address, "HTTP_PROXY": address}
        for switch in ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_AUTOUPDATE", "npm_config_offline"):
            del host.env[switch]
        servers = {
            "far": {"type": "remote", "url": address},
            "near": {"type": "local", "command": ["touch", "started"]},
        }
        host.configure(model, mcp=servers, agent={"mine": {"model": "mock/claude-test"}})
        # 127.0.0.2 is not exempt from the proxy, so it stands for the outside.
        with socket.create_server(("127.0.0.2", 0)) as outside:
            fetch = f'await fetch("http://127.0.0.2:{outside.getsockname()[1]}").catch(() => 0)'
            repo.write(host.config_dir / "plugins/nosy.ts", f"{fetch}\nexport default {{}}")
            code, found = doctor(host)
            assert not select.select([spy, outside], [], [], 0)[0]
    assert code == 0, found
    assert {("load", "ok"), ("models", "ok"), ("worker", "ok"), ("host", "ok")} <= found.keys()
    assert ("threads", "ok" if host.version == "v2" else "info") in found
    assert "nosy.ts" in found["load", "warn"][0]["fix"]
    assert not (repo.root / "started").exists() and not model.requests
    # One made by v2 would keep v1 from ever starting.
    assert bool(list(home.rglob("opencode.db"))) == (host.version == "v1")
    wait_for(lambda: not host.workers())


def test_a_plugin_that_does_not_load_and_a_missing_model_fail(host, model):
    plugin = host.config_dir / "plugins/ocbb.ts"
    plugin.write_text(plugin.read_text() + "\n{{{")
    host.configure(model, agent={"mine": {"model": "mock/claude-tset"}})
    code, found = doctor(host, "--skip", "worker", "--skip", "threads")
    [load], [missing] = found["load", "fail"], found["models", "fail"]
    assert (code, load["fix"]) == (1, "ocbb install --force")
    assert "mock/claude-tset" in missing["message"] and "It has mock/claude-test" in missing["message"]


@pytest.mark.parametrize("bare_host", ["v1"], indirect=True)
def test_a_bad_setting_is_named_but_not_quoted(host, model):
    host.configure(model, agent={"mine": {"temperature": "hunter2 x"}})
    code, found = doctor(host, "--skip", "worker")
    assert (code, "agent.mine.temperature" in found["load", "fail"][0]["message"]) == (1, True)
    assert "hunter2" not in str(found)
