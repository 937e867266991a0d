"""Fetching an image that a prompt names by its address. The server takes only files and `data:` addresses."""

import base64
import re
import time
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import httpx

from ocbb.errors import OcbbError
from ocbb.workspace import printable

_SECONDS = 60


class Fetched(NamedTuple):
    """An attachment that is no file: its name, and its content as a `data:` address."""

    name: str
    uri: str


def is_address(file: object) -> bool:
    return isinstance(file, str) and bool(re.match(r"(?i)https?://|data:[^,]*,", file))


def fetch(address: str, limit: int) -> Fetched:
    """Download up to `limit` bytes. Errors leave out the address's login and query, which may be secrets."""
    if address[:5].lower() == "data:":
        return Fetched("image", address)
    from ocbb import network

    try:
        parts = urlsplit(address)
    except ValueError as error:
        raise OcbbError("An image's address is malformed. It looks like https://example.com/a.png.") from error
    refusal = f"{printable(parts.netloc.rpartition('@')[2] + parts.path)} cannot be attached"
    content, deadline = bytearray(), time.monotonic() + _SECONDS
    try:
        with network.client(httpx.Timeout(20)) as client, client.stream("GET", address, follow_redirects=True) as reply:
            if not reply.is_success:
                raise OcbbError(f"{refusal}: its server answered HTTP {reply.status_code}. Check the address.")
            for chunk in reply.iter_bytes():
                content += chunk
                if len(content) > limit or time.monotonic() > deadline:
                    raise OcbbError(f"{refusal}: it is over the limit of {limit >> 20} MiB or {_SECONDS} s.")
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise OcbbError(f"{refusal}: the download failed ({type(error).__name__}). Check the address.") from error
    name = unquote(parts.path.rstrip("/").rpartition("/")[2]) or "image"
    # The server tells the type from the bytes, which is surer than the type that a web server declares.
    return Fetched(name, f"data:application/octet-stream;base64,{base64.b64encode(content).decode()}")
