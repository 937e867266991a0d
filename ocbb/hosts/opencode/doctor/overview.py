"""What is installed in each scope, and which servers run. It starts nothing."""

from collections.abc import Sequence
from typing import Any

from ocbb.errors import OcbbError, explain
from ocbb.hosts.clients import setup
from ocbb.hosts.clients.scope import ClientScope
from ocbb.hosts.opencode.install import installed
from ocbb.hosts.opencode.server import managed
from ocbb.install.ledger import KINDS
from ocbb.install.scope import InstallScope


def fields(scopes: Sequence[InstallScope]) -> dict[str, Any]:
    """Return the data that `ocbb status` shows."""
    return {"scopes": list(map(_scope, scopes)), "servers": [status._asdict() for status in managed.status()]}


def _scope(scope: InstallScope) -> dict[str, Any]:
    """List one scope. Each kind is read by itself, so that a malformed file hides only the kind that it holds."""
    entries, problems = [], []
    for kind in KINDS:
        try:
            found = setup.listing(scope, kind) if isinstance(scope, ClientScope) else installed.listing(scope, kind)
            entries += [entry._asdict() for entry in found]
        except (OcbbError, OSError) as error:
            problems.append(explain(error))
    return {
        "host": scope.host,
        "scope": scope.label,
        "root": scope.root,
        "entries": entries,
        "problems": list(dict.fromkeys(problems)),
    }
