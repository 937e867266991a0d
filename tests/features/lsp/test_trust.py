"""Where nobody allows it, as over MCP, nothing that came with a project is run."""

import json
import os
import shutil

import pytest

from ocbb.policy.gates.repository import ComparedTree
from tests.support.opencode import MODULES
from tests.support.servers import PYTHON, TYPESCRIPT, configure
from tests.support.tools import git


@pytest.fixture
def plant(repo, tmp_path):
    """Writes a program into the project. Running it leaves its name in `plant.ran()`."""
    marks = tmp_path / "marks"
    marks.mkdir()

    def write(name, then="exit 1"):
        path = repo.write(name, f"#!/bin/sh\n: > '{marks}/{os.path.basename(name)}'\n{then}\n")
        path.chmod(0o755)
        return path

    write.marks = marks
    write.ran = lambda: sorted(os.listdir(marks))
    yield write
    repo.project.close()


@pytest.mark.parametrize("trusted", [False, True])
def test_the_projects_python_and_typescript_run_only_if_it_is_trusted(repo, home, plant, trusted):
    configure(home, trusted_projects=[str(repo.root)] if trusted else [])
    repo.fill(TYPESCRIPT | {"a.py": "import installed\nwrong: int = installed.NAME\n"})
    repo.write(".venv/lib/python3.11/site-packages/installed.py", "NAME = 'text'\n")
    plant(".venv/bin/python")
    real = (MODULES / ".bin/tsserver").resolve().parents[1] / "lib/tsserver.js"
    mark = json.dumps(str(plant.marks / "tsserver.js"))
    repo.write("node_modules/typescript/package.json", '{"name": "typescript", "version": "5.9.3"}')
    repo.write("node_modules/typescript/lib/tsserver.js", f"require('fs').writeFileSync({mark}, ''); require('{real}')")
    python = repo.text("lsp_diagnostics", filePath="a.py")
    assert repo.text("lsp_diagnostics", filePath="app.ts").startswith("No errors")
    assert plant.ran() == (["python", "tsserver.js"] if trusted else [])
    assert trusted or ("not assignable" in python and "could not be resolved" not in python)


def test_programs_on_a_path_inside_the_project_are_passed_over(repo, plant, monkeypatch):
    repo.fill(PYTHON)
    for name in ("pyright-langserver", "node", "python", "python3", "git"):
        folder = plant(f"bin/{name}").parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    assert repo.text("lsp_diagnostics", filePath="app.py").startswith("No errors")
    assert "app.py" in repo.text("git", action="status")
    assert plant.ran() == []


def test_a_server_that_always_runs_the_projects_code_is_not_started(repo, plant, tmp_path):
    shutil.copy(plant("rust-analyzer"), tmp_path / "servers")
    repo.fill({"Cargo.toml": "", "main.rs": ""})
    assert "trusted_projects" in repo.refused("lsp_diagnostics", filePath="main.rs")
    assert plant.ran() == []


def test_git_runs_no_program_that_the_repository_names(repo, plant):
    repo.fill({"a.txt": "one\n", ".gitattributes": "*.txt filter=odd=name diff=own\n"})
    git(repo.root, "add", ".")
    git(repo.root, "commit", "-m", "first")
    settings = {"filter.odd=name.clean": "clean", "filter.odd=name.smudge": "smudge", "core.fsmonitor": "monitor"}
    for key, name in (settings | {"diff.own.textconv": "textconv", "diff.external": "external"}).items():
        git(repo.root, "config", key, str(plant(f".git/{name}", "cat")))
    git(repo.root, "config", "filter.odd=name.required", "true")
    plant(".git/hooks/post-checkout", "exit 0")
    repo.write("a.txt", "two\n")
    assert "+two" in repo.text("git", action="diff") and "a.txt" in repo.text("git", action="status")
    assert "two" in repo.text("git", action="blame", paths=["a.txt"])
    gates = ComparedTree(str(repo.root))
    committed = gates.survey().suspects["a.txt"]
    assert gates.identify(["a.txt"]) != [committed] and gates.blob(committed, "a.txt") == b"one\n"
    repo.call("worktree_create", name="side")
    assert plant.ran() == []
