"""The server that `ocbb up` starts and `ocbb down` stops: on loopback, and always with a password."""

import contextlib
import os
import secrets
import socket
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import filelock
import msgspec

from ocbb import dirs, invocation, process
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.server import programs, records
from ocbb.hosts.opencode.server.records import MANAGED, USER, ServerRecord
from ocbb.process import tree

PORT, WEB_PORT = 4096, 4097


class ProcessStatus(NamedTuple):
    """The state of one of the two processes that `ocbb up` starts."""

    name: str  # "server" or "web"
    state: str  # "running", "unresponsive" or "stopped"
    url: str | None = None
    pid: int | None = None
    version: str | None = None


def password_file() -> str:
    return os.path.join(records.directory(), "password")


def status() -> list[ProcessStatus]:
    record = records.load(MANAGED)
    if not record:
        return [ProcessStatus("server", "stopped"), ProcessStatus("web", "stopped")]
    return [_status("server", record, record.pid, record.url), _status("web", record, record.web_pid, record.web_url)]


def up(host: str | None, port: int | None, web_port: int | None) -> bool:
    """Start whatever is not running. Returns False if all was running already."""
    with _lock():
        record = records.load(MANAGED)
        if not record or not record.process():
            ports = _distinct_ports(port or PORT, web_port or WEB_PORT)
            program = programs.choose(host)
            _stop(record)
            _start(program, ports, invocation.cwd())
            return True
        wanted = (host, port, web_port)
        if any(new not in (None, old) for new, old in zip(wanted, _settings(record), strict=True)):
            raise OcbbError(
                f"OpenCode {record.opencode} runs at {record.url} already. To change it, use `ocbb restart`."
            )
        if not _answers(record, record.url):
            raise OcbbError(f"The server at {record.url} does not answer. Run `ocbb restart`.")
        if record.process(record.web_pid):
            return False
        _check_free(_port(record.web_url), "--web-port")
        _start_web(record)
        return True


def down() -> bool:
    """Stop the server and the web UI. Returns False if nothing was running."""
    with _lock():
        return _stop(records.load(MANAGED))


def restart(host: str | None, port: int | None, web_port: int | None) -> None:
    """Restart the server, keeping the settings that are not given.

    The old one stops only once the new ones are checked.
    """
    with _lock():
        record = records.load(MANAGED)
        old_host, *old_ports = _settings(record) if record else (None, PORT, WEB_PORT)
        ports = _distinct_ports(port or old_ports[0], web_port or old_ports[1])
        program = programs.choose(host or old_host)
        _password()
        for number, option in zip(ports, ("--port", "--web-port"), strict=True):
            if number not in old_ports:
                _check_free(number, option)
        _stop(record)
        _start(program, ports, record.directory if record and os.path.isdir(record.directory) else invocation.cwd())


def _lock() -> filelock.BaseFileLock:
    """Return the file lock that keeps two of `up`, `down` and `restart` from running at once."""
    return filelock.FileLock(records.location("lock"))


def _settings(record: ServerRecord) -> tuple[str, int, int]:
    """Return the major version, port and web port that a recorded server was started with."""
    return f"v{record.opencode[0]}", _port(record.url), _port(record.web_url)


def _port(url: str) -> int:
    return int(url.rpartition(":")[2])


def _distinct_ports(port: int, web_port: int) -> tuple[int, int]:
    if port == web_port:
        raise OcbbError(f"The server and the web UI cannot both have port {port}. Change --port or --web-port.")
    return port, web_port


def _check_free(port: int, option: str) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise OcbbError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Choose another with {option}."
        ) from error


def _password() -> str:
    """Return the password, which is made once and kept so that browsers and scripts outlast a restart.

    The user may put their own in the file.
    """
    from ocbb.install import files

    path = records.location("password")
    write = files.update(
        path, lambda text: text if text.strip("\ufeff \t\r\n") else secrets.token_urlsafe(32) + "\n", private=True
    )
    os.chmod(path, 0o600)
    password = files.decode(write.after, path).strip("\ufeff \t\r\n")
    if not password.isprintable():
        raise OcbbError(f"{path} must hold the password on one line. Correct it, or delete it to get a new one.")
    return password


def _start(program: programs.HostProgram, ports: tuple[int, int], directory: str) -> None:
    from ocbb.hosts.opencode.server import launch

    for number, option in zip(ports, ("--port", "--web-port"), strict=True):
        _check_free(number, option)
    password, mark = _password(), secrets.token_hex(16)
    command = [program.path, "serve", "--hostname", "127.0.0.1", "--port", str(ports[0])]
    url, web_url = (f"http://127.0.0.1:{number}" for number in ports)
    child = _spawn("server", command, directory, launch.server_environment(program, password, mark))
    record = ServerRecord(
        mark=mark,
        pid=child.pid,
        url=url,
        web_url=web_url,
        password=password,
        opencode=program.version,
        directory=directory,
    )
    try:
        records.save(MANAGED, record)
        _wait_until_up("server", child, record, url)
        if _request(record, url, None) != 401:
            raise OcbbError(f"{program.path} answers without the password, so it was stopped. Update OpenCode.")
        _start_web(record)
    except BaseException:
        _stop(records.load(MANAGED) or record)
        raise


def _start_web(record: ServerRecord) -> None:
    numbers = (_port(record.web_url), _port(record.url), record.pid)
    command = [sys.executable, "-E", "-P", "-m", "ocbb.hosts.opencode.server.relay", *map(str, numbers)]
    child = _spawn("web", command, records.directory(), {**invocation.environ(), records.MARK: record.mark})
    records.save(MANAGED, msgspec.structs.replace(record, web_pid=child.pid))
    _wait_until_up("web", child, record, record.web_url)


def _spawn(name: str, command: Sequence[str], directory: str, env: Mapping[str, str]) -> process.Child:
    with open(records.location(f"{name}.log"), "wb", opener=dirs.private_opener) as log:
        return process.spawn(command, cwd=directory, env=env, stdout=log, stderr=log, own_session=True)


def _wait_until_up(name: str, child: process.Child, record: ServerRecord, url: str) -> None:
    # v1 never answers a request that arrives in the moment after it starts to listen.
    if not tree.came_up(child, lambda: _answers(record, url, 1)):
        with open(path := records.location(f"{name}.log"), "rb") as log:
            said = tree.last_words(log.read()).replace(record.password, "***")
        raise OcbbError(f"Nothing came up at {url}: {said}. The output is in {path}.")


def _request(record: ServerRecord, url: str, auth: tuple[str, str] | None, seconds: float = 10) -> int | None:
    """Ask for the server's health, and return the HTTP status, or None if there is no answer."""
    import httpx  # which `ocbb status` and `ocbb down` mostly do without

    path = "/global/health" if record.opencode.startswith("1.") else "/api/info"
    with contextlib.suppress(httpx.HTTPError):
        return httpx.get(url + path, auth=auth, timeout=seconds, trust_env=False, verify=False).status_code
    return None


def _answers(record: ServerRecord, url: str, seconds: float = 5) -> bool:
    return _request(record, url, (USER, record.password), seconds) == 200


def _status(name: str, record: ServerRecord, pid: int, url: str) -> ProcessStatus:
    if not record.process(pid):
        return ProcessStatus(name, "stopped")
    return ProcessStatus(name, "running" if _answers(record, url) else "unresponsive", url, pid, record.opencode)


def _stop(record: ServerRecord | None) -> bool:
    """Stop the recorded processes and forget them. Only a process that proves to be ocbb's is signalled."""
    ours = [running for pid in (record.web_pid, record.pid) if (running := record.process(pid))] if record else []
    if left := [survivor.pid for survivor in tree.stop(ours) if survivor in ours]:
        raise OcbbError(f"Process {left[0]} did not stop, even when killed. Run `ocbb down` again later.")
    records.forget(MANAGED)
    return bool(ours)
