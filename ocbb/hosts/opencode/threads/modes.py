"""Permission modes, as rules of the session.

The host puts a session's rules after the agent's, lets the last match win, and hands them down to subagents. An
`allow` there would undo every denial, a read-only subagent's included, so only `full` has one. An `ask` overrides a
denial too, which is why each request is first held against the rules that it overrode.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.hosts.opencode import permissions
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.threads.timeline import KINDS
from ocbb.hosts.opencode.v2.wire import Permission, PermissionRule

MODES = ("accept-edits", "auto", "full")
# A rule for no real action. It names the mode, and parts our rules from those that the session had before.
_MODE_MARKER = "ocbb.mode"
_MODEL = "ocbb.model"
_NO_SUBAGENTS = PermissionRule(action="subagent", resource="*", effect="deny")
# The host's actions that reach past the project's files. A script's `fetch` counts as `webfetch`.
_OUTSIDE_ACTIONS = (
    "shell",
    "webfetch",
    "websearch",
    "browser",
    "external_directory",
    "experimental_*",
    "opencode_*",
)


class Policy(NamedTuple):
    """A thread's permission mode, and whether it may use subagents."""

    mode: str = MODES[0]
    subagents: bool = True

    @classmethod
    def of(cls, rules: Sequence[PermissionRule]) -> "Policy":
        """Read the policy back from a session's rules."""
        ours = rules[len(other_rules(rules)) :]
        return cls(ours[0].resource, _NO_SUBAGENTS not in ours) if ours and ours[0].resource in MODES else cls()

    def changed(self, mode: str | None, subagents: bool | None) -> "Policy":
        """Return this policy with whatever the caller chose anew."""
        if mode is not None and mode not in MODES:
            raise OcbbError(f"There is no mode {mode!r}. Choose from: {', '.join(MODES)}.")
        return Policy(mode or self.mode, self.subagents if subagents is None else subagents)

    def rules(self, catalog: Catalog) -> list[PermissionRule]:
        """Return the session rules that put this policy in force."""
        rules = [PermissionRule(action=_MODE_MARKER, resource=self.mode, effect="deny")]
        if self.mode == "full":
            rules.append(PermissionRule(action="*", resource="*", effect="allow"))
        elif self.mode == "accept-edits":
            from ocbb import registry

            tools = [
                name
                for name, tool in registry.everything().items()
                if tool.effect != "read" and name not in KINDS["edit"]
            ]
            servers = [re.sub(r"[^a-zA-Z0-9_-]", "_", name) + "_*" for name in catalog.mcp_servers]
            # What no agent may do stays hidden from the model, which an `ask` would show it.
            agents = [agent.permissions for agent in catalog.agents if not agent.hidden]
            actions = [
                action
                for action in dict.fromkeys([*_OUTSIDE_ACTIONS, *tools, *servers])
                if any(_may_use(action, each) for each in agents)
            ]
            rules += [PermissionRule(action=action, resource="*", effect="ask") for action in actions]
        return rules if self.subagents else [*rules, _NO_SUBAGENTS]


def model_rules(allowlist: Sequence[str] | None) -> list[PermissionRule]:
    """Return the rules for an allowlist of models. The plugin applies them to every request, subagents' included."""
    allowed = [PermissionRule(action=_MODEL, resource=model, effect="allow") for model in allowlist or ()]
    return [] if allowlist is None else [PermissionRule(action=_MODEL, resource="*", effect="deny"), *allowed]


def other_rules(rules: Sequence[PermissionRule]) -> list[PermissionRule]:
    """Return the rules that the session had before ocbb added its own."""
    return list(itertools.takewhile(lambda rule: rule.action != _MODE_MARKER, rules))


def denies(rules: Sequence[PermissionRule], request: Permission) -> bool:
    """Tell whether the rules deny any of a request's resources."""
    from ocbb.hosts.opencode import hosts  # which brings the file writer with it

    given = [hosts.Rule(rule.action, rule.resource, rule.effect) for rule in rules]
    return any(permissions.denies(given, request.action, resource.replace("\\", "/")) for resource in request.resources)


def _may_use(action: str, rules: Sequence[PermissionRule]) -> bool:
    """Tell whether the rules leave any use of an action, or of one that the pattern `action` covers."""
    for rule in reversed(rules):
        covers = permissions.wildcard(rule.action).fullmatch(action)
        if rule.effect != "deny" and (covers or action.endswith("*")):
            return True
        if covers and rule.resource == "*":
            return False
    return True
