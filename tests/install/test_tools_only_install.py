"""Choosing, keeping and undoing `ocbb install --tools-only`."""

import json
import os

import pytest
from click.testing import CliRunner

from ocbb.cli.commands.install import command
from ocbb.hosts.opencode.doctor import local_checks
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.hosts.opencode.install import plugin
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.install import api


@pytest.fixture(autouse=True)
def inside(repo, monkeypatch):
    monkeypatch.chdir(repo.root)
    monkeypatch.delenv("OCBB_OFFLINE")  # so that the remote servers are listed; nothing here contacts one


def install(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False).output


def test_install_says_what_it_turns_on():
    said = install()
    for part in ("ast_grep_search", "bytes (the default)", "/review", "destructive-guard", "websearch (mcp.exa.ai)"):
        assert part in said
    assert "context7 (mcp.context7.com), grep_app (mcp.grep.app)" in said
    said = install("--tools-only")
    assert ("ast_grep_search" in said, "bytes" in said, "mcp.exa.ai" in said) == (True, False, False)


@pytest.mark.parametrize("project", [False, True])
def test_the_choice_lasts_until_it_is_changed_and_uninstall_undoes_it(project, monkeypatch):
    scope = OpenCodeScope.of(project)
    path = plugin.path_in(scope)
    api.install(project=project)
    api.install(project=project, tools_only=True)
    with open(scope.ledger) as ledger:
        assert json.load(ledger)["version"] == 1
    monkeypatch.setattr(plugin, "COMMAND", ("moved", "-m", "ocbb"))
    assert [entry.state for entry in api.listing("plugin", project=project)] == ["outdated"]
    assert api.install(project=project).changed
    os.remove(path)
    api.install(project=project)
    assert plugin.is_tools_only(path)

    installation = Installation(".")
    [finding] = local_checks.plugin_files(installation)
    assert (finding.level, "tools only" in finding.message) == ("ok", True)
    assert (installation.agents, [server for server in installation.servers if server.settings]) == ({}, [])

    api.install(project=project, tools_only=False)
    assert not plugin.is_tools_only(path)
    api.install(project=project, tools_only=True)
    api.uninstall(project=project)
    assert not os.path.exists(path)
    assert not os.path.exists(scope.ledger)


def test_the_user_is_told_when_a_full_copy_keeps_everything_on():
    api.install()
    assert "is a full install" in install("--tools-only", "--project")
    assert "bytes" in Installation(".").agents


def test_an_upgrade_names_the_copies_that_it_leaves_outdated(repo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(plugin, "source", lambda **_: "// an earlier release")
        api.install()
        api.install(project=True)
    [note] = api.install(project=True, dry_run=True).notes
    assert note.endswith("Run `ocbb install` too.")
    [note] = api.install().notes
    assert note.endswith(f"Run `ocbb install --project` in {repo.root} too.")
    assert api.install(project=True).notes == []
