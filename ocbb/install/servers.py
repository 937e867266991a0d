"""MCP servers, in the form of entry that both hosts read."""

import os
import re
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from ocbb import redaction
from ocbb.errors import OcbbError
from ocbb.install import invocations, slots
from ocbb.install.plan import Item

PLACEHOLDER = re.compile(r"\{(env|file):([^}]+)\}")
# The name of a file that holds a secret. A key in base64 can start with a slash, but has no dot.
_FILE = re.compile(
    r"""
    (?: \.\.? | ~ | \$HOME | [A-Za-z]: ) [/\\] .+
    | /(?: run | var | etc | home | Users )/ .+
    | / .+ \. \w{1,8}
    | [\w./-]* (?<![^/]) \. \w+ / .+  # inside a hidden directory, such as .ssh
    | [\w./\\-]+ \. (?: json | pem | key | p8 | p12 | pfx | ya?ml | toml | ini | txt )
    """,
    re.VERBOSE,
)
_HEADER = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def local(name: str, command: Sequence[str], environment: Mapping[str, str], *, project: bool) -> Item:
    """Check a local server's command and environment, and build its entry."""
    if isinstance(command, str) or not command or not command[0]:
        raise OcbbError("A local server needs a command, as a list of the program and its arguments.")
    if re.match(r"https?://", command[0]):
        raise OcbbError("That is an address, not a program. Give a remote server with --url.")
    # A path may hold spaces, but a bare name and a word that opens with a hyphen give a quoted command line away.
    if len(command) == 1 and re.search(r"\A[\w.-]+\s|\s--?\w", command[0]) and not os.path.exists(command[0]):
        raise OcbbError("No shell splits a server's command. Give each word by itself: -- PROGRAM ARGUMENT...")
    if bad := [key for key in environment if not key or "=" in key]:
        raise OcbbError(f"{bad[0]!r} cannot name an environment variable.")
    config = {"type": "local", "command": list(command)} | ({"environment": dict(environment)} if environment else {})
    secret = _find_secret({"the command": " ".join(command)}, environment)
    return _item(name, config, secret, project)._replace(runs_ocbb=invocations.in_arguments(command))


def remote(name: str, url: str, headers: Mapping[str, str], *, project: bool) -> Item:
    """Check a remote server's URL and headers, and build its entry."""
    try:
        parts = urlsplit(PLACEHOLDER.sub("x", url))
        valid = parts.scheme in ("http", "https") and parts.hostname and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid and not PLACEHOLDER.match(url):
        raise OcbbError("A remote server's URL starts with http:// or https:// and a host, and holds no spaces.")
    if any(not _HEADER.fullmatch(key) or re.search(r"[\r\n\0]", value) for key, value in headers.items()):
        raise OcbbError("A header is one line, given as NAME=VALUE with no space or colon in NAME.")
    config = {"type": "remote", "url": url} | ({"headers": dict(headers)} if headers else {})
    return _item(name, config, _find_secret({"the URL": url}, headers), project)


def holds_secret(name: str, value: str) -> bool:
    """Whether a variable or header holds a secret itself, and not a placeholder for one."""
    literal = re.sub(r"(?i)\A(bearer|basic|token)\b", "", PLACEHOLDER.sub("", value)).strip(" :")
    is_switch = literal.lower() in ("", "0", "1", "true", "false", "none")
    by_name = redaction.secret_name(name) and not is_switch and not _FILE.fullmatch(literal)
    return by_name or redaction.find(value) is not None


def _find_secret(texts: Mapping[str, str], named: Mapping[str, str]) -> str | None:
    """Return the name of the first place that holds a secret itself, or None if none does."""
    places = [place for place, text in texts.items() if redaction.find(text) is not None]
    return next(iter(places + [key for key, value in named.items() if holds_secret(key, value)]), None)


def _item(name: str, config: Mapping[str, object], secret: str | None, project: bool) -> Item:
    """Build the entry. One with a secret is refused in a project, and elsewhere makes a new config file private."""
    advice = "Put it in an environment variable, and write {env:NAME} in its place."
    if secret and project:
        raise OcbbError(f"There is a secret in {secret}, and a project's files get committed. {advice}")
    parts = {slots.CONTENT: slots.encode_server(config)}
    if not secret:
        return Item("mcp", name, parts)
    note = f"The secret in {secret} is stored as plain text. {advice}"
    return Item("mcp", name, parts, {slots.CONTENT: "private"}, notes=(note,))
