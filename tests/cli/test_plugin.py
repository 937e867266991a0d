import json
import os
import shutil
import subprocess
from pathlib import Path

from ocbb.hosts.opencode.install import exports
from ocbb.install import api


def test_install_is_repeatable_and_uninstall_undoes_it(box, home):
    path = home / ".config/opencode/plugins/ocbb.ts"
    assert "Installed" in box.cli("install").stdout
    assert path.read_text() == box.cli("plugin", "print").stdout
    assert not any(line.startswith("import") for line in path.read_text().splitlines())
    assert "up to date" in box.cli("install").stdout
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))  # as git may check it out
    assert "Removed" in box.cli("uninstall").stdout
    assert not path.exists()
    assert box.cli("uninstall").returncode == 0


def test_where_it_goes(box, tmp_path):
    box.cli("install", "--project")
    box.cli("install", env=os.environ | {"XDG_CONFIG_HOME": str(tmp_path / "xdg")})
    box.cli("install", env=os.environ | {"OPENCODE_CONFIG_DIR": str(tmp_path / "own")})
    found = {str(path.relative_to(tmp_path).parents[1]) for path in tmp_path.rglob("plugins/ocbb.ts")}
    assert found == {"project/.opencode", "xdg/opencode", "own"}


def test_a_file_that_is_not_ours_is_left_alone(box):
    box.cli("install", "--project")
    path = box.root / ".opencode/plugins/ocbb.ts"
    path.write_text(mine := path.read_text() + "// mine\n")
    for command in ("install", "uninstall"):
        assert "--force" in box.cli(command, "--project").stderr
    assert path.read_text() == mine
    assert box.cli("install", "--project", "--force").returncode == 0


def test_a_dry_run_prints_a_diff_that_applies(box):
    box.write("AGENTS.md", "\ufeffmine\r\nno end")
    assert "use --file AGENTS.md" in box.cli("add", "instructions", "x", "AGENTS.md").stderr
    add = ("add", "instructions", "x", "--file", "-", "--project")
    planned = json.loads(box.cli(*add, "--dry-run", "--json", input="ours").stdout)
    assert (planned["status"], os.listdir(box.root)) == ("would-change", ["AGENTS.md"])
    patch = planned["files"][0]["diff"] + "\n"
    subprocess.run(
        ["patch", "-s", "--binary", "-o", "patched", "AGENTS.md"], cwd=box.root, input=patch.encode(), check=True
    )
    assert "\n+ours\n" in box.cli(*add, "--dry-run", input="ours").stdout
    assert json.loads(box.cli(*add, "--json", input="ours").stdout) == planned | {"status": "changed"}
    assert box.bytes("AGENTS.md") == box.bytes("patched")
    assert json.loads(box.cli(*add, "--json", input="ours").stdout)["status"] == "unchanged"


def test_add_list_and_remove(box):
    box.write("opencode.json", '{\n  "mcp": {"mine": {"headers": {"X-Api-Key": "hunter2"}}}\n}')
    assert "hunter2" not in box.cli("add", "mcp", "x", "--project", "--dry-run", "--", "a").stdout
    box.cli("add", "mcp", "db", "--project", "--env", "A=b=c", "--", "server", "--flag")
    server = {"type": "local", "command": ["server", "--flag"], "environment": {"A": "b=c"}}
    assert json.loads(box.bytes("opencode.json"))["mcp"]["db"] == server
    listed = [line.split()[:4] for line in box.cli("list", "mcp", "--project").stdout.splitlines()]
    assert listed == [["mcp", "db", "installed", "ocbb"], ["mcp", "mine", "unowned", "-"]]
    refused = box.cli("remove", "mcp", "mine", "--project", "--json")
    assert (refused.returncode, json.loads(refused.stdout)["status"]) == (2, "refused")
    assert "Removed db" in box.cli("remove", "mcp", "db", "--project").stdout
    box.write("opencode.json", '{\n\n  "a" 1}')
    assert "opencode.json, line 3" in box.cli("add", "mcp", "x", "--project", "--force", "--", "a").stderr


def test_removing_from_the_wrong_scope_names_the_right_one(box):
    api.install(project=box.root)
    api.add_mcp("x", command=["server"])
    assert "use --project" in box.cli("uninstall").stderr
    assert "leave out --project" in box.cli("remove", "mcp", "x", "--project").stderr


def test_uninstalling_everywhere_finds_the_projects(box, home, tmp_path):
    api.install()
    for name in ("kept", "deleted"):
        (tmp_path / name).mkdir()
        api.install(project=tmp_path / name)
    shutil.rmtree(tmp_path / "deleted")
    box.write(".mcp.json", '{"mcpServers": {"mine": {}}}')
    exports.merge(str(box.root / ".mcp.json"), {"ocbb": exports.own_server()})
    assert box.cli("uninstall", "--everywhere", "--project").returncode == 2
    assert box.cli("uninstall", "--everywhere").returncode == 0
    assert os.listdir(tmp_path / "kept") == []
    assert box.bytes(".mcp.json") == b'{"mcpServers": {"mine": {}}}'
    assert not (home / ".config").exists() and not list(home.rglob("places.json"))


def test_the_log_is_private_and_rotates(box):
    assert "Nothing has been logged" in box.cli("logs").stderr
    path = Path(box.cli("logs", "--path").stdout.strip())
    path.parent.mkdir()
    path.write_text("old\n" * 600_000)
    box.cli("worker", "--host", "v1", input="not a message\n")
    assert "the worker dropped a malformed message" in box.cli("logs").stdout
    assert path.stat().st_mode & 0o777 == 0o600
    assert path.stat().st_size < 1000
    assert len(os.listdir(path.parent)) == 2
