"""Applies the user's web permissions to the built-in remote MCP servers.

The hosts check an MCP tool under its own name only, which a user who has denied `websearch` has never heard of.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.permissions import STRICTNESS, denies, server_prefix, wildcard
from ocbb.hosts.opencode.team import capabilities

PERMISSIONS = ("websearch", "codesearch", "webfetch")
# The permission that describes what each server does.
SERVERS = {"websearch": "websearch", "context7": "codesearch", "grep_app": "codesearch"}


class WebDecision(NamedTuple):
    effect: str
    permission: str = ""  # the one whose rule decided
    subject: str = "*"  # the text that the rule matched


def decide(rules: Sequence[Rule], server: str, texts: Iterable[str] = ()) -> WebDecision:
    """Return the strictest thing that the web rules say about a server, and about these texts going to it.

    If the user has set the server's own permission, that alone counts. Otherwise all three do: in a host whose only web
    tool is `webfetch`, denying it is how a user keeps everything in.
    """
    own = SERVERS[server]
    permissions = [own] if _named_effect(rules, own, "*") else PERMISSIONS
    subjects = ["*", *texts]
    decisions = (
        WebDecision(_named_effect(rules, permission, subject) or "allow", permission, subject)
        for permission in permissions
        for subject in subjects
    )
    return max(decisions, key=lambda decision: STRICTNESS[decision.effect])


def denies_server(rules: Sequence[Rule], server: str) -> bool:
    """Return whether an agent with these rules can use none of a server's tools."""
    prefix = server_prefix(server)
    opened = any(rule.effect != "deny" and rule.permission.startswith(prefix) for rule in rules)
    return decide(rules, server).effect == "deny" or (denies(rules, f"{prefix}*") and not opened)


def tool_rules(rules: Sequence[Rule], server: str) -> list[Rule]:
    """Return the rules to put after an agent's own, so that the host itself denies or asks about a server's tools."""
    prefix, effect = server_prefix(server), decide(rules, server).effect
    if effect == "allow":
        return []
    if effect == "deny" or denies(rules, f"{prefix}*"):
        return [Rule(f"{prefix}*", "*", "deny")]
    return [Rule(f"{prefix}*", "*", "ask"), *_denials(rules, prefix)]


def _denials(rules: Sequence[Rule], prefix: str) -> list[Rule]:
    """Return the rules that may deny some of the tools with this prefix. A question must not take their place."""
    found: list[Rule] = []
    for rule in rules:
        start, *after_wildcard = re.split(r"[*?]", rule.permission)
        overlaps = start.startswith(prefix) or (after_wildcard and prefix.startswith(start))
        if rule.pattern == "*" and wildcard(rule.permission).fullmatch(f"{prefix}*"):
            found.clear()  # a rule for all of them outranks the earlier ones
        elif overlaps and rule.effect == "deny":
            found.append(rule)
    return found


def host_asks(rules: Sequence[Rule], tool: str) -> bool:
    """Return whether the host will itself ask about this MCP tool, or deny it."""
    rule = _last(rules, tool, "*")
    return rule is not None and rule.effect != "allow"


def server_reached(tool: str, arguments: Mapping[str, object], servers: Iterable[str]) -> str | None:
    """Return the server that a call would contact. The hosts' MCP resource tools name it in an argument."""
    return str(arguments.get("server")) if "mcp_resource" in tool else capabilities.server_of(tool, servers)


def describe(tool: str, arguments: Mapping[str, object]) -> str:
    """Format a call for a permission request, with everything that would be sent."""
    return f"{tool} {json.dumps(arguments, ensure_ascii=False)}"


def _named_effect(rules: Sequence[Rule], permission: str, subject: str) -> str | None:
    """Return the deciding rule's effect, unless it is a rule for every tool, which the host applies itself."""
    rule = _last(rules, permission, subject)
    return rule.effect if rule and rule.permission != "*" else None


def _last(rules: Sequence[Rule], permission: str, subject: str) -> Rule | None:
    about = (rule for rule in reversed(rules) if wildcard(rule.permission).fullmatch(permission))
    return next((rule for rule in about if wildcard(rule.pattern).fullmatch(subject)), None)
