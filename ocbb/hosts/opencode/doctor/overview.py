"""What is installed in each scope, and which servers run. It starts nothing."""

from collections.abc import Sequence
from typing import Any

from ocbb.errors import OcbbError, explain
from ocbb.hosts.opencode.install import installed
from ocbb.hosts.opencode.server import managed
from ocbb.install.ledger import KINDS
from ocbb.install.scope import Scope


def fields(scopes: Sequence[Scope]) -> dict[str, Any]:
    return {"scopes": list(map(_scope, scopes)), "servers": [it._asdict() for it in managed.status()]}


def _scope(scope: Scope) -> dict[str, Any]:
    """A malformed file costs only the kind of thing that it holds."""
    entries, problems = [], []
    for kind in KINDS:
        try:
            entries += [it._asdict() for it in installed.listing(scope, kind)]
        except (OcbbError, OSError) as error:
            problems.append(explain(error))
    return {"scope": scope.label, "root": scope.root, "entries": entries, "problems": list(dict.fromkeys(problems))}
