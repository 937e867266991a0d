"""Prompts with files, and the choice of agent, model and reasoning level."""

import json

import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.catalog import variant
from tests.support.model import PNG
from tests.support.threads import delegate


def test_choices_and_files_reach_the_model_and_bad_ones_start_nothing(lab, repo):
    options = {"baseURL": lab.model.url, "apiKey": "none"}
    models = {"claude-test": {}, "org/blind": {"modalities": {"input": ["text"], "output": ["text"]}}, "dear": {}}
    lab.configure(
        {"threads": {"models": ["mock/claude-*", "mock/org/blind"]}},
        provider={"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}},
        agent={"poet": {"mode": "primary", "prompt": "You rhyme."}, "rich": {"mode": "all", "model": "mock/dear"}},
    )
    repo.fill(
        {"no tes#1%.md": "héllo\r\n", "dot.png": PNG, "blob": b"\0\1\xff", "empty": "", "x.svg": "<svg>pic</svg>"}
    )
    repo.fill({"latin1": b"caf\xe9\n"})
    threads = lab.client()
    for bad, message in [
        ({"agent": "general"}, "no primary agent 'general'.*poet"),
        ({"agent": "rich"}, "mock/dear is not in threads.models"),
        ({"model": "dear"}, "mock/dear is not in threads.models.*mock/claude-test"),
        ({"model": "mock/nope"}, "No connected provider has 'mock/nope'"),
        ({"reasoning": "hgih"}, "no reasoning level 'hgih'"),
        ({"mode": "yolo"}, "no mode 'yolo'"),
        ({"timeout": float("nan")}, "time limit"),
        ({"files": ["missing"]}, "no such file"),
        ({"files": ["latin1"]}, "not UTF-8"),
        ({"files": ["blob"]}, "blob cannot be attached"),
        ({"files": ["dot.png"], "model": "mock/org/blind"}, "takes no image input"),
    ]:
        with pytest.raises(OcbbError, match=message):
            threads.new("refused", **bad)
    assert threads.list() == []

    files = ["no tes#1%.md", "dot.png", "empty", "x.svg"]
    thread = threads.new(lab.script("look"), files=files, agent="poet", reasoning="max").thread
    request = lab.model.requests["look"][0]
    sent = json.dumps(request["messages"], ensure_ascii=False)
    assert all(text in sent for text in ("You rhyme.", "héllo", "data:image/png;base64,", "<svg>pic"))
    assert request["reasoning_effort"] == "high"
    assert "runs on its variant high" in lab.seen("Notice")[0].text

    threads.send(thread, lab.script("the same"))
    threads.send(thread, lab.script("a new model"), model="mock/org/blind", reasoning="low")
    same, another = (lab.model.requests[prompt][0] for prompt in ("the same", "a new model"))
    assert (same["reasoning_effort"], "You rhyme." in json.dumps(same)) == ("high", True)
    assert (another["model"], another["reasoning_effort"]) == ("org/blind", "low")

    # By its own model, or by one that its caller names, no subagent gets round the list.
    parts = [delegate("rich", lab.script("part one")), delegate("general", lab.script("part two"), model="mock/dear")]
    threads.new(lab.script("hand out", *parts, delegate("general", lab.script("part three"))))
    assert [len(lab.model.requests[f"part {number}"]) for number in ("one", "two", "three")] == [0, 0, 1]
    assert all("mock/dear is not in threads.models" in output for output in lab.model.outputs("hand out")[:2])


def test_titles_and_summaries_keep_to_the_allowlist(lab):
    options, dear = {"baseURL": lab.model.url, "apiKey": "none"}, {"model": "mock/dear"}
    mock = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"claude-test": {}, "dear": {}}}
    agents = {"title": dear, "summary": dear, "compaction": dear}
    lab.configure({"threads": {"models": ["mock/claude-*"]}}, provider={"mock": mock}, agent=agents)
    threads = lab.client()
    thread = threads.new(lab.script("\n  fix the  parser\nand more", delegate("general", lab.script("a part")))).thread
    turn = threads.compact(thread)
    assert lab.model.asked == {"claude-test"}
    assert threads.info(thread).title == "fix the parser and more"
    assert (turn.status, "mock/dear is not in threads.models" in turn.error) == ("failed", True)


@pytest.mark.parametrize(
    ("level", "offered", "expected"),
    [
        ("low", ["minimal", "high"], "minimal"),
        ("medium", ["low", "high"], "high"),
        ("high", ["none", "thinking"], "thinking"),
        ("minimal", ["none", "high"], "high"),
        ("none", ["low"], None),
        ("high", [], None),
        ("turbo", ["turbo"], "turbo"),
    ],
)
def test_levels_map_to_variants(level, offered, expected):
    assert variant(level, offered) == expected
