"""Kills, full disks and simultaneous runs."""

import errno
import itertools
import os
import shutil
import signal
import subprocess

import pytest

from ocbb.install import api
from ocbb.install.plan import Plan
from tests.support.tools import OCBB
from tests.support.trees import snapshot

CONFIG = '{\n  // mine\n  "theme": "x"\n}\n'


def killed_at(step, action):
    """Run `action` in a child that is killed just before its nth change to the disk. False if it got to the end."""
    if not (child := os.fork()):
        count = itertools.count()

        def mortal(real):
            return lambda *a, **k: os.kill(os.getpid(), signal.SIGKILL) if next(count) == step else real(*a, **k)

        try:
            for name in ("replace", "rename", "fsync", "chmod"):
                setattr(os, name, mortal(getattr(os, name)))
            action()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def contents(root):
    """A kill may leave a staged file, or a directory, behind."""
    return {
        name: entry for name, entry in snapshot(root).items() if entry[1] is not False and not name.endswith(".tmp")
    }


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("kind", ["mcp", "skill"])
@pytest.mark.parametrize("operation", ["add", "update", "remove"])
def test_after_a_kill_at_any_step_the_work_can_be_finished_or_undone(box, tmp_path, kind, operation):
    box.write("opencode.jsonc", CONFIG)
    (box.root / ".opencode").mkdir()
    for version in ("old", "new"):
        box.fill({f"{version}/SKILL.md": f"---\nname: x\ndescription: {version}\n---", f"{version}/{version}": "x"})
        box.write(f"{version}/run", version).chmod(0o755)

    def add(version, root):
        if kind == "mcp":
            return api.add_mcp("x", command=[version], project=root)
        return api.add_skill("x", box.root / version, project=root)

    def act(root):
        return api.remove(kind, "x", project=root) if operation == "remove" else add("new", root)

    original = contents(box.root)
    if operation != "add":
        add("old", box.root)
    act(whole := shutil.copytree(box.root, tmp_path / "whole"))
    for step in itertools.count():
        root = shutil.copytree(box.root, tmp_path / f"killed{step}")
        if not killed_at(step, lambda root=root: act(root)):
            break
        undone = shutil.copytree(root, tmp_path / f"undone{step}")
        api.remove(kind, "x", project=undone)
        assert contents(undone) == original
        act(root)
        assert contents(root) == contents(whole)
    assert step > 2


def test_a_full_disk_leaves_everything_as_it_was(box, monkeypatch):
    box.write("opencode.jsonc", CONFIG)
    before, replace = snapshot(box.root), os.replace

    def failing(source, target):
        if target.endswith("opencode.jsonc"):
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", failing)
    with pytest.raises(api.OcbbError, match="No space"):
        api.add_mcp("x", command=["a"], project=box.root)
    assert snapshot(box.root) == before


def test_a_save_between_plan_and_commit_is_kept(box, monkeypatch):
    box.write("AGENTS.md", "one\n")
    commit, saves = Plan.commit, ["one\ntwo\n"]

    def late(plan):
        if saves:
            box.write("AGENTS.md", saves.pop())
        commit(plan)

    monkeypatch.setattr(Plan, "commit", late)
    api.add_instructions("x", "ours", project=box.root)
    assert box.bytes("AGENTS.md").startswith(b"one\ntwo\n\n<!-- BEGIN")


def test_simultaneous_runs_lose_nothing(box):
    box.write("opencode.jsonc", CONFIG)
    before = snapshot(box.root)

    def together(commands):
        runs = [
            subprocess.Popen([*OCBB, *command, "--project"], cwd=box.root, stdout=subprocess.DEVNULL)
            for command in commands
        ]
        assert [run.wait() for run in runs] == [0] * len(runs)

    things = [(kind, name) for kind in ("instructions", "mcp") for name in "abc"]
    together([("add", *thing, "x") for thing in things])
    assert [entry[:3] for entry in api.listing(project=box.root)] == [(*thing, "installed") for thing in things]
    together([("remove", *thing) for thing in things])
    assert snapshot(box.root) == before
