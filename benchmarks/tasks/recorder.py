"""The background process of a recording: it shows each request to the player and waits for the reply.

It talks to `player.py` through files in DIR/.state. The player deletes `request.json` when it writes `reply.json`.
"""

import hashlib
import json
import shlex
import sys
import time
from pathlib import Path

from benchmarks.tasks import catalog, running
from benchmarks.tasks.player import write_whole
from tests.support.model import text_of

_PATIENCE_SECONDS = 3600


def prepare(task, setup, directory, seen=None):
    """Create DIR/next. Directories that share `seen` show an identical system prompt or tool list only once."""
    catalog.fetch(catalog.PROJECTS[catalog.TASKS[task].project])
    state = directory / ".state"
    state.mkdir(parents=True)
    job = {"task": task, "setup": setup, "seen": str(seen or state / "seen")}
    (state / "job.json").write_text(json.dumps(job | {"recordings": str(running.RECORDINGS)}))
    command = shlex.join([sys.executable, "-m", "benchmarks.tasks.player", str(state)])
    (state / "run").write_text(f'cd {shlex.quote(str(Path(__file__).parents[2]))} && exec {command} "$@"\n')
    (directory / "next").write_text(f'#!/bin/sh\nexec sh {shlex.quote(str(state / "run"))} "$@"\n')
    (directory / "next").chmod(0o755)


class Screen:
    """Turns requests into the text that the player has not seen yet."""

    def __init__(self, seen):
        self._seen, self._shown, self._conversation = seen, {}, "main"
        seen.mkdir(exist_ok=True)

    def _once(self, title, text, root):
        marker = self._seen / hashlib.sha256(text.replace(root, "").encode()).hexdigest()
        if marker.exists():
            place = f", but the working directory is now {root}/project" if root in text else ""
            return f"=== {title}: the same as {marker.read_text()} above{place} ==="
        marker.write_text(f"#{len(list(self._seen.iterdir())) + 1}")
        return f"=== {title} {marker.read_text()} ===\n{text}"

    def show(self, request, conversation, root):
        blocks = []
        if conversation != self._conversation:
            blocks.append(f"=== You are now the assistant of conversation {conversation}, which stands alone ===")
        self._conversation = conversation
        shown = self._shown.setdefault(conversation, [])
        tools = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in request["tools"])
        if tools not in shown:
            blocks.append(self._once("TOOLS", tools, root))
        names = {}
        for position, message in enumerate(request["messages"]):
            names |= {call["id"]: call["function"]["name"] for call in message.get("tool_calls") or []}
            role, text = message["role"], text_of(message)
            if role == "assistant" or (position, text) in shown:
                continue
            shown.append((position, text))
            title = f"RESULT of {names.get(message['tool_call_id'])}" if role == "tool" else role.upper()
            blocks.append(self._once(title, text, root) if role == "system" else f"=== {title} ===\n{text}")
        shown.append(tools)
        return "\n\n".join(blocks)


def record(state):
    job = json.loads((state / "job.json").read_text())
    running.RECORDINGS = Path(job["recordings"])
    screen = Screen(Path(job["seen"]))

    def answer(request, conversation, root):
        tools = [*request["tools"], *request.get("deferred_tools", [])]
        schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
        write_whole(state / "request.json", {"text": screen.show(request, conversation, root), "tools": schemas})
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (state / "reply.json").exists():
            if time.monotonic() > deadline or not state.exists():
                raise LookupError("the player stopped replying")
            time.sleep(0.1)
        reply = json.loads((state / "reply.json").read_text())
        (state / "reply.json").unlink()
        return reply

    ending = "The conversation broke off because of a technical fault. Report this."
    try:
        result = running.run(catalog.TASKS[job["task"]], job["setup"], answer)
        if not result["problems"]:
            running.save_recording(result)
            ending = "The conversation has ended."
    finally:
        write_whole(state / "request.json", {"text": ending, "ended": True})


if __name__ == "__main__":
    record(Path(sys.argv[1]))
