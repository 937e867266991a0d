"""The report that `ocbb diagnose` writes. A text from the config is included only if its key is known to be safe."""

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
    """Run the doctor, and gather its findings with versions, config outlines and the log's end, all without secrets."""
    installation = Installation(directory)
    checks = [{"check": name, **finding._asdict()} for name, finding in run.examine(installation)]
    needed = [
        re.split(r"[^\w.-]", requirement)[0]
        for requirement in metadata.requires("ocbb") or ()
        if "extra" not in requirement
    ]
    found = {
        "format": FORMAT,
        "version": VERSION,
        "ocbb": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "libraries": {
            library.name: library.version for name in needed for library in metadata.distributions(name=name)
        },
        "variables_set": sorted(filter(_VARIABLES.match, invocation.environ())),
        "checks": checks,
        "status": overview.fields(installation.scopes),
        "mcp": [status._asdict() for status in mcp_servers.statuses(installation.servers, installation.directory)],
        "ocbb_config": _outline(config.written(installation.directory)[0]),
        "opencode_config": [
            {"source": layer.source, "outline": _outline(layer.value)} for layer in installation.layers
        ],
        "log": _log(),
    }
    hidden = {secret for layer in installation.layers for secret in _secrets(layer.value)}
    return _cleaned(found, sorted(hidden, key=len, reverse=True))


def _outline(value: object, key: str = "") -> object:
    """Return a config's structure, with only the texts that name a model, an agent or a switch."""
    if isinstance(value, dict):
        if key in _PRIVATE_TABLES:
            return dict.fromkeys(value, "...")
        # A permission rule's key is a command line or a path.
        return {
            name if _WORD.fullmatch(name) else f"#{n}": _outline(inner, name)
            for n, (name, inner) in enumerate(value.items())
        }
    if isinstance(value, list | tuple):
        return [_outline(inner, key) for inner in value]
    safe = not isinstance(value, str) or _SAFE_KEYS.fullmatch(key) or value in ("allow", "ask", "deny")
    return value if safe else "..."


def _secrets(value: object, key: str = "") -> list[str]:
    """List the secrets in a config, so that they can be masked where a host's error quotes it."""
    if isinstance(value, dict):
        return [secret for name, inner in value.items() for secret in _secrets(inner, name)]
    return value.split()[-1:] if isinstance(value, str) and len(value) >= 6 and redaction.secret_name(key) else []


def _log() -> list[str]:
    if not os.path.isfile(log.path()):
        return []
    with open(log.path(), encoding="utf-8", errors="replace") as file:
        return [line.rstrip() for line in deque(file, _LOG_LINES)]


def _cleaned(value: object, hidden: list[str]) -> object:
    """Return the value with secrets masked and the home directory written as `~`."""
    if isinstance(value, dict):
        return {_cleaned(name, hidden): _cleaned(inner, hidden) for name, inner in value.items()}
    if isinstance(value, list):
        return [_cleaned(inner, hidden) for inner in value]
    if not isinstance(value, str):
        return value
    for secret in hidden:
        value = value.replace(secret, redaction.MASK)
    value = redaction.OPAQUE.sub(redaction.MASK, redaction.scrub(value))
    return value.replace(os.path.join(invocation.home(), ""), "~/") if invocation.home() != "/" else value
