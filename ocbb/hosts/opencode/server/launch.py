"""Starting OpenCode with ocbb's plugin in place, whether or not it is installed."""

import contextlib
import hashlib
import json
import os
import pathlib
import secrets
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Mapping

from ocbb import config, dirs, invocation, process
from ocbb.hosts.opencode.install import plugin
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.hosts.opencode.server import records
from ocbb.hosts.opencode.server.api import PASSWORDS, Endpoint, UnreachableError
from ocbb.hosts.opencode.server.programs import HostProgram
from ocbb.hosts.opencode.settings import INLINE
from ocbb.install import files
from ocbb.process import tree


def environment() -> dict[str, str]:
    """Return the caller's environment, with the plugin named in OpenCode's inline config.

    No file of the user's changes.
    """
    env = dict(invocation.environ())
    if os.path.exists(plugin.path_in(OpenCodeScope.of(False))):
        return env
    source = plugin.source(project=False)
    # v2 takes only a directory. It reloads a file that changes, so each source has a directory of its own.
    folder = dirs.private(os.path.join("plugin", hashlib.sha256(source.encode()).hexdigest()[:16]))
    files.update(os.path.join(folder, "index.ts"), lambda _: source)
    settings = config.parse_jsonc(env.get(INLINE, ""), INLINE)
    listed = settings.get("plugin") or []
    if (address := pathlib.Path(folder).as_uri()) not in listed:
        settings["plugin"] = [*listed, address]
    return env | {INLINE: json.dumps(settings)}


def with_password(env: Mapping[str, str], program: HostProgram, password: str) -> dict[str, str]:
    """Return `env` set up for a server that asks for this password and no other."""
    kept = {name: value for name, value in env.items() if name not in PASSWORDS.values()}
    return kept | {PASSWORDS[program.host or "v2"]: password, "OPENCODE_SERVER_USERNAME": records.USER}


def server_environment(program: HostProgram, password: str, mark: str) -> dict[str, str]:
    return with_password(environment(), program, password) | {records.MARK: mark}


@contextlib.contextmanager
def private(program: HostProgram, directory: str) -> Iterator[Endpoint]:
    """Run a v2 server on a free port. It ends when its input closes, so it cannot outlive this process."""
    password, mark = secrets.token_urlsafe(32), secrets.token_hex(16)
    with contextlib.ExitStack() as stack:
        stderr_file = stack.enter_context(tempfile.TemporaryFile())
        # In a session of its own, so that Ctrl-C reaches only ocbb, which then has the interruption recorded.
        child = process.spawn(
            [program.path, "serve", "--stdio", "--hostname", "127.0.0.1", "--port", "0"],
            cwd=directory,
            env=server_environment(program, password, mark),
            stdin=process.PIPE,
            stdout=process.PIPE,
            stderr=stderr_file,
            own_session=True,
        )
        stack.callback(_end, child)
        if not (url := _address(child)):
            stderr_file.seek(0)
            raise not_started(program, stderr_file.read())
        # The record lets `steer` and `stop` reach a turn from another terminal.
        record = records.ServerRecord(
            mark=mark, pid=child.pid, url=url, password=password, opencode=program.version, directory=directory
        )
        records.save(mark, record)
        stack.callback(records.forget, mark)
        yield Endpoint(url, password, "private")


def not_started(program: HostProgram, output: bytes) -> UnreachableError:
    problem = f"{program.path} did not start a server: {tree.last_words(output)}."
    return UnreachableError("unreachable", problem, f"Run `{shlex.quote(program.path)} serve --print-logs`.")


def _address(child: process.Child) -> str | None:
    """Read the address that a starting server prints. Returns None if it ends or takes too long."""
    assert child.stdout
    timer = invocation.Timer(tree.START_SECONDS, tree.end, [child])
    timer.daemon = True
    timer.start()
    try:
        return next((str(json.loads(line)["url"]) for line in child.stdout if line.startswith(b'{"url"')), None)
    finally:
        timer.cancel()
        timer.join()  # the output closes before the processes have ended


def _end(child: process.Child) -> None:
    """Close a server's input so that it ends, and stop it if it does not."""
    try:
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=tree.STOP_SECONDS)
    finally:
        tree.end(child)
        child.wait()
