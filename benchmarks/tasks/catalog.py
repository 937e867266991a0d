"""The tasks, the scratch copy of a project that each starts from, and the check of its result."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import tarfile
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.trees import HOME

_DEFINITIONS = tomllib.loads((Path(__file__).parent / "tasks.toml").read_text())
PROJECTS = _DEFINITIONS["projects"]
_PIP = [sys.executable, "-m", "pip", "-q"]


@dataclass
class Task:
    name: str
    project: str
    kind: str
    host: str
    prompt: str
    held_out: bool = False
    plant: list = field(default_factory=list)  # [path, old, new] replacements that make the bug
    check: str = ""  # a program in the project's language that must succeed
    shell: str = ""  # shell commands that must all succeed
    answer: list = field(default_factory=list)  # regular expressions that the answer to a question must match
    follow_ups: tuple = ()  # the user's later messages, each sent when the agent has finished the one before


def _as_session(task):
    """Turn a task that lists several changes into a long conversation that asks for one at a time."""
    first, *rest = re.findall(r"(?m)^\d+\. (.+)$", task.prompt)
    rest[-1] = rest[-1].replace("2 and 3", "the two new features")
    name = task.name.replace("-long", "-session")
    return replace(task, name=name, kind="session", prompt=first, follow_ups=tuple(rest))


TASKS = {name: Task(name, **values) for name, values in _DEFINITIONS["tasks"].items()}
TASKS |= {session.name: session for session in [_as_session(task) for task in TASKS.values() if task.kind == "long"]}


def _run(*command, cwd=None, env=None):
    subprocess.run(command, cwd=cwd, env=env, check=True, stdout=subprocess.DEVNULL)


def fetch(project):
    """Return the project's archive. On first use, download it and the programs that run its tests."""
    sources, python, node = HOME / "task-sources", HOME / "task-python", HOME / "task-node"
    sources.mkdir(parents=True, exist_ok=True)
    if not (python / ".ready").exists():
        _run(sys.executable, "-m", "venv", "--without-pip", python)
        _run(*_PIP, "--python", python / "bin/python", "install", "pytest==7.4.4", "markupsafe==2.1.5")
        (python / ".ready").touch()
    if not (node / ".ready").exists():
        _run("npm", "install", "--silent", "--prefix", node, "tsx@4.19.2", "typescript@5.6.3")
        (node / ".ready").touch()
    archive = sources / project["archive"]
    if not archive.exists() and "pip" in project:
        _run(*_PIP, "download", "--no-deps", "--no-binary", ":all:", project["pip"], cwd=sources)
    elif not archive.exists():
        _run("npm", "pack", "--silent", project["npm"], cwd=sources)
    return archive


class Scratch:
    """A fresh git repository for one task, with a home directory and the programs that its tests need."""

    def __init__(self, task):
        self.task, self.definition = task, PROJECTS[task.project]
        # A short name of nine digits costs the same number of tokens in every run.
        self.root = Path(f"/tmp/w{secrets.randbelow(10**9):09}").resolve()
        self.root.mkdir(mode=0o700)
        self.project, self.home, self.bin = self.root / "project", self.root / "home", self.root / "bin"
        self.home.mkdir()
        self.env = {"HOME": str(self.home), "PATH": f"{self.bin}{os.pathsep}{os.defpath}", "LANG": "C.UTF-8"}
        self.env |= {"npm_config_update_notifier": "false", "npm_config_offline": "true"}
        self._unpack()
        self._add_programs()
        for path, old, new in task.plant:
            text = (self.project / path).read_text()
            assert text.count(old) == 1, f"{task.name}: {old!r} must occur once in {path}"
            (self.project / path).write_text(text.replace(old, new))
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2024-10-01T12:00:00Z")
        for arguments in (["init", "-b", "main"], ["add", "-A"], ["commit", "-m", "Import"]):
            _run("git", *arguments, cwd=self.project, env=self.env | dates)

    def _unpack(self):
        with tarfile.open(fetch(self.definition)) as archive:
            archive.extractall(self.root / "unpacked", filter="data")
        next((self.root / "unpacked").iterdir()).rename(self.project)
        for directory in self.definition.get("remove", []):
            shutil.rmtree(self.project / directory)
        (self.project / ".gitignore").write_text("__pycache__/\n.pytest_cache/\nnode_modules\n")
        if "npm" in self.definition:
            # npm packages come without their tests, so each gets a small one.
            (self.project / "test").mkdir()
            (self.project / "test" / self.definition["test_file"]).write_text(self.definition["test_code"])
            manifest = self.project / "package.json"
            scripts = f'"scripts": {{\n    "test": "{self.definition["test"]}"\n  }}'
            manifest.write_text(re.sub(r'(?s)"scripts": \{(\}|.*?\n\s*\})', scripts, manifest.read_text(), count=1))
            (self.project / "node_modules").symlink_to(HOME / "task-node/node_modules")

    def _add_programs(self):
        self.bin.mkdir()
        (self.root / "venv").symlink_to(HOME / "task-python")
        # Only this Python gets the project on its path: ocbb must not import the copy of click that is being edited.
        python = f"env PYTHONPATH={self.project}/src:{self.project} {self.root}/venv/bin/python"
        for name, command in {"python": python, "python3": python, "pytest": f"{python} -m pytest"}.items():
            (self.bin / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.bin / name).chmod(0o755)
        for name in ("node", "npm", "npx"):
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "tsx").symlink_to(HOME / "task-node/node_modules/.bin/tsx")

    def check(self, answer):
        """Return what is wrong with the result, or an empty string if the task is solved."""
        if self.task.answer:
            missing = [pattern for pattern in self.task.answer if not re.search(pattern, answer, re.IGNORECASE)]
            return f"The answer lacks {missing}" if missing else self._failure('test -z "$(git status --porcelain)"')
        program = self.project / f"hidden_check.{self.definition['extension']}"
        program.write_text(self.definition["prelude"] + "\n" + self.task.check)
        runner = {".py": "python", ".js": "node", ".ts": "tsx"}[program.suffix]
        failure = self._failure(f"{runner} {program.name}")
        program.unlink()
        return failure or self._failure(f"{self.task.shell}\n{self.definition['test']}")

    def _failure(self, commands):
        done = subprocess.run(
            ["bash", "-exc", commands], cwd=self.project, env=self.env, capture_output=True, text=True, timeout=600
        )
        return f"Exit code {done.returncode}\n{(done.stdout + done.stderr)[-1500:]}" if done.returncode else ""

    def close(self):
        shutil.rmtree(self.root, ignore_errors=True)
