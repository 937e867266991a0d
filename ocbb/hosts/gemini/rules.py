"""Gemini CLI's ignore files, and what its policies and settings say about its own file and web tools.

Gemini CLI asks before each call of an MCP tool that the user has not allowed, and refuses writing tools in plan mode.
So only the rules about single files and addresses are left to ocbb.
"""

import dataclasses
import glob
import json
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ocbb import git, invocation
from ocbb.config.jsonc import read_text
from ocbb.errors import OcbbError
from ocbb.hosts.clients.rules import Patterns, Rules, WebPermission, first_objection, option_values, strings
from ocbb.hosts.gemini import settings
from ocbb.hosts.gemini.settings import Settings
from ocbb.workspace import contains

# A rule's rank is its tier plus a thousandth of its priority.
_USER_TIER, _ADMIN_TIER = 4, 5
_EXCLUDED_RANK = _USER_TIER + 0.4
_TOOLS = ("read_file", "replace", "write_file", "web_fetch", "google_web_search")


class _Policy(NamedTuple):
    rank: float
    tool: str
    arguments: re.Pattern[str] | None
    objection: str | None  # None if the rule allows the call


@dataclasses.dataclass(frozen=True)
class GeminiRules(Rules):
    directory: str
    ignored: tuple[Patterns, ...]
    policies: tuple[_Policy, ...]  # the strongest first
    follows_gitignore: bool

    def against_reading(self, path: str) -> str | None:
        if self.follows_gitignore and os.path.isfile(path) and _is_git_ignored(self.directory, path):
            return "git ignores it, and Gemini CLI reads no such file."
        return self._against_searching(path)

    def may_read(self, path: str) -> bool:
        """Gemini CLI's own search can be told to cover what git ignores."""
        return self._against_searching(path) is None

    def _against_searching(self, path: str) -> str | None:
        return first_objection(self.ignored, path) or self._against_file("read_file", path)

    def against_writing(self, path: str, *, creates: bool) -> str | None:
        # A rule often names one of the two tools. Either can change a file, but only write_file is meant to make one.
        return self._against_file("write_file", path) or (None if creates else self._against_file("replace", path))

    def against_web(self, permission: WebPermission, subject: str) -> str | None:
        if permission == "websearch":
            return self._decide("google_web_search", "query", subject)
        return self._decide("web_fetch", "prompt", subject)

    def _against_file(self, tool: str, path: str) -> str | None:
        """Try both ways in which a model could name the file to one of Gemini CLI's tools."""
        if not any(policy.tool == tool for policy in self.policies):
            return None
        relative = path.removeprefix(os.path.join(self.directory, ""))
        return self._decide(tool, "file_path", path) or self._decide(tool, "file_path", relative)

    def _decide(self, tool: str, key: str, value: str) -> str | None:
        arguments = f'{{\0"{key}":{json.dumps(value, ensure_ascii=False)}\0}}'  # as the policy engine writes them
        for policy in self.policies:
            if policy.tool == tool and (not policy.arguments or policy.arguments.search(arguments)):
                return policy.objection
        return None


def load(directory: str) -> GeminiRules:
    """Read the rules of a Gemini CLI that was started in this directory."""
    values = Settings(directory)
    policies = [policy for tier, path in _policy_files(directory, values) for policy in _policies(tier, path)]
    for tool in (name for value in values.every("tools.exclude") for name in strings(value)):
        policies.append(_Policy(_EXCLUDED_RANK, tool, None, f"Gemini CLI's settings exclude {tool}."))
    policies.sort(key=lambda policy: (-policy.rank, policy.objection is None))
    follows_gitignore = values.get("context.fileFiltering.respectGitIgnore") is not False
    in_git = git.checkout(directory) is not None
    return GeminiRules(directory, tuple(_ignored(directory, values)), tuple(policies), follows_gitignore and in_git)


def _is_git_ignored(directory: str, path: str) -> bool:
    """Whether git's ignore files list a file, tracked or not. Gemini CLI reads none above its own directory."""
    if not contains(directory, path):
        return False
    lines = [".git", *read_text(os.path.join(directory, ".git", "info", "exclude")).splitlines()]
    lines += read_text(os.path.join(directory, ".gitignore")).splitlines()
    prefix = ""
    for name in os.path.relpath(path, directory).split(os.sep)[:-1]:
        prefix += f"{name}/"
        own = read_text(os.path.join(directory, prefix, ".gitignore")).splitlines()
        lines += [_below(prefix, line) for line in own if line.strip() and not line.startswith("#")]
    return Patterns(directory, tuple(lines), "", ignore_case=True).match(path)


def _below(folder: str, line: str) -> str:
    """Rewrite a line of a folder's `.gitignore` so that it means the same at the top."""
    negation, pattern = ("!", line[1:]) if line.startswith("!") else ("", line)
    is_anchored = "/" in pattern.rstrip().rstrip("/")
    escaped = re.sub(r"[*?\[\\]", r"\\\g<0>", folder)
    return f"{negation}/{escaped}{pattern.removeprefix('/') if is_anchored else f'**/{pattern}'}"


def _ignored(directory: str, values: Settings) -> Iterator[Patterns]:
    names = [name for value in values.every("context.fileFiltering.customIgnoreFilePaths") for name in strings(value)]
    if values.get("context.fileFiltering.respectGeminiIgnore") is not False:
        names.append(".geminiignore")
    for folder in git.folders_down_to(directory):
        for name in names:
            if lines := read_text(os.path.join(folder, name)).splitlines():
                yield Patterns(folder, tuple(lines), f"{name} lists it.", ignore_case=True)


def _policy_files(directory: str, values: Settings) -> Iterator[tuple[int, str]]:
    """Yield each policy file of the user and the administrator, with its tier."""
    sources = [
        (_USER_TIER, settings.config_directory(), "policyPaths", "--policy"),
        (_ADMIN_TIER, settings.system_directory(), "adminPolicyPaths", "--admin-policy"),
    ]
    for tier, home, key, option in sources:
        named = [path for value in values.every(key) for path in strings(value)]
        named += [path for value in option_values("gemini", option) for path in value.split(",")]
        for name in (os.path.join(home, "policies"), *named):
            path = os.path.join(directory, invocation.expanduser(name))
            files = [path] if os.path.isfile(path) else sorted(glob.glob(os.path.join(glob.escape(path), "*.toml")))
            yield from ((tier, file) for file in files)


def _policies(tier: int, path: str) -> Iterator[_Policy]:
    """Yield a file's rules about the tools that ocbb's stand in for."""
    try:
        for rule in tomllib.loads(read_text(path)).get("rule", []):
            tools = strings(rule.get("toolName"))
            if "*" in tools and "argsPattern" in rule:  # without a pattern, Gemini CLI applies it to ocbb's tools
                tools = list(_TOOLS)
            tools = [tool for tool in tools if tool in _TOOLS]
            if tools and "mcpName" not in rule and _counts(rule):
                pattern = re.compile(rule["argsPattern"]) if "argsPattern" in rule else None
                rank = tier + rule.get("priority", 0) / 1000
                yield from (_Policy(rank, tool, pattern, _objection(rule, tool, path)) for tool in tools)
    except (tomllib.TOMLDecodeError, re.error, TypeError, AttributeError) as error:
        raise OcbbError(f"ocbb cannot follow the policy in {path}: {error}. Correct that file.") from error


def _counts(rule: Mapping[str, Any]) -> bool:
    """Whether to follow a rule. A server is not told the mode or the subagent, so the stricter reading is taken."""
    if rule.get("decision") == "allow":
        return not (rule.get("modes") or rule.keys() & {"interactive", "subagent", "toolAnnotations"})
    return rule.get("modes") != ["plan"]


def _objection(rule: Mapping[str, Any], tool: str, path: str) -> str | None:
    if rule.get("decision") == "allow":
        return None
    effect = f"asks first. Use your own {tool}." if rule.get("decision") == "ask_user" else "denies it."
    return f"Gemini CLI's policy in {path} {effect}"
