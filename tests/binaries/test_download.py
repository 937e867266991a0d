import hashlib
import io
import os
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ocbb import log
from ocbb.binaries import cache, catalog, download, locate, sources
from ocbb.binaries.catalog import AST_GREP, RG
from ocbb.binaries.progress import Progress
from ocbb.errors import OcbbError
from tests.support.opencode import wait_for
from tests.support.tools import OCBB

PLATFORMS = [f"{system}-{machine}" for system in ("linux", "darwin", "win32") for machine in ("x64", "arm64")]


def test_ten_first_runs_at_once_download_once(server, box):
    box.write("a", "needle\n")
    with ThreadPoolExecutor(10) as pool:
        runs = list(pool.map(lambda _: box.cli("tool", "grep", "needle"), range(10)))
    assert {(done.returncode, done.stdout) for done in runs} == {(0, "a\n")}
    assert all(line.startswith("Getting rg") for done in runs for line in done.stderr.splitlines())
    assert len(server.requests) == 1


def test_a_kill_mid_download_leaves_nothing_in_the_way(server, box):
    server.faults = ["stall"]
    child = subprocess.Popen([*OCBB, "bin", "install", "rg"])
    wait_for(lambda: any(path.stat().st_size for path in Path(cache.root()).glob(".*/archive")))
    child.kill()
    child.wait()
    assert locate.find(RG) is None
    assert locate.require(RG).origin == "cache"
    assert not list(Path(cache.root()).glob("*.partial"))


def test_a_stalled_download_is_reported_without_a_terminal(server, box):
    server.faults = ["stall"]
    command = [*OCBB, "grep", "needle", "."]
    with subprocess.Popen(command, cwd=box.root, stderr=subprocess.PIPE, text=True) as downloading:
        wait_for(lambda: server.requests)
        with subprocess.Popen(command, cwd=box.root, stderr=subprocess.PIPE, text=True) as waiting:
            try:
                assert any("MB have come from npm" in line for line in downloading.stderr)
                assert "waiting for another ocbb" in waiting.stderr.readline()
            finally:
                downloading.kill()
                waiting.kill()


@pytest.mark.parametrize("faults", [["cut"], [503, 429], ["redirect"]])
def test_what_can_pass_later_is_retried(server, faults):
    server.faults = list(faults)
    assert locate.require(RG).version == "15.0.0"
    assert len(server.requests) == len(faults) + 1


@pytest.mark.parametrize(("fault", "cause"), [(404, "HTTP 404"), (403, "HTTP 403"), (None, "pinned sha512 digest")])
def test_what_cannot_is_not(server, fault, cause):
    server.faults = [fault]
    server.files = {path: body[:-1] for path, body in server.files.items()}
    with pytest.raises(OcbbError, match=f"{cause}.*set OCBB_RG"):
        locate.require(RG)
    assert len(server.requests) == 1
    assert locate.find(RG) is None


def test_npm_is_the_fallback_for_github(server, monkeypatch):
    monkeypatch.delenv("OCBB_BINARY_SOURCE")
    assert locate.require(AST_GREP).version == "0.51.3"
    assert [path.split("/")[1] for path, _ in server.requests] == ["ast-grep", "npm"]


@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("program", [RG, AST_GREP], ids=lambda program: program.name)
def test_each_platforms_release_archive_is_found_and_unpacked(server, monkeypatch, tmp_path, program, platform):
    """The archives here are stand-ins with the releases' names and layout."""
    target, exe = program.builds[platform].target, ".exe" * platform.startswith("win32")
    if program is RG:
        name, member = f"ripgrep-15.2.0-{target}.{'zip' if exe else 'tar.gz'}", f"ripgrep-15.2.0-{target}/rg{exe}"
        path = f"/BurntSushi/ripgrep/releases/download/15.2.0/{name}"
    else:
        path, member = f"/ast-grep/ast-grep/releases/download/0.51.3/app-{target}.zip", f"ast-grep{exe}"
    packed = io.BytesIO()
    if path.endswith(".zip"):
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr("sg", "the forwarder")
            archive.writestr(member, "the program")
    else:
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            info = tarfile.TarInfo(member)
            info.size = 11
            archive.addfile(info, io.BytesIO(b"the program"))
    server.files[path], server.faults = packed.getvalue(), ["redirect"]
    build = program.builds[platform]._replace(release_sha256=hashlib.sha256(packed.getvalue()).hexdigest())
    monkeypatch.setenv("OCBB_BINARY_SOURCE", "github")
    monkeypatch.setattr(download, "this_platform", lambda: platform)
    pinned = program._replace(builds=program.builds | {platform: build})
    staged, version = download.fetch(pinned, str(tmp_path), Progress(""))
    assert (Path(staged).name, Path(staged).read_text()) == (program.name + exe, "the program")
    assert version == program.release_version
    assert len(sources.archive(program, "npm", platform).digest) == 64


def test_the_registry_and_its_token_come_from_npmrc_and_stay_secret(server, home, box, monkeypatch):
    monkeypatch.delenv("npm_config_registry")
    monkeypatch.setenv("TOKEN", "hunter2")
    settings = ["; mine", "registry=http://127.0.0.1:9/", f"@vscode:registry = {server.url}/npm"]
    settings.append(f"{server.url.removeprefix('http:')}/npm/:_authToken=${{TOKEN}}")
    (home / ".npmrc").write_bytes(("\ufeff" + "\r\n".join(settings)).encode())
    server.faults = ["redirect"]
    locate.require(RG)
    assert [token for _, token in server.requests] == ["Bearer hunter2", None]
    monkeypatch.setenv("npm_config_registry", server.url.replace("//", "//user:hunter2@") + "/wrong")
    done = box.cli("bin", "install", "ast-grep")
    assert "HTTP 404" in done.stderr
    assert "hunter2" not in done.stderr + Path(log.path()).read_text()


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("OCBB_OFFLINE", "1", "OCBB_OFFLINE forbids"),
        ("OCBB_BINARY_SOURCE", "ftp", "github or npm"),
        ("npm_config_registry", "", "set npm_config_registry"),
    ],
)
def test_no_download_is_tried_when_none_can_be(server, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    with pytest.raises(OcbbError, match=cause):
        locate.require(RG)
    assert not server.requests


def test_an_unknown_platform_is_named(server, monkeypatch):
    monkeypatch.setattr(sources, "this_platform", lambda: "plan9-mips")
    with pytest.raises(OcbbError, match="no rg download for plan9-mips"):
        locate.require(catalog.RG)


def test_progress_shows_on_a_terminal(server):
    reader, writer = os.openpty()
    child = subprocess.Popen([*OCBB, "bin", "install", "rg"], stderr=writer, stdout=subprocess.DEVNULL)
    shown = b""
    while b"100%" not in shown:
        shown += os.read(reader, 4096)
    assert b"Downloading rg 15.0.0" in shown
    assert child.wait() == 0
