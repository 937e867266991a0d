"""A scripted model on loopback that speaks OpenAI's chat completions protocol."""

import base64
import json
import time

from tests.support import wire
from tests.support.loopback import Loopback, Quiet

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
_SPOKE = "spoke"


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _chunks(body, deltas):
    ending = {"delta": {}, "finish_reason": "tool_calls" if "tool_calls" in deltas[-1] else "stop"}
    chunk = {"id": f"c{time.time_ns()}", "object": "chat.completion.chunk", "model": body["model"]}
    choices = (*({"delta": {"role": "assistant", **delta}} for delta in deltas), ending)
    return [chunk | {"choices": [{"index": 0, **choice}]} for choice in choices]


class Model(Loopback):
    """`script` is a generator function. It yields `(tool, arguments)`, or a list of them, and is sent the output.

    It may yield a text, which ends the turn: it is then sent the last message of the next request, if one comes.
    A text in a list is said before that step's calls. Arguments that are a string go out as they are.
    `failures` gives, for a model's id, the HTTP status that it answers with, "hang up", or "break off", which is
    an error in the middle of an answer.
    In Anthropic's protocol and OpenAI's Responses it follows no script, and only says that all is done.
    """

    def __init__(self, script, failures=None):
        self.failures = {} if failures is None else failures
        self.headers = []
        self.bodies = []  # titles and summaries too
        self.requests = []
        self.outputs = []
        self.error = None
        self.finished = False
        self._steps = script()
        self._pending = None
        model = self

        class Handler(Quiet):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                model.bodies.append(body)
                if body.get("tools"):
                    model.headers.append({name.lower(): value for name, value in self.headers.items()})
                status = model.failures.get(body["model"])
                if status == "break off":
                    error = {"message": "Overloaded", "type": "overloaded_error"}
                    events = [_chunks(body, [{"content": "Let me"}])[0], {"error": error}]
                elif status:
                    self.refuse(status)
                    return
                elif self.path.endswith("/chat/completions"):
                    events = _chunks(body, model._answer(body) if body.get("tools") else [{"content": "A title"}])
                else:
                    model.requests += [body] * bool(body.get("tools"))
                    events = wire.ANTHROPIC if "/messages" in self.path else wire.RESPONSES
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                for event in events:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
                self.wfile.write(b"data: [DONE]\n\n" * self.path.endswith("/chat/completions"))

            def refuse(self, status):
                if status == "hang up":
                    return
                self.send_response(status)
                self.send_header("content-type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps({"error": {"type": "error", "message": f"Status {status}"}}).encode())

        super().__init__(Handler)
        self.url += "/v1"

    @property
    def tools(self):
        """The tool definitions of the first request, by name."""
        return {tool["function"]["name"]: tool["function"] for tool in self.requests[0]["tools"]}

    def _answer(self, body):
        """The deltas of one reply."""
        self.requests.append(body)
        sent = None
        if self._pending == _SPOKE:
            sent = text_of(body["messages"][-1])
        elif self._pending:
            replies = {
                message["tool_call_id"]: text_of(message) for message in body["messages"] if message["role"] == "tool"
            }
            names, many = self._pending
            outputs = [replies.get(name) for name in names]
            self.outputs += outputs
            sent = outputs if many else outputs[0]
        try:
            step = self._steps.send(sent)
        except Exception as error:
            self.finished, self._pending = True, None
            self.error = self.error or (None if isinstance(error, StopIteration) else error)
            return [{"content": "All done."}]
        items = step if isinstance(step, list) else [step]
        calls = [
            {
                "index": index,
                "id": f"call_{len(self.requests)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": values if isinstance(values, str) else json.dumps(values)},
            }
            for index, (name, values) in enumerate(item for item in items if not isinstance(item, str))
        ]
        self._pending = ([call["id"] for call in calls], isinstance(step, list)) if calls else _SPOKE
        return [{"content": item} for item in items if isinstance(item, str)] + [{"tool_calls": calls}] * bool(calls)
