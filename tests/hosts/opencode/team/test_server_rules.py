"""Which of the user's rules decide about a remote MCP server."""

import random
from fnmatch import fnmatch

import pytest

from ocbb.hosts.opencode import web_rules
from ocbb.hosts.opencode.hosts import Rule


def rules(**effects):
    return [Rule(name, "*", effect) for name, effect in effects.items()]


@pytest.mark.parametrize(
    ("given", "websearch", "context7"),
    [
        ([], "allow", "allow"),
        (rules(webfetch="deny"), "deny", "deny"),
        (rules(webfetch="ask", websearch="deny"), "deny", "deny"),
        (rules(webfetch="deny", websearch="allow"), "allow", "deny"),
        (rules(webfetch="deny", codesearch="ask"), "deny", "ask"),
        ([Rule("web*", "*", "ask")], "ask", "ask"),
        ([Rule("webfetch", "*", "deny"), Rule("webfetch", "https://docs.test/*", "allow")], "deny", "deny"),
        ([Rule("webfetch", "*", "deny"), Rule("*", "*", "allow")], "allow", "allow"),
    ],
)
def test_a_servers_own_permission_decides_and_else_the_strictest(given, websearch, context7):
    assert [web_rules.decide(given, server).effect for server in ("websearch", "context7")] == [websearch, context7]


def test_a_rule_about_certain_queries_binds_them():
    given = [Rule("websearch", "*secret*", "deny")]
    assert web_rules.decide(given, "websearch", ["a secret plan"]).effect == "deny"
    assert web_rules.decide(given, "websearch", ["a plan"]).effect == "allow"


def test_a_denial_of_everything_shuts_a_server_out_unless_one_of_its_tools_is_allowed():
    closed = [Rule("*", "*", "deny")]
    assert web_rules.denies_server(closed, "context7")
    assert not web_rules.denies_server([*closed, Rule("context7_docs", "*", "allow")], "context7")


def test_the_added_rules_never_loosen_a_tool():
    chance, effects = random.Random(1), ["allow", "ask", "deny"]
    names = ["*", "web*", "context7_*", "context7_docs", "*_docs", "context*", *web_rules.PERMISSIONS]

    def strictness(given):
        matching = (rule for rule in reversed(given) if fnmatch("context7_docs", rule.permission))
        return effects.index(next((rule.effect for rule in matching), "allow"))

    for _ in range(2000):
        given = [Rule(chance.choice(names), "*", chance.choice(effects)) for _ in range(chance.randrange(6))]
        after = strictness([*given, *web_rules.tool_rules(given, "context7")])
        assert after >= max(strictness(given), effects.index(web_rules.decide(given, "context7").effect)), given
