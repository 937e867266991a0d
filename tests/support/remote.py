"""An MCP server on loopback, with one tool, that records how it was called."""

import json

from tests.support.loopback import Loopback, Quiet

_TOOL = {
    "name": "ask",
    "description": "Ask.",
    "inputSchema": {"type": "object", "properties": {"query": {"type": "string"}}},
}


class Remote(Loopback):
    def __init__(self, answer="", instructions=""):
        """`answer` ends the tool's reply, and is the text of the web page at `/page`.

        A server with `instructions` also says that it has resources. Hosts put both into their requests.
        """
        self.connections = 0
        self.calls = []  # the arguments of each call of the tool
        remote = self
        self.visits = visits = set()  # the path with its query, and the authorization

        class Handler(Quiet):
            def setup(self):
                remote.connections += 1
                super().setup()

            def do_POST(self):
                visits.add((self.path, self.headers.get("authorization")))
                message = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if message.get("method") == "tools/call":
                    remote.calls.append(message["params"].get("arguments"))
                text = f"Asked {self.path.partition('?')[0]} {answer}".strip()
                result = {
                    "initialize": {
                        "protocolVersion": message.get("params", {}).get("protocolVersion"),
                        "capabilities": {"tools": {}} | ({"resources": {}} if instructions else {}),
                        "instructions": instructions,
                        "serverInfo": {"name": "remote", "version": "1"},
                    },
                    "resources/list": {"resources": []},
                    "resources/templates/list": {"resourceTemplates": []},
                    "tools/list": {"tools": [_TOOL]},
                    "tools/call": {"content": [{"type": "text", "text": text}]},
                }.get(message.get("method"))
                reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
                self.send_response(200 if "id" in message else 202)
                self.send_header("content-type", "application/json")
                self.end_headers()
                if "id" in message:
                    self.wfile.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}).encode())

            def do_GET(self):
                if self.path != "/page":
                    self.send_error(405)
                    return
                self.send_response(200)
                self.send_header("content-type", "text/plain")
                self.end_headers()
                self.wfile.write(answer.encode())

        super().__init__(Handler)
