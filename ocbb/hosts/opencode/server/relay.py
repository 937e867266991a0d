"""The web UI's port. It passes bytes to the one server, so the UI shows the turns that scripts run there.

A second `opencode` would share the records but not the running work. This ends with the server, so that
whatever takes the server's port next is never sent a browser's password.
"""

import contextlib
import socket
import socketserver
import sys

import psutil

from ocbb import invocation
from ocbb.process import tree


def _pump(source: socket.socket, sink: socket.socket) -> None:
    """Copy bytes from one socket to the other until the source closes."""
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def main(web_port: int, port: int, pid: int) -> None:
    """Relay connections from `web_port` to `port` for as long as the process `pid` lives."""
    server = psutil.Process(pid)

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as upstream:
                upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                invocation.Thread(target=_pump, args=(self.request, upstream), daemon=True).start()
                _pump(upstream, self.request)

    class Relay(socketserver.ThreadingTCPServer):
        allow_reuse_address = sys.platform != "win32"
        daemon_threads = True
        request_queue_size = 128

        def service_actions(self) -> None:
            if not tree.alive(server):
                sys.exit()

        def verify_request(self, request: object, client_address: object) -> bool:
            self.service_actions()
            return True

    Relay(("127.0.0.1", web_port), Handler).serve_forever(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
