"""The task benchmark reads a player's replies and prices requests."""

import pytest

from benchmarks.tasks import counting, player


def test_a_reply_is_parsed_by_the_types_of_its_parameters():
    tools = {"edit": {"properties": {"text": {"type": "string"}, "lines": {"type": "array"}}}}
    reply = 'Next.\n<call name="edit"><arg name="text">1\n</arg><arg name="lines">["a\nb"]</arg></call>'
    call = {"name": "edit", "arguments": {"text": "1\n", "lines": ["a\nb"]}}
    assert player.parse(reply, tools) == {"text": "Next.", "calls": [call]}
    for broken in (reply.replace("</call>", ""), reply.replace("]", ""), reply.replace("edit", "absent")):
        with pytest.raises(ValueError):
            player.parse(broken, tools)


def test_only_an_unchanged_prefix_is_priced_as_cached():
    def step(*texts):
        messages = [{"role": "user", "content": text} for text in texts]
        return {"request": {"tools": [], "messages": messages}, "reply": {"text": "", "calls": []}}

    run = {"steps": [step("a"), step("a", "b"), step("c", "b")]}
    counts = [(step["input"], step["cached"], step["priced"]) for step in counting.step_counts(run, lambda _: 100)]
    assert counts == [(200, 0, 750), (300, 200, 645), (300, 100, 760)]
