"""Evaluates the hosts' permission rules. Of those that match a request, the last one decides."""

import functools
import os
import re
from collections.abc import Sequence
from typing import NamedTuple

STRICTNESS = {"allow": 0, "ask": 1, "deny": 2}


class Rule(NamedTuple):
    """One permission rule, in a form that is the same for v1 and v2."""

    permission: str
    pattern: str
    effect: str  # `allow`, `ask` or `deny`


def server_prefix(server: str) -> str:
    """Return what OpenCode puts before the name of each tool of an MCP server, in its rules too."""
    return re.sub(r"[^A-Za-z0-9-]", "_", server) + "_"


def deciding(rules: Sequence[Rule], permission: str, resource: str) -> Rule:
    """Return the rule that decides a request. With none, everything is allowed."""
    about = (rule for rule in reversed(rules) if wildcard(rule.permission).fullmatch(permission))
    return next((rule for rule in about if wildcard(rule.pattern).fullmatch(resource)), Rule("*", "*", "allow"))


def denies(rules: Sequence[Rule], permission: str, resource: str | None = None) -> bool:
    """Return whether the rules deny that resource or, with none named, every resource."""
    for rule in reversed(rules):
        if wildcard(rule.permission).fullmatch(permission):
            if rule.pattern == "*" or (resource is not None and wildcard(rule.pattern).fullmatch(resource)):
                return rule.effect == "deny"
            if resource is None and rule.effect != "deny":
                return False
    return False


@functools.lru_cache(maxsize=1024)
def wildcard(pattern: str) -> re.Pattern[str]:
    """Compile a rule's pattern. Both hosts read `*` as any text, slashes included, and `?` as any one character."""
    pattern = pattern.replace("\\", "/")
    stem = pattern.removesuffix(" *")
    regex = re.escape(stem).replace(r"\*", ".*").replace(r"\?", ".") + ("( .*)?" if stem != pattern else "")
    return re.compile(f"(?i:{regex})" if os.name == "nt" else regex, re.DOTALL)
