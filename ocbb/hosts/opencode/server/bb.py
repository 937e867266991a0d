"""ocbb's entry among the custom agents of BB, a desktop app that runs coding agents over ACP.

BB keeps that list in its database, and its `set` command replaces all of it.
"""

import json
import sys
from typing import Any

from ocbb import process
from ocbb.errors import OcbbError

ID = "ocbb"
_ARGUMENTS = ["-E", "-P", "-m", "ocbb", "acp"]
_CONFIG = ["plugin", "config", "provider-acp"]


def entry(host: str | None = None) -> dict[str, Any]:
    """Return ocbb's entry. The interpreter is named in full, since a desktop app does not have the shell's PATH."""
    return {
        "id": ID,
        "displayName": "OpenCode with ocbb",
        "command": sys.executable,
        "args": [*_ARGUMENTS, *(["--opencode", host] if host else [])],
        "dialect": "opencode",
    }


def parse(text: str, source: str) -> list[Any]:
    """Read a list of agents from JSON text. `source` names the text in errors."""
    from ocbb import config

    if not (text := text.removeprefix("\ufeff")).strip():
        return []
    agents = config.parse_jsonc(f'{{"agents": {text}\n}}', source)["agents"]
    if not isinstance(agents, list):
        raise OcbbError(f"{source} must be a JSON array of agents.")
    return agents


def merged(agents: list[Any], host: str | None = None) -> list[Any]:
    """Return the list with ocbb's entry added, or updated in its place. What the user added to that entry stays."""
    new = entry(host)
    for index, old in enumerate(agents):
        if isinstance(old, dict) and old.get("id") == ID:
            if not _ours(old):
                raise OcbbError(f"BB has an agent {ID!r} that does not run `ocbb acp`. Give that one another id.")
            launch = {"command": new["command"], "args": new["args"]}
            return [*agents[:index], new | old | launch, *agents[index + 1 :]]
    return [*agents, new]


def without(agents: list[Any]) -> list[Any]:
    """Return the list without ocbb's entry."""
    return [agent for agent in agents if not _ours(agent)]


def current() -> list[Any]:
    """Fetch BB's list. Anything unexpected is an error: taking it for an empty list would wipe the user's agents."""
    try:
        stored = json.loads(_bb("--json"))["values"].get("customAgents")
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise OcbbError("`bb plugin config provider-acp --json` printed no settings. Add the entry by hand.") from error
    if not isinstance(stored, str | None):
        raise OcbbError("BB's customAgents setting is not text, as it was expected to be. Add the entry by hand.")
    return parse(stored or "", "BB's customAgents setting")


def store(before: list[Any], after: list[Any]) -> bool:
    """Replace BB's list, and check that it was kept. Returns False if there was nothing to change."""
    if after == before:
        return False
    _bb("set", "customAgents", json.dumps(after))
    if current() != after:
        raise OcbbError("BB did not keep the new list. See Settings > Plugins > ACP providers.")
    return True


def remove() -> bool:
    """Take our entry out of BB. False if it was not there."""
    before = current()
    return store(before, without(before))


def _ours(agent: object) -> bool:
    if not isinstance(agent, dict) or agent.get("id") != ID or not isinstance(agent.get("args"), list):
        return False
    return "acp" in agent["args"] and ("ocbb" in agent["args"] or str(agent.get("command")).endswith("ocbb"))


def _bb(*arguments: str) -> bytes:
    program = next(process.installed("bb"), None)
    if not program:
        raise OcbbError("BB's `bb` command is not on PATH. Edit BB's settings; `ocbb bb` prints the entry.")
    done = process.run([program, *_CONFIG, *arguments], seconds=60)
    if done.code:
        # Its complaint is not passed on: it can quote the list, and other agents' entries hold keys.
        raise OcbbError(f"`bb {' '.join(_CONFIG)}` failed with exit code {done.code}. Check that BB is running.")
    return done.out
