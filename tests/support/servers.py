"""The real language servers that tests/hosts/package.json pins."""

import contextlib
import json
import os
import shutil

import psutil
import pytest

from tests.support.opencode import MODULES

PROGRAMS = ("pyright-langserver", "typescript-language-server", "tsserver", "bash-language-server")


def path_with(directory, programs=PROGRAMS):
    """A PATH that has these servers, and Node.js to run them. For a real host, put it in front of its own."""
    directory.mkdir()
    (directory / "node").symlink_to(shutil.which("node"))
    for name in programs:
        assert (MODULES / ".bin" / name).exists(), f"{name} is missing: run `make dev`"
        (directory / name).symlink_to(MODULES / ".bin" / name)
    return os.pathsep.join([str(directory), os.defpath])


@pytest.fixture
def servers(tmp_path, monkeypatch, box):
    """Puts the servers on PATH, and stops those that `box` started. Gives that PATH."""
    path = path_with(tmp_path / "servers")
    monkeypatch.setenv("PATH", path)
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    yield path
    box.project.close()


def running():
    """The language servers that this process has started."""
    found = []
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.Error):
            found += [child] * any(name in " ".join(child.cmdline()) for name in (*PROGRAMS, "odd_server"))
    return found


def configure(home, **settings):
    """Write the global config."""
    directory = home / ".config/opencode"
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "ocbb.jsonc").write_text(json.dumps(settings))


def places(result, key="locations"):
    return [(place["path"], place["line"], place["column"]) for place in result.data[key]]


PYTHON = {
    "lib.py": "def greet(name: str) -> str:\n    return name\n",
    "app.py": 'from lib import greet\n\ntext = "😀😀" + greet("é")\n',
}
TYPESCRIPT = {
    "tsconfig.json": "{}",
    "lib.ts": "export function greet(name: string) {\n  return name }\n",
    "app.ts": 'import { greet } from "./lib"\n\nconst text = "😀😀" + greet("é")\n',
}
