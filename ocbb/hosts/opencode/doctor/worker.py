"""One round trip with a worker, started the way the plugin starts it."""

import contextlib
import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

from ocbb import invocation, process
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import template
from ocbb.process import tree

_SECONDS = 60
_ALLOW = [{"permission": "*", "pattern": "*", "action": "allow"}]


def round_trip(command: Sequence[str], *, search: bool) -> bool:
    """Greet a worker, and with `search` have it find a file. Returns whether it ran that search."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as stderr_file:
        with open(os.path.join(folder, "sample.txt"), "w") as file:
            file.write("needle\n")
        argv, env, pipe = (
            [*command, "worker", "--host=v1"],
            dict(invocation.environ()) | {"OCBB_OFFLINE": "1"},
            process.PIPE,
        )
        child = process.spawn(argv, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=stderr_file, name=command[0])
        timer = invocation.Timer(_SECONDS, tree.end, [child])
        timer.daemon = True
        timer.start()
        try:
            hello = _request(child, "hello", {"protocol": template.PROTOCOL})
            tools = [tool["name"] for tool in hello["tools"]]
            if not search or "grep" not in tools:
                return False
            arguments = {"pattern": "needle", "output_mode": "files_with_matches"}
            found = _request(child, "call", {"tool": "grep", "args": arguments})["output"]
        except (OSError, ValueError, LookupError, TypeError, EOFError) as error:
            stderr_file.seek(0)
            raise OcbbError(f"{command[0]} gave no answer: {tree.last_words(stderr_file.read())}") from error
        finally:
            with contextlib.suppress(OSError):
                child.communicate()
            timer.cancel()
    if not found.startswith("sample.txt"):
        raise OcbbError(f"a search gave the wrong answer: {found[:200]}")
    return True


def _request(child: process.Child, method: str, params: Mapping[str, object]) -> Any:
    """Send one request and return its result. Whatever the worker asks of its host meanwhile gets a stock answer."""

    def send(message: Mapping[str, object]) -> None:
        assert child.stdin
        child.stdin.write(json.dumps(message).encode() + b"\n")
        child.stdin.flush()

    assert child.stdout
    send({"id": method, "method": method, "params": params})
    for message in map(json.loads, child.stdout):
        if "ask" in message:
            send({"answer": method, "result": _ALLOW if message["ask"] == "rules" else None})
        elif "call" in message:
            send({"reply": message["call"], "error": "There is no host."})
        elif "error" in message:
            raise OcbbError(message["error"])
        else:
            return message["result"]
    raise EOFError
