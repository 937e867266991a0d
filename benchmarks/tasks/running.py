"""Runs one task in a real host, with replies that come from a player or from a recording."""

import contextlib
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.tasks.catalog import Scratch
from benchmarks.trees import HOME
from tests.support.loopback import Loopback, Quiet
from tests.support.model import _chunks, text_of
from tests.support.opencode import PROGRAMS, Host

RECORDINGS = Path(os.environ.get("OCBB_BENCH_RECORDINGS", Path(__file__).parent / "recordings"))
RUNS = Path(os.environ.get("OCBB_BENCH_RUNS", HOME / "task-runs"))
ROOT, CACHE = "{{ROOT}}", "{{CACHE}}"
_MODEL = "claude-sonnet-4-5"


def _opencode(scratch, endpoint, settings=None):
    """Configure OpenCode, with ocbb if it has `settings`. Return the command and its environment."""
    host = Host(scratch.task.host, scratch.home, scratch.project)
    host.env |= scratch.env | {"PATH": f"{scratch.bin}{os.pathsep}{host.env['PATH']}"}
    if settings is not None:
        host.ocbb("install")
        host.settings(disabled_mcps=["websearch", "context7", "grep_app"], **settings)
    # Nobody is there to approve a scratch file outside the project, and a refusal would end the run.
    host.configure(endpoint, name=_MODEL, permission={"external_directory": "allow"})
    mode = ["--standalone"] if host.version == "v2" else ["--title", "t"]
    return [PROGRAMS[host.version], "run", *mode, "--format", "json"], host.env


# A setup prepares a host in the scratch home, and returns a command that reads the prompt from standard input.
SETUPS = {
    "plain": _opencode,
    "ocbb": lambda scratch, endpoint: _opencode(scratch, endpoint, settings={}),
    "ocbb-code-search": lambda scratch, endpoint: _opencode(scratch, endpoint, settings={"code_search_for_all": True}),
}


class Endpoint(Loopback):
    """A chat completions endpoint that passes requests to `answer`, one at a time, and keeps both sides."""

    def __init__(self, answer, root):
        self.steps, self.errors = [], []
        self._answer, self._root = answer, str(root)
        self._queue = ThreadPoolExecutor(1)
        endpoint = self

        class Handler(Quiet):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                deltas = [{"content": "A title"}]
                if body.get("tools"):
                    pending = endpoint._queue.submit(endpoint._step, body)
                    while wait([pending], timeout=5).not_done:
                        self.wfile.write(b": waiting\n\n")  # keeps the host from timing out
                    deltas = pending.result()
                for chunk in _chunks(body, deltas):
                    self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
                self.wfile.write(b"data: [DONE]\n\n")

        super().__init__(Handler)
        self.url += "/v1"

    def _conversation(self, body):
        """Return "main", or the id of the call that started the subagent which sent this request."""
        opening = "".join(text_of(message) for message in body["messages"][:3] if message["role"] == "user")
        for step in reversed(self.steps):
            for call in step["reply"]["calls"]:
                prompt = call["arguments"].get("prompt")
                if call["name"] in ("task", "subagent") and prompt and prompt.strip() in opening:
                    return call["id"]
        return "main"

    def _step(self, body):
        conversation = self._conversation(body)
        try:
            reply = self._answer(body, conversation, self._root)
        except LookupError as error:
            self.errors.append(str(error))
            return [{"content": "Stopping."}]
        calls = [{"id": f"call_{len(self.steps)}_{index}"} | call for index, call in enumerate(reply["calls"])]
        self.steps.append({"request": body, "reply": reply | {"calls": calls, "conversation": conversation}})
        sent = []
        for index, call in enumerate(calls):
            function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
            sent.append({"index": index, "id": call["id"], "type": "function", "function": function})
        deltas = [{"content": reply["text"]}] if reply["text"] else []
        return [*deltas, {"tool_calls": sent}] if sent else deltas


def _failed_calls(events):
    """Return the ids of the calls that the host reports as errors, or as commands with a non-zero exit code."""
    failed = []
    for line in events.splitlines():
        part = json.loads(line).get("part", {}) if line.startswith("{") else {}
        state = part.get("state", {})
        metadata = state.get("metadata") or {}
        if state.get("status") == "error" or metadata.get("metadata", metadata).get("exit"):
            failed.append(part.get("callID") or part["id"])
    return sorted(failed)


def run(task, setup, answer):
    """Run the task and check it. `answer(request, conversation, root)` returns each reply's text and calls."""
    with contextlib.closing(Scratch(task)) as scratch, contextlib.closing(Endpoint(answer, scratch.root)) as endpoint:
        command, env = SETUPS[setup](scratch, endpoint)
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
            "failed_calls": _failed_calls(events),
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
