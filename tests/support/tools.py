"""Calling the tools in this process, on a real directory."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from ocbb import registry
from ocbb.core.access import Unattended
from ocbb.core.context import Context, Project
from ocbb.errors import OcbbError
from ocbb.hashline import document
from ocbb.process import Cancel

ROOT = Path(__file__).parents[2]
OCBB = [sys.executable, "-P", "-m", "ocbb"]


def anchors(text):
    """The anchors in a tool's output, by line number."""
    return {int(line): f"{line}#{name}" for line, name in re.findall(r"(?m)^[+ ]?(\d+)#?([a-z]{4})\|", text)}


def git(directory, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=directory, check=True, capture_output=True)


def _check_remembered(path, label):
    """What this process remembers of a file that it wrote must be what another would read."""
    kept = document.load(path, label)
    fresh = document.Document(kept.data, label)
    assert (kept.bom, kept.lines, kept.version.hashes) == (fresh.bom, fresh.lines, fresh.version.hashes)


class Box:
    """A workspace."""

    def __init__(self, root, index=None):
        self.root = root
        self.project = Project(str(root), index)
        self.access = Unattended(self.project.workspace)

    def write(self, name, content=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def fill(self, files):
        for name, content in files.items():
            self.write(name, content)

    def bytes(self, name):
        return (self.root / name).read_bytes()

    def call(self, tool, **arguments):
        result = registry.named(tool).call(arguments, Context(self.project, self.access, Cancel()))
        for change in filter(lambda planned: planned.writes and not planned.target, result.changes):
            _check_remembered(change.path, change.writes.after.label)
        return result

    def text(self, tool, **arguments):
        return self.call(tool, **arguments).full_text

    def names(self, tool, **arguments):
        return [file["path"] for file in self.call(tool, **arguments).data["files"]]

    def refused(self, tool, **arguments):
        with pytest.raises(OcbbError) as caught:
            self.call(tool, **arguments)
        return str(caught.value)

    def read(self, name, **arguments):
        return anchors(self.text("read", filePath=name, **arguments))

    def edit(self, name, *edits, **arguments):
        return self.text("hashline_edit", filePath=name, edits=list(edits), **arguments)

    def refused_edit(self, name, *edits, **arguments):
        """The refusal's words, having checked that no file changed."""
        before = self.snapshot()
        message = self.refused("hashline_edit", filePath=name, edits=list(edits), **arguments)
        assert self.snapshot() == before
        return message

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def cli(self, *arguments, **options):
        return subprocess.run([*OCBB, *arguments], cwd=self.root, capture_output=True, encoding="utf-8", **options)
