"""Shortening the host's prose, on made-up texts. tests/hosts/test_fixed_cost.py has the hosts' real ones."""

import pytest

from ocbb.hosts.opencode.prose import shorten, texts
from ocbb.hosts.opencode.v1.effect_schema import to_json_schema

LONG = "Runs things, at length. They stop after 5000ms. Use `/tmp/a` for temporary files."


@pytest.fixture(autouse=True)
def known(monkeypatch):
    monkeypatch.setitem(texts.TOOLS, "run", {shorten.fingerprint(LONG)[0]: "Run ({timeout} ms, {temporary})."})
    monkeypatch.setitem(texts.PARAMETERS, shorten.fingerprint("What to run")[0], "")


def test_changing_parts_and_our_own_note_carry_over():
    text = LONG.replace("5000", "70").replace("/tmp/a", "/my {files}/é")
    assert shorten.tool("run", f"{text} Note.", None, " Note.")["description"] == "Run (70 ms, /my {files}/é). Note."


@pytest.mark.parametrize("text", [f"{LONG} Never on Fridays.", LONG.replace("Runs", "Starts"), f"{LONG} after 1ms", ""])
def test_a_text_that_differs_in_anything_else_is_left_alone(text):
    assert shorten.tool("run", text, {}) is None


def test_a_schema_loses_only_known_prose_and_needless_keywords():
    new = {"type": "integer", "minimum": 3, "description": "A parameter of a later version"}
    command = {"type": "string", "description": "What to run"}
    schema = {"type": "object", "properties": {"description": command, "new": new}, "additionalProperties": False}
    short = shorten.tool("run", LONG, schema)["schema"]
    assert short == {"type": "object", "properties": {"description": {"type": "string"}, "new": new}}


def test_unknown_passages_of_a_system_prompt_stay(monkeypatch):
    known, other = (f"  - tools.opencode.{name}({{\n  id: string,\n}}): Promise<{{\n}}> // Does it." for name in "ab")
    monkeypatch.setitem(texts.PASSAGES, shorten.fingerprint(known)[0], "  - a")
    rest = f"{other}\n    <description>Mine.</description>\nSkills provide nothing."
    assert shorten.system(f"{known}\n{rest}") == f"  - a\n{rest}"


@pytest.mark.parametrize(
    "tree",
    [
        {},
        {"_tag": "Declaration"},
        {"_tag": "Union", "types": [{"_tag": "String"}, {"_tag": "Number"}]},
        {"_tag": "String", "checks": [{"annotations": {"meta": {"_tag": "isPattern"}}}]},
    ],
)
def test_parameters_of_an_unknown_shape_are_not_converted(tree):
    assert to_json_schema(tree) is None
