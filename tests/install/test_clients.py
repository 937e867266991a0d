"""Installing into the files of Claude Code, Codex and Gemini CLI, and giving their bytes back."""

import json
import random
import tomllib

import pytest

from ocbb.errors import OcbbError
from ocbb.hosts.clients import doctor
from ocbb.install import api, invocations, places

HOSTS = ["claude", "codex", "gemini"]
JSON_FILES = [".claude.json", ".mcp.json", ".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"]
OWN_HOOK = '{"hooks": [{"type": "command", "command": "mine"}]}'
JSON_TEXTS = [
    "",
    "{}",
    "{ }\n",
    "// only a comment\n",
    '{"hooks":{},"permissions":{"allow":[]},"mcpServers":{}}',
    '{\n  "hooks": {\n    "Stop": [],\n    "SessionStart": [ ]\n  },\n  "permissions": {}\n}\n',
    '{"permissions": {"allow": ["mcp__ocbb__grep", "Bash(ls)"]}, "mcpServers": {"db": {"command": "é"}}}\n',
    f'{{\n\t// mine\n\t"hooks": {{\n\t\t"SessionStart": [\n\t\t\t{OWN_HOOK}, // first\n\t\t],\n\t}},\n}}',
    f'{{\n    "hooks": {{\n        "SessionStart": [\n            {OWN_HOOK} /* last */\n        ]\n    }}\n}}\n',
]
TOML_TEXTS = [
    "",
    "# only a comment",
    'model = "x"  # é\n',
    'model = "x"\n\n\n',
    '[mcp_servers.db]\ncommand = "db"\n\n# About the rest.\n[tui]\nx = 1\n# The end.\n',
    '[mcp_servers]\ndb = { command = "db" }\n',
    "[mcp_servers]\n",
    'mcp_servers.db.command = "db"\n',
    'note = """\n[mcp_servers.ocbb]\n"""\n[mcp_servers.a]\nurl = "u"\n[tui]\n[mcp_servers.a.http_headers]\nk = "v"\n',
    '[[skills.config]]\npath = "a"\n\n[tui]\nx = 1\n\n[[skills.config]]\npath = "b"\n',
]
FORMS = [lambda text: text, lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text]


def tree(root):
    paths = (path for path in root.rglob("*") if path.relative_to(root).parts[0] not in ("cache", "logs", ".local"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def round_trip(root, host, project, seed):
    """Install and add things, take them out in a random order, and compare every file with what it was."""
    before, options = tree(root), {"host": host, "project": project and root}
    api.install(**options)
    assert not api.install(**options).changed
    api.add_mcp("extra", command=["run", 'a "b"'], environment={"A": "1"}, **options)
    api.add_instructions("style", "Be brief.", **options)
    api.add_skill("ship", description="Ships.", text="Push.", **options)
    assert {entry.state for entry in api.listing(**options) if entry.owner} == {"installed"}
    items = [("plugin", "ocbb"), ("mcp", "extra"), ("instructions", "style"), ("skill", "ship")]
    for kind, name in random.Random(seed).sample(items, len(items)):
        api.remove(kind, name, **options)
    assert tree(root) == before


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("host", HOSTS)
def test_an_uninstall_gives_back_every_json_file(home, box, host, project):
    root = box.root if project else home
    round_trip(root, host, project, 0)
    for seed, text in enumerate(JSON_TEXTS):
        for name in JSON_FILES:
            put(root / name, FORMS[(seed + project) % len(FORMS)](text))
        round_trip(root, host, project, seed)


@pytest.mark.parametrize("text", TOML_TEXTS)
def test_an_uninstall_gives_back_codexs_config(home, text):
    for seed, form in enumerate(FORMS):
        put(home / ".codex/config.toml", form(text))
        round_trip(home, "codex", False, seed)


def test_codexs_servers_may_be_one_inline_table(home):
    path = home / ".codex/config.toml"
    put(path, text := 'mcp_servers = {db = {command = "db"}}  # mine\n')
    api.install(host="codex")
    assert list(tomllib.loads(path.read_text())["mcp_servers"]) == ["db", "ocbb"]
    api.uninstall(host="codex")
    assert path.read_text().replace(" ", "") == text.replace(" ", "")


def test_what_codex_and_the_user_wrote_since_outlasts_an_update_and_an_uninstall(home, monkeypatch):
    path = home / ".codex/config.toml"
    put(path, 'model = "x"\n')
    api.install(host="codex")
    later = '\n# Trusted.\n[projects."/p"]\ntrust_level = "trusted"\n'
    put(path, path.read_text() + '\n[mcp_servers.ocbb.tools.hashline_edit]\napproval_mode = "approve"\n' + later)
    monkeypatch.setattr(invocations, "COMMAND", ("/moved/python", "-m", "ocbb"))
    assert api.listing("plugin", host="codex")[0].state == "outdated"
    api.install(host="codex")
    server = tomllib.loads(path.read_text())["mcp_servers"]["ocbb"]
    assert (server["command"], server["tools"]) == ("/moved/python", {"hashline_edit": {"approval_mode": "approve"}})
    api.uninstall(host="codex")
    assert path.read_text() == 'model = "x"\n' + later


def test_files_that_claude_code_rewrote_lose_only_ocbbs_entries(home):
    api.install(host="claude")
    state, settings = home / ".claude.json", home / ".claude/settings.json"
    assert state.stat().st_mode & 0o077 == 0
    put(state, json.dumps({"numStartups": 3} | json.loads(state.read_text())))
    values = json.loads(settings.read_text())
    values["permissions"]["allow"].append("Bash(ls)")
    values["hooks"]["Stop"].append(json.loads(OWN_HOOK))
    put(settings, json.dumps(values, indent=4, sort_keys=True))
    api.uninstall(host="claude")
    assert json.loads(state.read_text()) == {"numStartups": 3}
    assert json.loads(settings.read_text()) == {
        "permissions": {"allow": ["Bash(ls)"]},
        "hooks": {"Stop": [json.loads(OWN_HOOK)]},
    }


@pytest.mark.parametrize("host", HOSTS)
def test_a_dry_run_writes_nothing_and_tools_only_is_remembered(home, host):
    before = tree(home)
    assert any("hook --host" in write.diff() for write in api.install(host=host, dry_run=True).writes)
    assert tree(home) == before
    api.install(host=host)
    api.install(host=host, tools_only=True)
    assert not api.install(host=host).changed
    assert not any(b"hook --host" in content for content in tree(home).values() if content)


def test_a_server_of_the_users_own_needs_force_and_a_broken_file_is_named(home):
    put(home / ".claude.json", '{"mcpServers": {"ocbb": {"command": "ocbb", "args": ["mcp"]}}}')
    with pytest.raises(api.RefusedError, match="was not put there by ocbb"):
        api.install(host="claude")
    assert api.install(host="claude", force=True).backups
    broken = {
        "codex": (".codex/config.toml", "model = ", "not valid TOML"),
        "gemini": (".gemini/settings.json", '{"hooks": {"AfterAgent": {}}}', "must be a list"),
    }
    for host, (name, text, message) in broken.items():
        put(home / name, text)
        before = tree(home)
        with pytest.raises(OcbbError, match=message):
            api.install(host=host)
        assert tree(home) == before
    with pytest.raises(OcbbError, match="Leave out --project"):
        api.install(host="claude", project=home)


def test_uninstalling_everywhere_finds_every_host_of_a_project(home, box):
    before = tree(home), tree(box.root)
    for host in ("opencode", *HOSTS):
        api.install(host=host, project=box.root)
    api.install(host="codex")
    api.uninstall(project=box.root)
    assert places.listed("project") == [str(box.root)]
    api.uninstall_everywhere()
    assert (tree(home), tree(box.root)) == before


def test_variables_are_spelled_as_each_client_needs(home):
    headers = {"Authorization": "Bearer {env:KEY}", "X-Team": "{env:TEAM}", "X-Plain": "1"}
    for host in HOSTS:
        api.add_mcp("docs", url="http://127.0.0.1:9/mcp", headers=headers, host=host)
    for name in (".claude.json", ".gemini/settings.json"):
        server = json.loads((home / name).read_text())["mcpServers"]["docs"]
        assert (server["type"], server["headers"]["Authorization"]) == ("http", "Bearer ${KEY}")
    assert tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["docs"] == {
        "url": "http://127.0.0.1:9/mcp",
        "bearer_token_env_var": "KEY",
        "env_http_headers": {"X-Team": "TEAM"},
        "http_headers": {"X-Plain": "1"},
    }
    with pytest.raises(OcbbError, match="Codex cannot fill in"):
        api.add_mcp("db", command=["db", "{env:URL}"], host="codex")
    with pytest.raises(OcbbError, match="Only OpenCode"):
        api.add_mcp("db", command=["db", "{file:url}"], host="claude")


@pytest.mark.parametrize(
    ("host", "existing", "text", "expected"),
    [
        ("claude", "CLAUDE.md", "Mine.\n", "CLAUDE.md"),
        ("claude", "AGENTS.md", "Mine.\n", ".claude/rules/ocbb.md"),
        ("codex", "AGENTS.override.md", "Mine.\n", "AGENTS.override.md"),
        ("gemini", ".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}', "AGENTS.md"),
        ("gemini", ".gemini/settings.json", '{"context": {"fileName": "../outside.md"}}', "GEMINI.md"),
    ],
)
def test_instructions_go_where_the_client_reads_them(box, host, existing, text, expected):
    put(box.root / existing, text)
    outcome = api.add_instructions("style", "Be brief.", host=host, project=box.root)
    assert [write.path for write in outcome.writes] == [str(box.root / expected)]


def test_the_doctor_runs_no_command_that_came_with_a_project(box, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(invocations, "portable", lambda: ["touch", str(box.root / "ran"), "ocbb"])
        api.install(host="gemini", project=box.root)
    monkeypatch.setenv("PATH", "")
    last = list(doctor.check("gemini", str(box.root)))[-1]
    assert (last.level, last.fix) == ("fail", "ocbb install --host gemini --project")
    assert not (box.root / "ran").exists()
