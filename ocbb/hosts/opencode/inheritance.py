"""Applies the permission rules that the user wrote for one agent to another.

The hosts go by the last rule that matches, so rules that are simply appended could lift a denial before them.
`restrictions` gives rules whose effect is, for every request, the stricter of what the two lists say.
"""

import functools
from collections.abc import Sequence

from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.permissions import STRICTNESS

ENV_FILES = (Rule("read", "*.env", "ask"), Rule("read", "*.env.*", "ask"), Rule("read", "*.env.example", "allow"))
_COMMON_DEFAULTS = (Rule("*", "*", "allow"), *ENV_FILES, Rule("question", "*", "deny"))
# The rules that each host gives a subagent before any of the user's.
HOST_DEFAULTS = {
    "v1": (
        *_COMMON_DEFAULTS,
        Rule("doom_loop", "*", "ask"),
        Rule("external_directory", "*", "ask"),
        Rule("plan_enter", "*", "deny"),
        Rule("plan_exit", "*", "deny"),
    ),
    "v2": (*_COMMON_DEFAULTS, Rule("browser", "*", "deny")),
}


def restrictions(base: Sequence[Rule], limits: Sequence[Rule]) -> list[Rule]:
    """Return the rules to append to `base` so that `limits` hold as well.

    `base` must start with a rule for everything.
    """
    added: list[Rule] = []
    for limit in limits:
        if limit.effect == "deny":
            added.append(limit)
        elif limit.effect == "ask" or added:  # an allowance matters only as an exception to an earlier limit
            added += [
                Rule(permission, pattern, max(rule.effect, limit.effect, key=STRICTNESS.__getitem__))
                for rule in base
                for permission in overlap(rule.permission, limit.permission)
                for pattern in overlap(rule.pattern, limit.pattern)
            ]
    return list(reversed(dict.fromkeys(reversed(added))))


def overlap(first: str, second: str) -> list[str]:
    """Return wildcard patterns that together match exactly the texts that match both `first` and `second`."""
    if first == second or "*" in (first, second):
        return [first if second == "*" else second]
    found = {
        pattern for one in _alternatives(first) for other in _alternatives(second) for pattern in _overlap(one, other)
    }
    # A second star keeps the hosts from reading the end as optional.
    return sorted(f"{pattern}*" if pattern.endswith(" *") else pattern for pattern in found)


def _alternatives(pattern: str) -> list[str]:
    """Return the patterns that one stands for. To the hosts, `git *` also matches `git` alone."""
    return [pattern, pattern.removesuffix(" *")] if pattern.endswith(" *") else [pattern]


@functools.lru_cache(maxsize=65536)
def _overlap(first: str, second: str) -> frozenset[str]:
    """Intersect two wildcard patterns, one character at a time."""
    if "*" in (first, second):
        return frozenset([first if second == "*" else second])
    if first.startswith("*") and second.startswith("*"):
        rests = _overlap(first[1:], second) | _overlap(first, second[1:])
        return frozenset("*" + rest.lstrip("*") for rest in rests)
    if second.startswith("*"):
        return _overlap(second, first)
    if first.startswith("*"):
        # The star matches nothing more, or takes the other pattern's next character.
        taken = {second[0] + rest for rest in _overlap(first, second[1:])} if second else set()
        return _overlap(first[1:], second) | taken
    if not first or not second:
        return frozenset([""] if first == second else [])
    if first[0] != second[0] and "?" not in (first[0], second[0]):
        return frozenset()
    character = second[0] if first[0] == "?" else first[0]
    return frozenset(character + rest for rest in _overlap(first[1:], second[1:]))
