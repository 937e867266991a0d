"""What somebody who is helping needs to know, with no secrets. Values get in by a list of what is safe."""

import os
import platform
import re
from collections import deque
from importlib import metadata

from ocbb import __version__, config, invocation, log, redaction
from ocbb.doctor import run
from ocbb.hosts.opencode.doctor import mcp_servers, overview
from ocbb.hosts.opencode.doctor.installation import Installation

FORMAT = "ocbb-diagnosis"
VERSION = 1
_LOG_LINES = 200
_VARIABLES = re.compile(
    r"OCBB_|OPENCODE_|XDG_|(EXA|TAVILY|CONTEXT7|FIRECRAWL)_API_KEY|(HTTPS?|NO|ALL)_PROXY", re.IGNORECASE
)
_SAFE_KEYS = re.compile(
    r"(small_|fallback_)?models?|(dis|en)abled(_\w+)?|default_agent|review_agents|team|type|mode|provider|"
    r"reasoningEffort|variant|extensions|share"
)
_WORD = re.compile(r"[\w$*.-]{1,64}")
_PRIVATE_TABLES = {"env", "environment", "headers", "options", "oauth", "settings", "initialization"}


def collect(directory: str) -> object:
    installation = Installation(directory)
    checks = [{"check": name, **finding._asdict()} for name, finding in run.examine(installation)]
    needed = [re.split(r"[^\w.-]", it)[0] for it in metadata.requires("ocbb") or () if "extra" not in it]
    found = {
        "format": FORMAT,
        "version": VERSION,
        "ocbb": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "libraries": {it.name: it.version for name in needed for it in metadata.distributions(name=name)},
        "variables_set": sorted(filter(_VARIABLES.match, invocation.environ())),
        "checks": checks,
        "status": overview.fields(installation.scopes),
        "mcp": [it._asdict() for it in mcp_servers.statuses(installation.servers, installation.directory)],
        "ocbb_config": _outline(config.written(installation.directory)[0]),
        "opencode_config": [{"source": it.source, "outline": _outline(it.value)} for it in installation.layers],
        "log": _log(),
    }
    hidden = {it for layer in installation.layers for it in _secrets(layer.value)}
    return _cleaned(found, sorted(hidden, key=len, reverse=True))


def _outline(value: object, key: str = "") -> object:
    """The structure, with only the texts that name a model, an agent or a switch."""
    if isinstance(value, dict):
        if key in _PRIVATE_TABLES:
            return dict.fromkeys(value, "...")
        # A permission rule's key is a command line or a path.
        return {
            name if _WORD.fullmatch(name) else f"#{n}": _outline(it, name) for n, (name, it) in enumerate(value.items())
        }
    if isinstance(value, list | tuple):
        return [_outline(it, key) for it in value]
    safe = not isinstance(value, str) or _SAFE_KEYS.fullmatch(key) or value in ("allow", "ask", "deny")
    return value if safe else "..."


def _secrets(value: object, key: str = "") -> list[str]:
    """A host's error can quote its config."""
    if isinstance(value, dict):
        return [it for name, inner in value.items() for it in _secrets(inner, name)]
    return value.split()[-1:] if isinstance(value, str) and len(value) >= 6 and redaction.secret_name(key) else []


def _log() -> list[str]:
    if not os.path.isfile(log.path()):
        return []
    with open(log.path(), encoding="utf-8", errors="replace") as file:
        return [line.rstrip() for line in deque(file, _LOG_LINES)]


def _cleaned(value: object, hidden: list[str]) -> object:
    if isinstance(value, dict):
        return {_cleaned(name, hidden): _cleaned(it, hidden) for name, it in value.items()}
    if isinstance(value, list):
        return [_cleaned(it, hidden) for it in value]
    if not isinstance(value, str):
        return value
    for secret in hidden:
        value = value.replace(secret, redaction.MASK)
    value = redaction.OPAQUE.sub(redaction.MASK, redaction.scrub(value))
    return value.replace(os.path.join(invocation.home(), ""), "~/") if invocation.home() != "/" else value
