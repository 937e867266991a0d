"""The task benchmark reads a player's replies, passes them to a host and prices requests."""

import contextlib
import subprocess
from types import SimpleNamespace

import pytest

from benchmarks.tasks import counting, player, running
from benchmarks.tasks.setups import SETUPS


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


def test_claude_code_is_played_and_counted_over_two_turns(repo, tmp_path_factory):
    home = tmp_path_factory.mktemp("claude")
    scratch = SimpleNamespace(home=home, project=repo.root, bin=home / "programs", env={})
    repo.write("a.txt", "needle\n")
    calls = [
        {"name": "mcp__ocbb__grep", "arguments": {"pattern": "needle"}},
        {"name": "ToolSearch", "arguments": {"query": "select:TaskStop"}},
        {"name": "Bash", "arguments": {"command": "false"}},
    ]
    replies = iter([{"text": "", "calls": calls}, {"text": "One.", "calls": []}, {"text": "Two.", "calls": []}])
    setup = SETUPS["claude-ocbb"]
    with contextlib.closing(running.Endpoint(lambda *_: next(replies), repo.root, setup.protocol)) as endpoint:
        command, env = setup.prepare(scratch, endpoint)
        for options in ([], ["--continue"]):
            subprocess.run([*command, *options], input=b"Look.", env=env, cwd=repo.root, check=True, timeout=120)
    messages = endpoint.steps[1]["request"]["messages"]
    found, loaded, _ = (message["content"] for message in messages if message["role"] == "tool")
    assert "|needle" in found and loaded.startswith('{"name": "TaskStop"')
    assert setup.protocol.failed_calls("", endpoint.steps) == ["call_0_2"]
    first, second, third = counting.step_counts({"steps": endpoint.steps}, len)
    assert (second["cached"], third["cached"]) == (first["input"], second["input"])
