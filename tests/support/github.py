"""GitHub's API with one pull request, number 7, on a socket that the real `gh` is pointed at."""

import contextlib
import json
import socketserver
import threading

from tests.support.loopback import Quiet

_PATCH = "".join(
    f"diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -0,0 +1 @@\n+in {name}\n" for name in ("a", ".env")
)
_ABOUT = {"number": 7, "title": "Add a", "state": "OPEN", "baseRefName": "main", "headRefName": "x", "body": "Why."}


class _GitHub(Quiet):
    def answer(self, text):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(text.encode())

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.answer(json.dumps({"data": {"repository": {"pullRequest": _ABOUT}}}))

    def do_GET(self):
        self.answer(_PATCH)


@contextlib.contextmanager
def github(home):
    """Gives the environment for `gh`."""
    (home / "config.yml").write_text(f"http_unix_socket: {home}/s\n")
    with socketserver.ThreadingUnixStreamServer(str(home / "s"), _GitHub) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield {"GH_CONFIG_DIR": str(home), "GH_TOKEN": "x", "GH_REPO": "a/b", "HTTPS_PROXY": "http://127.0.0.1:9"}
        finally:
            server.shutdown()
