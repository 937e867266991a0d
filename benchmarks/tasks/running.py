"""Runs one task in a real host, with replies that come from a player or from a recording."""

import contextlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.tasks.catalog import Scratch
from benchmarks.tasks.setups import SETUPS
from benchmarks.trees import HOME
from tests.support.loopback import Loopback, Quiet
from tests.support.model import text_of

RECORDINGS = Path(os.environ.get("OCBB_BENCH_RECORDINGS", Path(__file__).parent / "recordings"))
RUNS = Path(os.environ.get("OCBB_BENCH_RUNS", HOME / "task-runs"))
ROOT, CACHE = "{{ROOT}}", "{{CACHE}}"
_SUBAGENT_TOOLS = ("task", "subagent", "Agent")


class Endpoint(Loopback):
    """A model's endpoint that passes requests to `answer`, one at a time, and keeps both sides."""

    def __init__(self, answer, root, protocol):
        self.steps, self.errors = [], []
        self._answer, self._root = answer, str(root)
        self._queue = ThreadPoolExecutor(1)
        endpoint = self

        class Handler(Quiet):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if "count" in self.path:  # Claude Code then estimates the tokens itself
                    self.send_error(404)
                    return
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                text, calls = "A title", []
                if body.get("tools"):
                    pending = endpoint._queue.submit(endpoint._step, protocol.request(body))
                    while wait([pending], timeout=5).not_done:
                        self.wfile.write(protocol.keep_alive)
                    text, calls = pending.result()
                for event in protocol.response(body, len(endpoint.steps), text, calls):
                    self.wfile.write(event.encode())

        super().__init__(Handler)
        self.url += protocol.path

    def _conversation(self, body):
        """Return "main", or the id of the call that started the subagent which sent this request."""
        opening = "".join(text_of(message) for message in body["messages"][:3] if message["role"] == "user")
        for step in reversed(self.steps):
            for call in step["reply"]["calls"]:
                prompt = call["arguments"].get("prompt")
                if call["name"] in _SUBAGENT_TOOLS and prompt and prompt.strip() in opening:
                    return call["id"]
        return "main"

    def _step(self, body):
        """Return the text and the calls of the reply to a request."""
        conversation = self._conversation(body)
        try:
            reply = self._answer(body, conversation, self._root)
        except LookupError as error:
            self.errors.append(str(error))
            return "Stopping.", []
        calls = [{"id": f"call_{len(self.steps)}_{index}"} | call for index, call in enumerate(reply["calls"])]
        self.steps.append({"request": body, "reply": reply | {"calls": calls, "conversation": conversation}})
        return reply["text"], calls


def run(task, setup, answer):
    """Run the task and check it. `answer(request, conversation, root)` returns each reply's text and calls."""
    protocol = SETUPS[setup].protocol
    with (
        contextlib.closing(Scratch(task)) as scratch,
        contextlib.closing(Endpoint(answer, scratch.root, protocol)) as endpoint,
    ):
        command, env = SETUPS[setup].prepare(scratch, endpoint)
        events = ""
        for message in (task.prompt, *task.follow_ups):
            earlier = len(endpoint.steps)
            argv = [*command, "--continue"] if earlier else command
            done = subprocess.run(argv, input=message, env=env, cwd=scratch.project, capture_output=True, text=True)
            if len(endpoint.steps) == earlier:
                raise RuntimeError(f"The host sent no request: {done.stdout}{done.stderr}")
            events += done.stdout
        replies = [step["reply"] for step in endpoint.steps]
        said = "\n".join(reply["text"] for reply in replies if reply["conversation"] == "main" and not reply["calls"])
        return {
            "task": task.name,
            "setup": setup,
            "root": str(scratch.root),
            "steps": endpoint.steps,
            "failed_calls": protocol.failed_calls(events, endpoint.steps),
            "check": scratch.check(said),
            "problems": endpoint.errors,
        }


def save(directory, result, value):
    path = directory / result["setup"] / f"{result['task']}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, separators=(",", ":"), ensure_ascii=False) + "\n")


def save_recording(result):
    """Keep the replies in the project, and the whole run in the cache."""
    save(RUNS, result, result)
    replies = json.dumps([step["reply"] for step in result["steps"]])
    replies = json.loads(replies.replace(result["root"], ROOT).replace(str(HOME), CACHE))
    recording = {"label": "model-played", "solved": not result["check"], "failed_calls": result["failed_calls"]}
    save(RECORDINGS, result, recording | {"replies": replies})


def replay(task, setup):
    """Play a recording through the host. The result's `problems` say where it no longer holds."""
    recording = json.loads((RECORDINGS / setup / f"{task.name}.json").read_text())
    remaining = list(recording["replies"])

    def answer(_request, conversation, root):
        for reply in remaining:
            if reply["conversation"] == conversation:
                remaining.remove(reply)
                return json.loads(json.dumps(reply).replace(ROOT, root).replace(CACHE, str(HOME)))
        raise LookupError("the host sent more requests than were recorded")

    result = run(task, setup, answer)
    if remaining:
        result["problems"].append(f"{len(remaining)} recorded replies were never asked for")
    if newly_failed := sorted(set(result["failed_calls"]) - set(recording["failed_calls"])):
        result["problems"].append(f"calls that succeeded now fail: {', '.join(newly_failed)}")
    if recording["solved"] and result["check"]:
        result["problems"].append(f"the check now fails: {result['check']}")
    save(RUNS, result, result)
    return result
