"""Adding and uninstalling keep the user's rules, accept what is no secret, and leave no copy of source."""

import contextlib
import json
import os
import re

import pytest

from ocbb import dirs
from ocbb.hosts.opencode.install.scope import OpenCodeScope
from ocbb.install import api, leftovers
from ocbb.install.jsonc import Jsonc
from tests.support.opencode import Host
from tests.support.tools import ROOT
from tests.support.trees import snapshot

CONFIGS = [
    None,
    "{}",
    '{"instructions": []}',
    '\ufeff{\r\n  // ["x"]\r\n  "instructions": [ // mine\r\n    "é.md",\r\n  ],\r\n}\r\n',
    '{"plugin": ["a"], "model": "a/b"}\n',
]


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("rules", ["CLAUDE.md", "CONTEXT.md"])
def test_a_hidden_rules_file_is_listed_for_as_long_as_agents_md_exists(repo, config, rules):
    repo.fill({rules: "rules"} | ({} if config is None else {"opencode.json": config}))
    before = snapshot(repo.root)

    def listed():
        return Jsonc(repo.bytes("opencode.json").decode(), "config").value["instructions"]

    for name in ("first", "second"):
        api.add_instructions(name, "ours", project=repo.root)
    api.remove("instructions", "first", project=repo.root)
    assert listed().count(rules) == 1
    api.remove("instructions", "second", project=repo.root)
    assert snapshot(repo.root) == before


def test_rules_that_were_not_in_force_are_not_listed(repo):
    repo.fill({"AGENTS.md": "top", "CLAUDE.md": "unread", "sub/keep": ""})
    for project in (repo.root, repo.root / "sub"):
        api.add_instructions("x", "ours", project=project)
        assert not (project / "opencode.json").exists()


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_the_host_reads_the_users_rules_as_before_and_ours_too(version, home, repo):
    host = Host(version, home, repo.root)
    del host.env["OPENCODE_DISABLE_CLAUDE_CODE"]
    (home / ".claude").mkdir()
    (home / ".claude/CLAUDE.md").write_text("RULE-global")
    repo.fill({"CLAUDE.md": "RULE-project", "CONTEXT.md": "RULE-unread"})
    # The test's host rewrites opencode.json at each run.
    (host.config_dir / "opencode.jsonc").write_text("{}")

    def script():
        yield from ()

    def rules():
        return set(re.findall(r"RULE-\w+", json.dumps(host.play(script).requests)))

    before = rules()
    assert before == ({"RULE-global", "RULE-project"} if version == "v1" else set())
    host.ocbb("add", "instructions", "a", "RULE-ours_global")
    host.ocbb("add", "instructions", "a", "--project", "RULE-ours_project")
    assert rules() >= before | {"RULE-ours_global", "RULE-ours_project"}


@pytest.mark.parametrize(
    ("variables", "accepted"),
    [
        (
            [
                "GOOGLE_APPLICATION_CREDENTIALS=./sa.json",
                "A_CREDENTIALS=keys/sa.json",
                "SSH_PRIVATE_KEY=~/.ssh/id_rsa",
                "DB_PASSWORD=/run/secrets/db",
                r"B_CREDENTIALS=C:\keys\sa.json",
                "SSH_KEY=/root/.ssh/id_rsa",
                "PRIMARY_KEY=id",
                "SORT_KEY=name",
                "PARTITION_KEY=user_id",
                "MAX_TOKENS=4096",
            ],
            True,
        ),
        (["DB_PASSWORD=abc"], False),
        (["API_KEY=a1b2c3d4e5"], False),
        (["AWS_SECRET_ACCESS_KEY=/JalrXUtnFEMI/K7MDENG/bPxRfiCYMADEUPKEY"], False),
        (["SORT_KEY=ghp_" + "a1B2c3" * 6], False),
    ],
)
def test_a_projects_server_may_name_files_and_fields_but_hold_no_secret(box, variables, accepted):
    done = box.cli("add", "mcp", "x", "--project", *(f"--env={variable}" for variable in variables), "--", "server")
    assert (done.returncode, "There is a secret" in done.stderr) == ((0, False) if accepted else (2, True))


def test_a_full_uninstall_deletes_copies_of_source_and_names_what_it_keeps(box, home):
    box.write("a.txt", "uncommitted\n")
    assert box.cli("tool", "read", "a.txt").returncode == 0
    data = home / dirs.data()
    doomed = [home / "cache/gates/copies/blob", home / "logs/ocbb.log", data / "servers/server.log"]
    doomed.append(home / "cache/bin/ast-grep-0.51.3-linux-x64/ast-grep")
    kept = [data / "memory/a.db", data / "rewound/1/a.txt", home / "cache/not ours", home / "logs/other.log"]
    kept.append(home / "cache/bin/other-1.0/other")
    for path in (*doomed, *kept):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("uncommitted\n")
    doomed.append(home / "cache/record/anchors-1.db")

    assert "would be deleted" in box.cli("uninstall", "--everywhere", "--dry-run").stderr
    assert all(path.exists() for path in doomed)
    notes = box.cli("uninstall", "--everywhere").stderr
    assert [path for path in (*doomed, *kept) if path.exists()] == kept
    assert str(data / "memory") in notes
    assert str(data / "rewound") in notes


def test_a_cache_is_deleted_although_a_session_is_still_filling_it(home, monkeypatch):
    folder = home / "cache/line-tables"
    folder.mkdir(parents=True)
    (folder / "first").touch()
    unlink = os.unlink

    def unlink_while_filling(*arguments, **options):
        unlink(*arguments, **options)
        with contextlib.suppress(FileNotFoundError):
            (folder / "next").touch()

    monkeypatch.setattr(os, "unlink", unlink_while_filling)
    notes = list(leftovers.clear(OpenCodeScope.of(False), dry_run=False))
    assert list(folder.parent.iterdir()) == []
    assert "could not" not in "".join(notes)


def test_the_uninstall_knows_every_cache_directory():
    source = "".join(path.read_text() for path in (ROOT / "ocbb").rglob("*.py"))
    used = set(re.findall(r"""dirs\.(?:private\((?:os\.path\.join\()?|cache\(\), )["']([\w-]+)""", source))
    assert used - {"bin", "locks", "threads"} == set(leftovers.CACHES)
