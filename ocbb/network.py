"""HTTP clients that take the user's proxy for each address, and none for this machine."""

import ssl
import urllib.request
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx
import truststore

from ocbb import invocation
from ocbb.errors import OcbbError

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


class Route(NamedTuple):
    """Settings that add to the environment's. `proxies` is keyed by scheme, with "no" for the exempt hosts."""

    proxies: Mapping[str, str] = {}
    cafile: str | None = None


def proxy_for(url: str, proxies: Mapping[str, str] | None = None) -> str | None:
    """Return the proxy for an address. Only that one has to be valid, whereas httpx sets up every proxy at once."""
    address = urlsplit(url)
    system = _callers_proxies()
    chosen = system | dict(proxies or {})
    proxy = chosen.get(address.scheme) or chosen.get("all")
    exempt = {"no": ",".join(filter(None, [system.get("no"), (proxies or {}).get("no")]))}
    if not proxy or address.hostname in _THIS_MACHINE:
        return None
    if urllib.request.proxy_bypass_environment(address.netloc.rpartition("@")[2], exempt):  # type: ignore[attr-defined]
        return None
    scheme, _, rest = proxy.rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())  # GNOME writes socks://
    if scheme not in _PROXY_SCHEMES:
        raise OcbbError(f"The proxy's address must start with http://, https:// or socks5://, not {scheme[:10]}://.")
    return f"{scheme}://{rest}"


def _callers_proxies() -> dict[str, str]:
    """Return the caller's proxies by scheme. urllib knows only this process's."""
    if not invocation.is_remote():
        return urllib.request.getproxies()
    # Sorted, a name in lower case comes after the same name in capitals, and so wins as it does in urllib.
    variables = {name.lower(): value for name, value in sorted(invocation.environ().items())}
    return {
        name.removesuffix("_proxy"): value for name, value in variables.items() if name.endswith("_proxy") and value
    }


def client(timeout: httpx.Timeout, route: Route | None = None) -> httpx.Client:
    """Make a client that trusts the system's certificates and chooses a proxy for each request."""
    return httpx.Client(transport=_Transport(route or Route()), timeout=timeout)


class _Transport(httpx.BaseTransport):
    """Chooses the proxy for each request, so that a redirect to another host gets its own."""

    def __init__(self, route: Route) -> None:
        self._proxies = route.proxies
        # The system's certificates, as pip uses: a company's proxy or registry is trusted only there.
        self._trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if route.cafile:
            try:
                self._trust.load_verify_locations(route.cafile)
            except OSError as error:
                raise OcbbError(f"the cafile {route.cafile} cannot be used: {error.strerror}") from error
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxy = proxy_for(str(request.url), self._proxies)
        if proxy not in self._transports:
            try:
                self._transports[proxy] = httpx.HTTPTransport(verify=self._trust, proxy=proxy)
            except httpx.InvalidURL as error:
                raise OcbbError("The proxy's address is malformed. Check HTTPS_PROXY and ALL_PROXY.") from error
        return self._transports[proxy].handle_request(request)

    def close(self) -> None:
        for transport in self._transports.values():
            transport.close()
