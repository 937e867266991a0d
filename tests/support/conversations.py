"""A scripted model for many conversations at once. It streams its text, reports tokens, and can fail or hold back."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.model import text_of


class Hold:
    """A step that keeps the request open until `release`, then becomes `step`."""

    def __init__(self, step="Released."):
        self.step, self.reached, self.released = step, threading.Event(), threading.Event()

    def wait(self):
        assert self.reached.wait(60), "the model was never asked"

    def release(self):
        self.released.set()


class Conversations:
    """`script(prompt, *steps)` gives the steps that follow a prompt.

    A step is text, `(tool, arguments)`, a raw delta, a list of those, an HTTP status, or a `Hold`.
    """

    def __init__(self):
        self.requests = {}
        self.asked = set()  # the models of all requests, titles and summaries too
        self.prompt_tokens = 100
        self._scripts = {}
        self._holds = []
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                step = model._step(body)
                try:
                    self._fail(step) if isinstance(step, int) else self._stream(step, body)
                except ConnectionError:
                    return  # the turn was interrupted

            def _fail(self, status):
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.send_header("retry-after-ms", "10")
                self.end_headers()
                self.wfile.write(json.dumps({"error": {"message": f"scripted {status}"}}).encode())

            def _stream(self, step, body):
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                for chunk in _chunks(step, len(body["messages"]), model.prompt_tokens):
                    chunk |= {"id": "c", "object": "chat.completion.chunk", "model": body["model"]}
                    self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
                self.wfile.write(b"data: [DONE]\n\n")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, prompt, *steps):
        self._scripts[prompt] = list(steps)
        self._holds += [step for step in steps if isinstance(step, Hold)]
        self.requests[prompt] = []
        return prompt

    def outputs(self, prompt):
        """What the tools answered, as of the last request that followed the prompt."""
        return [text_of(message) for message in self.requests[prompt][-1]["messages"] if message["role"] == "tool"]

    def forget(self):
        self._scripts.clear()
        while self._holds:
            self._holds.pop().release()

    def close(self):
        self.forget()
        self._server.shutdown()
        self._server.server_close()

    def _step(self, body):
        self.asked.add(body["model"])
        said = [text_of(message) for message in body["messages"] if message["role"] == "user"]
        if not body.get("tools"):
            return "A title"
        prompt = next((key for text in reversed(said) for key in list(self._scripts) if key in text), None)
        if prompt is None:
            return "Unscripted."
        self.requests[prompt].append(body)
        step = self._scripts[prompt].pop(0) if self._scripts[prompt] else "Done."
        if isinstance(step, Hold):
            step.reached.set()
            step.released.wait()
            return step.step
        return step


def _chunks(step, number, tokens):
    ending = "stop"
    for index, part in enumerate(step if isinstance(step, list) else [step]):
        if isinstance(part, str):
            deltas = [{"content": part[: len(part) // 2]}, {"content": part[len(part) // 2 :]}]
        elif isinstance(part, dict):
            deltas = [part]
        else:
            function = {"name": part[0], "arguments": json.dumps(part[1])}
            call = {"index": index, "id": f"call_{number}_{index}", "type": "function", "function": function}
            deltas, ending = [{"tool_calls": [call]}], "tool_calls"
        for delta in deltas:
            yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": ending}], "usage": usage}
