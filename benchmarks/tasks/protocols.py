"""The protocols that the hosts speak. Players and counts see every request in the form of chat completions."""

import json

from tests.support import client_model
from tests.support.model import _chunks


class ChatCompletions:
    """OpenAI's protocol, which OpenCode is set up to use."""

    path = "/v1"
    keep_alive = b": waiting\n\n"  # keeps the host from timing out

    def request(self, body):
        return body

    def response(self, body, number, text, calls):
        """Yield the events of a reply, as they are sent."""
        sent = [
            {"index": index} | _tool_call(call["id"], call["name"], call["arguments"])
            for index, call in enumerate(calls)
        ]
        deltas = [{"content": text}] if text else []
        for chunk in _chunks(body, [*deltas, {"tool_calls": sent}] if sent else deltas):
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"

    def failed_calls(self, output, steps):
        """Return the ids of the calls that OpenCode reports as errors, or as commands with a non-zero exit code."""
        failed = []
        for line in output.splitlines():
            part = json.loads(line).get("part", {}) if line.startswith("{") else {}
            state = part.get("state", {})
            metadata = state.get("metadata") or {}
            if state.get("status") == "error" or metadata.get("metadata", metadata).get("exit"):
                failed.append(part.get("callID") or part["id"])
        return sorted(failed)


class Messages:
    """Anthropic's protocol, as Claude Code speaks it."""

    path = ""
    keep_alive = b'event: ping\ndata: {"type": "ping"}\n\n'

    def request(self, body):
        """Translate a request.

        A deferred tool is not in the list of tools. Its definition is shown, and counted, in the result that loads it.
        """
        functions = {
            tool["name"]: {
                "name": tool["name"],
                "description": tool.get("description", ""),
                "parameters": tool.get("input_schema", {}),
            }
            for tool in body["tools"]
        }
        deferred = {tool["name"] for tool in body["tools"] if tool.get("defer_loading")}
        # The first block is a header for the provider, which differs between conversations.
        system = [
            block for block in _blocks(body["system"]) if not block["text"].startswith("x-anthropic-billing-header")
        ]
        messages = [{"role": "system", "content": system}, *body["messages"]]
        return {
            "tools": [{"function": function} for name, function in functions.items() if name not in deferred],
            "deferred_tools": [{"function": function} for name, function in functions.items() if name in deferred],
            "messages": [part for message in messages for part in _chat_messages(message, functions)],
        }

    def response(self, body, number, text, calls):
        """Yield the events of a reply, as they are sent."""
        sent = [client_model.Call(call["id"], call["name"], call["arguments"]) for call in calls]
        for event in client_model.Messages().events(number, [text] if text else [], sent):
            yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"

    def failed_calls(self, output, steps):
        """Return the ids of the main conversation's calls whose results are marked as errors."""
        requests = (step["request"] for step in steps if step["reply"]["conversation"] == "main")
        return sorted(
            {each["tool_call_id"] for request in requests for each in request["messages"] if each.get("is_error")}
        )


def _tool_call(call_id, name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": call_id, "type": "function", "function": function}


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content, functions):
    """Join a content's texts, and the definitions of the tools that it loads."""
    texts = []
    for block in _blocks(content):
        if block["type"] == "tool_reference":
            texts.append(json.dumps(functions.get(block["tool_name"], block), ensure_ascii=False))
        elif block["type"] == "text":
            texts.append(block["text"])
    return "\n".join(texts)


def _chat_messages(message, functions):
    """Yield a message for each tool result, and one for the rest."""
    blocks = _blocks(message["content"])
    results = [block for block in blocks if block["type"] == "tool_result"]
    # They come in the order in which the calls ended. A player sees no ids, and needs the order of the calls.
    for block in sorted(results, key=lambda block: int(block["tool_use_id"].rpartition("_")[2])):
        result = {"role": "tool", "tool_call_id": block["tool_use_id"], "is_error": block.get("is_error", False)}
        yield result | {"content": _text(block.get("content", ""), functions)}
    calls = [_tool_call(block["id"], block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"]
    if (text := _text(blocks, functions)) or calls:
        yield {"role": message["role"], "content": text, "tool_calls": calls}
