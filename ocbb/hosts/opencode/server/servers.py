"""Which server to talk to: the one named, else one that is running, else a private one."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import urlsplit

import psutil

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server import programs, records
from ocbb.hosts.opencode.server.api import PASSWORDS, Endpoint, ServerApi, UnreachableError


class ServerConnections:
    """Finds a server on first use, and keeps the connections. Closing stops only a private server that this started.

    With `start_private`, the caller supplies the private server and stops it.
    """

    def __init__(
        self,
        directory: str,
        url: str | None = None,
        *,
        private: bool = False,
        start_private: Callable[[], Endpoint] | None = None,
    ) -> None:
        if url and private:
            raise OcbbError("A server's address and a private server exclude each other. Give one of them.")
        url = None if private else url or invocation.environ().get("OCBB_SERVER")
        self._given = _given(url) if url else None
        self._directory, self._private, self._start_private = directory, private, start_private
        self._stack = contextlib.ExitStack()
        self._api: ServerApi | None = None
        self._opened: dict[Endpoint, ServerApi] = {}

    @property
    def api(self) -> ServerApi:
        if self._api and self._api.endpoint.origin in ("up", "service") and self._api.endpoint not in _shared():
            self._api = None  # it has been stopped since
        self._api = self._api or self._connect()
        return self._api

    def close(self) -> None:
        self._api, self._opened = None, {}
        self._stack.close()

    def reconnect(self) -> ServerApi:
        """Connect again after a failure: to the same server while it lives, else to one that can read the shared
        records.
        """
        if self._api and self._api.endpoint not in self._known():
            self.close()
        self.api.version()
        return self.api

    def running(self, thread: str) -> ServerApi | None:
        """Return the server that is at work on a thread or its subagents. It may be another command's private one."""
        for endpoint in self._known():
            api = self._open(endpoint)
            try:
                busy = api.active()
                if thread in busy or (busy and any(child.id in busy for child in api.descendants(thread))):
                    return api
            except UnreachableError:
                if endpoint.origin == "given":
                    raise
        return None

    def _known(self) -> list[Endpoint]:
        if self._given:
            return [self._given]
        return [*_shared(), *(Endpoint(record.url, record.password, "private") for record in records.private_servers())]

    def _open(self, endpoint: Endpoint) -> ServerApi:
        if endpoint not in self._opened:
            self._opened[endpoint] = self._stack.enter_context(contextlib.closing(ServerApi(endpoint)))
        return self._opened[endpoint]

    def _connect(self) -> ServerApi:
        candidates: Iterable[Endpoint] = []
        if self._given:
            candidates = [self._given]
        elif not self._private:
            candidates = _shared()
        for endpoint in candidates:
            api = self._open(endpoint)
            if programs.supported(version := api.version()):
                return api
            if self._given:
                raise programs.unsupported(endpoint.url, version, "opencode2 upgrade")
        if self._start_private:
            return self._open(self._start_private())
        from ocbb.hosts.opencode.server import launch

        return self._open(self._stack.enter_context(launch.private(programs.for_threads(), self._directory)))


def _given(url: str) -> Endpoint:
    """Check an address that the user gave, and pair it with the password from the environment."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise OcbbError("A server's address looks like http://127.0.0.1:4096. Its password goes in OPENCODE_PASSWORD.")
    return Endpoint(url, invocation.environ().get(PASSWORDS["v2"], ""), "given")


def _shared() -> Iterator[Endpoint]:
    """Yield the server of `ocbb up` and OpenCode's service, where they run.

    No port is probed: a password goes only to an address whose recorded process still runs.
    """
    record = records.load(records.MANAGED)
    if record and programs.supported(record.opencode) and record.process():
        yield Endpoint(record.url, record.password, "up")
    if service := _service():
        yield service


def _service() -> Endpoint | None:
    """Return OpenCode's own background server, which registers itself in a file."""
    state = invocation.environ().get("XDG_STATE_HOME") or os.path.join(invocation.home(), ".local", "state")
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, psutil.Error):
        with open(os.path.join(state, "opencode", "service.json"), "rb") as file:
            entry = json.load(file)
        if "--service" in psutil.Process(entry["pid"]).cmdline():
            return Endpoint(entry["url"], entry.get("password", ""), "service")
    return None
