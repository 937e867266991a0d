"""The language server tools, first call and warm. `python -m benchmarks.lsp [small|django|zod]...`"""

import contextlib
import functools
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import clients, measure, trees
from ocbb.serve.shared import control
from tests.support import servers
from tests.support.opencode import MODULES


def small(root):
    root.mkdir()
    for name, text in servers.PYTHON.items():
        (root / name).write_text(text)
    return "lib.py", "greet", "def greet", "#"


def django(root):
    shutil.copytree(trees.django(), root)
    return "django/utils/text.py", "capfirst", "def capfirst", "#"


def zod(root):
    shutil.copytree(MODULES / "zod/src", root)
    (root / "tsconfig.json").write_text('{"compilerOptions": {"strict": true, "module": "nodenext"}}')
    return "v4/core/util.ts", "normalizeParams", "function normalizeParams", "//"


def calls(root, name, symbol, declaration, comment):
    text = (root / name).read_text()
    place = {"filePath": name, "line": text[: text.index(declaration)].count("\n") + 1, "symbol": symbol}
    numbers = itertools.count()
    return {
        "lsp_diagnostics": lambda: {"filePath": name},
        "lsp_goto_definition": lambda: place,
        "lsp_find_references": lambda: place,
        "lsp_symbols": lambda: {"query": symbol},
        "lsp_rename": lambda: place | {"newName": "renamed"},
        "hashline_edit": lambda: {"filePath": name, "edits": [{"op": "append", "lines": f"{comment} {next(numbers)}"}]},
    }


def run(project, root):
    work = calls(root, *project(root))

    def call(client, tool):
        return client.call(tool, **work[tool]())

    def warm(client, tool):
        call(client, tool)
        return measure.race({tool: functools.partial(call, client, tool)}, 0.5)[tool]

    columns = []
    for interface in (clients.Worker, clients.Mcp):
        with contextlib.closing(interface(root)) as client:
            plain = warm(client, "hashline_edit")
            first = measure.once(functools.partial(call, client, "lsp_diagnostics"))
            columns.append([first, *(warm(client, tool) for tool in work), plain])
        control.stop(str(root.resolve()))  # so that the next first call starts a server too
    cold = measure.once(functools.partial(call, clients.Cli(root), "lsp_diagnostics"))
    control.stop(str(root.resolve()))
    columns.append([cold, *[None] * (len(work) + 1)])
    names = ["first lsp_diagnostics", *work, "hashline_edit, no server"]
    measure.table(f"{project.__name__}, ms", ["worker", "MCP", "CLI"], zip(names, *columns, strict=True))


def main():
    projects = {project.__name__: project for project in (small, django, zod)}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "ocbb.json").write_text('{"tools": {"lsp": true}}')
        os.environ["PATH"] = servers.path_with(scratch / "bin") + os.pathsep + os.environ["PATH"]
        os.environ["OPENCODE_CONFIG_DIR"] = name
        for chosen in sys.argv[1:] or projects:
            run(projects[chosen], scratch / chosen)


if __name__ == "__main__":
    main()
