"""Leaving word of open gates in a v2 session's metadata, for programs that drive the server."""

import contextlib
from collections.abc import Sequence

from ocbb.core.host import HostApi
from ocbb.errors import OcbbError


def publish(host: HostApi, session: str, unmet: Sequence[str] = (), notice: str = "") -> None:
    """With nothing unmet, this takes the word back."""
    if host.version != "v2":
        return
    with contextlib.suppress(OcbbError):  # the user is told in any case
        before = host.call("session.get", {"sessionID": session}).get("metadata") or {}
        after = {name: value for name, value in before.items() if name != "ocbb"}
        if unmet:
            after["ocbb"] = {"version": 1, "unmet": list(unmet), "notice": notice}
        if after != before:
            host.call("session.update", {"sessionID": session, "metadata": after})
