"""Decides how a file's server is started: in which directory, with which program and which settings."""

import os
from typing import NamedTuple

from ocbb import dirs, git, invocation, process
from ocbb.features.lsp import programs, protocol, table
from ocbb.features.lsp.table import Server
from ocbb.workspace import contains


class Launch(NamedTuple):
    """Everything that is needed to start one server."""

    server: Server  # with the settings for this root filled in
    root: str
    argv: list[str]
    restricted: bool = False  # whether it differs from the launch for a trusted project

    @property
    def key(self) -> tuple[str, str, bool]:
        """The identity of the running server.

        Trusted and untrusted callers get separate ones if their launches differ.
        """
        return self.server.name, self.root, self.restricted


def root(directory: str, workspace: str, markers: tuple[str, ...], outermost: bool, optional: bool) -> str | None:
    """Return the root for the files of a directory; None if the server is not meant for them."""
    limit = git.top(workspace)  # run in a subdirectory, a rename must still see the whole repository
    limit = limit if contains(limit, directory) else git.top(directory)
    above = [ancestor for ancestor in dirs.ancestors(directory) if contains(limit, ancestor)]
    marked = [ancestor for ancestor in above if any(os.path.exists(os.path.join(ancestor, name)) for name in markers)]
    if marked:
        return marked[-1] if outermost else marked[0]
    return None if optional else limit


def plan(server: Server, root: str, *, trusted: bool) -> Launch | None:
    """Return the launch, or None if the server is not installed or would run an untrusted project's code."""
    usual = _plan(server, root, trusted=True)
    if trusted or not usual:
        return usual
    safe = None if server.runs_project_code else _plan(server, root, trusted=False)
    return safe._replace(restricted=True) if safe and safe != usual else safe


def _plan(server: Server, root: str, *, trusted: bool) -> Launch | None:
    argv = programs.command(server.commands, root, trusted=trusted)
    if not argv:
        return None
    if not trusted and (path := git.outside_path(root)) != os.pathsep.join(invocation.exec_path()):
        # A server runs other programs by name, such as node, python and go.
        server = server._replace(env={"PATH": path, **server.env})
    if programs.wraps_tsserver(argv[0]):
        tsserver = programs.tsserver(argv[0], root, trusted=trusted)
        if tsserver:
            # The project's own tsserver comes before `fallbackPath`, and after `path`.
            found = {"tsserver": {"fallbackPath" if trusted else "path": tsserver}}
            server = server._replace(initialization=table.merged(found, server.initialization))
        elif not trusted:
            return None
    elif server.name == "pyright":
        server = server._replace(settings=table.merged(_python_settings(root, trusted), server.settings))
    elif server.name == "eslint":
        folder = {"workspaceFolder": {"uri": protocol.uri_of(root), "name": os.path.basename(root)}}
        server = server._replace(settings=table.merged(folder, server.settings))
    elif server.name == "bash" and not any(process.installed("shellcheck")):
        server = server._replace(caveat="bash-language-server finds almost nothing without shellcheck. Install it.")
    return Launch(server, root, argv)


def _python_settings(root: str, trusted: bool) -> dict[str, object]:
    """Return pyright's settings for the project's virtual environment.

    pyright runs the interpreter that it is given, so for an untrusted one it gets only the package directories.
    """
    python = programs.interpreter(root, trusted=True)
    if not python:
        return {}
    if trusted or python == programs.interpreter(root, trusted=False):
        return {"python": {"pythonPath": python}}
    return {"python": {"analysis": {"extraPaths": programs.site_packages(python)}}}
