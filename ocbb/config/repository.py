"""What a repository's config may set. Anyone can write that file, so it may tighten a protection and never loosen one.

A key that has no entry here is refused, so a new setting is safe until someone decides otherwise.
"""

import os
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from ocbb import invocation
from ocbb.config.types import GLOBAL_ONLY, Config
from ocbb.workspace import contains

# These hooks only give advice.
_HINTS = ("edit-hints", "argument-hints", "failure-hints", "compaction-notes")
# Without any other agent, the work would pass to one with other rules, or go without its review.
REMOVABLE_AGENTS = (
    *("explore", "oracle", "librarian", "general", "reviewer"),
    *("planner", "builder", "manager", "designer", "writer", "vision"),
)


class _Allowance(NamedTuple):
    """The changes that a repository may make to one key."""

    words: str  # for the table of keys and for messages
    accepts: Callable[[Any, Any], bool]  # given the new value, or one item of a list, and the value in force


_ANY = _Allowance("yes", lambda new, old: True)
_ADDING = _Allowance("adds to yours", lambda new, old: True)
_OFF = _Allowance("only `false`", lambda new, old: not new)
_ALLOWANCES = {
    "disabled_agents": _Allowance("only ocbb's subagents, except `critic`", lambda new, old: new in REMOVABLE_AGENTS),
    "disabled_mcps": _ADDING,
    "disabled_tools": _ADDING,
    "disabled_hooks": _Allowance("only the hints and `compaction-notes`", lambda new, old: new in _HINTS),
    "hashline_edit": _OFF,
    "replace_edit": _Allowance("only `true`", lambda new, old: new),  # under its other name, an edit shows no diff
    "short_descriptions": _OFF,
    "code_search_for_all": _OFF,
    "index": _OFF,
    "service": _OFF,
    "tools.*": _OFF,
    "agents.*.reasoningEffort": _ANY,
    "agents.*.temperature": _ANY,
    "model_fallback": _OFF,
    "gates.review_agents": _ADDING,
    "gates.max_continuations": _Allowance("only higher", lambda new, old: new > old),
    "circuit_breaker.*": _Allowance("only lower", lambda new, old: new < old),
}


def is_trusted(path: str, config: Config) -> bool:
    """Whether a project's config file lies in a directory that the user listed in `trusted_projects`."""
    return trusts(config, os.path.dirname(os.path.dirname(path)))


def trusts(config: Config, directory: str) -> bool:
    """Whether the directory lies in one that the user listed in `trusted_projects`."""
    project = os.path.realpath(directory)
    listed = map(invocation.expanduser, config.trusted_projects)
    return any(os.path.isabs(folder) and contains(os.path.realpath(folder), project) for folder in listed)


def allowance(key: str) -> str:
    """Say in a few words what a repository may do with a key."""
    if key.partition(".")[0] in GLOBAL_ONLY:
        return "never"
    return found.words if (found := _allowance(key)) else "no"


def restrict(values: dict[str, Any], in_force: Config, *, trusted: bool) -> tuple[dict[str, Any], list[str]]:
    """Keep those of a repository's checked values that it may set. Also returns a sentence about each other one."""
    refusals = [f"`{key}` can be set only in the global config. It is ignored." for key in GLOBAL_ONLY if key in values]
    values = {key: value for key, value in values.items() if key not in GLOBAL_ONLY}
    if trusted:
        return values, refusals

    def refuse(subject: str) -> None:
        refusals.append(
            f"{subject} is ignored, because a repository may not loosen your settings. "
            "Set it in your global config, or list this project in `trusted_projects` there."
        )

    def allowed(key: str, new: Any, old: Any) -> Any:
        """Return as much of the new value as may replace the old one, or UNSET."""
        rule = _allowance(key)
        if isinstance(new, dict):
            entries = {name: allowed(f"{key}.{name}", entry, (old or {}).get(name)) for name, entry in new.items()}
            return {name: entry for name, entry in entries.items() if entry is not UNSET}
        if rule and isinstance(new, list):
            items = list(old)
            for item in dict.fromkeys(new):
                if item in old:
                    continue
                if rule.accepts(item, old):
                    items.append(item)
                else:
                    refuse(f"`{item}` in `{key}`")
            return items
        if isinstance(old, int) or key.startswith("tools."):  # a switch or a number may be written as text
            new = msgspec.convert(new, bool if old is None else type(old), strict=False)
        if rule and rule.accepts(new, old):
            return new
        if new != old:
            refuse(f"`{key}`")
        return UNSET

    current = msgspec.json.decode(msgspec.json.encode(in_force))
    kept = {key: allowed(key, value, current[key]) for key, value in values.items()}
    return {key: value for key, value in kept.items() if value is not UNSET}, refusals


def _allowance(key: str) -> _Allowance | None:
    return next((rule for pattern, rule in _ALLOWANCES.items() if fnmatchcase(key, pattern)), None)
