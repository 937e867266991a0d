"""Holding ocbb's tools to the host's permissions. The host checks a plugin's tool only when that tool asks."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ocbb.errors import OcbbError
from ocbb.opencode.hosts import Rule
from ocbb.secret_files import is_secret
from ocbb.tools.access import written_paths

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change
    from ocbb.opencode.hosts import Host

# Sends a request to the plugin and returns its answer. It raises if the host refused.
Relay = Callable[[str, object], Any]

# Both hosts start with this rule. It also catches source such as `prod.env.ts`, which their own searches show.
_HOSTS_ENV_RULE = Rule("read", "*.env.*", "ask")


class HostAccess:
    """One call's questions to the host. Each is asked once."""

    def __init__(self, host: Host, relay: Relay) -> None:
        self._host = host
        self._relay = relay
        self._reached: list[str] = []

    def use(self, tool: str, subject: str, *, writes: bool) -> None:
        """The permission that bears the tool's own name. For writing tools, `edit` stands in unless it is set."""
        if not writes or any(rule.permission == tool != "edit" for rule in self._rules):
            self._ask(tool, [subject], ["*"], {"pattern": subject})

    def reach(self, path: str, *, write: bool) -> None:
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        if self._host.inside(path) or directory in self._reached:
            return
        pattern = _everything_in(directory)
        self._ask("external_directory", [pattern], [pattern], {"filepath": path, "parentDir": directory})
        self._reached.append(directory)

    def read(self, paths: Sequence[str]) -> None:
        if paths:
            self._ask("read", list(map(self._host.resource, paths)), ["*"], {})

    def edit(self, changes: Sequence[Change]) -> None:
        paths = written_paths(changes)
        self._ask("edit", list(map(self._host.resource, paths)), ["*"], self._host.edit_metadata(changes))

    def web(self, permission: str, subject: str) -> None:
        self._ask(permission, [subject], ["*"], {"url" if permission == "webfetch" else "query": subject})

    def search(self) -> Callable[[str], bool]:
        """No question can be asked per file without telling which files match, so the rules are applied here.

        A secret file is left out too, unless a rule other than `*` allows it.
        """
        host, rules = self._host, self._about("read")
        if _HOSTS_ENV_RULE in rules:
            rules.remove(_HOSTS_ENV_RULE)  # only the first: the same rule from the user still holds
        last = max((index for index, rule in enumerate(rules) if rule.pattern == "*"), default=None)
        general, special = ("ask", rules) if last is None else (rules[last].effect, rules[last + 1 :])
        if general == "deny" and all(rule.effect != "allow" for rule in special):
            raise OcbbError("The read permission is denied, so files cannot be searched.")
        if general == "ask":
            self._ask("read", ["*"], ["*"], {})
            general = "allow"
        tests = [(wildcard(rule.pattern), rule.effect) for rule in reversed(special)]
        anything = re.compile("|".join(test.pattern for test, _ in tests), re.DOTALL).fullmatch
        outside = [(wildcard(rule.pattern), rule.effect) for rule in reversed(self._about("external_directory"))]
        prefix = "" if (own := host.resource(host.directory)) == "." else f"{own}/"

        def withholds(name: str) -> bool:
            resource = prefix + name
            if os.path.isabs(name):
                resource = host.resource(name)
                if not host.inside(name) and _effect(outside, _everything_in(os.path.dirname(name)), "ask") == "deny":
                    return True
            resource = resource.replace("\\", "/")
            if tests and anything(resource):
                return _effect(tests, resource, general) != "allow"
            return general != "allow" or is_secret(resource)

        return withholds

    @functools.cached_property
    def _rules(self) -> list[Rule]:
        return list(map(self._host.rule, self._relay("rules", None)))

    def _about(self, permission: str) -> list[Rule]:
        return [rule for rule in self._rules if wildcard(rule.permission).fullmatch(permission)]

    def _ask(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> None:
        self._relay("permission", self._host.question(permission, patterns, always, about))


def denies(rules: Sequence[Rule], permission: str, resource: str | None = None) -> bool:
    """Whether the rules deny that resource or, with none named, every resource."""
    for rule in reversed(rules):
        if wildcard(rule.permission).fullmatch(permission):
            if rule.pattern == "*" or (resource is not None and wildcard(rule.pattern).fullmatch(resource)):
                return rule.effect == "deny"
            if resource is None and rule.effect != "deny":
                return False
    return False


def _effect(tests: Sequence[tuple[re.Pattern[str], str]], resource: str, default: str) -> str:
    return next((effect for test, effect in tests if test.fullmatch(resource)), default)


def _everything_in(directory: str) -> str:
    return os.path.join(directory, "*").replace(os.sep, "/")


@functools.lru_cache(maxsize=1024)
def wildcard(pattern: str) -> re.Pattern[str]:
    """Both hosts read `*` as any text, slashes included, and `?` as any one character."""
    pattern = pattern.replace("\\", "/")
    stem = pattern.removesuffix(" *")
    regex = re.escape(stem).replace(r"\*", ".*").replace(r"\?", ".") + ("( .*)?" if stem != pattern else "")
    return re.compile(f"(?i:{regex})" if os.name == "nt" else regex, re.DOTALL)
