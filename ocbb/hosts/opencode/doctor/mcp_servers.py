"""The MCP servers that a host in a directory gets: ocbb's built-in ones, and the user's over them."""

import contextlib
import os
import re
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from ocbb import invocation, process, redaction
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.doctor.config_layers import Layer
from ocbb.hosts.opencode.settings import mcp_entries
from ocbb.hosts.opencode.workflow import Workflow
from ocbb.install import files
from ocbb.install.servers import PLACEHOLDER

BUILT_IN = "built-in"


class Local(msgspec.Struct, tag="local"):
    """The settings of a server that the host starts as a program."""

    command: Annotated[list[str], msgspec.Meta(min_length=1)]
    environment: dict[str, str] = {}
    cwd: str = ""


class Remote(msgspec.Struct, tag="remote"):
    """The settings of a server that the host reaches at a URL."""

    url: str
    headers: dict[str, str] = {}
    oauth: object = None


class ConfiguredServer(NamedTuple):
    """One MCP server, and the file that defines it.

    `settings` still holds its placeholders. It is None if the server is off or malformed, as `remark` says.
    """

    name: str
    source: str
    settings: Local | Remote | None
    remark: str = ""
    malformed: bool = False

    @property
    def target(self) -> str:
        """The server's program or host, and no more, since an argument or a URL's path can be a key."""
        if isinstance(self.settings, Remote):
            return origin(self.settings.url)
        return self.settings.command[0] if self.settings else ""

    def fill(self, text: str) -> str:
        """Replace `{env:NAME}` and `{file:PATH}` with their values. As in the hosts, an unset variable is empty."""

        def value(found: re.Match[str]) -> str:
            if found[1] == "env":
                return invocation.environ().get(found[2], "")
            path = os.path.join(os.path.dirname(self.source), invocation.expanduser(found[2]))
            if (data := files.read(path)) is None:
                raise OcbbError(f"{path} does not exist")
            return files.decode(data, path).strip()

        return PLACEHOLDER.sub(value, text)

    def hide(self, text: str) -> str:
        """Mask, in what the server or a library said, every value that the server was given."""
        values = []
        for setting in self._texts():
            placeholders = [found[0] for found in PLACEHOLDER.finditer(setting)]
            with contextlib.suppress(OcbbError, OSError):
                values += [self.fill(piece) for piece in (setting, *setting.split(), *placeholders)]
        for value in sorted({value for value in values if len(value) >= 6}, key=len, reverse=True):
            text = text.replace(value, redaction.MASK)
        return redaction.OPAQUE.sub(redaction.MASK, redaction.scrub(text))[:300]

    def _texts(self) -> list[str]:
        if isinstance(self.settings, Remote):
            return [self.settings.url, *self.settings.headers.values()]
        return [*self.settings.command[1:], *self.settings.environment.values()] if self.settings else []

    @property
    def unset(self) -> list[str]:
        """The variables that the settings refer to, and that are not set."""
        named = (found for text in self._texts() for found in PLACEHOLDER.findall(text))
        return sorted({name for kind, name in named if kind == "env" and not invocation.environ().get(name)})


class McpStatus(NamedTuple):
    """One row of `ocbb mcp-status`."""

    name: str
    state: str  # "configured", "off", "connected", "needs-auth" or "failed"
    target: str
    source: str
    detail: str


def inventory(workflow: Workflow, layers: Sequence[Layer]) -> list[ConfiguredServer]:
    """List the servers. A config's entry without a `type` only amends the earlier one of its name."""
    merged: dict[str, tuple[str, Any]] = {}
    for layer in layers:
        for name, (_, entry) in mcp_entries(layer.value).items():
            earlier = merged[name][1] if name in merged else {}
            if isinstance(earlier, dict) and isinstance(entry, dict) and "type" not in entry:
                entry = earlier | entry
            merged[name] = layer.source, entry
    servers = _built_in(workflow) | {name: _parse(name, source, entry) for name, (source, entry) in merged.items()}
    return [
        ConfiguredServer(name, server.source, None, "in disabled_mcps")
        if name in workflow.config.disabled_mcps
        else server
        for name, server in servers.items()
    ]


def statuses(
    servers: Sequence[ConfiguredServer], directory: str, probe_seconds: float | None = None
) -> list[McpStatus]:
    """Return each server's status. Nothing is started or contacted unless `probe_seconds` is given."""
    found = {server.name: _status(server, directory) for server in servers}
    if probe_seconds is not None:
        from ocbb.hosts.opencode.doctor.probe import probe

        asked = [server for server in servers if found[server.name].state == "configured"]
        for name, (state, detail) in probe(asked, directory, probe_seconds).items():
            found[name] = found[name]._replace(
                state=state, detail="; ".join(filter(None, [detail, found[name].detail]))
            )
    return list(found.values())


def origin(url: str) -> str:
    """Return a URL's scheme and host, without credentials or a path."""
    with contextlib.suppress(ValueError):
        if (parts := urlsplit(url)).netloc:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return found[0] if (found := PLACEHOLDER.match(url)) else redaction.MASK


def _built_in(workflow: Workflow) -> dict[str, ConfiguredServer]:
    return {
        name: ConfiguredServer(name, BUILT_IN, None, server.left_out)
        if server.left_out
        else _parse(name, BUILT_IN, server.entry())
        for name, server in workflow.built_in_servers.items()
    }


def _parse(name: str, source: str, entry: object) -> ConfiguredServer:
    if isinstance(entry, dict) and (entry.get("enabled") is False or entry.get("disabled") is True):
        return ConfiguredServer(name, source, None, "switched off")
    try:
        return ConfiguredServer(name, source, msgspec.convert(entry, Local | Remote))
    except msgspec.ValidationError as error:
        return ConfiguredServer(name, source, None, str(error), malformed=True)


def _status(server: ConfiguredServer, directory: str) -> McpStatus:
    state, detail = "configured", ", ".join(f"{name} is not set" for name in server.unset)
    if not server.settings:
        state, detail = "failed" if server.malformed else "off", server.remark
    elif isinstance(local := server.settings, Local) and not PLACEHOLDER.search(program := local.command[0]):
        path = os.path.join(directory, local.cwd, program) if os.path.dirname(program) else program
        if "PATH" not in local.environment and not _is_runnable(path):
            state, detail = "failed", "there is no such program"
    return McpStatus(server.name, state, redaction.redact(server.target), server.source, detail)


def _is_runnable(program: str) -> bool:
    """Whether there is a program at this path or, for a bare name, in any directory on PATH."""
    folders = [""] if os.path.dirname(program) else invocation.exec_path()
    return any(process.executable(os.path.join(folder, program)) for folder in folders)
