"""Reads and one-line edits by file size, through each interface, with the sync and the syntax check apart."""

import contextlib
import functools
import itertools
import os
import re
import tempfile
from pathlib import Path

from benchmarks import clients, measure, trees
from tests.support.tools import anchors


def python_source(lines):
    """Real Python, repeated, with one line in the middle to edit."""
    text = (trees.django() / "django/db/models/query.py").read_text()
    pieces, count = [], 0
    for piece in itertools.cycle(re.split(r"(?m)^(?=class |def )", text)):
        if count + piece.count("\n") > lines:
            break
        pieces.append(piece)
        count += piece.count("\n")
    head = "".join(pieces[: len(pieces) // 2 + 1])
    filler = "".join(f"filler_{number} = {number}\n" for number in range(lines - count - 1))
    return f"{head}edited = 0\n{''.join(pieces[len(pieces) // 2 + 1 :])}{filler}", head.count("\n") + 1


def _editor(client, path, lines):
    text, line = python_source(lines)
    path.write_text(text)
    reply = client.call("grep", pattern="^edited", path=path.name, output_mode="content")
    numbers = itertools.count(1)

    def edit():
        nonlocal reply
        change = {"pos": anchors(reply)[line], "lines": f"edited = {next(numbers)}"}
        reply = client.call("hashline_edit", filePath=path.name, edits=[change])

    return edit


def _sync(root, data):
    """What the disk alone takes to put a file of this size safely in place."""
    with open(root / "staged", "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(root / "staged", root / "synced")


def run(root):
    with contextlib.closing(clients.Worker(root)) as worker, contextlib.closing(clients.Mcp(root)) as mcp:
        for lines in (200, 2_000, 20_000, 200_000, 1_000_000):
            checked = lines <= 20_000
            contenders = {
                "worker": _editor(worker, root / f"worker{lines}.txt", lines),
                "disk": functools.partial(_sync, root, python_source(lines)[0].encode()),
                "checked": checked and _editor(worker, root / f"worker{lines}.py", lines),
                "MCP": _editor(mcp, root / f"mcp{lines}.txt", lines),
                "read": functools.partial(mcp.call, "read", filePath=f"mcp{lines}.txt"),
            }
            times = measure.race({name: work for name, work in contenders.items() if work})
            times |= measure.race({"CLI": _editor(clients.Cli(root), root / f"cli{lines}.txt", lines)})
            check = times["checked"] - times["worker"] if checked else None
            yield [f"{lines:,}", times["worker"] - times["disk"], times["disk"], check, *map(times.get, _WHOLE)]


_WHOLE = ("worker", "MCP", "CLI", "read")


def _by_name(worker, root, lines):
    """Time a symbol's replacement, its move back and forth between two files, and a rename's dry run."""
    home = f"named{lines}.py"
    (root / home).write_text(f"{python_source(lines)[0]}\n\ndef moved{lines}():\n    return edited\n")
    worker.call("grep", pattern="^edited", path=home, output_mode="content")
    numbers, files = itertools.count(1), [home, f"away{lines}.py"]

    def replace():
        worker.call("hashline_edit", filePath=home, symbol="edited", lines=f"edited = {next(numbers)}")

    def move():
        worker.call("hashline_edit", filePath=files[0], symbol=f"moved{lines}", to=files[1])
        files.reverse()

    def rename():
        worker.call("ast_grep_replace", pattern="edited", rewrite="changed", lang="python", paths=[home])

    return measure.race({"symbol": replace, "move": move, "rename": rename}).values()


def run_by_name(root):
    with contextlib.closing(clients.Worker(root)) as worker:
        for lines in (200, 2_000, 20_000):
            yield [f"{lines:,}", *_by_name(worker, root, lines)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        header = ["edit alone", "disk", "Python check", "worker", "MCP", "CLI", "read, MCP"]
        measure.table("Lines; ms", header, run(Path(directory)))
    with tempfile.TemporaryDirectory() as directory:
        measure.table("Lines; ms", ["replace a symbol", "move", "rename, dry run"], run_by_name(Path(directory)))
