"""What the user set in OpenCode's own config. v1 shows a plugin the merged result; for v2 it is read from the files."""

import contextlib
import glob
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ocbb import config, dirs, invocation
from ocbb.config.check import expanded, merge
from ocbb.config.types import tool_name
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import front_matter
from ocbb.hosts.opencode.hosts import Rule

INLINE = "OPENCODE_CONFIG_CONTENT"
# The keys under `mcp` that do not name a server.
MCP_OPTIONS = ("servers", "timeout")
_FILE_REFERENCE = re.compile(r"\{file:([^}]+)\}")
_HOME = re.compile(r"(?:~|\$HOME)(?=[/\\]|\Z)")
_AGENT_FILES = ("agent/**/*.md", "agents/**/*.md", "mode/*.md", "modes/*.md")
_EDIT_TOOLS = ("write", "patch", "apply_patch")
_REQUEST_OPTIONS = ("reasoningEffort", "reasoningSummary", "textVerbosity", "thinking", "effort", "thinkingConfig")


class AgentOverrides(NamedTuple):
    """What the user set for one agent."""

    model: str | None = None
    temperature: float | None = None
    options: Mapping[str, Any] = {}
    rules: tuple[Rule, ...] = ()
    mode: str | None = None
    off: bool = False
    hidden: bool = False
    prompt: str = ""
    variant: str | None = None
    steps: int | None = None


class Settings(NamedTuple):
    """The parts of OpenCode's config that ocbb needs."""

    agents: Mapping[str, AgentOverrides] = {}
    default_agent: str | None = None
    model: str | None = None
    rules: tuple[Rule, ...] = ()
    servers: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    subagent_depth: int | None = None
    reasoning: Mapping[str, bool] = {}  # for each model that the user says it of, whether it can reason

    def agent(self, name: str) -> AgentOverrides:
        return self.agents.get(name) or AgentOverrides()


def paths(directory: str) -> list[str]:
    """Return the JSON files that may hold settings, each merging over those before it."""
    above = list(reversed(dirs.ancestors(directory)))
    folders = [dirs.opencode_config(), *above, *(os.path.join(folder, ".opencode") for folder in above)]
    found = [os.path.join(folder, name) for folder in folders for name in ("opencode.json", "opencode.jsonc")]
    found[2:2] = filter(None, [invocation.environ().get("OPENCODE_CONFIG")])
    return list(dict.fromkeys(found))


def documents(directory: str) -> list[dict[str, Any]]:
    """Return the JSON documents. One that does not parse is left out: the host reports it."""
    return list(filter(None, map(_document, [*paths(directory), INLINE])))


def _document(source: str) -> dict[str, Any]:
    try:
        found = (
            config.parse_jsonc(invocation.environ().get(INLINE, ""), INLINE)
            if source == INLINE
            else config.read_jsonc(source)
        )
    except OcbbError:
        return {}
    return found or {}


def read(directory: str) -> Settings:
    """Read the config files as v2 does: rules add up in order, and for other values the last one wins."""
    merged: dict[str, Any] = {}
    rules: list[Rule] = []
    agent_rules: dict[str, list[Rule]] = {}
    for document in _all_documents(directory):
        agents = _agents(document)
        rules += _rules(document, v2=True)
        for name, values in agents.items():
            agent_rules.setdefault(name, []).extend(_rules(values, v2=True))
        merged = merge(merged, document | {"mode": {}, "agent": {}, "agents": agents})
    found = parse(merged)
    return found._replace(
        rules=tuple(rules),
        agents={name: agent._replace(rules=tuple(agent_rules[name])) for name, agent in found.agents.items()},
    )


def _all_documents(directory: str) -> Iterator[dict[str, Any]]:
    """Return the JSON documents and the agents' Markdown files, in the order in which they apply."""
    homes = {dirs.opencode_config(), *(os.path.join(folder, ".opencode") for folder in dirs.ancestors(directory))}
    for source in [*paths(directory), INLINE]:
        folder, name = os.path.split(source)
        document = expanded(_document(source))
        for agent in _agents(document).values():
            if prompt := agent.pop("system", None) or agent.get("prompt"):
                agent["prompt"] = _with_files(str(prompt), folder or directory)
        yield document
        if folder in homes and name == "opencode.jsonc":
            yield from _markdown_agents(folder)


def _with_files(text: str, folder: str) -> str:
    """Return the text with each `{file:PATH}` replaced by that file's."""

    def content(reference: re.Match[str]) -> str:
        with contextlib.suppress(OcbbError):
            return config.read_text(os.path.join(folder, invocation.expanduser(reference[1]))).strip()
        return reference[0]

    return _FILE_REFERENCE.sub(content, text)


def _agents(values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    agents = _table(values, "mode") | _table(values, "agent") | _table(values, "agents")
    return {name: agent for name, agent in agents.items() if isinstance(agent, dict)}


class McpMember(NamedTuple):
    """An MCP server's settings, and the keys that lead to them in the config."""

    key: list[str]
    value: object


def mcp_entries(values: Mapping[str, Any]) -> dict[str, McpMember]:
    """Return a config's MCP servers by name. Both hosts read `mcp.NAME`, and v2 also `mcp.servers.NAME`, which wins."""
    mcp = _table(values, "mcp")
    flat = {name: McpMember(["mcp", name], value) for name, value in mcp.items() if name not in MCP_OPTIONS}
    nested = {name: McpMember(["mcp", "servers", name], value) for name, value in _table(mcp, "servers").items()}
    return flat | nested


def parse(values: Mapping[str, Any]) -> Settings:
    """Read the settings from one merged config, in either host's spelling."""
    providers = _table(values, "provider") | _table(values, "providers")
    models = {}
    for provider in providers:
        for name, model in _table(_table(providers, provider), "models").items():
            models[f"{provider}/{name}"] = model
    return Settings(
        reasoning={
            name: model["reasoning"] is True
            for name, model in models.items()
            if isinstance(model, dict) and "reasoning" in model
        },
        agents={name: _agent(agent) for name, agent in _agents(values).items()},
        default_agent=values.get("default_agent"),
        model=_model(values),
        rules=_rules(values),
        servers=tuple(mcp_entries(values)),
        commands=(*_table(values, "command"), *_table(values, "commands")),
        subagent_depth=_table(values, "experimental").get("subagent_depth", values.get("subagent_depth")),
    )


def _agent(values: Mapping[str, Any]) -> AgentOverrides:
    flat = _table(_table(values, "request"), "body") | _table(values, "options") | dict(values)
    temperature = flat.get("temperature")
    steps = values.get("steps") or values.get("maxSteps")
    return AgentOverrides(
        model=_model(values),
        temperature=temperature if isinstance(temperature, int | float) else None,
        options={key: flat[key] for key in _REQUEST_OPTIONS if flat.get(key)},
        rules=_rules(values),
        mode=values.get("mode"),
        off=True in (values.get("disable"), values.get("disabled")),
        hidden=values.get("hidden") is True,
        prompt=str(values.get("system") or values.get("prompt") or "").strip(),
        variant=_variant(values),
        steps=steps if isinstance(steps, int) else None,
    )


def _model(values: Mapping[str, Any]) -> str | None:
    model = values.get("model")
    if isinstance(model, dict):
        return f"{model.get('providerID')}/{model.get('model')}"
    return model.partition("#")[0] if isinstance(model, str) else None


def _variant(values: Mapping[str, Any]) -> str | None:
    model = values.get("model")
    attached = model.get("variant") if isinstance(model, dict) else str(model).partition("#")[2]
    return attached or values.get("variant")


def _rules(values: Mapping[str, Any], *, v2: bool = False) -> tuple[Rule, ...]:
    """Return the rules of the `tools`, `permission` and `permissions` keys. Permissions get their v1 names."""
    rules = [
        Rule("edit" if name in ("write", "patch") else name, "*", "allow" if enabled else "deny")
        for name, enabled in _table(values, "tools").items()
    ]
    given = values.get("permission")
    for name, entry in ({"*": given} if isinstance(given, str) else _table(values, "permission")).items():
        patterns = entry if isinstance(entry, dict) else {"*": entry}
        rules += [Rule(name, pattern, effect) for pattern, effect in patterns.items()]
    if v2:  # v1 takes a permission's name literally
        rules = [rule._replace(permission="edit") if rule.permission in _EDIT_TOOLS else rule for rule in rules]
        listed = values["permissions"] if isinstance(values.get("permissions"), list) else []
        whole = (rule for rule in listed if isinstance(rule, dict) and rule.keys() >= {"action", "resource", "effect"})
        rules += [Rule(rule["action"], rule["resource"], rule["effect"]) for rule in whole]
        rules = [
            rule._replace(permission=tool_name(rule.permission)) if rule.permission in ("shell", "subagent") else rule
            for rule in rules
        ]
    return tuple(_with_home(rule) for rule in rules if rule.effect in ("allow", "ask", "deny"))


def _with_home(rule: Rule) -> Rule:
    """Return the rule with a leading `~` or `$HOME` in a path spelled out."""
    permission, pattern = str(rule.permission), str(rule.pattern)
    if permission in ("read", "edit", "external_directory") and (home := _HOME.match(pattern)):
        pattern = invocation.home() + pattern[home.end() :]
    return Rule(permission, pattern, rule.effect)


def _table(values: Mapping[str, Any], key: str) -> dict[str, Any]:
    return values[key] if isinstance(values.get(key), dict) else {}


def _markdown_agents(folder: str) -> Iterator[dict[str, Any]]:
    """Yield one config document for each agent's Markdown file in a config directory."""
    for pattern in _AGENT_FILES:
        for relative in sorted(glob.glob(pattern, root_dir=folder, recursive=True, include_hidden=True)):
            try:
                parts = front_matter.split(config.read_text(os.path.join(folder, relative)))
            except OcbbError:
                continue
            if parts:
                fields, prompt = parts
                name = relative.replace(os.sep, "/").partition("/")[2].removesuffix(".md")
                yield {"agent": {name: fields | {"prompt": prompt}}}
