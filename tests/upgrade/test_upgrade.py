"""An installation of release 0.1.0 carries over.

That release wrote the files in `released`: the plugin and a hook with their ledger, a project's instructions, server
and skill with theirs, a worktree's receipt, and the memory of one session in each host. Only `ocbb.jsonc` was typed.
"""

import json
import shutil
import sys
from pathlib import Path

import pytest

from ocbb.features.memory import store
from ocbb.install import api
from tests.support.opencode import Host
from tests.support.tools import git

RELEASED = Path(__file__).parent / "released"
WORKTREE = ".ocbb/worktrees/fix-login"


@pytest.fixture
def installation(repo, home):
    shutil.copytree(RELEASED / "config", home / ".config/opencode")
    shutil.copytree(RELEASED / "project", repo.root, dirs_exist_ok=True)
    repo.fill({"app.py": "needle = 1\n", ".ocbb/worktrees/.gitignore": "*\n"})
    git(repo.root, "add", "-A")
    git(repo.root, "commit", "-qm", "one")
    git(repo.root, "worktree", "add", "-q", "-b", "ocbb/fix-login", WORKTREE)
    shutil.copy(RELEASED / "worktree-receipt.json", repo.root / ".git/worktrees/fix-login/ocbb.json")
    memory = Path(store.location(str(repo.root)))
    memory.parent.mkdir(parents=True)
    shutil.copy(RELEASED / "memory.db", memory)


@pytest.fixture(params=["v1", "v2"])
def host(request, installation, home, repo):
    return Host(request.param, home, repo.root)


def states(repo):
    return {entry.name: entry.state for where in (False, repo.root) for entry in api.listing(project=where)}


@pytest.mark.usefixtures("installation")
def test_everything_is_recognised_and_can_be_removed(repo, home):
    added = dict.fromkeys(("guard", "style", "docs", "release"), "installed")
    assert states(repo) == added | {"ocbb": "outdated"}
    assert not api.install().backups
    assert states(repo) == added | {"ocbb": "installed"}
    assert repo.cli("config", "check").stdout == "No mistakes in 1 file.\n"
    assert len(repo.call("memory_search", query="okapi ibex").data["hits"]) == 2

    repo.call("worktree_remove", name="fix-login")
    assert not (repo.root / WORKTREE).exists()
    for where in (False, repo.root):
        api.uninstall(project=where, everything=True)
    assert states(repo) == {}
    assert repo.bytes("AGENTS.md") == b"# Shop\n"
    assert not (repo.root / "opencode.json").exists()


def test_a_host_has_all_of_it_after_the_upgrade(host):
    host.ocbb("install")
    # Each host forgets the sessions that it no longer has, and this one has none. So the other's is looked for.
    word = "ibex" if host.version == "v1" else "okapi"

    def script():
        remembered, worktrees, hits, skill, blocked = yield [
            ("memory_search", {"query": word}),
            ("worktree_list", {}),
            ("grep", {"pattern": "needle"}),
            ("skill", {"name" if host.version == "v1" else "id": "release"}),
            host.sh("echo forbidden"),
        ]
        assert f"We chose the {word}." in remembered
        assert "made by ocbb as fix-login" in worktrees
        assert "|needle = 1" in hits
        assert "Tag, then push." in skill
        assert "Not that." in blocked

    model = host.play(script, arguments=["--agent", "bytes"])
    assert "Prefer small commits." in json.dumps(model.requests[-1])
    assert host.done.returncode == 0


def test_a_plugin_that_was_not_updated_says_how_to_do_it(host):
    plugin = host.config_dir / "plugins/ocbb.ts"
    plugin.write_text(plugin.read_text().replace("/opt/ocbb/bin/python", sys.executable))

    def script():
        assert "Run `ocbb install`" in (yield "grep", {"pattern": "needle"})

    host.play(script, arguments=["--agent", "bytes"])
