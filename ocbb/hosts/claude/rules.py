"""Claude Code's `deny` and `ask` rules, from its settings files and its command line.

Claude Code asks before each call of an MCP tool that the user has not allowed, and refuses writing tools in plan mode.
So only the rules about single files and addresses are left to ocbb.
"""

import dataclasses
import fnmatch
import functools
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from ocbb import git, invocation
from ocbb.hosts.claude import settings
from ocbb.hosts.clients.rules import Patterns, Rules, WebPermission, first_objection, option_values, setting, strings

_RULE = re.compile(r"(\w+)(?:\((.*)\))?", re.DOTALL)
_RULE_IN_LIST = re.compile(r"\w+(?:\(.*?\)(?=[\s,]|$))?")
_EVERYWHERE = ""  # the base of a pattern that applies to every path
# Programs run what these hold, so Claude Code asks before it edits them even when edits are accepted.
_PROTECTED = Patterns(
    _EVERYWHERE,
    (
        *(".vscode/", ".idea/", ".devcontainer/", ".devcontainer.json", "pyrightconfig.json", ".ripgreprc"),
        *(".gitconfig", ".gitmodules", "**/.config/git/", ".husky/", ".pre-commit-config.y*ml"),
        *(".lefthook*", "lefthook*.yml", "lefthook*.yaml", "lefthook*.toml", "lefthook*.json*"),
        *(".bashrc", ".bash_*", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".zlogout", ".profile", ".envrc"),
        *(".npmrc", ".yarn/", ".yarnrc*", ".pnp.*js", ".pnpmfile.*js", "bunfig.toml", ".bunfig.toml", ".cargo/"),
        *(".bazelrc", ".bazelversion", ".bazeliskrc", ".mvn/", "maven-wrapper.properties", "gradle-wrapper.properties"),
    ),
    "Claude Code asks before each change to it. Use your own Edit tool.",
    ignore_case=True,
)


class _Rule(NamedTuple):
    tool: str
    specifier: str  # empty if the rule is about every use of the tool
    anchor: str
    objection: str


@dataclasses.dataclass(frozen=True)
class ClaudeRules(Rules):
    reading: tuple[Patterns, ...]
    editing: tuple[Patterns, ...]
    creating: tuple[Patterns, ...]
    web: tuple[_Rule, ...]

    def against_reading(self, path: str) -> str | None:
        return None if self.may_read(path) else first_objection(self.reading, path)

    def may_read(self, path: str) -> bool:
        return not any(patterns.match(path) for patterns in self._reading_by_base)

    @functools.cached_property
    def _reading_by_base(self) -> list[Patterns]:
        """The rules about reading, joined for each directory, as a search asks about every file."""
        lines: dict[str, list[str]] = {}
        for patterns in self.reading:
            lines.setdefault(patterns.base, []).extend(line for line in patterns.lines if not line.startswith("!"))
        return [Patterns(base, tuple(each), "", ignore_case=True) for base, each in lines.items()]

    def against_writing(self, path: str, *, creates: bool) -> str | None:
        return first_objection([*self.editing, *(self.creating if creates else ()), _PROTECTED], path)

    def against_web(self, permission: WebPermission, subject: str) -> str | None:
        tool = "WebFetch" if permission == "webfetch" else "WebSearch"
        host = (urlsplit(subject).hostname or "").rstrip(".") if permission == "webfetch" else ""
        for rule in self.web:
            if rule.tool == tool and fnmatch.fnmatch(host, rule.specifier.removeprefix("domain:").lower() or "*"):
                return rule.objection
        return None


def load(directory: str, added: Sequence[str] = ()) -> ClaudeRules:
    """Read the rules of a Claude Code that was started in this directory, and was given the `added` ones."""
    rules = list(_rules(directory))

    def patterns(tool: str) -> tuple[Patterns, ...]:
        return tuple(each for rule in rules if rule.tool == tool for each in _patterns(rule, directory, added))

    web = tuple(rule for rule in rules if rule.tool in ("WebFetch", "WebSearch"))
    return ClaudeRules(patterns("Read"), patterns("Edit"), patterns("Write"), web)


def _rules(directory: str) -> Iterator[_Rule]:
    """Yield every `deny` rule, then every `ask` rule. No `allow` rule outranks either."""
    layers = list(settings.layers(directory))
    given = " ".join(option_values("claude", "--disallowedTools", "--disallowed-tools"))
    layers.append(
        settings.Layer("--disallowedTools", directory, {"permissions": {"deny": _RULE_IN_LIST.findall(given)}})
    )
    for effect in ("deny", "ask"):
        for layer in layers:
            for text in strings(setting(layer.values, f"permissions.{effect}")):
                if found := _RULE.fullmatch(text.strip()):
                    objection = f"Claude Code's rule {text} " + (
                        "denies it." if effect == "deny" else f"asks first. Use your own {found[1]} tool."
                    )
                    specifier = re.sub(r"\\([()])", r"\1", found[2] or "")
                    yield _Rule(found[1], specifier, layer.anchor, objection)


def _patterns(rule: _Rule, directory: str, added: Sequence[str]) -> Iterator[Patterns]:
    """Translate a rule's path, which is a `.gitignore` line with prefixes of Claude Code's own."""
    for base, line in dict.fromkeys(_lines(rule, directory, added)):
        yield Patterns(base, (line,), rule.objection, ignore_case=True)
        # The tools work on real paths, so a rule that goes through a link must also cover where the link leads.
        literal = re.match(r"/?((?:[^*?\[\\/]+(?:/|$))*)(.*)", line, re.DOTALL)
        if base and literal and literal[1]:
            named = os.path.normpath(os.path.join(base, literal[1]))
            if (real := os.path.realpath(named)) != named:
                parent, name = os.path.split(real)
                rest = f"/{literal[2]}" if literal[2] else ""
                escaped = re.sub(r"[*?\[\\]", r"\\\g<0>", name)
                yield Patterns(parent, (f"/{escaped}{rest}",), rule.objection, ignore_case=True)


def _lines(rule: _Rule, directory: str, added: Sequence[str]) -> list[tuple[str, str]]:
    """Return each directory in which a rule applies, with the rule's line there."""
    path = rule.specifier
    if path in ("", "*", "**"):
        return [(_EVERYWHERE, "*")]
    if os.name == "nt" and (drive := re.match(r"//([A-Za-z])(/.*)", path)):
        return [(f"{drive[1]}:\\", drive[2])]
    if path.startswith("//"):
        return [(os.sep, path[1:])]
    if path.startswith("~/"):
        return [(os.path.realpath(invocation.home()), path[1:])]
    # A project's rules apply from the directory that Claude Code started in, and here from their own as well.
    own = [] if rule.anchor == os.path.realpath(settings.config_directory()) else [directory]
    if path.startswith("/"):
        return [(base, path) for base in (rule.anchor, *own)]
    line = path.removeprefix("./")
    # Unlike git, Claude Code finds the directory of `name/**` at any depth.
    lines = [line, f"**/{line}"] if re.fullmatch(r"[^/]+/\*\*", line) else [line]
    return [(base, each) for base in (directory, git.top(directory), *added) for each in lines]
