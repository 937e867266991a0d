"""A worker's or an MCP server's side of the shared service. Whatever the service does not answer is done here."""

import contextlib
import functools
import os
import pickle
import socket
import threading
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO, TypeVar

from ocbb import invocation, log
from ocbb.core import trust
from ocbb.core.access import Shell
from ocbb.core.context import Context, Project
from ocbb.core.sharing import Need
from ocbb.errors import OcbbError, explain
from ocbb.hashline import style
from ocbb.process import Cancel
from ocbb.relay import address, channel
from ocbb.relay.channel import Channel, GoneError, UnansweredError
from ocbb.search.index.index import Index
from ocbb.serve.shared import control
from ocbb.serve.shared.code import Code

A = TypeVar("A")
T = TypeVar("T")

# From this many files on, a second Python process adds little to the memory that the index takes anyway.
LARGE_TREE = 20_000
_MAX_FAILURES = 3
_SEARCH = ("search",)
_UNSEARCHED = ("node_modules", "__pycache__", "venv", "target")


def attach(project: Project) -> None:
    """Give a project its link to the service, or an index of its own if it may not use one."""
    project.link = to_service(project)
    if not project.link and project.config.index:
        project.index = Index(project.workspace.root)


def to_service(project: Project) -> "ServiceLink | None":
    """Return a link for a project, or None if it may not use a service. Nothing is started or connected yet."""
    place = address.of(project.workspace.root, invocation.environ()) if project.config.service else None
    return ServiceLink(project, place) if place else None


class ServiceLink:
    """Sends a project's searches and language server requests to the service, and starts it where that pays.

    Once the project has its own index or its own language servers, it keeps to them, so that none is held twice.
    """

    def __init__(self, project: Project, place: address.Address) -> None:
        self._project = project
        self._place = place
        self._code_version = Code().version
        self._session = os.urandom(16)
        self._idle: list[Channel] = []  # each call that runs at the same time needs a connection of its own
        self._lock = threading.Lock()
        self._starting = threading.Lock()
        self._own_index_mark: BinaryIO | None = None
        self._has_own_servers = False
        self._has_new_views = False
        self._failures = 0  # in a row
        self._is_closed = False

    def run(self, step: Callable[[A, Context], T], argument: A, context: Context, need: Need) -> T:
        if self._is_served_here(need):
            return step(argument, context)
        flags = {
            "in_shell": invocation.in_shell(),
            "has_shell": isinstance(context.access, Shell),
            "for_model": context.for_model,
        }
        # Nearly every search would ask this, which takes a round trip.
        is_asked_ahead = need == "index" and not context.access.search_asks()
        answers = [(_SEARCH, _answer(context, _SEARCH))] if is_asked_ahead else []
        request = ("step", pickle.dumps((step, argument)), style.current(), flags, answers)
        try:
            succeeded, value = self._request(request, context.cancel, functools.partial(_answer, context), need)
        except UnansweredError:
            context.cancel.check()
            self._take_over(need)
            return step(argument, context)
        self._has_new_views = True
        if not succeeded:
            raise OcbbError(value)
        result: T = pickle.loads(value)
        return result

    def files_changed(self, names: Sequence[str] | None) -> None:
        with contextlib.suppress(UnansweredError):
            self._request(("changed", None if names is None else list(names)), Cancel())

    def collect_views(self) -> None:
        if self._has_new_views:
            self._has_new_views = False
            with contextlib.suppress(UnansweredError):  # the shared record still has them, as it does a shell's
                self._project.record.add_own_views(pickle.loads(self._request(("views",), Cancel())))

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            idle, self._idle = self._idle, []
        for service in idle:
            service.close()
        if self._own_index_mark:
            self._own_index_mark.close()

    def _is_served_here(self, need: Need) -> bool:
        if need == "index":
            return self._project.index is not None or not self._project.config.index
        return self._has_own_servers

    def _take_over(self, need: Need) -> None:
        """Keep the index or the servers in this process from now on, unless the service is worth another try."""
        with self._lock:
            if 0 < self._failures < _MAX_FAILURES and need == "index":
                return
            if need == "index":
                self._project.index = self._project.index or Index(self._project.workspace.root)
            elif need == "language servers":
                self._has_own_servers = True

    def _request(
        self,
        request: tuple[Any, ...],
        cancel: Cancel,
        answer: Callable[[Any], Any] | None = None,
        need: Need | None = None,
    ) -> Any:
        """Send a request, and return its result. If the service has ended since the last one, its successor gets it."""
        try:
            return self._request_once(request, cancel, answer, need)
        except GoneError:
            if cancel.is_set:
                raise
            return self._request_once(request, cancel, answer, need)

    def _request_once(
        self, request: tuple[Any, ...], cancel: Cancel, answer: Callable[[Any], Any] | None, need: Need | None
    ) -> Any:
        with self._lock:
            kept = self._idle.pop() if self._idle else None
        service = kept or self._connect(need)
        try:
            with cancel.runs(functools.partial(_interrupt, service)):
                if not kept:
                    service.request(self._greeting())
                result = service.request(request, answer)
        except BaseException as error:
            service.close()
            if isinstance(error, UnansweredError) and not cancel.is_set:
                self._note_failure(str(error) or "it has ended")
            raise
        with self._lock:
            self._failures = 0
            if self._is_closed or cancel.is_set:
                service.close()
            else:
                self._idle.append(service)
        return result

    def _connect(self, need: Need | None) -> Channel:
        """Connect to the service, having started it if that pays for this need."""
        place = self._place
        if self._failures >= _MAX_FAILURES or self._is_closed:
            raise UnansweredError
        service = channel.connect(place.path, place.rights)
        if service:
            return service
        if need not in ("index", "language servers"):
            raise UnansweredError
        with self._starting:
            if need == "index" and self._is_better_off_alone():
                self._failures = 0  # so that it makes its index now, without another try
                raise UnansweredError
            if not channel.is_listening(place.path):
                control.start(place)
        if service := channel.connect(place.path, place.rights):
            return service
        self._note_failure("it did not start")
        raise UnansweredError

    def _is_better_off_alone(self) -> bool:
        """Whether this is the only session that searches a small tree, so that a service would save nothing."""
        if self._is_large:
            return False
        self._own_index_mark = self._own_index_mark or control.mark_own_index(self._place)
        return self._own_index_mark is not None

    def _greeting(self) -> tuple[Any, ...]:
        caller = (invocation.cwd(), dict(invocation.environ()), invocation.parent_pid())
        project = self._project.workspace.root, pickle.dumps(self._project.config)
        return "session", self._place.identity, caller, self._code_version, self._session, *project

    def _note_failure(self, reason: str) -> None:
        with self._lock:
            self._failures += 1
            idle, self._idle = self._idle, []
        for service in idle:
            service.close()
        log.logger().info("the shared service did not answer: {}", reason)

    @functools.cached_property
    def _is_large(self) -> bool:
        """Whether the workspace has enough files for a shared index to pay. This is a quick estimate."""
        count = 0
        for _, folders, names in os.walk(self._project.workspace.root):
            folders[:] = [name for name in folders if not name.startswith(".") and name not in _UNSEARCHED]
            count += len(names)
            if count >= LARGE_TREE:
                return True
        return False


def _answer(context: Context, question: tuple[Any, ...]) -> tuple[bool, object]:
    """Make one of the service's checks by the call's own rules. Return whether it passed, and its value or message."""
    try:
        match question:
            case ("reach", path):
                context.access.reach(path, write=False)
                return True, None
            case ("read", paths):
                context.access.read(paths)
                return True, None
            case ("search",):
                return True, pickle.dumps(context.access.search())
            case ("is_trusted",):
                return True, trust.for_call(context)
    except (OcbbError, OSError) as error:
        return False, explain(error)
    return False, "The shared service asked an unknown question."


def _interrupt(service: Channel) -> None:
    """End the wait for a reply. The service then cancels the work."""
    with contextlib.suppress(OSError):
        service.socket.shutdown(socket.SHUT_RDWR)
