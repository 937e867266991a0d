"""The checks that start the installed OpenCode: its version, the plugin's loading, models and threads."""

import contextlib
import functools
import os
import shlex
from collections import Counter
from collections.abc import Iterator

from ocbb import config, invocation, registry
from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.errors import OcbbError, plural
from ocbb.hosts.opencode.doctor import models, private_server
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.hosts.opencode.install import plugin
from ocbb.hosts.opencode.server import programs
from ocbb.hosts.opencode.server.catalog import Catalog
from ocbb.hosts.opencode.server.programs import HostProgram
from ocbb.hosts.opencode.server.servers import ServerConnections
from ocbb.install import files, ledger

_OLDEST = {"v1": (1, 19, 5), "v2": programs.OLDEST}
# v1 lists its own tool of these names beside a plugin's.
_V1_OWN = {"grep", "glob", "edit"}
# Threads are an extra, which somebody without a fitting v2 has not asked for.
_THREAD_LEVELS: dict[str, findings.Level] = {"unreachable": "fail", "no-provider": "warn"}


class HostChecks:
    """Checks the first program of each major version on PATH. Each is started once, and only if a check needs it."""

    def __init__(self, installation: Installation, stack: contextlib.ExitStack) -> None:
        self._installation, self._stack = installation, stack
        self._servers: dict[HostProgram, private_server.PrivateServer] = {}
        self._loaded: dict[HostProgram, private_server.Loaded | OcbbError] = {}

    @functools.cached_property
    def programs(self) -> list[HostProgram]:
        first: dict[str | None, HostProgram] = {}
        for program in programs.installed():
            first.setdefault(program.host, program)
        return list(first.values())

    def versions(self) -> Iterator[Finding]:
        """Check that OpenCode is installed, in a version that ocbb is tested with."""
        if not self.programs:
            yield Finding("fail", "Neither opencode nor opencode2 is on PATH.", programs.INSTALL)
        for program in self.programs:
            if not program.host:
                says = f"is version {program.version}" if program.version else "reports no version"
                yield Finding("fail", f"{program.path} {says}; ocbb works with OpenCode 1 and 2.", programs.INSTALL)
            elif programs.numbers(program.version) < _OLDEST[program.host]:
                oldest = ".".join(map(str, _OLDEST[program.host]))
                message = (
                    f"OpenCode {program.version} at {program.path} is older than {oldest}, which ocbb is tested with."
                )
                yield Finding("warn", message, shlex.join([program.path, "upgrade"]))
            else:
                yield Finding("ok", f"OpenCode {program.version} at {program.path}")

    def loading(self) -> Iterator[Finding]:
        """Check that each host starts and loads the plugin."""
        for program in filter(lambda program: program.host, self.programs):
            if isinstance(loaded := self._inspect(program), OcbbError):
                yield Finding("fail", f"OpenCode {program.version}: {loaded}", _with_logs(program))
            else:
                yield from _plugins(self._installation, program, loaded)

    def models(self) -> Iterator[Finding]:
        """Check that each host offers the models that the agents are set to use."""
        for program in filter(lambda program: program.host, self.programs):
            if not isinstance(loaded := self._inspect(program), OcbbError):
                yield from models.check(self._installation, program, loaded)

    def threads(self) -> Iterator[Finding]:
        """Check the server that `ocbb thread` would use."""
        servers = ServerConnections(
            self._installation.directory, start_private=lambda: self._server(programs.for_threads()).endpoint
        )
        try:
            with contextlib.closing(servers):
                api = servers.api
                offered = plural(len(Catalog(api, self._installation.directory).require_models()), "model")
                where = "on a private server" if api.endpoint.origin == "private" else f"at {api.endpoint.url}"
                yield Finding("ok", f"OpenCode {api.version()} {where} offers {offered}.")
        except programs.UnusableError as error:
            yield Finding(_THREAD_LEVELS.get(error.state, "info"), error.problem, findings.bare(error.fix))

    def _server(self, program: HostProgram) -> private_server.PrivateServer:
        if program not in self._servers:
            installation = self._installation
            switched_off = [] if installation.online else [server.name for server in installation.servers]
            starting = private_server.started(program, installation.directory, switched_off, online=installation.online)
            self._servers[program] = self._stack.enter_context(starting)
        return self._servers[program]

    def _inspect(self, program: HostProgram) -> private_server.Loaded | OcbbError:
        if program not in self._loaded:
            try:
                self._loaded[program] = private_server.inspect(self._server(program), self._installation.directory)
            except OcbbError as error:
                self._loaded[program] = error
        return self._loaded[program]


def _plugins(installation: Installation, program: HostProgram, loaded: private_server.Loaded) -> Iterator[Finding]:
    """Report the plugins that failed to load, whether ocbb's did load, and tools that are provided twice."""
    name = f"OpenCode {program.version}"
    ours = {os.path.realpath(path): scope for path, scope in installation.plugins.items()}
    reasons = []
    for where, why in loaded.failed.items():
        if where == "ocbb" or os.path.realpath(where) in ours:
            reasons.append(why)
        else:
            fix = findings.switch_off(where) if os.path.isfile(where) else ""
            yield Finding("warn", f"{name} could not load {where}: {why}", fix)
    offered = registry.offered(installation.settings, in_host=True)
    from_plugins = Counter(loaded.tools) - Counter(_V1_OWN)
    if program.host == "v1":
        works = all(from_plugins[tool] for tool in offered if tool != "read")
    else:
        works = any(os.path.realpath(path) in ours for path in loaded.active)
    if works:
        yield Finding("ok", f"{name} loads the plugin.")
    elif ours:
        why = f": {reasons[0]}" if reasons else ", and gives no reason."
        yield Finding("fail", f"{name} does not load the plugin{why}", _remedy(installation, program))
    if twice := [tool for tool in offered if from_plugins[tool] > 1]:
        message = f"In {name}, another plugin or a custom tool also provides {', '.join(twice)}."
        yield Finding(
            "warn",
            f"{message} Remove that one, or put ours in disabled_tools.",
            findings.edit(config.files.target(None)),
        )


def _remedy(installation: Installation, program: HostProgram) -> str:
    """Return the command most likely to help when the plugin does not load."""
    for path, scope in installation.plugins.items():
        current = plugin.source(project=scope.project, tools_only=plugin.is_tools_only(path))
        if ledger.digest(files.read(path) or b"") != ledger.digest(current.encode()):
            return installation.command(scope, "install --force")
    if program.host == "v1" and invocation.environ().get("OPENCODE_PURE"):
        return "unset OPENCODE_PURE"
    return _with_logs(program)


def _with_logs(program: HostProgram) -> str:
    """Return a command that makes a host load its plugins and print its log."""
    return shlex.join(
        [program.path, *(["debug", "config"] if program.host == "v1" else ["models", "--standalone"]), "--print-logs"]
    )
