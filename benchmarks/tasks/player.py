"""The player's one command, DIR/next: it prints the pending request, and sends a reply from standard input."""

import json
import re
import select
import subprocess
import sys
import time
from pathlib import Path

_PAGE = 27_000
_WAIT_SECONDS = 110
_CALL = re.compile(r'<call name="([^"]+)">(.*?)</call>', re.DOTALL)
_ARGUMENT = re.compile(r'<arg name="([^"]+)">(.*?)</arg>', re.DOTALL)
_FORMAT = """A reply is text, any number of tool calls, or both. A reply with no call ends your turn. Write a call as:
<call name="TOOL">
<arg name="PARAMETER">value</arg>
</call>
A string value is taken exactly as it stands between its tags, line breaks included, with no quotes or escapes.
Any other value is JSON, whose strings may hold real line breaks.

"""


def write_whole(path, value):
    """Write JSON so that another process never reads half of it."""
    path.with_suffix(".part").write_text(json.dumps(value))
    path.with_suffix(".part").replace(path)


def parse(reply, tools):
    """Return a reply's text and calls. Raise ValueError if it is not in the format."""
    calls = []
    for name, body in _CALL.findall(reply):
        if name not in tools:
            raise ValueError(f"there is no tool {name}")
        if _ARGUMENT.sub("", body).strip():
            raise ValueError(f"the call of {name} has text outside <arg> tags")
        arguments = {}
        for key, value in _ARGUMENT.findall(body):
            schema = tools[name].get("properties", {}).get(key, {})
            types = str([option.get("type") for option in schema.get("anyOf", [schema])])
            try:
                only_text = "string" in types and not re.search("array|object|integer|number|boolean", types)
                arguments[key] = value if only_text else json.loads(value, strict=False)
            except ValueError as error:
                if "string" not in types and "None" not in types:
                    raise ValueError(f"{key} of {name} must be JSON: {error}") from None
                arguments[key] = value
        calls.append({"name": name, "arguments": arguments})
    text = _CALL.sub("", reply).strip()
    if re.search(r"</?(call|arg|\w*:?invoke|\w*:?parameter)\b", text):
        raise ValueError("a call is not in the format, or is not closed")
    return {"text": text, "calls": calls}


def _print_page(unread):
    text = unread.read_text()
    end = len(text) if len(text) <= _PAGE else text.rfind("\n", 0, _PAGE) + 1 or _PAGE
    print(text[:end])
    unread.write_text(text[end:])
    if text[end:]:
        print("[Continued: run this command with the argument `more` before you reply.]")


def main(state, arguments):
    request, unread, introduction = state / "request.json", state / "unread", ""
    if arguments == ["more"] and unread.exists() and unread.read_text():
        _print_page(unread)
        return
    has_input = not arguments and not sys.stdin.isatty() and select.select([sys.stdin], [], [], 0.3)[0]
    reply = sys.stdin.read() if has_input else ""
    if not (state / "log").exists():
        with (state / "log").open("w") as log:
            command = [sys.executable, "-m", "benchmarks.tasks.recorder", state]
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
    if reply.strip():
        if not request.exists() or not unread.exists():
            sys.exit("Not sent: run this command with no input first, to see the request.")
        if unread.read_text():
            sys.exit("Not sent: first read the rest of the request, with the argument `more`.")
        pending = json.loads(request.read_text())
        if not pending.get("ended"):
            try:
                parsed = parse(reply, pending["tools"])
            except ValueError as error:
                sys.exit(f"Not sent: {error}.\n{_FORMAT}")
            request.unlink()
            unread.unlink()
            write_whole(state / "reply.json", parsed)
    else:
        introduction = _FORMAT
    deadline = time.monotonic() + _WAIT_SECONDS
    while not request.exists():
        if time.monotonic() > deadline:
            print("Still working. Run this command again with no input.")
            return
        time.sleep(0.1)
    pending = json.loads(request.read_text())
    unread.write_text(pending["text"] if pending.get("ended") else introduction + pending["text"])
    _print_page(unread)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
