"""Running a program to its end: always an argument list, a time limit, an output cap and a way to cancel."""

import contextlib
import io
import os
import selectors
import subprocess
import sys
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import IO, NamedTuple

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.process.cancel import Cancel
from ocbb.process.starting import PIPE, Child, spawn, watchdog

OUTPUT_CAP = 256 << 20
# Characters of file names for one command line: well below each system's limit, even at 4 bytes each.
_ARGUMENT_ROOM = 24_000 if sys.platform == "win32" else 200_000
# Seconds between checks of the cancel and the time limit. A program that ends sooner is spared a watchdog's cost.
_TICK = 0.01
_CHUNK = 1 << 16

# What a program printed next, on standard output and on standard error. Both are empty if it was silent for a tick.
Chunks = Generator[tuple[bytes, bytes], None, None]


class Finished(NamedTuple):
    """The exit code and the output of a program that has ended."""

    code: int
    out: bytes
    err: str

    @property
    def complaint(self) -> str:
        """The end of its standard error, or else its exit code, for an error message."""
        return self.err.strip()[-1000:] or f"exit code {self.code}"


def run(
    argv: Sequence[str],
    *,
    seconds: float,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: bytes | None = None,
    cancel: Cancel | None = None,
    on_line: Callable[[bytes], None] | None = None,
) -> Finished:
    """Run a program to its end. With `on_line`, its output is streamed instead of kept.

    The time limit, a cancel or any exception, such as Ctrl-C, ends the program with all that it started.
    """
    name = os.path.basename(argv[0])
    cancel = cancel or Cancel()
    cancel.check()
    output = _Output(name, on_line)
    # Every descendant inherits this variable, by which it is found even after it has left the process group.
    marker = f"OCBB_CHILD_{os.urandom(8).hex().upper()}"
    variables = {**(invocation.environ() if env is None else env), marker: "1"}
    child = None
    with contextlib.ExitStack() as stack:
        try:
            with _feeding(input) as stdin:
                child = spawn(argv, cwd=cwd, env=variables, stdin=stdin, stdout=PIPE, stderr=PIPE, own_session=True)
            started, watched = time.monotonic(), False
            for out, err in stack.enter_context(contextlib.closing(_until_exit(child))):
                output.add(out, err)
                cancel.check()
                elapsed = time.monotonic() - started
                if elapsed > seconds:
                    raise OcbbError(f"{name} did not finish within {seconds:g} s. Give it fewer files.")
                if elapsed >= _TICK and not watched:
                    stack.enter_context(watchdog(child))
                    watched = True
        except BaseException as error:
            from ocbb.process import tree

            if child:
                tree.abort(child, marker)
            elif not isinstance(error, Exception):  # a signal came while the program was being started
                tree.abort_marked(marker)
            raise
    cancel.check()
    return output.finish(child.returncode)


class _Output:
    """Collects what a program prints, or passes on each line of its standard output."""

    def __init__(self, name: str, on_line: Callable[[bytes], None] | None) -> None:
        self._name, self._on_line = name, on_line
        self._out, self._err = bytearray(), bytearray()

    def add(self, out: bytes, err: bytes) -> None:
        if len(self._err) < OUTPUT_CAP:
            self._err += err
        self._out += out
        if self._on_line and b"\n" in out:
            end = self._out.rindex(b"\n") + 1
            for line in io.BytesIO(self._out[:end]):
                self._on_line(line)
            del self._out[:end]
        if len(self._out) > OUTPUT_CAP:
            raise OcbbError(f"{self._name} printed over {OUTPUT_CAP >> 20} MiB. Narrow the pattern or the path.")

    def finish(self, code: int) -> Finished:
        if self._on_line and self._out:
            self._on_line(bytes(self._out))
            self._out.clear()
        return Finished(code, bytes(self._out), os.fsdecode(bytes(self._err)))


def _until_exit(child: Child) -> Chunks:
    """Yield the child's output until both pipes have closed and it has exited. No step blocks for over a tick."""
    assert child.stdout and child.stderr
    yield from _read_pipes(child.stdout, child.stderr)
    pause = _TICK / 256  # the exit nearly always follows at once
    while child.poll() is None:
        time.sleep(pause)
        pause = min(pause * 2, _TICK)
        yield b"", b""


def _read_by_polling(stdout: IO[bytes], stderr: IO[bytes]) -> Chunks:
    with stdout, stderr, selectors.PollSelector() as selector:
        for pipe in (stdout, stderr):
            selector.register(pipe, selectors.EVENT_READ)
        while selector.get_map():
            read = {}
            for key, _ in selector.select(_TICK):
                read[key.fileobj] = os.read(key.fd, _CHUNK)
                if not read[key.fileobj]:
                    selector.unregister(key.fileobj)
            yield read.get(stdout, b""), read.get(stderr, b"")


def _read_by_threads(stdout: IO[bytes], stderr: IO[bytes]) -> Chunks:
    """Read each pipe on a thread of its own, for Windows, which cannot poll pipes."""
    import queue
    import threading

    chunks: queue.SimpleQueue[tuple[bytes, bytes] | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def read(pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:
            while not abandoned.is_set() and (data := os.read(pipe.fileno(), _CHUNK)):
                chunks.put((data, b"") if pipe is stdout else (b"", data))
        chunks.put(None)

    for pipe in (stdout, stderr):
        invocation.Thread(target=read, args=(pipe,), daemon=True).start()
    open_pipes = 2
    try:
        while open_pipes:
            try:
                chunk = chunks.get(timeout=_TICK)
            except queue.Empty:
                chunk = b"", b""
            if chunk is None:
                open_pipes -= 1
            else:
                yield chunk
    finally:
        abandoned.set()


_read_pipes = _read_by_threads if sys.platform == "win32" else _read_by_polling


@contextlib.contextmanager
def _feeding(data: bytes | None) -> Iterator[IO[bytes] | int]:
    """Provide standard input as a nameless file, which unlike a pipe cannot fill up."""
    if data is None:
        yield subprocess.DEVNULL
        return
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def batches(paths: Sequence[str]) -> Iterator[Sequence[str]]:
    """Split file names into lists that each fit one command line."""
    start = used = 0
    for index, path in enumerate(paths):
        used += len(path) + 9  # with its closing NUL and its pointer
        if used > _ARGUMENT_ROOM:
            yield paths[start : index + 1]
            start, used = index + 1, 0
    if start < len(paths):
        yield paths[start:]
