"""Translating hiai-opencode's `bob.json` into ocbb's settings, for `ocbb config import`."""

import json
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ocbb import dirs, invocation
from ocbb.config import check, jsonc
from ocbb.config.types import NAMESAKES
from ocbb.errors import OcbbError

Key = tuple[str, ...]

_AGENTS = {
    **{name: name for name in ("bob", "manager", "critic", "designer", "explore", "writer", "vision", "general")},
    **{theirs: ours for ours, theirs in NAMESAKES.items()},
}
_HOOKS = {
    "circuit-breaker": "circuit-breaker",
    "quality-gate": "quality",
    "todo-continuation": "todos",
    "non-interactive-env": "hang-guard",
    "edit-error-recovery": "edit-hints",
    "json-error-recovery": "argument-hints",
    "compaction-context-injector": "compaction-notes",
}
_LANGUAGE_SERVERS = {
    **{name: name for name in ("typescript", "svelte", "eslint", "pyright")},
    "go": "gopls",
    "rust": "rust-analyzer",
}
_MCP_SERVERS = ("grep_app", "sequential-thinking", "context7", "websearch")
_SAME_VALUE: dict[Key, Key] = {
    ("background_manager", "circuit_breaker", "consecutive_threshold"): ("circuit_breaker", "identical_calls"),
    ("background_manager", "circuit_breaker", "max_tool_calls"): ("circuit_breaker", "total_calls"),
    ("completion", "max_auto_continues"): ("gates", "max_continuations"),
    ("dream", "auto"): ("memory", "auto_dream"),
    ("distill", "auto"): ("memory", "auto_distill"),
}
# The switches that stand for some of ocbb's hooks.
_SWITCHES: dict[Key, list[str]] = {
    ("background_manager", "circuit_breaker", "enabled"): ["circuit-breaker"],
    ("completion", "enabled"): ["quality", "diagnostics", "review", "todos"],
    ("completion", "require_critic"): ["review"],
}
# What to do in place of a key that has no equivalent, by the key's first part.
_ADVICE = {
    "agent_restrictions": "ocbb's agents have limits of their own; add yours to agent.NAME.permission in opencode.json",
    "agent_overrides": "put more instructions in AGENTS.md",
    "auth": "export the keys in your shell",
    "lsp": "add the server under `lsp`, with its command and extensions",
    "mcp": "add the server with `ocbb add mcp`",
}


class Translation(NamedTuple):
    """ocbb's settings, and a line about each thing that they leave out. No line quotes a value."""

    settings: dict[str, Any]
    left_out: list[str]


def find(directory: str) -> str:
    """Return the file that hiai-opencode reads in a directory: the nearest one at or above it, or the global one."""
    own_home = invocation.environ().get("HIAI_BOB_HOME", "")
    last = os.path.join(own_home, "config") if own_home else os.path.join(dirs.xdg_config(), "hiai-opencode")
    places = [*([above, os.path.join(above, ".opencode")] for above in dirs.ancestors(directory)), [last]]
    paths = (os.path.join(folder, name) for place in places for name in ("bob.json", "bob.jsonc") for folder in place)
    if found := next(filter(os.path.isfile, paths), None):
        return found
    raise OcbbError(f"There is no bob.json in this directory, above it or in {last}. Give its path.")


def translate(path: str) -> Translation:
    """Read a `bob.json`. Its agents are those of the full team, so the settings always turn that on."""
    source = jsonc.read_jsonc(path)
    settings: dict[str, Any] = {"team": "full"}
    left_out = []
    # An override's model wins over the one under `models`, so it is applied last.
    for key, value in sorted(leaves(source), key=lambda leaf: leaf[0][0] == "agent_overrides"):
        if key[0] == "$schema" or key[-1].startswith("//") or value is None:
            continue
        for item in value if _is_list_of_names(key, value) else [value]:
            if (equivalent := _equivalent(key, item, source)) is not None:
                settings = check.merge(settings, equivalent)
            else:
                subject = f"{'.'.join(key)}: {item}" if item is not value else _subject(key)
                left_out.append(f"{subject} ({_ADVICE[key[0]]})" if key[0] in _ADVICE else subject)
    checker = check.Checker(path, trusted=True)
    usable = checker.settings(json.dumps(settings))
    return Translation(usable, [*dict.fromkeys(left_out), *checker.problems])


def leaves(values: dict[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    """Yield each value that is not an object, with the keys that lead to it."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def _is_list_of_names(key: Key, value: object) -> bool:
    is_disabling = key in (("hooks", "disabled"), ("tools", "disabled"), ("disabled_hooks",), ("disabled_agents",))
    return is_disabling and isinstance(value, list)


def _equivalent(key: Key, value: Any, source: dict[str, Any]) -> dict[str, Any] | None:
    """Return the settings for one value, or for one item of a list of names. None if ocbb has no such setting."""
    if key in _SAME_VALUE:
        return _nested(_SAME_VALUE[key], value)
    if key in _SWITCHES and isinstance(value, bool):
        return {} if value else {"disabled_hooks": _SWITCHES[key]}
    match key, value:
        case ("models" | "agent_overrides", agent, "model"), _ if agent in _AGENTS:
            return {"agents": {_AGENTS[agent]: {"model": value}}} if value != "" else {}
        case ("models", _, "recommended"), _:  # a remark for the reader
            return {}
        case ("mcp", server, "enabled"), False:
            return {"disabled_mcps": [server]}
        case ("mcp", server, "enabled"), True if server in _MCP_SERVERS:
            return {}
        case ("disabled_agents",), str(agent):
            return {"disabled_agents": [_AGENTS.get(agent, agent)]}
        case ("hooks", "disabled") | ("disabled_hooks",), str(hook) if hook in _HOOKS:
            return {"disabled_hooks": [_HOOKS[hook]]}
        case ("tools", "disabled"), str(tool):
            is_browser = tool.startswith("agent_browser_")
            return {"disabled_tools": ["web_browser" if is_browser else tool.removeprefix("hiai_")]}
        case ("lsp", server, _, *_), _ if server in _LANGUAGE_SERVERS:
            entry = _language_server(key[2:], value, source["lsp"][server])
            return entry and {"lsp": {_LANGUAGE_SERVERS[server]: entry}}
        case ("lsp", _, "enabled"), False:
            return {}
    return None


def _language_server(key: Key, value: Any, entry: dict[str, Any]) -> dict[str, Any] | None:
    """Return the settings for one value in the entry of a language server."""
    match key, entry.get("command"), entry.get("args", []):
        case ("enabled",), _, _ if isinstance(value, bool):
            return {} if value else {"disabled": True}
        case ("command" | "args",), str(program), list(arguments):
            return {"command": [program, *arguments]}
        case ("env", _), _, _:
            return _nested(key, value)
        case ("initializationOptions", _, *_), _, _:
            return _nested(("initialization", *key[1:]), value)
    return None


def _nested(key: Key, value: Any) -> dict[str, Any]:
    return {key[0]: _nested(key[1:], value) if key[1:] else value}


def _subject(key: Key) -> str:
    """Name a key that is left out. Sections of which nothing carries over are named as a whole."""
    is_whole = key[0] in ("caveman", "telemetry", "auth", "agent_restrictions")
    return key[0] if is_whole else ".".join(key)
