"""Adds new errors to the replies of the host's own edit, write and patch tools."""

import contextlib
import os

from ocbb.core import trust
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostApi
from ocbb.errors import OcbbError
from ocbb.features.lsp.servers import ServerPool, any_running
from ocbb.hashline import document as documents
from ocbb.process import Cancel
from ocbb.workspace import contains


class NewErrorsListener(Listener):
    """Saves files' contents before a write, and reports the errors that the write introduced.

    A listener cannot ask the read rules, so it quotes only files that the session has read or written whole.
    """

    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._earlier: dict[str, dict[str, dict[str, bytes | None]]] = {}  # by session, then by call
        self._known: dict[str, set[str]] = {}

    def before_tool(self, call: ToolCall) -> None:
        servers = self.project.part(ServerPool)
        if call.may_write and any_running(self.project):
            earlier: dict[str, bytes | None] = {}
            for path in self._paths(call):
                with contextlib.suppress(OcbbError):
                    if any(path.endswith(server.extensions) for server in servers.table):
                        earlier[path] = documents.load(path, path).data if os.path.exists(path) else None
            self._earlier.setdefault(call.caller.session, {})[call.id] = earlier

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        session = call.caller.session
        earlier = self._earlier.get(session, {}).pop(call.id, None)
        if outcome.failed:
            return None
        known = self._known.setdefault(session, set())
        known.update(self._paths(call) if call.kind in ("read_file", "write_file") else ())
        if not earlier or outcome.has_diagnostics:
            return None
        from ocbb.features.lsp import post_edit

        trusted = trust.for_agent(self.project, call.caller)
        report = post_edit.report(self.project, earlier, Cancel(), known, trusted=trusted)
        return "\n".join(report.lines) or None

    def idle(self, caller: Caller, ending: Ending) -> None:
        self._earlier.pop(caller.session, None)

    def deleted(self, session: str) -> None:
        self._known.pop(session, None)

    def _paths(self, call: ToolCall) -> list[str]:
        """Return the real paths of the files that the call names, as far as they are in the workspace."""
        workspace = self.project.workspace
        paths = (workspace.resolve(name) for name in call.paths if "\0" not in name)
        return [path for path in paths if contains(workspace.root, path)]
