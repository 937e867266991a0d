"""A scripted model on loopback for Claude Code (Messages), Codex (Responses) and Gemini CLI (generateContent)."""

import json
import threading
from typing import NamedTuple

from tests.support.loopback import Loopback, Quiet

_USAGE = {"input_tokens": 1, "output_tokens": 1}


class Call(NamedTuple):
    id: str
    name: str
    arguments: object


def text_in(content):
    """Join the texts of a message's content, which is a string or a list of blocks."""
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content if "text" in block)


class Messages:
    """Anthropic's protocol, as Claude Code speaks it."""

    def is_agent_step(self, body):
        return bool(body.get("tools"))

    def tools(self, body):
        return {tool["name"]: tool for tool in body["tools"]}

    def outputs(self, body):
        blocks = [block for message in body["messages"] for block in message["content"] if isinstance(block, dict)]
        return {block["tool_use_id"]: text_in(block["content"]) for block in blocks if block["type"] == "tool_result"}

    def news(self, body):
        return [text_in(message["content"]) for message in _after_last(body["messages"], "assistant")]

    def events(self, number, texts, calls):
        blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": text}) for text in texts]
        for call in calls:
            start = {"type": "tool_use", "id": call.id, "name": call.name, "input": {}}
            blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}))
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "m", "content": []}
        yield {"type": "message_start", "message": message | {"usage": _USAGE}}
        for index, (start, delta) in enumerate(blocks):
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": _USAGE}
        yield {"type": "message_stop"}


class Responses:
    """OpenAI's protocol, as Codex speaks it. Its default model calls every tool from JavaScript, through `exec`."""

    def is_agent_step(self, body):
        return bool(self.tools(body))

    def tools(self, body):
        declared = [tool for item in body["input"] if item.get("type") == "additional_tools" for tool in item["tools"]]
        return {tool.get("name", tool["type"]): tool for tool in [*declared, *body.get("tools", [])]}

    def outputs(self, body):
        return {item["call_id"]: text_in(item["output"]) for item in body["input"] if "output" in item}

    def news(self, body):
        return [text_in(item["content"]) for item in _after_last(body["input"], "assistant") if "content" in item]

    def events(self, number, texts, calls):
        items = [
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
            for text in texts
        ]
        for call in calls:
            program = call.arguments if call.name == "exec" else _program(call)
            items.append({"type": "custom_tool_call", "name": "exec", "call_id": call.id, "input": program})
        yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
        for item in items:
            yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


def _program(call):
    """Write the JavaScript that makes one call and prints its result, an MCP tool's as plain text."""
    return (
        '// @exec: {"yield_time_ms": 120000}\n'
        f"const result = await tools.{call.name}({json.dumps(call.arguments)});\n"
        'text(result.content ? result.content.map((block) => block.text).join("\\n") : result);'
    )


class GenerateContent:
    """Google's protocol, as Gemini CLI speaks it."""

    def is_agent_step(self, body):
        return bool(self.tools(body))

    def tools(self, body):
        return {tool["name"]: tool for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])}

    def outputs(self, body):
        parts = [part for message in body["contents"] for part in message["parts"]]
        replies = [part["functionResponse"] for part in parts if "functionResponse" in part]
        # Gemini CLI puts the tool's name before a call's id.
        return {reply["id"].rpartition("__")[2]: "\n".join(map(str, reply["response"].values())) for reply in replies}

    def news(self, body):
        return [text_in(message["parts"]) for message in _after_last(body["contents"], "model")]

    def events(self, number, texts, calls):
        parts = [{"text": text} for text in texts]
        parts += [{"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}} for call in calls]
        yield {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def _after_last(messages, role):
    last = max((index for index, message in enumerate(messages) if message.get("role") == role), default=-1)
    return messages[last + 1 :]


class ClientModel(Loopback):
    """Follows `script`, a generator function, in one of the protocols above.

    The script yields `(tool, arguments)`, or a list of them, and is sent the output or the list of outputs.
    It may yield a text, which ends the turn. If another request comes, the script is sent what was added since.
    A text in a list is said before that step's calls. After the script's end, every answer is "All done."
    """

    def __init__(self, script, protocol):
        self.protocol = protocol
        self.requests = []  # the agent's steps, without requests for titles and the like
        self.outputs = []
        self.error = None
        self.finished = False
        self._steps = script()
        self._step = None
        self._calls = []
        lock = threading.Lock()
        model = self

        class Handler(Quiet):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if "count" in self.path:  # clients fall back on their own estimate of tokens
                    self.send_error(404)
                    return
                with lock:
                    texts, calls = model._answer(body) if protocol.is_agent_step(body) else (["A title"], [])
                    events = list(protocol.events(len(model.requests), texts, calls))
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                for event in events:
                    name = f"event: {event['type']}\n" if "type" in event else ""
                    self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        super().__init__(Handler)

    @property
    def tools(self):
        """The tool definitions of the first request, by name."""
        return self.protocol.tools(self.requests[0])

    def saw(self, text, request=-1):
        """Whether the text is anywhere in a request, by default the last one."""
        return json.dumps(text)[1:-1] in json.dumps(self.requests[request])

    def _answer(self, body):
        """Return the texts and the calls of one reply."""
        self.requests.append(body)
        try:
            self._step = self._steps.send(self._outcome(body))
        except Exception as error:
            self.finished, self._step, self._calls = True, None, []
            self.error = self.error or (None if isinstance(error, StopIteration) else error)
            return ["All done."], []
        items = self._step if isinstance(self._step, list) else [self._step]
        wanted = [item for item in items if not isinstance(item, str)]
        self._calls = [Call(f"call_{len(self.requests)}_{index}", *item) for index, item in enumerate(wanted)]
        return [item for item in items if isinstance(item, str)], self._calls

    def _outcome(self, body):
        """Return what came of the script's last step."""
        if self._step is None:
            return None
        if not self._calls:
            return "\n".join(self.protocol.news(body))
        replies = self.protocol.outputs(body)
        outputs = [replies.get(call.id) for call in self._calls]
        self.outputs += outputs
        return outputs if isinstance(self._step, list) else outputs[0]
