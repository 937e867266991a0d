"""Reading the user's OpenCode config from its files."""

import json

import pytest

from ocbb.hosts.opencode import settings
from ocbb.hosts.opencode.hosts import Rule

AGENT = "---\ndescription: Café\npermission:\n  bash:\n    '*': ask  # always\n    git *: allow\n---\nBe brief.\n"


@pytest.mark.parametrize(
    "text",
    [
        AGENT,
        "\ufeff" + AGENT.replace("\n", "\r\n"),
        AGENT.replace("Café", "Use when: it is late"),
        AGENT.replace(": ask ", ":\task\t").replace("bash:", "bash:\t"),
        AGENT.replace("Café", ">\n  two\n  lines"),
        "---\npermission: {bash: {'*': ask, git *: allow}}\n---\n\nBe brief.",
    ],
    ids=["clean", "bom-crlf", "unquoted-colon", "tabs", "folded", "flow"],
)
def test_front_matter_is_read_as_the_hosts_read_it(repo, text):
    repo.write(".opencode/agents/team/lead.md", text)
    agent = settings.read(str(repo.root)).agents["team/lead"]
    assert agent.rules == (Rule("bash", "*", "ask"), Rule("bash", "git *", "allow"))
    assert agent.prompt == "Be brief."


def test_a_file_that_the_hosts_skip_defines_no_agent(repo):
    repo.write(".opencode/agents/reviewer.md", "---\npermission:\n  bash: [unclosed\n---\nBe brief.\n")
    assert not settings.read(str(repo.root)).agents


def test_rules_add_up_across_files_and_spellings(repo, home):
    first = {"agent": {"build": {"tools": {"write": False}, "prompt": "{file:./rules.txt}", "maxSteps": 3}}}
    rule = {"action": "external_directory", "resource": "~/secrets/*", "effect": "deny"}
    second = {"agents": {"build": {"permissions": [{"action": "shell", "resource": "*", "effect": "ask"}, rule]}}}
    repo.fill({"opencode.json": json.dumps(first), ".opencode/opencode.json": json.dumps(second)})
    repo.write("rules.txt", "Never deploy.\n")
    build = settings.read(str(repo.root)).agent("build")
    outside = Rule("external_directory", f"{home}/secrets/*", "deny")
    assert build.rules == (Rule("edit", "*", "deny"), Rule("bash", "*", "ask"), outside)
    assert (build.prompt, build.steps) == ("Never deploy.", 3)
