"""OpenCode's MCP servers in the form of a `.mcp.json`, with `${NAME}` wherever a key was."""

import itertools
import os
import re
from collections.abc import Mapping, Sequence

from ocbb import redaction
from ocbb.hosts.opencode.doctor.mcp_servers import ConfiguredServer, Remote
from ocbb.hosts.opencode.install import exports
from ocbb.install.servers import PLACEHOLDER, holds_secret

_REFERENCE = re.compile(r"(\$\{[^}]*\})")
_SECRET = "${\0}"


def convert(servers: Sequence[ConfiguredServer]) -> tuple[dict[str, object], list[str]]:
    """Return the file's entries, with ocbb's own server first, and notes for the user."""
    entries: dict[str, object] = {"ocbb": exports.own_server()}
    notes = [f"{server.name} is left out: {server.remark}." for server in servers if not server.settings]
    for server in servers:
        names = _Placeholders(server)
        if isinstance(settings := server.settings, Remote):
            entry: dict[str, object] = {"type": "http", "url": names.text(settings.url)}
            entries[server.name] = entry | names.table("headers", settings.headers)
        elif settings:
            program, *arguments = names.command(settings.command)
            entry = {"type": "stdio", "command": program, "args": arguments}
            entries[server.name] = entry | names.table("env", settings.environment)
            if settings.cwd:
                notes.append(f"{server.name} runs in {settings.cwd}, which a .mcp.json cannot say.")
        if names.made:
            notes.append(f"Set {', '.join(names.made)} for {server.name}: OpenCode's config has the values.")
    return entries, notes


class _Placeholders:
    """Replaces the secrets of one server with variables. `made` has the names that it made up."""

    def __init__(self, server: ConfiguredServer) -> None:
        self._server, self._settings = server.name, repr(server.settings)
        self.made: list[str] = []

    def table(self, key: str, values: Mapping[str, str]) -> dict[str, object]:
        return {key: {name: self._named(name, value) for name, value in values.items()}} if values else {}

    def command(self, words: Sequence[str]) -> list[str]:
        """Convert a command's words. A word that follows a long option is taken for that option's value."""
        converted = []
        for previous, word in itertools.pairwise(["", *words]):
            is_value = re.fullmatch(r"--[\w-]+", previous) and not word.startswith("-")
            converted.append(self._named(previous.lstrip("-") if is_value else "", word))
        return converted

    def text(self, text: str, label: str = "") -> str:
        """Turn each `{env:NAME}` into `${NAME}`, and each `{file:PATH}` or secret into a new variable."""
        if os.path.isabs(text) and os.path.exists(text):
            return text
        text = PLACEHOLDER.sub(lambda found: f"${{{found[2]}}}" if found[1] == "env" else _SECRET, text)
        pieces = _REFERENCE.split(redaction.redact(text, _SECRET))
        pieces[::2] = [redaction.OPAQUE.sub(_SECRET, piece) for piece in pieces[::2]]
        return re.sub(re.escape(_SECRET), lambda _: self._make(label), "".join(pieces))

    def _named(self, name: str, value: str) -> str:
        """Convert the value of a header, variable or option, whose name may show that it is a secret."""
        if redaction.secret_name(name) and holds_secret(name, value):
            scheme = re.match(r"(?i)(bearer|basic|token) ", value)
            return (scheme[0] if scheme else "") + self._make(name)
        return self.text(value, name)

    def _make(self, label: str) -> str:
        """Make up an unused variable name from the server's name and `label`, and return a reference to it."""
        name = re.sub(r"[^A-Z0-9]+|^(?=\d)", "_", f"{self._server}_{label or 'KEY'}".upper())
        numbered = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
        self.made.append(
            next(
                candidate
                for candidate in numbered
                if candidate not in self.made and f"{{env:{candidate}}}" not in self._settings
            )
        )
        return f"${{{self.made[-1]}}}"
