"""A project's language servers: started on need, replaced when they crash, stopped when idle.

Listeners and gates ask this module whether a server is warm, so it loads the rest only once one is needed.
"""

import functools
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from ocbb import invocation
from ocbb.core import sharing
from ocbb.core.context import AfterWriteHook, Context, Project, Result
from ocbb.errors import OcbbError

if TYPE_CHECKING:
    from ocbb.features.lsp.client import LspClient
    from ocbb.features.lsp.connection import Deadline
    from ocbb.features.lsp.launch import Launch
    from ocbb.features.lsp.table import Server
    from ocbb.hashline.writer import Change

T = TypeVar("T")
IDLE_SECONDS = 300.0
MAX_RUNNING = 8
_MAX_STALLS = 2


class Assignment(NamedTuple):
    """The files that one server answers for below one root. `launch` is None if it cannot be started."""

    server: "Server"
    launch: "Launch | None"
    paths: list[str]


def any_running(project: Project) -> bool:
    """Whether the project has a running server, here or in the shared service."""
    return sharing.run(_any_running, None, sharing.unattended(project), "running language servers")


def _any_running(_: None, context: Context) -> bool:
    return bool(context.project.part(ServerPool).running)


class ServerPool(AfterWriteHook):
    """The pool of a project's running servers, one for each `Launch.key`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.workspace = project.workspace
        self._clients: dict[tuple[str, str, bool], LspClient] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._idle_thread_started = False

    @functools.cached_property
    def table(self) -> "list[Server]":
        from ocbb.features.lsp import table

        return table.configured(self._project.config)

    @property
    def running(self) -> list[str]:
        """The names of the servers that run in this process."""
        return [client.name for client in list(self._clients.values())]

    def after_write(self, result: Result, context: Context, changes: "Sequence[Change]") -> Result:
        """Add an edit's new errors to its reply. Only running servers are asked, so no edit waits for one to start."""
        if not any_running(self._project):
            return result
        from ocbb.features.lsp import post_edit

        return post_edit.added_to(result, context, changes)

    def is_warm(self, launch: "Launch") -> bool:
        """Return whether the server is running and has finished initializing."""
        client = self._clients.get(launch.key)
        return bool(client and client.capabilities is not None and not client.connection.failure)

    def assign(self, paths: Iterable[str], *, trusted: bool) -> list[Assignment]:
        """Group the files by server and root, in the table's order. A file can have several servers, or none.

        `trusted` says whether the servers may run the project's code.
        """
        from ocbb.features.lsp import launch

        assignments, paths, root_of = [], list(paths), functools.cache(launch.root)
        for server in self.table:
            roots: dict[str | None, list[str]] = {}
            for path in paths:
                if path.endswith(server.extensions):
                    limits = server.markers, server.outermost, server.optional
                    roots.setdefault(root_of(os.path.dirname(path), self.workspace.root, *limits), []).append(path)
            assignments += [
                Assignment(server, launch.plan(server, root, trusted=trusted), own)
                for root, own in roots.items()
                if root
            ]
        return assignments

    def use(self, launch: "Launch", deadline: "Deadline", work: "Callable[[LspClient], T]", *, start: bool = True) -> T:
        """Do some work with a server. If it crashes or is outdated, a new one does it, unless `start` is false."""
        from ocbb.features.lsp.client import OutdatedError
        from ocbb.features.lsp.connection import CrashedError, DeadlineError

        crashes = 0
        for remaining in reversed(range(3 if start else 1)):
            client = self._client(launch, start=start)
            try:
                with client.lease(deadline):
                    done = work(client)
                client.stalls = 0
                return done
            except DeadlineError:
                # Neither an edit's short wait nor one spent behind another caller says that it hangs.
                if start and not client.busy:
                    client.stalls += 1
                if client.stalls >= _MAX_STALLS:
                    self._stop(client, "hung")
                raise
            except CrashedError as error:
                outdated = isinstance(error, OutdatedError)
                if not outdated:
                    crashes += 1
                self._stop(client, "is outdated" if outdated else "crashed")
                if not remaining or crashes > 1:
                    raise
        raise AssertionError

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            clients, self._clients = list(self._clients.values()), {}
        for client in clients:
            client.close()

    def _client(self, launch: "Launch", *, start: bool) -> "LspClient":
        """Return the running client for a launch, starting it and stopping surplus ones as needed."""
        from ocbb.features.lsp.client import LspClient

        key = launch.key
        if (known := self._clients.get(key)) and (known.connection.failure or known.launch != launch):
            self._stop(known, "crashed" if known.connection.failure else "is outdated")
        with self._lock:
            if key not in self._clients:
                if self._closed.is_set() or not start:
                    raise OcbbError(f"{launch.server.name} is not running.")
                self._clients[key] = LspClient(launch, self.workspace)
            if not self._idle_thread_started:
                self._idle_thread_started = True
                invocation.Thread(target=self._stop_idle_servers, daemon=True).start()
            client = self._clients[key]
            client.last_used = time.monotonic()
            spare = self._unused_clients()[: max(len(self._clients) - MAX_RUNNING, 0)]
        for other in spare:
            if other is not client:
                self._stop(other, "made room for another")
        return client

    def _unused_clients(self) -> "list[LspClient]":
        """Return the clients that nobody is using, least recently used first."""
        return sorted(
            (client for client in list(self._clients.values()) if not client.busy), key=lambda client: client.last_used
        )

    def _stop_idle_servers(self) -> None:
        while not self._closed.wait(IDLE_SECONDS / 10):
            for client in self._unused_clients():
                if time.monotonic() - client.last_used > IDLE_SECONDS:
                    self._stop(client, "was idle")

    def _stop(self, client: "LspClient", reason: str) -> None:
        from ocbb import log

        key = client.launch.key
        with self._lock:
            if self._clients.get(key) is not client:
                return
            del self._clients[key]
        client.close()
        log.logger().info("language server {} {}, and was stopped", client.name, reason)
