"""A server with the fault that its argument names. Without one, it calls each line that holds BAD an error."""

import json
import sys
import time

FAULT = sys.argv[1]
MESSAGES = ["bad: str | int", "bad: int | str", "worse"] if FAULT == "repeats" else ["bad"]
EDITS = {
    "moves": lambda uri: {"documentChanges": [{"kind": "rename", "oldUri": uri, "newUri": f"{uri}2"}]},
    "overlaps": lambda uri: {"changes": {uri: [{"range": span(0, column, 3), "newText": "x"} for column in (0, 1)]}},
    "escapes": lambda uri: {
        "changes": {uri.replace("/project/", "/"): [{"range": span(0, 0, 3), "newText": "x"}]},
    },
    "malformed": lambda uri: {"changes": {uri: [{"range": 3}]}},
}


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Type: x\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
    sys.stdout.flush()


if FAULT == "exits":
    sys.exit("error: no licence")
if FAULT == "babbles":
    print("Content-Length: 3\r\n\r\nabc", flush=True)
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    method, document = message["method"], message.get("params", {}).get("textDocument")
    if method == "initialize":
        send(id=message["id"], result={"capabilities": {"renameProvider": True}})
    elif method == "textDocument/didOpen":
        if "HANG" in document["text"]:
            time.sleep(600)
        lines = enumerate(document["text"].splitlines())
        found = [
            {"range": span(n, 0, 1), "message": message_text}
            for n, line in lines
            if "BAD" in line
            for message_text in MESSAGES
        ]
        send(method="textDocument/publishDiagnostics", params={"uri": document["uri"], "diagnostics": found})
    elif method == "textDocument/didClose":
        send(method="textDocument/publishDiagnostics", params={"uri": document["uri"], "diagnostics": []})
    elif method == "textDocument/rename":
        send(id=message["id"], result=EDITS[FAULT](document["uri"]))
    elif method == "exit":
        break
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "unknown"})
