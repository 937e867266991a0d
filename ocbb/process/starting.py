"""Starting a program, and tying its life to this process's."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import IO, NoReturn

from ocbb import invocation
from ocbb.errors import OcbbError

Child = subprocess.Popen[bytes]
Stream = IO[bytes] | int
PIPE = subprocess.PIPE


def own_python() -> list[str]:
    """Return the command for another Python that finds its modules as this one does, and none in its directory."""
    return [sys.executable, "-E", "-P"] if sys.flags.ignore_environment else [sys.executable, "-P"]


def spawn(
    argv: Sequence[str],
    *,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.DEVNULL,
    stderr: Stream = subprocess.DEVNULL,
    own_session: bool = False,
    name: str | None = None,
) -> Child:
    """Start a program, to be waited for or stopped later.

    Unless `cwd` and `env` are given, it gets those of the current invocation.
    With `own_session` it leads a new process group, which the terminal's Ctrl-C does not reach.
    `name` is what an error calls it.
    """
    if invocation.is_remote():
        cwd = os.path.join(invocation.cwd(), cwd or "")
        env = invocation.environ() if env is None else env
    try:
        if sys.platform == "win32":
            from ocbb.process import windows

            command = windows.command(argv, cwd)
            flags = subprocess.CREATE_NEW_PROCESS_GROUP if own_session else 0
            return subprocess.Popen(
                command, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, creationflags=flags
            )
        return subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=own_session
        )
    except (OSError, ValueError) as error:
        raise OcbbError(f"Could not run {name or os.path.basename(argv[0])}: {error}") from error


def replace_with(argv: Sequence[str], env: Mapping[str, str]) -> NoReturn:
    """Hand this process's input, output and exit code over to another program."""
    if sys.platform == "win32":  # where exec starts a new process, and the caller would see this one end
        from ocbb.process import windows

        sys.exit(subprocess.call(windows.command(argv, None), env=env))
    os.execve(argv[0], list(argv), env)


@contextlib.contextmanager
def watchdog(child: Child) -> Iterator[None]:
    """Kill the child's process group if this process dies during the block, even by SIGKILL.

    A small shell waits for its input to close, which happens however this process ends.
    """
    if sys.platform == "win32":  # It has no process groups to kill, and any user can make a program `\bin\sh`.
        yield
        return
    try:
        script = 'read -r line; kill -s KILL -- "-$1"'
        argv = ["/bin/sh", "-c", script, "ocbb-watchdog", str(child.pid)]
        shell = spawn(argv, cwd=os.sep, env={}, stdin=PIPE, own_session=True)
    except OcbbError:  # there is no such shell
        yield
        return
    with shell:
        try:
            yield
        finally:
            shell.kill()
