"""The MCP servers that a host in a directory gets: ocbb's built-in ones, and the user's over them."""

import contextlib
import os
import re
import shutil
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from ocbb import invocation, redaction
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.doctor.config_layers import Layer
from ocbb.hosts.opencode.install.servers import PLACEHOLDER
from ocbb.hosts.opencode.settings import mcp_entries
from ocbb.hosts.opencode.workflow import Workflow
from ocbb.install import files

BUILT_IN = "built-in"


class Local(msgspec.Struct, tag="local"):
    command: Annotated[list[str], msgspec.Meta(min_length=1)]
    environment: dict[str, str] = {}
    cwd: str = ""


class Remote(msgspec.Struct, tag="remote"):
    url: str
    headers: dict[str, str] = {}
    oauth: object = None


class Server(NamedTuple):
    """`settings` still holds its placeholders. It is None if the server is off or malformed, as `remark` says."""

    name: str
    source: str
    settings: Local | Remote | None
    remark: str = ""
    malformed: bool = False

    @property
    def target(self) -> str:
        """The program or the host, and no more: an argument or a path can be a key."""
        if isinstance(self.settings, Remote):
            return origin(self.settings.url)
        return self.settings.command[0] if self.settings else ""

    def fill(self, text: str) -> str:
        """As the hosts do it, an unset variable is empty."""

        def value(found: re.Match[str]) -> str:
            if found[1] == "env":
                return invocation.environ().get(found[2], "")
            path = os.path.join(os.path.dirname(self.source), invocation.expanduser(found[2]))
            if (data := files.read(path)) is None:
                raise OcbbError(f"{path} does not exist")
            return files.decode(data, path).strip()

        return PLACEHOLDER.sub(value, text)

    def hide(self, text: str) -> str:
        """What the server or a library said, without any value that the server was given."""
        values = []
        for each in self._texts():
            with contextlib.suppress(OcbbError, OSError):
                values += [self.fill(it) for it in (each, *each.split(), *(it[0] for it in PLACEHOLDER.finditer(each)))]
        for value in sorted({it for it in values if len(it) >= 6}, key=len, reverse=True):
            text = text.replace(value, redaction.MASK)
        return redaction.OPAQUE.sub(redaction.MASK, redaction.scrub(text))[:300]

    def _texts(self) -> list[str]:
        if isinstance(self.settings, Remote):
            return [self.settings.url, *self.settings.headers.values()]
        return [*self.settings.command[1:], *self.settings.environment.values()] if self.settings else []

    @property
    def unset(self) -> list[str]:
        named = (found for text in self._texts() for found in PLACEHOLDER.findall(text))
        return sorted({name for kind, name in named if kind == "env" and not invocation.environ().get(name)})


class Status(NamedTuple):
    name: str
    state: str  # "configured", "off", "connected", "needs-auth" or "failed"
    target: str
    source: str
    detail: str


def inventory(workflow: Workflow, layers: Sequence[Layer]) -> list[Server]:
    merged: dict[str, tuple[str, Any]] = {}
    for layer in layers:
        for name, (_, entry) in mcp_entries(layer.value).items():
            earlier = merged[name][1] if name in merged else {}
            if isinstance(earlier, dict) and isinstance(entry, dict) and "type" not in entry:
                entry = earlier | entry
            merged[name] = layer.source, entry
    servers = _built_in(workflow) | {name: _parse(name, source, entry) for name, (source, entry) in merged.items()}
    return [
        Server(name, it.source, None, "in disabled_mcps") if name in workflow.config.disabled_mcps else it
        for name, it in servers.items()
    ]


def statuses(servers: Sequence[Server], directory: str, probe_seconds: float | None = None) -> list[Status]:
    """Nothing is started or contacted unless `probe_seconds` is given."""
    found = {it.name: _status(it, directory) for it in servers}
    if probe_seconds is not None:
        from ocbb.hosts.opencode.doctor.probe import probe

        asked = [it for it in servers if found[it.name].state == "configured"]
        for name, (state, detail) in probe(asked, directory, probe_seconds).items():
            found[name] = found[name]._replace(
                state=state, detail="; ".join(filter(None, [detail, found[name].detail]))
            )
    return list(found.values())


def origin(url: str) -> str:
    with contextlib.suppress(ValueError):
        if (parts := urlsplit(url)).netloc:
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    return found[0] if (found := PLACEHOLDER.match(url)) else redaction.MASK


def _built_in(workflow: Workflow) -> dict[str, Server]:
    return {
        name: Server(name, BUILT_IN, None, it.left_out) if it.left_out else _parse(name, BUILT_IN, it.entry())
        for name, it in workflow.built_in_servers.items()
    }


def _parse(name: str, source: str, entry: object) -> Server:
    if isinstance(entry, dict) and (entry.get("enabled") is False or entry.get("disabled") is True):
        return Server(name, source, None, "switched off")
    try:
        return Server(name, source, msgspec.convert(entry, Local | Remote))
    except msgspec.ValidationError as error:
        return Server(name, source, None, str(error), malformed=True)


def _status(server: Server, directory: str) -> Status:
    state, detail = "configured", ", ".join(f"{name} is not set" for name in server.unset)
    if not server.settings:
        state, detail = "failed" if server.malformed else "off", server.remark
    elif isinstance(local := server.settings, Local) and not PLACEHOLDER.search(program := local.command[0]):
        path = os.path.join(directory, local.cwd, program) if os.path.dirname(program) else program
        if "PATH" not in local.environment and not shutil.which(path):
            state, detail = "failed", "there is no such program"
    return Status(server.name, state, redaction.redact(server.target), server.source, detail)
