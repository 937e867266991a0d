"""The image, built and run by buildah on a base made from Debian's packages. This takes root."""

import json
import os
import ssl
import subprocess

import pytest

from tests.support.tools import anchors

_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


@pytest.fixture
def container(clone, newcomer, box, tmp_path):
    """Gives the command that runs the image's entry point on the box, with no network."""
    storage = tmp_path / "storage.conf"
    storage.write_text(f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{tmp_path}/run"\n')
    settings = {"CONTAINERS_STORAGE_CONF": str(storage), "BUILDAH_ISOLATION": "chroot"}

    def run(*command):
        return newcomer(*command, cwd=clone, **settings).strip()

    packages = "--include=python3,python3-venv,ca-certificates"
    run("mmdebstrap", "--variant=minbase", packages, "bookworm", tmp_path / "base.tar")
    base = run("buildah", "from", "scratch")
    run("buildah", "add", base, tmp_path / "base.tar")
    run("buildah", "config", "--env=PATH=/usr/bin:/bin", base)
    run("buildah", "commit", "--rm", base, "base")
    trust = f"-v {ssl.get_default_verify_paths().cafile or _CERTIFICATES}:{_CERTIFICATES}:ro"
    run("make", "image", "ENGINE=buildah", "BASE=localhost/base", f"BUILD_FLAGS=--pull-never {trust}")
    entry = json.loads(run("buildah", "inspect", "--type=image", "ocbb"))["OCIv1"]["config"]["Entrypoint"]
    name = run("buildah", "from", "--pull-never", "ocbb")
    offline = ["env", *(f"{key}={value}" for key, value in settings.items()), "unshare", "--net", "buildah", "run"]
    yield lambda *flags, program=entry: [*offline, "-v", f"{box.root}:/work", *flags, name, "--", *program]
    subprocess.run(["rm", "-rf", tmp_path / "graph", tmp_path / "base.tar"], check=True)


def test_the_image_searches_edits_and_serves_offline_as_any_user(container, newcomer, box):
    def run(command, *arguments):
        return newcomer(*command, *arguments, cwd=box.root)

    path = box.write("app.py", "print(1)\n")
    for owned in (box.root, path):
        os.chown(owned, 4321, 4321)
    assert run(container(program=["id", "-u"])) == "1000\n"
    assert "app.py" in run(container(), "tool", "ast_grep", "print($A)", "--lang", "python")
    for number, user in enumerate(["4321:4321", "0:0"], 2):
        command = container("--user", user)
        hit = anchors(run(command, "tool", "grep", "print", "--output-mode", "content"))[1]
        run(command, "tool", "hashline_edit", "app.py", "--pos", hit, "--lines", f"print({number})")
        assert (path.read_text(), path.stat().st_uid, path.stat().st_gid) == (f"print({number})\n", 4321, 4321)
        run(container("--user", "0", program=["rm", "-rf", "/tmp/.cache", "/tmp/.local"]))  # as in a new container

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {
            "id": 2,
            "method": "tools/call",
            "params": {"name": "grep", "arguments": {"pattern": "print", "output_mode": "files_with_matches"}},
        },
    ]
    with subprocess.Popen([*container(), "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            reply = json.loads(server.stdout.readline()) if "id" in message else None
    assert reply["result"]["content"][0]["text"] == "app.py"
