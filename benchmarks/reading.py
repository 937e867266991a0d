"""Outlines, symbols and labelled hits by file size over MCP, on a file that just changed and on one that did not."""

import contextlib
import functools
import itertools
import tempfile
from pathlib import Path

from benchmarks import clients, measure
from benchmarks.edits import python_source

_CHANGES = itertools.count()


def _after_change(path, text, work):
    """Return work that first changes the file, so that its outline is not cached. Only the call is timed."""

    def timed():
        path.write_text(f"{text}# {next(_CHANGES)}\n")
        return measure.once(work)

    return timed


def run(root):
    with contextlib.closing(clients.Mcp(root)) as mcp:
        for lines in (200, 2_000, 20_000, 80_000):
            text, path = python_source(lines)[0], root / f"source{lines}.py"
            read = functools.partial(mcp.call, "read", filePath=path.name)
            calls = [
                functools.partial(read, outline=True),
                functools.partial(read, symbol="edited"),
                functools.partial(mcp.call, "grep", pattern="return", path=path.name),
            ]
            changed = measure.race({index: _after_change(path, text, call) for index, call in enumerate(calls)})
            calls[0]()
            unchanged = measure.race(dict(enumerate(calls)))
            yield [f"{lines:,}", *changed.values(), *unchanged.values()]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        header = [f"{call}, {state}" for state in ("changed", "cached") for call in ("outline", "symbol", "grep")]
        measure.table("Lines; ms", header, run(Path(directory)))
