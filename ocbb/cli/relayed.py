"""Running a command inside the shared service, with its input and output tied to the caller's."""

import contextlib
import contextvars
import io
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from ocbb import invocation
from ocbb.binaries import catalog, locate
from ocbb.cli import caller
from ocbb.cli.main import cli
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.relay import client
from ocbb.serve.shared.call import Call, DeclinedError
from ocbb.serve.shared.projects import Projects, current_settings

Output = list[tuple[int, bytes]]  # what was written to each file descriptor, in order

_streams: contextvars.ContextVar[list[io.TextIOWrapper] | None] = contextvars.ContextVar("streams", default=None)


def route_standard_streams() -> None:
    """Replace this process's standard streams by ones that lead to the caller of the current command."""
    sys.stdin, sys.stdout, sys.stderr = (
        _Routed(number, own) for number, own in enumerate((sys.stdin, sys.stdout, sys.stderr))
    )


def run(call: Call, projects: Projects, words: list[str], terminals: list[bool]) -> tuple[int, Output, list[str]]:
    """Run a command for the current caller, and return its exit code, its output and any program to go on with."""
    name = client.tool_named(words)
    if not name:
        raise DeclinedError("it does not run this command")
    if name not in ("hook", "thread"):
        _require_programs(with_ast_grep=name.startswith("ast_grep"))

    def open_project(directory: str) -> contextlib.AbstractContextManager[Project]:
        settings = current_settings(directory)
        return projects.use(projects.key(directory, settings[0]), settings)

    output: Output = []
    files: list[BinaryIO] = [
        io.BufferedReader(_Input(lambda: call.ask("input"), terminals[0])),
        *(io.BufferedWriter(_Output(number, output, terminals[number])) for number in (1, 2)),
    ]
    streams: list[io.TextIOWrapper] = [
        io.TextIOWrapper(file, "utf-8", "backslashreplace", line_buffering=True) for file in files
    ]
    command = caller.Relayed(open_project, call.cancel, call.ask)
    code, successor = contextvars.copy_context().run(_run_with, streams, command, words)
    for stream in streams[1:]:
        stream.flush()
    return code, output, successor


@invocation.cached
def _require_programs(*, with_ast_grep: bool) -> None:
    """Leave a command that would download a program to its caller, who can see the progress."""
    needed = [catalog.RG, catalog.AST_GREP] if with_ast_grep else [catalog.RG]
    with contextlib.suppress(OcbbError):
        if all(map(locate.find, needed)):
            return
    raise DeclinedError("a program is missing")


def _run_with(streams: list[io.TextIOWrapper], command: caller.Relayed, words: list[str]) -> tuple[int, list[str]]:
    _streams.set(streams)
    caller.relayed.set(command)
    try:
        cli.main(words, prog_name="ocbb", windows_expand_args=False)
    except SystemExit as ended:
        return int(ended.code or 0), []
    except caller.Replaced as replaced:
        return 0, replaced.argv
    except caller.OwnProcessRequired:
        raise DeclinedError("the command needs its caller's process") from None


class _Routed:
    """Stands in for a standard stream, and passes everything on to that of the current command."""

    def __init__(self, number: int, own: object) -> None:
        self._number = number
        self._own = own

    def __getattr__(self, name: str) -> Any:
        streams = _streams.get()
        return getattr(streams[self._number] if streams else self._own, name)


class _Input(io.RawIOBase):
    """The caller's standard input, which is fetched whole at the first read."""

    def __init__(self, fetch: Callable[[], bytes], is_terminal: bool) -> None:
        self._fetch = fetch
        self._is_terminal = is_terminal
        self._data: io.BytesIO | None = None

    def readable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._is_terminal

    def readinto(self, buffer: Any) -> int:
        if self._data is None:
            self._data = io.BytesIO(self._fetch())
        return self._data.readinto(buffer)


class _Output(io.RawIOBase):
    """Collects what a command writes to one file descriptor."""

    def __init__(self, descriptor: int, output: Output, is_terminal: bool) -> None:
        self._descriptor = descriptor
        self._output = output
        self._is_terminal = is_terminal

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._is_terminal

    def write(self, data: Any) -> int:
        self._output.append((self._descriptor, bytes(data)))
        return len(data)
