"""The command line's thin client, which has the service run a command and prints what it wrote."""

import io
import os
import stat
import sys
import time

from ocbb.relay import address, channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_SEARCHES = ("grep", "glob", "read", "code_search", "ast_grep", "ast_grep_search")
_HOOK_SECONDS = 660.0  # a hook may run the project's checks
# One search or look at the threads does not pay for a service. A second within this time shows that more will follow.
REPEAT_SECONDS = 600.0
MARK_SUFFIX = ".asked"


def tool_named(words: "Sequence[str]") -> str | None:
    """Return the tool's name, or `hook` or `thread`, if the service may run this command. It must not write."""
    if "--help" in words or "-h" in words:  # help is laid out for the caller's terminal
        return None
    if any("/dev/" in word or "/proc/" in word for word in words):  # such a path may name one of the caller's own files
        return None
    names = [word.replace("-", "_") for word in words[:2]]
    if names[:1] == ["hook"]:
        return "hook"
    if names in (["thread", "list"], ["thread", "show"]):  # scripts poll these
        return "thread"
    if names[:1] == ["tool"]:
        del names[0]
    name = names[0] if names else ""
    return name if name in _SEARCHES or (name.startswith("lsp_") and name != "lsp_rename") else None


def run(words: list[str], start: "Callable[[address.Address], None]") -> int | None:
    """Run a command in the service and return its exit code, or return None if this process must run it.

    Nothing is printed until the whole answer is here, so a service that fails halfway leaves no trace.
    """
    name = tool_named(words)
    if not name or not (sys.stdin and sys.stdout and sys.stderr):
        return None
    try:
        directory = os.getcwd()
    except OSError:
        return None
    variables = dict(os.environ)
    place = address.of(directory, variables)
    if not place:
        return None
    service = channel.connect(place.path, place.rights)
    if not service and (name not in (*_SEARCHES, "thread") or _is_repeat(place)):
        start(place)
        service = channel.connect(place.path, place.rights)
    if not service:
        return None
    terminals = [stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)]
    request = ("command", place.identity, (directory, variables, os.getppid()), words, terminals)
    seconds = _HOOK_SECONDS if name == "hook" else channel.CALL_SECONDS
    try:
        code, output, successor = service.request(request, _answer, seconds)
    except channel.UnansweredError:
        return None
    finally:
        service.close()
    failure = _print(output)
    if successor:
        try:
            os.execv(successor[0], successor)
        except OSError:  # the full command will say why
            return None
    return failure or int(code)


def _answer(question: str) -> object:
    """Answer the service's question about standard input: either what "kind of input" it is, or the "input"."""
    if question == "kind of input":
        if stat.S_ISCHR(os.fstat(0).st_mode):  # a terminal or /dev/null, the usual cases, which need no import
            return "NONE"
        from ocbb import piped_input

        return piped_input.examine().name
    data = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))  # for the case that this process has to run the command after all
    return data


def _print(output: list[tuple[int, bytes]]) -> int:
    """Write the command's output, which is a list of file descriptors and bytes. Return 2 if that fails, else 0."""
    try:
        for descriptor, data in output:
            stream = (sys.stdout if descriptor == 1 else sys.stderr).buffer
            stream.write(data)
            stream.flush()
    except BrokenPipeError:  # the reader has seen enough
        return 0
    except OSError as error:
        print(f"Error: {error.strerror}", file=sys.stderr, flush=True)
        return 2
    return 0


def _is_repeat(place: address.Address) -> bool:
    """Note this command, and return whether another was made in the checkout shortly before."""
    mark = place.path + MARK_SUFFIX
    try:
        if os.path.exists(mark) and time.time() - os.path.getmtime(mark) < REPEAT_SECONDS:
            os.unlink(mark)
            return True
        os.makedirs(os.path.dirname(mark), mode=0o700, exist_ok=True)
        with open(mark, "wb"):
            pass
    except OSError:  # a cache that cannot be written cannot hold a socket either
        pass
    return False
