"""`ocbb mcp-status`, `ocbb export-mcp` and `ocbb diagnose`."""

import json
import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ocbb import log
from tests.support.mcp_servers import ECHO, remote_echo

BUILT_IN = ["websearch", "context7", "grep_app"]
ENDPOINTS = dict.fromkeys(BUILT_IN, "http://127.0.0.1:1/mcp")
OPAQUE = "Zk39dLq02mXp71Rb"
SECRET_SERVERS = {
    "near": {
        "type": "local",
        "command": [sys.executable, "--token", "hunter2-a", "--password=hunter2-b", OPAQUE, "--plain", "x"],
        "environment": {
            "DB_PASSWORD": "hunter2-c",
            "DB": "pg://me:hunter2-d@db",
            "A": "{env:A}",
            "B": "{file:b}",
            "C": "1",
        },
    },
    "far": {
        "type": "remote",
        "url": f"http://127.0.0.1:1/s/{OPAQUE}/mcp?api_key=hunter2-e&tools=a",
        "headers": {"Authorization": "Bearer hunter2-f", "X-Key": "{env:FAR_KEY}", "X-Tenant": "t"},
    },
}


def local(*command, **more):
    return {"type": "local", "command": command, **more}


def statuses(box, *arguments):
    done = box.cli("mcp-status", "--json", *arguments)
    assert not done.stderr
    return done.returncode, {row["name"]: row for row in json.loads(done.stdout)["servers"]}


@pytest.fixture
def refusing():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(int(self.path[1:4]))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_layers_merge_and_nothing_is_started(box, configure):
    marker = box.root / "started"
    configure("ocbb.json", {"disabled_mcps": ["grep_app", "banned"], "endpoints": ENDPOINTS})
    servers = {"a": local("/bin/touch", str(marker)), "b": local("/bin/true"), "banned": local("/bin/true")}
    configure("opencode.json", {"mcp": servers | {"context7": local("/bin/true", "{env:NO_SUCH}")}})
    box.write("opencode.jsonc", '{"mcp": {"b": {"enabled": false}, "servers": {"c": {"type": "local"}}}}')
    code, found = statuses(box)
    assert {name: row["state"] for name, row in found.items()} == {
        **dict.fromkeys(["websearch", "context7", "a"], "configured"),
        **dict.fromkeys(["grep_app", "b", "banned"], "off"),
        "c": "failed",
    }
    assert (code, found["context7"]["detail"], marker.exists()) == (1, "NO_SUCH is not set", False)
    assert statuses(box, "a")[0] == 0
    assert "no MCP server 'z'" in box.cli("mcp-status", "z").stderr
    box.write("opencode.jsonc", "{")
    assert "line 1" in box.cli("mcp-status").stderr


def test_a_probe_shakes_hands_with_each_server(box, configure, refusing, monkeypatch):
    monkeypatch.setenv("WHAT", "hunter2-a")
    with remote_echo() as url, remote_echo("sse") as old, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        remotes = {
            "http": url,
            "sse": old,
            "sign-in": f"{refusing}/401",
            "broken": f"{refusing}/500?k=hunter2-b",
            "closed": f"http://127.0.0.1:{closed.getsockname()[1]}/hunter2-c",
        }
        servers = {name: {"type": "remote", "url": address} for name, address in remotes.items()} | {
            "stdio": local(*ECHO, "word"),
            "dies": local("/bin/sh", "-c", 'echo "bad login $V" >&2', environment={"V": "{env:WHAT}"}),
            "absent": local("no-such-program"),
        }
        configure("opencode.json", {"mcp": servers | {"hangs": local("/bin/sleep", "100")}})
        code, found = statuses(box, "--probe", "--timeout", "120", *servers)
    assert {name: row["state"] for name, row in found.items()} == {
        **dict.fromkeys(["http", "sse", "stdio"], "connected"),
        **dict.fromkeys(["broken", "closed", "dies", "absent"], "failed"),
        "sign-in": "needs-auth",
    }
    assert (code, found["stdio"]["detail"], found["broken"]["detail"]) == (1, "1 tool", "HTTP 500")
    assert "bad" in found["dies"]["detail"] and "hunter2" not in json.dumps(found)
    assert statuses(box, "--probe", "--timeout", "0.2", "hangs")[1]["hangs"]["detail"] == "no answer in 0.2 s"


def test_an_export_has_placeholders_for_keys(box, configure, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "hunter2-g")
    monkeypatch.setenv("CONTEXT7_API_KEY", "hunter2-h")
    configure("ocbb.json", {"endpoints": ENDPOINTS})
    configure("opencode.json", {"mcp": SECRET_SERVERS | {"off": local("a", enabled=False)}})
    done = box.cli("export-mcp")
    text = box.bytes(".mcp.json").decode()
    servers = json.loads(text)["mcpServers"]
    assert list(servers) == ["ocbb", *BUILT_IN, "near", "far"]
    assert "hunter2" not in text + done.stdout + done.stderr and "NEAR_DB_PASSWORD" in done.stderr
    assert "${EXA_API_KEY" in text and "${CONTEXT7_API_KEY" in text
    assert servers["near"] == {
        "type": "stdio",
        "command": sys.executable,
        "args": ["--token", "${NEAR_TOKEN}", "--password=${NEAR_KEY}", "${NEAR_KEY_2}", "--plain", "x"],
        "env": {
            "DB_PASSWORD": "${NEAR_DB_PASSWORD}",
            "DB": "pg://me:${NEAR_DB}@db",
            "A": "${A}",
            "B": "${NEAR_B}",
            "C": "1",
        },
    }
    assert servers["far"] == {
        "type": "http",
        "url": "http://127.0.0.1:1/s/${FAR_KEY_2}/mcp?api_key=${FAR_KEY_3}&tools=a",
        "headers": {"Authorization": "Bearer ${FAR_AUTHORIZATION}", "X-Key": "${FAR_KEY}", "X-Tenant": "t"},
    }
    own = servers["ocbb"]
    configure("opencode.json", {"mcp": {"own": local(own["command"], *own["args"])}})
    assert statuses(box, "--probe", "--timeout", "120", "own")[1]["own"]["state"] == "connected"


def test_an_export_keeps_what_is_in_the_file(box):
    box.write(".mcp.json", mine := '{"mcpServers": {"mine": {"command": "a"}, "ocbb": {"command": "b"}}}')
    assert "--force" in box.cli("export-mcp").stderr
    box.cli("export-mcp", "--force", "--dry-run")
    assert box.snapshot() == {box.root / ".mcp.json": mine.encode()}
    [backup] = json.loads(box.cli("export-mcp", "--force", "--json").stdout)["backups"]
    assert box.bytes(backup) == mine.encode()
    assert box.bytes(".mcp.json").startswith(b'{"mcpServers": {"mine": {"command": "a"}, "ocbb": {"type"')
    assert "up to date" in box.cli("export-mcp", ".").stdout


def test_a_diagnosis_holds_no_secret(box, home, configure, monkeypatch):
    monkeypatch.setenv("EXA_API_KEY", "hunter2-g")
    provider = {"mine": {"options": {"apiKey": "hunter2-h", "baseURL": "http://hunter2-i"}}}
    rules = {"bash": {"deploy hunter2-m": "allow"}}
    settings = {"mcp": SECRET_SERVERS, "provider": provider, "model": "mine/big", "x": "hunter2-j", "permission": rules}
    configure("opencode.json", settings)
    lsp = {"zls": {"command": ["zls", "hunter2-k"], "extensions": [".zig"], "env": {"A": "hunter2-l"}}}
    configure("ocbb.json", {"team": "full", "lsp": lsp, "endpoints": {"context7": "http://127.0.0.1:1/hunter2-n"}})
    (home / "logs").mkdir()
    box.write(log.path(), "an old line with hunter2-g and hunter2-h\n")
    assert "Wrote" in box.cli("diagnose").stdout
    path = box.root / "ocbb-diagnosis.json"
    text = path.read_text()
    assert "hunter2" not in text and OPAQUE not in text and str(home) not in text
    bundle = json.loads(text)
    assert (bundle["version"], bundle["ocbb_config"]["team"], path.stat().st_mode & 0o777) == (1, "full", 0o600)
    assert bundle["opencode_config"][0]["outline"]["model"] == "mine/big"
    assert "EXA_API_KEY" in bundle["variables_set"] and "click" in bundle["libraries"] and bundle["checks"]
    assert bundle["log"][0].startswith("an old line")
    box.write("notes.txt", "mine")
    assert "no earlier diagnosis" in box.cli("diagnose", "notes.txt").stderr
