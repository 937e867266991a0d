"""Proxies, and npm's credentials and certificates."""

import base64
import contextlib
import socket
import ssl
import subprocess
import threading

import httpx
import pytest

from ocbb import network
from ocbb.binaries import locate, npm, sources
from ocbb.binaries.catalog import RG, this_platform
from ocbb.errors import OcbbError


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@contextlib.contextmanager
def answering(greet):
    """A server on loopback that answers one HTTP request, after `greet` has prepared the connection."""

    def serve():
        with listener.accept()[0] as plain, greet(plain) as connection:
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


def test_a_socks_proxy_carries_the_request(monkeypatch):
    asked = []

    def socks(connection):
        connection.recv(16)
        connection.sendall(b"\5\0")
        asked.append(connection.recv(256))
        connection.sendall(b"\5\0\0\1" + bytes(6))
        return connection

    with answering(socks) as port, network.client(httpx.Timeout(30)) as client:
        monkeypatch.setenv("all_proxy", f"socks://127.0.0.1:{port}")
        assert client.get("http://registry.invalid/").text == "ok"
    assert b"registry.invalid" in asked[0]


def test_loopback_needs_no_proxy(server, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks4://127.0.0.1:9")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    assert locate.require(RG).origin == "cache"


def test_the_proxy_is_chosen_by_address(home, monkeypatch):
    monkeypatch.setenv("all_proxy", "socks4://unused.invalid")
    monkeypatch.setenv("https_proxy", "env.invalid:1")
    monkeypatch.setenv("no_proxy", ".inside.invalid")
    assert network.proxy_for("https://a.invalid/") == "http://env.invalid:1"
    assert network.proxy_for("https://a.inside.invalid:8443/") is None
    with pytest.raises(OcbbError, match="not socks4://"):
        network.proxy_for("http://a.invalid/")
    (home / ".npmrc").write_text("proxy = http://npmrc.invalid:2 ; mine\nnoproxy=b.invalid\n")
    assert network.proxy_for("https://a.invalid/", npm.proxies()) == "http://npmrc.invalid:2"
    assert network.proxy_for("https://b.invalid/", npm.proxies()) is None
    monkeypatch.setenv("NPM_CONFIG_HTTPS_PROXY", "http://variable.invalid:3")
    assert network.proxy_for("https://a.invalid/", npm.proxies()) == "http://variable.invalid:3"


def test_each_form_of_npm_credentials_gives_a_header(home, monkeypatch):
    password = base64.b64encode("pä:ss".encode()).decode()
    lines = ["registry=https://r.invalid/Npm/", "//r.invalid/:username=me", f'//r.invalid/:_password="{password}"']
    (home / ".npmrc").write_text("\n".join(lines))
    assert npm.tarball("a", "1")[1] == {"Authorization": "Basic " + base64.b64encode("me:pä:ss".encode()).decode()}
    monkeypatch.setenv("npm_config_//r.invalid/Npm/:_authToken", "made-up")
    assert npm.tarball("a", "1")[1] == {"Authorization": "Bearer made-up"}


def test_npms_cafile_is_trusted(home):
    key, certificate = home / "key.pem", home / "my ca.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run([*command, *subject], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    (home / ".npmrc").write_text("registry=https://r.invalid/\ncafile=~/my ca.pem\n")
    route = network.Route(cafile=sources.archive(RG, "npm", this_platform()).cafile)
    with (
        answering(lambda connection: tls.wrap_socket(connection, server_side=True)) as port,
        network.client(httpx.Timeout(30), route) as client,
    ):
        assert client.get(f"https://127.0.0.1:{port}/").text == "ok"
    with pytest.raises(OcbbError, match=r"cafile .*missing"):
        network.client(httpx.Timeout(30), network.Route(cafile=str(home / "missing")))
