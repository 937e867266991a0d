"""Applies the host's permissions to ocbb's tools. The host checks a plugin's tool only when that tool asks."""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ocbb.core.access import written_paths
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import equivalents
from ocbb.hosts.opencode.hosts import Rule
from ocbb.hosts.opencode.links import Links, given_paths
from ocbb.hosts.opencode.permissions import deciding, wildcard
from ocbb.secret_files import is_secret
from ocbb.tools.code_search import CodeSearchArguments

if TYPE_CHECKING:
    from ocbb.core.tool import AnyTool
    from ocbb.hashline.writer import Change
    from ocbb.hosts.opencode.hosts import Host

# Sends a request to the plugin and returns its answer. It raises if the host refused.
Relay = Callable[[str, object], Any]

# Both hosts start with this rule. It also catches source such as `prod.env.ts`, which their own searches show.
_HOSTS_ENV_RULE = Rule("read", "*.env.*", "ask")


class _Withheld:
    """The test for the file names that one call's searches must leave out. It can be pickled, for the shared service.

    It compares equal to any other with the same `basis`, and the index then reuses its verdicts on the tree's files.
    So `basis` must hold everything that those verdicts depend on.
    """

    def __init__(
        self, host: Host, rules: Sequence[Rule], links: Links, special: Sequence[Rule], general: str, basis: Hashable
    ) -> None:
        """`special` are the read rules that follow the last one for `*`, whose effect is `general`."""
        self._host = host
        self._rules = rules
        self._links = links
        self._special = special
        self._general = general
        self._basis = basis
        self._denied: dict[str, bool] = {}

    def __call__(self, name: str) -> bool:
        host = self._host
        if self._links and self._links.stricter("read", os.path.join(host.directory, name), host.resource):
            return True
        resource = self._prefix + name
        if os.path.isabs(name):
            resource = host.resource(name)
            if not host.inside(name) and self._denied_outside(os.path.dirname(name)):
                return True
        resource = resource.replace("\\", "/")
        if self._special and self._any_special.fullmatch(resource):
            return _effect(self._tests, resource, self._general) != "allow"
        return self._general != "allow" or is_secret(resource)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Withheld) and self._basis == other._basis

    def __hash__(self) -> int:
        return hash(self._basis)

    @functools.cached_property
    def _prefix(self) -> str:
        own = self._host.resource(self._host.directory)
        return "" if own == "." else f"{own}/"

    @functools.cached_property
    def _tests(self) -> list[tuple[re.Pattern[str], str]]:
        return [(wildcard(rule.pattern), rule.effect) for rule in reversed(self._special)]

    @functools.cached_property
    def _any_special(self) -> re.Pattern[str]:
        return re.compile("|".join(test.pattern for test, _ in self._tests), re.DOTALL)

    def _denied_outside(self, directory: str) -> bool:
        if directory not in self._denied:
            patterns = self._links.resources("external_directory", directory, _everything_in)
            rules = (deciding(self._rules, "external_directory", pattern) for pattern in patterns)
            self._denied[directory] = any(rule.effect == "deny" for rule in rules)
        return self._denied[directory]


def subjects_of(arguments: object) -> list[str]:
    """Return what a call searches for, as the host matches it against its rules."""
    if isinstance(arguments, CodeSearchArguments):
        return [arguments.query]
    pattern: str | tuple[str, ...] = getattr(arguments, "pattern", "*")
    if not pattern and (rule := getattr(arguments, "rule", None)):
        return [rule if isinstance(rule, str) else json.dumps(rule)]
    return [pattern] if isinstance(pattern, str) else list(pattern) or [""]  # the hosts allow an empty list


def subject_of(arguments: object) -> str:
    """Return what a call searches for, as the host shows it."""
    return "|".join(subjects_of(arguments))


def opening(host: Host, tool: AnyTool) -> object:
    """Describe the question that starts every call of a search for a pattern, so that the plugin can ask it ahead.

    Return None for any other tool. A call still asks if its own question differs from the one that was granted.
    """
    if tool.effect != "read" or "pattern" not in tool.arguments.__struct_fields__:
        return None
    places = [[host.patterns_field, 0], ["metadata", "pattern"]]
    return {"question": host.question(*_about_use(tool.name, [""])), "patternAt": places}


def _about_use(permission: str, subjects: list[str]) -> tuple[str, list[str], list[str], dict[str, str]]:
    """Return the parts of the question whether a tool may be used, in the order that `Host.question` takes."""
    return permission, subjects, ["*"], {"pattern": "|".join(subjects)}


class HostAccess:
    """Asks the host for the permissions that one tool call needs, each only once.

    `before_edit` is called before the question about a write, and raises to refuse it.
    """

    def __init__(self, host: Host, relay: Relay, before_edit: Callable[[], None] = lambda: None) -> None:
        self._before_edit = before_edit
        self._host = host
        self._relay = relay
        self._reached: list[str] = []
        self._given: list[str] = []

    def use(self, tool: AnyTool, arguments: object) -> None:
        """Ask for the permission that bears the tool's name, and for that of the host's tool for the same job.

        For writing tools, `edit` stands in for the first unless it is set.
        """
        self._given = given_paths(arguments)
        name, subjects = tool.name, subjects_of(arguments)
        commands = equivalents.commands(name, arguments)
        equivalent = equivalents.permission(name, self._rules, self._host.version)
        if commands and equivalent == name:
            self._ask_about_commands(name, commands)
            return
        if tool.effect != "write" or any(rule.permission == name for rule in self._rules):
            self._ask(*_about_use(name, subjects))
        if commands:
            self._ask_about_commands(equivalent, commands)
        elif equivalent != name and tool.effect != "network":  # a web tool asks about each address as it goes
            self._ask(*_about_use(equivalent, subjects))

    def _ask_about_commands(self, permission: str, commands: list[equivalents.ShellEquivalent]) -> None:
        lines = [f"{command.program} {command.arguments}".rstrip() for command in commands]
        always = [f"{command.program} *" for command in commands]
        self._ask(permission, lines, always, {"command": " && ".join(lines)})

    def reach(self, path: str, *, write: bool) -> None:
        if self._host.inside(path):
            return
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        if directory in self._reached:
            return
        patterns = self._links.resources("external_directory", directory, _everything_in)
        self._ask("external_directory", patterns, patterns, {"filepath": path, "parentDir": directory})
        self._reached.append(directory)

    def read(self, paths: Sequence[str]) -> None:
        if paths:
            self._ask("read", self._resources("read", paths), ["*"], {})

    def edit(self, changes: Sequence[Change]) -> None:
        self._before_edit()
        self._ask("edit", self._resources("edit", written_paths(changes)), ["*"], self._host.edit_metadata(changes))

    def _resources(self, permission: str, paths: Iterable[str]) -> list[str]:
        spellings = (self._links.resources(permission, path, self._host.resource) for path in paths)
        return list(dict.fromkeys(resource for resources in spellings for resource in resources))

    def web(self, permission: str, subject: str) -> None:
        self._ask(permission, [subject], ["*"], {"url" if permission == "webfetch" else "query": subject})

    def search(self) -> Callable[[str], bool]:
        """Return a test for the files that a search must leave out, by applying the read rules here. Asking about each
        file would reveal which files match.

        A secret file is left out too, unless a rule other than `*` allows it.
        """
        host, rules = self._host, self._read_rules
        basis = (host.directory, host.worktree, host.version, tuple(rules), self._links.targets)
        general, special = _general_and_special(rules)
        if general == "deny" and all(rule.effect != "allow" for rule in special):
            raise OcbbError("The read permission is denied, so files cannot be searched.")
        if general == "ask":
            self._ask("read", ["*"], ["*"], {})
            general = "allow"
        return _Withheld(host, self._rules, self._links, special, general, basis)

    def search_asks(self) -> bool:
        return _general_and_special(self._read_rules)[0] == "ask"

    @functools.cached_property
    def _links(self) -> Links:
        return Links(self._host, self._rules, self._given)

    @functools.cached_property
    def _rules(self) -> list[Rule]:
        return list(map(self._host.rule, self._relay("rules", None)))

    @functools.cached_property
    def _read_rules(self) -> list[Rule]:
        return self._rules_for("read")

    def _rules_for(self, permission: str) -> list[Rule]:
        return [rule for rule in self._rules if wildcard(rule.permission).fullmatch(permission)]

    def _ask(self, permission: str, patterns: list[str], always: list[str], about: Mapping[str, Any]) -> None:
        self._relay("permission", self._host.question(permission, patterns, always, about))


def _general_and_special(read_rules: Sequence[Rule]) -> tuple[str, list[Rule]]:
    """Return the effect of the last rule for `*`, and the rules that follow it."""
    rules = list(read_rules)
    if _HOSTS_ENV_RULE in rules:
        rules.remove(_HOSTS_ENV_RULE)  # only the first: the same rule from the user still holds
    last = max((index for index, rule in enumerate(rules) if rule.pattern == "*"), default=None)
    return ("ask", rules) if last is None else (rules[last].effect, rules[last + 1 :])


def _effect(tests: Sequence[tuple[re.Pattern[str], str]], resource: str, default: str) -> str:
    return next((effect for test, effect in tests if test.fullmatch(resource)), default)


def _everything_in(directory: str) -> str:
    return os.path.join(directory, "*").replace(os.sep, "/")
