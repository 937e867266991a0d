"""New errors in the replies of the host's own edit, write and patch tools."""

import contextlib
import os
import re

from ocbb.core import trust
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, Outcome, ToolCall
from ocbb.core.host import Caller, HostApi
from ocbb.errors import OcbbError
from ocbb.features.lsp.servers import Servers
from ocbb.hashline import document as documents
from ocbb.process import Cancel
from ocbb.workspace import contains

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$", re.MULTILINE)
_OWN_REPLY = re.compile(r"(?:Updated|Created|Unchanged|Renamed|Deleted) `")


class Checking(Listener):
    """A listener cannot ask the read rules, so it quotes only files that the session has read or written whole."""

    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._earlier: dict[str, dict[str, dict[str, bytes | None]]] = {}  # by session, then by call
        self._known: dict[str, set[str]] = {}

    def before_tool(self, call: ToolCall) -> None:
        servers = self.project.part(Servers)
        if call.tool != "read" and servers.any_running:
            earlier: dict[str, bytes | None] = {}
            for path in self._paths(call):
                with contextlib.suppress(OcbbError):
                    if any(path.endswith(server.extensions) for server in servers.table):
                        earlier[path] = documents.load(path, path).data if os.path.exists(path) else None
            self._earlier.setdefault(call.caller.session, {})[call.id] = earlier

    def after_tool(self, call: ToolCall, outcome: Outcome) -> str | None:
        session = call.caller.session
        earlier = self._earlier.get(session, {}).pop(call.id, None)
        if outcome.failed:
            return None
        known = self._known.setdefault(session, set())
        known.update(self._paths(call) if call.tool in ("read", "write") else ())
        # v1 reports for itself, if the user has turned its language servers on. So does ocbb's tool as `edit`.
        if not earlier or "<diagnostics file=" in outcome.text or _OWN_REPLY.match(outcome.text):
            return None
        from ocbb.features.lsp import post_edit

        trusted = trust.for_agent(self.project, call.caller)
        report = post_edit.report(self.project, earlier, Cancel(), known.__contains__, trusted=trusted)
        return "\n".join(report.lines) or None

    def idle(self, caller: Caller, ending: Ending) -> None:
        self._earlier.pop(caller.session, None)

    def deleted(self, session: str) -> None:
        self._known.pop(session, None)

    def _paths(self, call: ToolCall) -> list[str]:
        arguments, workspace = call.arguments, self.project.workspace
        names = []
        if call.tool in ("apply_patch", "patch"):
            names = _PATCHED.findall(str(arguments.get("patchText", "")))
        elif call.tool in ("read", "write") or (call.tool == "edit" and "oldString" in arguments):
            names = [str(arguments.get("filePath") or arguments.get("path") or "")]
        paths = (workspace.resolve(name) for name in names if "\0" not in name)
        return [path for path in paths if contains(workspace.root, path)]
