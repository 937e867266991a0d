"""Requests to Firecrawl's API, version 2."""

import contextlib
import queue
import re
import threading
import time
from collections.abc import Mapping
from typing import TypeVar

import httpx
import msgspec
import tenacity

from ocbb import invocation, network
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.features.firecrawl import KEY
from ocbb.process import Cancel

T = TypeVar("T")
ADDRESS = "FIRECRAWL_API_URL"
_ATTEMPTS = 4
_SECONDS = 120  # for all attempts together
_SERVICE_SECONDS = 50  # what the service is told that it may take
_LONGEST_WAIT = 60
_LARGEST = 32 << 20
_KEPT_REPLIES, _KEPT_SECONDS = 4, 600
_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
_ADVICE = {
    401: f"Check {KEY}.",
    402: "The account has no credits left.",
    408: "The page took too long to load.",
    429: "Wait before asking again.",
}


class _Status(msgspec.Struct):
    success: bool = False
    error: str | None = None
    details: object = None


class _TransientError(OcbbError):
    """A failure that is worth another try, after at least `wait` seconds."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class FirecrawlClient:
    def __init__(self, project: Project) -> None:
        self._http = network.client(httpx.Timeout(_SERVICE_SECONDS + 10, connect=10))
        self._recent_replies: list[tuple[bytes, float, bytes]] = []

    def close(self) -> None:
        self._http.close()

    def post(
        self, endpoint: str, body: Mapping[str, object], shape: type[T], cancel: Cancel, *, again: bool = False
    ) -> T:
        """Call an endpoint and decode its reply.

        With `again`, a recent reply to the same request is reused, so that a second page costs no second credit.
        """
        request = _request(self._http, endpoint, {**body, "timeout": _SERVICE_SECONDS * 1000})
        name, now = endpoint.encode() + request.content, time.monotonic()
        fresh = (reply for key, saved, reply in self._recent_replies if key == name and now - saved < _KEPT_SECONDS)
        content = next(fresh, None) if again else None
        if content is None:
            content = self._in_background(request, cancel)
            self._recent_replies = [(name, now, content), *self._recent_replies][:_KEPT_REPLIES]
        try:
            return msgspec.json.decode(content, type=shape)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise OcbbError(f"Firecrawl's reply is not what its API describes: {error}.") from error

    def _in_background(self, request: httpx.Request, cancel: Cancel) -> bytes:
        """Send the request from another thread, with retries, because httpx cannot be interrupted while it waits."""
        outcome: queue.SimpleQueue[bytes | Exception] = queue.SimpleQueue()
        abandoned = threading.Event()

        def sleep(seconds: float) -> None:
            abandoned.wait(seconds)

        def work() -> None:
            retrying = tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(_TransientError),
                stop=tenacity.stop_after_attempt(_ATTEMPTS) | tenacity.stop_before_delay(_SECONDS - _SERVICE_SECONDS),
                wait=_wait,
                sleep=sleep,
                reraise=True,
            )
            try:
                outcome.put(retrying(self._send, request, abandoned))
            except Exception as error:
                outcome.put(error)

        invocation.Thread(target=work, daemon=True).start()
        try:
            with cancel.runs(lambda: outcome.put(b"")):
                result = outcome.get(timeout=_SECONDS)
        except queue.Empty:
            raise OcbbError(f"Firecrawl did not answer within {_SECONDS} s.") from None
        finally:
            abandoned.set()
        cancel.check()
        if isinstance(result, Exception):
            raise result
        return result

    def _send(self, request: httpx.Request, abandoned: threading.Event) -> bytes:
        content = bytearray()
        if abandoned.is_set():
            return b""
        try:
            with contextlib.closing(self._http.send(request, stream=True)) as reply:
                for chunk in reply.iter_bytes():
                    content += chunk
                    if len(content) > _LARGEST or abandoned.is_set():
                        raise OcbbError(f"Firecrawl's reply is over the limit of {_LARGEST >> 20} MiB.")
        except httpx.HTTPError as error:
            # Once a request has gone out it may have been charged for, so only one that never did is repeated.
            unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and "CERTIFICATE" not in str(error)
            message = f"Firecrawl could not be reached: {str(error) or type(error).__name__}."
            raise (_TransientError if unsent else OcbbError)(message) from error
        _check(reply, bytes(content))
        return bytes(content)


def _request(http: httpx.Client, endpoint: str, body: Mapping[str, object]) -> httpx.Request:
    key = invocation.environ().get(KEY, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise OcbbError(f"{KEY} is {'malformed' if key else 'not set'}. Set it to a key from your Firecrawl account.")
    base = (
        (invocation.environ().get(ADDRESS, "").strip() or "https://api.firecrawl.dev").rstrip("/").removesuffix("/v2")
    )
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    try:
        request = http.build_request(
            "POST", f"{base}/v2/{endpoint}", headers=headers, content=msgspec.json.encode(body)
        )
    except httpx.InvalidURL:
        request = None
    except UnicodeError as error:
        raise OcbbError("The text is not valid Unicode.") from error
    if not request or request.url.scheme not in ("http", "https"):
        raise OcbbError(f"{ADDRESS} is not an http or https address. Correct or unset it.")
    return request


def _check(reply: httpx.Response, content: bytes) -> None:
    """Raise an error that explains a failed reply, with the API key masked."""
    try:
        status = msgspec.json.decode(content, type=_Status)
    except (msgspec.DecodeError, UnicodeError):
        status = _Status(error="the reply is not the API's JSON" if content else "the reply is empty")
    if reply.is_success and status.success:
        return
    words = (status.error or "no reason given") + (
        f" {msgspec.json.encode(status.details).decode()}" if status.details else ""
    )
    words = words.replace(invocation.environ()[KEY].strip(), "[the key]")[:600].rstrip(".")
    after = reply.headers.get("retry-after", "")
    wait = float(after) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", after) else 0
    remedy = f"Try again in {wait:g} s." if wait else _ADVICE.get(reply.status_code, "")
    message = f"Firecrawl failed (HTTP {reply.status_code}): {words}. {remedy}".rstrip()
    raise (
        _TransientError(message, wait)
        if reply.status_code in _TRANSIENT_STATUSES and wait <= _LONGEST_WAIT
        else OcbbError(message)
    )


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    backoff = (tenacity.wait_exponential(multiplier=0.25) + tenacity.wait_random(0, 0.1))(state)
    return max(backoff, error.wait if isinstance(error, _TransientError) else 0)
