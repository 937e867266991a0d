"""Starting the installed OpenCode as the user has it set up, and asking what it loaded."""

import contextlib
import json
import pathlib
import re
import secrets
import socket
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any, NamedTuple
from urllib.parse import unquote, urlsplit

import httpx

from ocbb import invocation, process
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import catalog
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.server import launch, records
from ocbb.hosts.opencode.server.api import Endpoint, ServerApi
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.server.programs import HostProgram
from ocbb.hosts.opencode.settings import INLINE
from ocbb.install.jsonc import Jsonc
from ocbb.process import tree

_V1_FAILURE = re.compile(r'message="failed to load plugin".*? path=("[^"]*"|\S+) error=(.*)')


class PrivateServer(NamedTuple):
    """A running OpenCode that only the doctor uses, and the file that collects its output."""

    program: HostProgram
    endpoint: Endpoint
    log: IO[bytes]


class Loaded(NamedTuple):
    """What a host loaded. v1 lists its tools and no plugins, and v2 the reverse.

    `failed` has the reason for each plugin that did not load, and `agents` each agent's model.
    """

    tools: list[str]
    active: list[str]
    failed: dict[str, str]
    models: list[str]
    agents: dict[str, str]


@contextlib.contextmanager
def started(
    program: HostProgram, directory: str, switched_off: Iterable[str], *, online: bool
) -> Iterator[PrivateServer]:
    """Run a private server, without the MCP servers that `switched_off` names."""
    with contextlib.ExitStack() as stack:
        env = dict(invocation.environ()) | _without_servers(switched_off)
        if not online:
            # A port that is ours and never listens, so that whatever the host tries to fetch is refused here.
            closed = stack.enter_context(socket.socket())
            closed.bind(("127.0.0.1", 0))
            env |= _offline(closed.getsockname()[1])
        if program.host == "v2" and not _v2_has_run():
            env["OPENCODE_DB"] = ":memory:"
        password = secrets.token_urlsafe(32)
        env = launch.with_password(env, program, password)
        # Given port 0, v1 takes the one that `ocbb up` needs.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        extra = ["--stdio"] if program.host == "v2" else ["--print-logs", "--log-level", "ERROR"]
        log = stack.enter_context(tempfile.TemporaryFile("a+b"))
        command = [program.path, "serve", "--hostname", "127.0.0.1", "--port", str(port), *extra]
        child = stack.enter_context(
            process.spawn(command, cwd=directory, env=env, stdin=process.PIPE, stdout=log, stderr=log)
        )
        stack.callback(tree.end, child)
        server = PrivateServer(program, Endpoint(f"http://127.0.0.1:{port}", password, "private"), log)
        if not tree.came_up(child, lambda: f":{port}".encode() in _logged(server)):
            raise launch.not_started(program, _logged(server))
        yield server


def inspect(server: PrivateServer, directory: str) -> Loaded:
    """Ask a running host which plugins, tools, models and agents it has."""
    return _inspect_v2(server, directory) if server.program.host == "v2" else _inspect_v1(server)


def models(server: PrivateServer, directory: str) -> dict[str, Model]:
    """Return the catalog's entries for the connected providers, by name."""
    if server.program.host == "v1":
        return catalog.from_v1(_get_v1(server, "/config/providers")["providers"])
    with contextlib.closing(ServerApi(server.endpoint)) as api:
        _ = Catalog(api, directory).plugins
        return catalog.from_v2(api.get(list[dict[str, Any]], "/model", at=directory))


def _without_servers(names: Iterable[str]) -> dict[str, str]:
    """Return the environment variables that switch these MCP servers off."""
    # v2 passes over an entry that holds `enabled` alone.
    entries = {name: {"type": "local", "command": ["false"], "enabled": False} for name in names}
    if not entries:
        return {}
    return {INLINE: json.dumps(Jsonc(invocation.environ().get(INLINE, ""), INLINE).value | {"mcp": entries})}


def _offline(port: int) -> Mapping[str, str]:
    """Return the environment variables that keep a host off the network. `port` is a closed one, used as the proxy."""
    proxies = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), f"http://127.0.0.1:{port}")
    proxies["NO_PROXY"] = "127.0.0.1,localhost"
    return {
        **proxies,
        **{name.lower(): value for name, value in proxies.items()},
        **{f"OPENCODE_DISABLE_{name}": "1" for name in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD")},
        "npm_config_offline": "true",
        "OCBB_OFFLINE": "1",
    }


def _v2_has_run() -> bool:
    """Tell whether v2 has used the hosts' shared database.

    The doctor must not be the first: v2's first start migrates v1's database, or else creates one that v1 cannot open.
    """
    data = invocation.environ().get("XDG_DATA_HOME") or invocation.expanduser("~/.local/share")
    path = pathlib.Path(data, "opencode", invocation.environ().get("OPENCODE_DB") or "opencode.db").absolute()
    with (
        contextlib.suppress(sqlite3.Error),
        contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db,
    ):
        return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_v2'").fetchone())
    return False


def _logged(server: PrivateServer) -> bytes:
    """Return the host's output, without colours and without the value that v1 quotes for a bad setting."""
    server.log.seek(0)
    return re.sub(rb"(?m), got .* (?=\S+$)", b" at ", re.sub(rb"\x1b\[[\d;]*m", b"", server.log.read()))


def _get_v1(server: PrivateServer, path: str) -> Any:
    auth = (records.USER, server.endpoint.password)
    try:
        reply = httpx.get(server.endpoint.url + path, auth=auth, timeout=120, trust_env=False, verify=False)
        if reply.is_success:
            return reply.json()
        said = f"HTTP {reply.status_code}"  # the body can quote the config
    except (httpx.HTTPError, ValueError) as error:
        said = str(error) or type(error).__name__
    raise OcbbError(f"It did not answer {path}: {said}")


def _inspect_v1(server: PrivateServer) -> Loaded:
    paths = ("/experimental/tool/ids", "/config/providers", "/agent")
    tools, providers, agents = (_get_v1(server, path) for path in paths)
    log = _logged(server).decode(errors="replace")
    failed = {_path(where.strip('"')): why.strip('"\r') for where, why in _V1_FAILURE.findall(log)}
    if unstarted := re.search(r"ocbb could not start.*", log):
        failed["ocbb"] = unstarted[0]
    chosen = {
        agent["name"]: "{providerID}/{modelID}".format_map(agent["model"]) for agent in agents if agent.get("model")
    }
    return Loaded(tools, [], failed, list(catalog.from_v1(providers["providers"])), chosen)


def _inspect_v2(server: PrivateServer, directory: str) -> Loaded:
    active, failed = [], {}
    with contextlib.closing(ServerApi(server.endpoint)) as api:
        listings = Catalog(api, directory)
        for plugin in listings.plugins:
            where = _path(plugin["source"].get("path") or plugin["source"].get("target") or plugin.get("id", ""))
            if plugin["state"]["status"] == "active":
                active.append(where)
            else:
                failed[where] = plugin["state"].get("error", "").partition("\n")[0]
        chosen = {agent.id: agent.model.name for agent in listings.agents if agent.model}
        return Loaded([], active, failed, [model.name for model in listings.models], chosen)


def _path(source: str) -> str:
    return unquote(urlsplit(source).path) if source.startswith("file:") else source
