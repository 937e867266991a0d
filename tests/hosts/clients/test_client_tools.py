"""After `ocbb install --host`, what each real client offers its model, and what it lets through unasked."""

import json
import re

import pytest

from tests.support.clients import merge_json

OFFERED = {"grep", "code_search", "read", "hashline_edit", "ast_grep_replace"}


def test_the_first_request_has_the_tools_and_only_reading_is_allowed(client, repo):
    repo.write("app.py", "TIMEOUT = 30\n")
    client.ocbb("install", "--host", client.name, "--tools-only")

    def script():
        assert "|TIMEOUT = 30" in (yield client.tool("grep", pattern="TIMEOUT"))
        yield client.replace("app.py", "30", "60")

    model = client.play(script, ["--sandbox", "workspace-write"] if client.name == "codex" else [])
    hidden = {"hashline_edit", "ast_grep_replace"} if client.name == "gemini" else set()  # as it could not ask
    assert set(re.findall(rf"{client.tool_prefix}(\w+)", json.dumps(model.tools))) == OFFERED - hidden
    assert model.saw("For code, prefer these tools: grep to search;", 0)
    assert (repo.root / "app.py").read_text() == "TIMEOUT = 30\n"


def test_an_allowed_edit_lands_in_the_project_and_in_an_added_directory(client, repo, tmp_path):
    repo.write("app.py", "TIMEOUT = 30\n")
    for name in ("added", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text("one\n")
    client.install_with_edits_allowed("--tools-only")

    def script():
        anchor = re.search(r"(\w+)\|TIMEOUT", (yield client.tool("grep", pattern="TIMEOUT")))[1]
        yield client.tool("hashline_edit", filePath="app.py", edits=[{"pos": anchor, "lines": ["TIMEOUT = 60"]}])
        tool, arguments = client.replace("app.py", "60", "90")
        assert "no longer the one in the diff" in (yield tool, arguments | {"diff": "app.py:\n+# A comment."})
        yield client.replace(str(tmp_path / "added/a.txt"), "one", "two")
        assert "outside the workspace" in (yield client.replace(str(tmp_path / "other/a.txt"), "one", "two"))

    option = "--include-directories" if client.name == "gemini" else "--add-dir"
    client.play(script, [*client.unattended, option, tmp_path / "added"])
    assert (repo.root / "app.py").read_text() == "TIMEOUT = 60\n"
    assert (tmp_path / "added/a.txt").read_text() == "two\n"


@pytest.mark.parametrize("where", [[], ["--project"]], ids=["global", "project"])
def test_what_was_added_reaches_the_model_and_an_uninstall_follows_the_clients_own_writes(client, repo, where):
    repo.write("AGENTS.md", "Rule of the house.\n")
    options = ["--host", client.name, *where]
    client.trust_project()
    client.ocbb("install", "--tools-only", *options)
    client.ocbb("add", "instructions", "style", "Indent by seven.", *options)
    client.ocbb("add", "skill", "ship-on-fridays", "--description", "Ships.", "--text", "Push.", *options)
    client.env["SHARED"] = "from the environment"
    report = repo.root / "seen"
    server = ["sh", "-c", f'echo "$SHARED $FIXED" > {report}']
    client.ocbb("add", "mcp", "probe", "--env", "SHARED={env:SHARED}", "--env", "FIXED=é", *options, "--", *server)

    def script():
        assert "Rule of the house" in (yield client.tool("grep", pattern="Rule of"))

    model = client.play(script, client.unattended)
    assert model.saw("Indent by seven.", 0) and model.saw("ship-on-fridays", 0)
    assert client.name == "gemini" or model.saw("Rule of the house.", 0)
    assert report.read_text() == "from the environment é\n"
    client.ocbb("uninstall", "--all", *options)
    model = client.run(lambda: (yield "Hello."))
    assert not model.saw(client.tool_prefix.rstrip("_")) and not model.saw("Indent by seven.")


def test_the_doctor_runs_the_server_and_the_hook(client):
    assert f"ocbb install --host {client.name}" in client.ocbb("doctor", "--host", client.name, check=False).stdout
    assert f"`ocbb install --host {client.name}` sets it up" in client.ocbb("install", "--dry-run").stdout
    client.ocbb("install", "--host", client.name)
    report = client.ocbb("doctor", "--skip", "lsp", "--skip", "optional").stdout
    assert "answers, with 5 tools" in report and "refuses a command that would hang" in report
    assert "OpenCode" not in report
    assert re.search(r"Global, .*\n  plugin +ocbb +installed", client.ocbb("status").stdout)
    assert f"use --host {client.name}" in client.ocbb("uninstall").stderr
    assert ("have not trusted" in report) == (client.name == "codex")
    if client.name == "codex":
        with open(client.config_dir / "config.toml", "a") as file:
            file.write("\n[features]\nhooks = false\n")
    else:
        merge_json(client.config_dir / "settings.json", {"disableAllHooks": True, "hooksConfig": {"enabled": False}})
    done = client.ocbb("doctor", "--host", client.name, "--skip", "lsp", "--skip", "optional", check=False)
    assert done.returncode == 1 and "switches off" in done.stdout
