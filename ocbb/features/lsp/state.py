"""Tracks a server's state from its notifications, and answers the requests that it sends."""

import re
from typing import Any

import msgspec

from ocbb.features.lsp import protocol
from ocbb.features.lsp.launch import Launch
from ocbb.features.lsp.protocol import Publication

# typescript-language-server outlives a killed tsserver, and from then on answers everything with nothing.
_DEAD = re.compile(r"\[tsserver\] Exited\.")
_ESLINT = {
    "eslint/noLibrary": "found no eslint package. Install the project's dependencies.",
    "eslint/noConfig": "found no configuration that its eslint can read.",
    "eslint/probeFailed": "cannot check this kind of file.",
}
_ACCEPTED = (
    "client/unregisterCapability",
    "window/showMessageRequest",
    "window/workDoneProgress/create",
    "workspace/diagnostic/refresh",
)


class ServerState:
    """What a server has reported about itself. The connection's reader thread updates it."""

    def __init__(self, launch: Launch) -> None:
        self._server = launch.server
        self.folders = [{"uri": protocol.uri_of(launch.root), "name": "root"}]
        self.registered: set[str] = set()
        # The directories that it asked to have watched, and for each whether those below it count too.
        self.watched: dict[str, bool] = {}
        self.published: dict[str | None, Publication] = {}
        self.versioned = False  # whether it says which version of a file its diagnostics are for
        self.listed: int | None = None  # how many files it has found in the project
        self.loaded = not launch.server.reports_status
        self.working: set[object] = set()
        self.problem = ""  # why its answers cannot be trusted
        self.dead = False
        self.linted = False  # whether ESLint said that it ran. When it cannot, it answers as for a clean file.

    def handle(self, method: str, params: Any) -> object:
        """Process one message from the server, and return the answer, or NotImplemented for an unknown method."""
        match method:
            case "textDocument/publishDiagnostics":
                publication = msgspec.convert(params, Publication)
                self.versioned |= publication.version is not None
                self.published[protocol.path_of(publication.uri)] = publication
            case "window/logMessage":
                if self._server.listed and (found := re.search(self._server.listed, params["message"])):
                    self.listed = int(found[1] or 0)
                self.dead |= bool(_DEAD.search(params["message"]))
            case "$/progress" if params["value"].get("kind") == "begin":
                self.working.add(params["token"])
            case "$/progress" if params["value"].get("kind") == "end":
                self.working.discard(params["token"])
            case "experimental/serverStatus":
                self.loaded = params["quiescent"]
                cause = (params.get("message") or "").partition("\n")[0][:400]
                self.problem = f"could not load the project: {cause}" if params["health"] == "error" else ""
            case "eslint/status":
                self.linted = params["state"] == 1
            case "client/registerCapability":
                for registration in params["registrations"]:
                    self._register(registration["method"], registration.get("registerOptions") or {})
            case "workspace/configuration":
                return [self._setting(item.get("section") or "") for item in params["items"]]
            case "workspace/workspaceFolders":
                return self.folders
            case _ if method in _ESLINT:
                self.problem = _ESLINT[method]
                return {}
            case _ if method not in _ACCEPTED:
                return NotImplemented
        return None

    def _register(self, method: str, options: dict[str, Any]) -> None:
        self.registered.add(method)
        for watcher in options.get("watchers", ()):
            pattern = watcher["globPattern"]
            if isinstance(pattern, dict):
                base = pattern["baseUri"]
                if path := protocol.path_of(base if isinstance(base, str) else base["uri"]):
                    is_recursive = "**" in pattern["pattern"] or "/" in pattern["pattern"]
                    self.watched[path] = self.watched.get(path, False) or is_recursive

    def _setting(self, section: str) -> object:
        value: Any = self._server.settings
        for key in filter(None, section.split(".")):
            value = value.get(key) if isinstance(value, dict) else None
        return value
