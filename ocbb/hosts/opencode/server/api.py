"""The v2 server's HTTP API: typed replies, paging, and errors that name the fix."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeVar

import httpx
import msgspec

from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server.programs import UnusableError
from ocbb.hosts.opencode.server.records import USER
from ocbb.hosts.opencode.v2 import wire

T = TypeVar("T")
PASSWORDS = {"v1": "OPENCODE_SERVER_PASSWORD", "v2": "OPENCODE_PASSWORD"}  # where each host looks for it
_LARGEST_PAGE = 200


class UnreachableError(UnusableError):
    """The server did not answer, or not as OpenCode v2."""


class HttpStatusError(OcbbError):
    """The server answered with an HTTP error status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Endpoint(NamedTuple):
    """A server's address and password, and how it was found. Its repr leaves the password out."""

    url: str
    password: str
    origin: str  # "given", "up", "service" or "private"

    def __repr__(self) -> str:
        return f"Endpoint({self.url!r}, origin={self.origin!r})"


_FIXES = {
    "given": "Check the address, and the password in OPENCODE_PASSWORD.",
    "up": "Run `ocbb restart`.",
    "service": "Run `opencode2 service restart`.",
    "private": "Run `ocbb doctor`.",
}


class ServerApi:
    """A connection to one v2 server."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        # No proxy: it would see the password. Loading the certificates costs more than most commands.
        self.http = httpx.Client(
            base_url=f"{endpoint.url.rstrip('/')}/api",
            auth=(USER, endpoint.password),
            timeout=httpx.Timeout(120, connect=10),
            trust_env=False,
            verify=endpoint.url.startswith("https:"),
        )

    def close(self) -> None:
        self.http.close()

    def unreachable(self, reason: object) -> UnreachableError:
        """Build the error for a server that does not answer, with the fix that suits its origin."""
        problem = f"The OpenCode server at {self.endpoint.url} is unreachable ({reason})."
        return UnreachableError("unreachable", problem, _FIXES[self.endpoint.origin])

    def call(self, method: str, path: str, body: object = None, *, seconds: float | None = None, **query: Any) -> Any:
        """Send a request, and return the whole decoded reply. The keyword `at` limits a listing to one project."""
        params = {
            "location[directory]" if key == "at" else key: argument
            for key, argument in query.items()
            if argument is not None
        }
        try:
            reply = self.http.request(
                method,
                path,
                params=params,
                content=None if body is None else json.dumps(msgspec.to_builtins(body)),
                headers={} if body is None else {"content-type": "application/json"},
                timeout=seconds or self.http.timeout,
            )
        except httpx.HTTPError as error:
            raise self.unreachable(str(error) or type(error).__name__) from error
        if reply.status_code == 401:
            raise self.unreachable("it refused the password")
        try:
            # Not msgspec's decoder, which refuses the halves of an emoji that the server leaves where it cuts text.
            value = json.loads(reply.content) if reply.content else None
        except ValueError as error:
            raise self.unreachable(f"HTTP {reply.status_code}, and no OpenCode v2 reply") from error
        if not reply.is_success:
            said = value.get("message") if isinstance(value, dict) else None
            if reply.status_code == 503 and not said:
                raise self.unreachable("it is starting or shutting down")
            raise HttpStatusError(reply.status_code, f"OpenCode refused: {said or f'HTTP {reply.status_code}'}")
        return value

    def data(self, kind: type[T], method: str, path: str, body: object = None, **query: Any) -> T:
        """Send a request, and return the reply's `data` as a value of type `kind`."""
        return wire.convert(self.call(method, path, body, **query)["data"], kind)

    def get(self, kind: type[T], path: str, **query: Any) -> T:
        return self.data(kind, "GET", path, **query)

    def pages(self, kind: type[T], path: str, size: int = _LARGEST_PAGE, **query: Any) -> Iterator[T]:
        """Yield a listing's items, newest first. The pages grow, so that a reader who stops early is sent little."""
        cursor: dict[str, Any] = {"order": "desc"}
        while True:
            page = self.call("GET", path, limit=size, **query, **cursor)
            yield from (wire.convert(item, kind) for item in page["data"])
            if len(page["data"]) < size or not page["cursor"].get("next"):
                return
            cursor, size = {"cursor": page["cursor"]["next"]}, min(size * 4, _LARGEST_PAGE)

    def version(self) -> str:
        try:
            info = self.call("GET", "/info", seconds=20)
        except HttpStatusError as error:
            raise self.unreachable(f"HTTP {error.status}, and no OpenCode v2 reply") from error
        if not isinstance(info, dict) or "version" not in info:
            raise self.unreachable("no OpenCode v2 reply")
        return str(info["version"])

    def session(self, thread: str) -> wire.Session:
        try:
            return self.get(wire.Session, f"/session/{thread}")
        except HttpStatusError as error:
            if error.status == 404:
                raise OcbbError(f"There is no thread {thread}. `ocbb thread list --all` shows them.") from error
            raise

    def messages(self, thread: str) -> list[wire.HistoryRecord]:
        return list(self.pages(wire.HistoryRecord, f"/session/{thread}/message"))[::-1]

    def recent(self, thread: str, since: float, after: str | None) -> list[wire.HistoryRecord]:
        """Return the messages made since that time and after that message, oldest first."""
        newest = self.pages(wire.HistoryRecord, f"/session/{thread}/message", 3)
        return list(itertools.takewhile(lambda message: message.id != after and message.time.created >= since, newest))[
            ::-1
        ]

    def descendants(self, thread: str, since: float = 0) -> list[wire.Session]:
        """Return the subagents' sessions that were used since that time, each followed by its own descendants."""
        children = self.pages(wire.Session, "/session", parentID=thread)
        used = [child for child in children if max(child.time.updated, child.time.busy) >= since]
        return [session for child in used for session in (child, *self.descendants(child.id, since))]

    def active(self) -> set[str]:
        """Return the sessions that this server is running. Servers share their records, but not their work."""
        return set(self.get(dict[str, Any], "/session/active"))

    def interrupt(self, thread: str) -> None:
        with settled():
            self.call("POST", f"/session/{thread}/interrupt")

    def withdraw(self, thread: str) -> list[str]:
        """Take back the prompts that the agent never got, which would otherwise join the next turn."""
        waiting = [item for item in self.get(list[wire.Input], f"/session/{thread}/inbox") if item.type == "user"]
        for item in waiting:
            self.call("DELETE", f"/session/{thread}/inbox/{item.id}")
        return [item.payload.text for item in waiting]


@contextlib.contextmanager
def settled() -> Iterator[None]:
    """Ignore a refusal (404 or 409) which says that another client has dealt with the matter already."""
    try:
        yield
    except HttpStatusError as error:
        if error.status not in (404, 409):
            raise
