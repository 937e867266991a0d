"""Commands that meet another command's private server while it shuts down."""

import contextlib
import json

import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.api import Endpoint
from ocbb.hosts.opencode.server.servers import ServerConnections
from tests.support.loopback import Loopback, Quiet


def stopping_server(thread, body):
    """Return a server that reports the thread as running once, and then answers as v2 does while it shuts down."""
    replies = [(200, json.dumps({"data": {thread: {}}}))]

    class Handler(Quiet):
        def do_GET(self):
            status, text = replies.pop() if replies else (503, body)
            self.send_response(status)
            self.send_header("content-length", str(len(text)))
            self.end_headers()
            self.wfile.write(text.encode())

    return contextlib.closing(Loopback(Handler))


def test_a_private_server_that_shuts_down_has_ended_its_turn(lab, monkeypatch):
    threads = lab.client()
    thread = threads.new(lab.script("begin")).thread

    @contextlib.contextmanager
    def server_shutting_down(body):
        with stopping_server(thread, body) as server:
            monkeypatch.setattr(ServerConnections, "_known", lambda _: [Endpoint(server.url, "", "private")])
            yield

    for body in ('{"code": "service_stopping"}', ""):
        with server_shutting_down(body):
            assert threads.stop(thread)
            assert threads.info(thread).state == "succeeded"
        with server_shutting_down(body), pytest.raises(OcbbError, match="No turn"):
            threads.steer(thread, "too late")
